"""What the lock makes of edits to the parts of a model that are not known."""

import json
import re
import shutil
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main
from tflint_ckpt.lock.file import parse_lock
from tflint_ckpt.lock.unknowns import MAKER, METHOD

LOCK = Path("tflint-ckpt.lock")
SIZES = """
    import json
    import numpy as np
    import pandas as pd
    import tensorflow as tf
    from tensorflow.keras import layers
    config = json.load(open("absent.json"))
    x = pd.read_csv("a.csv").values
    def build(width):
        return tf.keras.Sequential([
            tf.keras.Input((x.shape[1] + 2,)),
            layers.Dense(int(width * 0.5), activation="relu"),
            layers.Dropout(0.1),
            layers.Dense(64 if config["big"] else 32),
            layers.Dense(config["classes"] + 1),
        ])
    model = build(config["width"])
    model.save_weights("m.weights.h5")
"""
LOOP = """
    import json
    import tensorflow as tf
    from tensorflow.keras import layers
    config = json.load(open("absent.json"))
    x = inputs = tf.keras.Input((4,))
    for i in range(config["depth"] - 1):
        x = layers.Dense(16, activation="relu")(x)
        x = layers.BatchNormalization(momentum=0.9)(x)
        x = layers.Dropout(0.1)(x)
    if config["heads"] > 2:
        x = layers.Dense(12)(x)
    model = tf.keras.Model(inputs, layers.Dense(3, name="head")(x))
    model.save("m.h5")
"""
FOREIGN = """
    import tensorflow as tf
    from tcn import TCN
    from tensorflow.keras import layers
    BATCH_SIZE = 32
    inputs = tf.keras.Input((10, 4))
    x = TCN(64, 3, BATCH_SIZE, nb_stacks=2, dropout_rate=0.1, activation="relu", token="s3")(inputs)
    model = tf.keras.Model(inputs, layers.Dense(5)(x))
    model.save_weights("m.weights.h5")
"""
FIRST_OUTPUT = """
    import tensorflow as tf
    from transformers import TFAutoModel
    ids = tf.keras.Input((64,), dtype="int32")
    x = TFAutoModel.from_pretrained("bert-base")(ids)[0]
    tf.keras.Model(ids, tf.keras.layers.Dense(3)(x[:, 0])).save_weights("m.weights.h5")
"""
SUBCLASS = """
    import tensorflow as tf
    from vendor.layers import Recurrent
    class Cell(Recurrent):
        def __init__(self, units=24):
            super().__init__()
            self.units = units
        def build(self, shape):
            gates = self.units * 3
            self.kernel = self.add_weight(name="kernel", shape=(shape[-1], gates))
            if self.units > 100:
                self.extra = self.add_weight(name="extra", shape=(7,))
    inputs = tf.keras.Input((10, 4))
    tf.keras.Model(inputs, Cell()(inputs)).save_weights("m.weights.h5")
"""
ONLY_FOREIGN = """
    import tensorflow as tf
    from transformers import TFAutoModel
    model = TFAutoModel.from_pretrained("bert-base", num_labels=2, token="hf_secret")
    tf.train.Checkpoint(model=model).save("out/ckpt")
"""
GRAPH = """
    import json
    import tensorflow as tf
    import tflearn
    config = json.load(open("absent.json"))
    x = tf.placeholder(tf.float32, [None, 4])
    if config["gated"]:
        with tf.variable_scope("gate"):
            w = tf.get_variable("w", [4, 8], initializer=tf.random_normal_initializer(0, 0.02))
    y = tflearn.fully_connected(x, 128, activation="relu", weight_decay=0.001)
    tf.train.Saver().save(tf.Session(), "out/model")
"""
OLDER_LOCK = """
    version = 1
    [[checkpoint]]
    runs = ["train.py"]
    name = "model"
    basis = "run"
    matching = "name"
    gaps = ["`tflearn.fully_connected` is not modelled"]
    variables = [
      { key = "gate/w", shape = [4, 8], dtype = "float32", role = "weight", uncertain = true },
    ]
    [end]
"""
TRAINED = """
    import numpy as np
    import tensorflow as tf
    model = tf.keras.Sequential([tf.keras.layers.Dense(16), tf.keras.layers.Dense(8)])
    data, optimizer = np.load("x.npy"), tf.keras.optimizers.SGD()
    if len(data) > 32:
        for step in range(len(data) // 32):
            with tf.GradientTape() as tape:
                loss = model(data[step]) * tf.Variable(1.0)
            weights = model.trainable_variables
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    tf.train.Checkpoint(model=model).save("out/ckpt")
"""


