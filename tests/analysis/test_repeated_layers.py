"""A loop of unknown length fits another that builds the same, whatever else the two read."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.discovery.opening import open_project

MODEL = """
import json, random, tensorflow as tf
config = json.load(open("config.json"))
def gelu(x):
    return x * tf.sigmoid(x)
def activation(name):
    if not isinstance(name, str):
        return name
    return gelu if name == "gelu" else None
def sizes(x):
    shape = x.shape.as_list()
    return [tf.shape(x)[i] if shape[i] is None else shape[i] for i in range(2)]
def build(training):
    ids = tf.expand_dims(tf.zeros([32 if training else 1]), axis=[-1])
    x = tf.layers.dense(ids, config["width"], name="first")
    rate, count, widths = config["rate"] if training else 0.0, 0, iter([4, 4, 4 + training])
    for i in range(DEPTH):
        with tf.variable_scope("layer_%d" % NUMBER):
            with tf.variable_scope("inner"):
                y = tf.layers.dense(x, UNITS, activation=ACTIVATION)
            if rate:
                y = tf.nn.dropout(y, 1 - rate)
            x += tf.layers.dense(y, config["width"])
            tf.get_variable("gain", sizes(x)[1:])
            MORE
    return tf.Session()
"""
PARTS = {
    "DEPTH": 'config["depth"]',
    "NUMBER": "i",
    "UNITS": 'config["inner"]',
    "ACTIVATION": 'activation(config["act"])',
    "MORE": "pass",
}
SAVE = 'from model import *\ns = build(True)\ntf.train.Saver().save(s, "out/m")'
RESTORE = 'from model import *\ns = build(False)\ntf.train.Saver().restore(s, "out/m")'


@pytest.fixture
def restore(tmp_path, monkeypatch):
    def check(model):
        files = {"model.py": model, "train.py": SAVE, "infer.py": RESTORE}
        monkeypatch.chdir(write(tmp_path, {"requirements.txt": "tensorflow==1.15.5", **files}))
        [only] = command.check([open_project()]).report.restores
        return only

    return check


def model_with(**changes):
    model = MODEL
    for word, text in (PARTS | changes).items():
        model = model.replace(word, text)
    return model


@pytest.mark.parametrize("changes", [{}, {"UNITS": "8"}, {"ACTIVATION": "gelu"}], ids=str)
def test_dropout_and_the_batch_size_play_no_part(restore, changes):
    result = restore(model_with(**changes))
    assert (result.status.value, result.gaps) == ("verified", ())
    assert "both runs get the same `config.json`" in result.assumes


@pytest.mark.parametrize(
    "changes",
    [
        {"DEPTH": 'config["depth"] - training'},
        {"DEPTH": "random.randint(1, 9)"},
        {"NUMBER": "(i + training)"},
        {"UNITS": 'config["inner" if training else "other"]'},
        {"UNITS": "8 + i * training"},
        {"UNITS": "9 if i == 5 and training else 8"},
        {"UNITS": "8 + (count > 3) * training", "MORE": "count += 1"},
        {"UNITS": "next(widths)"},
        {"ACTIVATION": 'activation(config["act" if training else "other"])'},
        {"MORE": "if i == 5 and not training: tf.get_variable('late', [1])"},
        {"MORE": "if i == 5 and training: break"},
        {"MORE": "if i == 5 and training: x = tf.concat([x, x], 1)"},
        {"MORE": "tf.get_variable('state', sizes(x))"},
    ],
    ids=str,
)
def test_a_difference_in_any_iteration_is_not_verified(restore, changes):
    assert restore(model_with(**changes)).status.value != "verified"


REGISTRY = """
import json, tensorflow as tf
def load(number):
    return BODY
makers = {f"set{n}": (lambda n=n: load(n)) for n in range(12)}
def build(training):
    if not training:
        makers[json.load(open("config.json"))["set"]]()
    tf.get_variable("w", [2])
    return tf.Session()
"""


def test_a_registry_of_plain_functions_is_only_an_assumption(restore):
    result = restore(REGISTRY.replace("BODY", "[number]"))
    assert result.status.value == "verified"
    assert any("creates no variable" in clause for clause in result.assumes)


def test_a_registry_that_reaches_tensorflow_is_a_gap(restore):
    result = restore(REGISTRY.replace("BODY", "tf.Variable(number)"))
    assert result.status.value == "unverified"


TRAINING = """
import time
from model import *
session = build(True)
for weight in tf.trainable_variables():
    tf.get_variable(weight.name.split(":")[0] + "/moment", weight.shape, trainable=False)
MORE
saver = tf.train.Saver()
if tf.train.latest_checkpoint("out"):
    saver.restore(session, tf.train.latest_checkpoint("out"))
saver.save(session, "out/m")
"""


@pytest.mark.parametrize(
    ("more", "status"),
    [("", "verified"), ("tf.get_variable(f'{time.time()}/n', [1], trainable=False)", "unverified")],
)
def test_slots_that_are_named_after_the_layers_are_resumed(tmp_path, monkeypatch, more, status):
    files = {"model.py": model_with(), "train.py": TRAINING.replace("MORE", more)}
    monkeypatch.chdir(write(tmp_path, {"requirements.txt": "tensorflow==1.15.5", **files}))
    [only] = command.check([open_project()]).report.restores
    assert only.status.value == status


RECORDS = """
import json, tensorflow as tf
config = json.load(open("config.json"))
def build(training):
    features = {"ids": tf.FixedLenFeature([config["length"]], tf.int64)}
    [length] = tf.parse_single_example("", features)["ids"].shape.as_list()
    tf.get_variable("w", [1 + training if length is None else length + MORE])
    return tf.Session()
"""


@pytest.mark.parametrize(("more", "status"), [("0", "verified"), ("training", "unverified")])
def test_the_length_of_a_feature_is_never_left_open(restore, more, status):
    assert restore(RECORDS.replace("MORE", more)).status.value == status