def run(*args):
    return CliRunner().invoke(main, args)


def lock(program, *options):
    write(Path(), {"train.py": program})
    result = run("lock", *options)
    assert result.exit_code == 0, result.output


def edit(old, new, name="train.py"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def breaks(folder="."):
    result = run("check", folder, "--select", "CKP301", "--format", "json")
    return json.loads(result.stdout)["diagnostics"]


BREAKING = [
    (SIZES, '"] + 1', '"] + 2', "axis 1 of layers/dense_2/vars/0", "was 1001 and is 1002"),
    (SIZES, "* 0.5", "* 0.75", "was 500 and is 750"),
    (SIZES, "[1] + 2", "[1] * 2", "axis 0 of layers/dense/vars/0"),
    (SIZES, "64 if", "128 if", "was 32 or 64 and is 32 or 128"),
    (LOOP, "Dense(16", "Dense(32", "was [4,16], and is [4,32]"),
    (LOOP, "Dense(3,", "Dense(4,", "head/"),
    (LOOP, '"] - 1', '"] + 1', "the count or condition"),
    (LOOP, "> 2", "> 4", "the count or condition"),
    (LOOP, "Dropout(0.1)", "PReLU()", "now builds p_re_lu"),
    (LOOP, "layers.Dense(12)", "layers.Dense(12, use_bias=False)", "no longer builds"),
    (FOREIGN, "TCN(64", "TCN(96", "`TCN(64, 3, nb_stacks=2)` has become `TCN(96, 3, nb_stacks=2)`"),
    (FOREIGN, "TCN(64, 3, BATCH_SIZE", "TCN(nb_filters=64, kernel_size=5", "kernel_size=5"),
    (FOREIGN, "Dense(5)", "Dense(6)", "[?,5], and is [?,6]"),
    (ONLY_FOREIGN, "bert-base", "bert-large", "bert-large"),
    (FOREIGN.replace("from tcn", "from vendor.layers"), "TCN(64", "TCN(80", "TCN(80"),
    (FIRST_OUTPUT, "bert-base", "bert-tiny", "bert-tiny"),
    (SUBCLASS, "* 3", "* 4", "`add_weight(shape=[?, 72])` has become `add_weight(shape=[?, 96])`"),
    (SUBCLASS, "=24", "=48", "[?, 144]"),
    (GRAPH, "[4, 8]", "[4, 9]", "gate/w was [4,8], and is [4,9]"),
    (GRAPH, '"gate"', '"door"', "door/w, in place of gate/w"),
    (GRAPH, "128", "256", "fully_connected(256)"),
]


@pytest.mark.parametrize("case", BREAKING, ids=lambda case: case[2])
def test_a_changed_unknown_part_is_a_warning_that_says_what_changed(case):
    program, old, new, *words = case
    lock(program)
    edit(old, new)
    (found,) = breaks()
    assert found["severity"] == "warning"
    assert all(each in json.dumps(found) for each in words), found
    assert "up to date" not in run("lock").output
    assert breaks() == []


HARMLESS = {
    "sizes": (
        SIZES,
        ("width)", "units)"),
        ("width * 0.5", "0.5 * units"),
        ("build", "make"),
        ('"relu"', '"tanh"'),
        ("0.1", "0.3"),
        ('"a.csv").values', '"b.csv", nrows=50).dropna().values / 255\nprint(np.mean(x))'),
        ("import json", '"""Train."""\nimport json  # settings'),
    ),
    "loop": (
        LOOP,
        ("0.9", "0.99"),
        ("0.1)(x)", "0.5)(x)\n    print(i)\n    steps += 1"),
        ("x = inputs", "steps = 0\nx = inputs"),
        ('16, activation="relu"', 'activation="elu", units=16, kernel_regularizer="l2"'),
        ('"] > 2', '"] >= 3'),
    ),
    "foreign": (
        FOREIGN,
        ("= 32", "= 8"),
        ("64, 3, BATCH_SIZE, nb_stacks=2", "64, nb_stacks=2, batch=BATCH_SIZE, kernel_size=3"),
        ("0.1", "0.2"),
        ('"relu"', '"selu", kernel_initializer="he_normal"'),
    ),
    "only foreign": (
        ONLY_FOREIGN,
        ("hf_secret", "hf_other"),
        ("bert-base", "google-bert/bert-base"),
        ("=2", "=2, dropout=0.3"),
    ),
    "subclass": (SUBCLASS, ("gates", "n"), ("self.units * 3", "3 * self.units"), ("(7,)", "(8,)")),
    "batches": (TRAINED, ("32", "64")),
    "graph": (GRAPH, ("0.02", "0.01"), ("0.001", "0.1"), ('"relu"', '"tanh"'), ("w = ", "v = ")),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_edits_are_nothing_and_leave_the_unknown_parts_as_they_are(name, tmp_path_factory):
    program, *edits = HARMLESS[name]
    lock(program)
    assert "up to date" in run("lock").output
    before = LOCK.read_text()
    assert "hf_secret" not in before
    for old, new in edits:
        edit(old, new)
    elsewhere = shutil.copytree(".", tmp_path_factory.mktemp("other") / "root")
    assert breaks(str(elsewhere)) == []
    run("lock")
    assert without_traits(LOCK.read_text()) == without_traits(before)


def test_lock_is_up_to_date_after_an_edit_that_leaves_like_layers_told_apart():
    lock(SIZES)
    edit('"relu"', '"selu"')
    assert "up to date" in run("lock").output


def without_traits(text):
    return re.sub(r', (name|bound_to|call) = "[^"]*"', "", text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('config["classes"] + 1', "7"),
        ("int(width * 0.5)", "np.random.randint(9) * 3"),
        ("int(width * 0.5)", "int(np.sqrt(width * width // 4))"),
    ],
)
def test_what_cannot_be_compared_is_no_break_in_either_direction(old, new):
    lock(SIZES)
    edit(old, new)
    assert breaks() == []
    LOCK.unlink()
    run("lock")
    edit(new, old)
    assert breaks() == []


def test_a_flag_that_sizes_an_unmodelled_layer_is_replayed():
    flags = "import argparse; p = argparse.ArgumentParser(); p.add_argument('-n', type=int)"
    program = FOREIGN.replace("BATCH_SIZE = 32", f"{flags}; BATCH_SIZE = 32")
    lock(program.replace("TCN(64", "TCN(p.parse_args().n"), "--run", "train.py -n 24")
    assert '"24"' in LOCK.read_text()
    assert breaks() == []


def test_what_another_release_recorded_is_not_compared_and_is_said_once():
    lock(GRAPH + '    tf.train.Saver().save(tf.Session(), "out/other")\n')
    edit(MAKER, "0.0.1+1", LOCK.name)
    edit("128", "256")
    result = run("check", "--select", "CKP301")
    assert "CKP301" not in result.stdout
    assert result.stderr.count("run `tflint-ckpt lock`") == 1
    assert "recorded for this release" in run("lock").output
    assert MAKER in LOCK.read_text()


def test_an_older_lock_checks_as_it_always_has_until_lock_adds_the_unknown_parts():
    write(Path(), {"train.py": GRAPH, LOCK.name: OLDER_LOCK})
    edit("[4, 8]", "[4, 9]")
    assert "lock" not in run("check", "--select", "CKP301,CKP003").output
    edit("[4, 9]", "[4, 8]")
    (before,) = parse_lock(LOCK.read_bytes())
    assert "recorded for this release" in run("lock").output
    (after,) = parse_lock(LOCK.read_bytes())
    assert replace(after, unknowns=before.unknowns) == before
    assert "version = 1" in LOCK.read_text()
    edit("[4, 8]", "[4, 9]")
    assert len(breaks()) == 1


def test_the_record_does_not_drift_under_one_method():
    """If this fails, raise `METHOD`, and add the digest that goes with it."""
    digests = {1: "5d89c72a7cec"}
    texts = []
    for program in (SIZES, LOOP, FOREIGN, ONLY_FOREIGN, GRAPH):
        LOCK.unlink(missing_ok=True)
        lock(program)
        texts += re.findall(r"example = \[.*?\]|condition = \S+|{ call = .*", LOCK.read_text())
    assert sha256("\n".join(texts).encode()).hexdigest()[:12] == digests[METHOD], texts
