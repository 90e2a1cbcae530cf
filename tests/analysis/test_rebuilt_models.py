"""A model that is built from a stored config takes the weights of the model that wrote it."""

# ruff: noqa: E501

import json

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

HEAD = """
import argparse, json
import numpy as np
from tensorflow import keras
from tensorflow.keras import Input, Model, Sequential, layers as L
from parts import *
"""
BUILD = """
parser = argparse.ArgumentParser()
parser.add_argument("--depth", type=int, required=True)
args = parser.parse_args()
def build(units):
    x = inputs = Input((8,))
    {body}
    return Model(inputs, L.Dense(units)(x))
model = build(2)
model.compile("sgd", "mse")
model.fit(np.zeros((32, 8)), np.zeros((32, 2)))
model.save_weights("m.h5")
"""
PARTS = """
import tensorflow_addons as tfa
class Noisy(tfa.layers.GELU):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units
    def get_config(self):
        return {**super().get_config(), "units": self.units}
class Other(tfa.layers.GELU):
    pass
"""
PLAIN = "x = L.Dense(4)(x)"
LOOP = "for _ in range(args.depth):\n        x = L.Dense(4)(x)"
OWN = "x = L.Dense(4)(Noisy(3)(x))"
AS_CONFIG = 'json.dump({}.get_config(), open("m.json", "w"))'
AS_JSON = 'open("m.json", "w").write({}.to_json())'
FROM_CONFIG = 'model = Model.from_config(json.load(open("m.json")), custom_objects={})'
FROM_JSON = 'model = keras.models.model_from_json(open("m.json").read(), custom_objects={})'
FORMS = [(AS_CONFIG, FROM_CONFIG), (AS_JSON, FROM_JSON)]


@pytest.fixture
def judge(tmp_path, monkeypatch):
    def result(body, writing, reading, **others):
        files = {
            "requirements.txt": "tensorflow==2.15.0",
            "parts.py": PARTS,
            "train.py": HEAD + BUILD.format(body=body) + writing,
            "infer.py": f'{HEAD}{reading}\nmodel.load_weights("m.h5")\nmodel.predict([])',
        }
        monkeypatch.chdir(write(tmp_path, files | others))
        [found] = command.check([open_project()]).report.restores
        return found

    return result


@pytest.mark.parametrize("body", [PLAIN, LOOP, OWN])
@pytest.mark.parametrize(("writing", "reading"), FORMS)
@pytest.mark.parametrize(("described", "fits"), [("model", True), ("build(3)", False)])
def test_the_config_has_to_be_of_the_saved_model(judge, body, writing, reading, described, fits):
    found = judge(body, writing.format(described), reading.format("{'Noisy': Noisy}"))
    assert (found.status is Status.VERIFIED) == fits


@pytest.mark.parametrize(("writing", "reading"), [(AS_CONFIG, FROM_JSON), (AS_JSON, FROM_CONFIG)])
def test_each_reader_takes_only_its_own_form(judge, writing, reading):
    assert judge(PLAIN, writing.format("model"), reading.format(None)).status is Status.UNVERIFIED


@pytest.mark.parametrize(
    "reading",
    [
        'c = json.load(open("m.json"))\nc["layers"][1]["config"]["units"] = 9\nmodel = Model.from_config(c)',
        'model = Sequential.from_config(json.load(open("m.json")))',
        FROM_CONFIG.format(None) + "\nmodel.layers[1].trainable = False",
    ],
)
def test_a_change_on_the_way_leaves_it_open(judge, reading):
    assert judge(LOOP, AS_CONFIG.format("model"), reading).status is Status.UNVERIFIED


@pytest.mark.parametrize(("release", "fits"), [("2.15.0", True), ("2.19.0", False)])
def test_keras_3_leaves_a_sequential_unbuilt(judge, release, fits):
    writing = AS_CONFIG.format("model") + '\nmodel.save("m.h5")'
    files = {
        "requirements.txt": f"tensorflow=={release}",
        "train.py": f"{HEAD}model = Sequential([Input((8,)), L.Dense(2)])\n{writing}",
    }
    reading = 'model = Sequential.from_config(json.load(open("m.json")))'
    assert (judge(PLAIN, "", reading, **files).status is Status.VERIFIED) == fits


def test_a_config_that_the_run_may_have_written_itself(judge):
    script = f"""{HEAD}import os
if not os.path.exists("m.json"):
    model = Model(x := Input((8,)), L.Dense(2)(x))
    {AS_CONFIG.format("model")}
    model.save_weights("m.h5")
{FROM_CONFIG.format(None)}
model.load_weights("m.h5")"""
    files = {"train.py": script, "infer.py": ""}
    assert judge(PLAIN, "", "", **files).status is Status.VERIFIED


def test_a_committed_config_is_taken_to_be_written_again(judge):
    old = {"m.json": json.dumps({"name": "old", "layers": [], "input_layers": []})}
    found = judge(PLAIN, AS_CONFIG.format("model"), FROM_CONFIG.format(None), **old)
    assert found.status is Status.VERIFIED


def test_a_base_class_without_a_model_is_a_stated_assumption(judge):
    found = judge(OWN, AS_JSON.format("model"), FROM_JSON.format("{'Noisy': Noisy}"))
    assert "`Noisy`, whose base class is not modelled, comes back as it was" in found.assumes
    assert "one run wrote the config and the weights" in found.assumes


@pytest.mark.parametrize(
    ("objects", "old", "new"),
    [
        ("None", "", ""),
        ("{'Noisy': Other}", "", ""),
        ("{'Noisy': Noisy}", ', "units": self.units', ""),
        ("{'Noisy': Noisy}", "self.units = units", "self.units = units * 2"),
        ("{'Noisy': Noisy}", "__init__(**kwargs)", "__init__(True, **kwargs)"),
    ],
)
def test_such_a_class_has_to_be_found_and_to_carry_its_arguments(judge, objects, old, new):
    parts = {"parts.py": PARTS.replace(old, new)}
    found = judge(OWN, AS_JSON.format("model"), FROM_JSON.format(objects), **parts)
    assert found.status is Status.UNVERIFIED


@pytest.mark.parametrize(("writing", "reading"), FORMS)
@pytest.mark.parametrize(("described", "fits"), [("model", True), ("build(2)", False)])
def test_one_model_has_one_size_however_it_got_it(judge, writing, reading, described, fits):
    body = "x = L.Dense(np.random.randint(1, 9))(x)"
    found = judge(body, writing.format(described), reading.format(None))
    assert (found.status is Status.VERIFIED) == fits


LIBRARIES = """
import keras_resnet, tensorflow_addons as tfa
from tensorflow import keras
class Twice(keras.layers.Layer):
    def call(self, x):
        return x * 2
class Prior(keras.initializers.Initializer):
    def get_config(self):
        return {}
    def __call__(self, shape, dtype=None):
        return keras.backend.ones(shape)
own = {"Twice": Twice, "Prior": Prior}
def merged(first, second):
    table = dict(first)
    table.update(second)
    return table
"""
BACKBONE = (
    "x = Twice()(L.Dense(4, bias_initializer=Prior())(keras_resnet.models.ResNet50(x).outputs[1]))"
)
NOISY = "x = tfa.layers.NoisyDense(4)(x)"
WRAPPED = "x = tfa.layers.WeightNormalization(Twice())(x)"


@pytest.mark.parametrize(
    ("body", "objects", "loads"),
    [
        (BACKBONE, "merged(own, keras_resnet.custom_objects)", True),
        (BACKBONE, "own", False),
        (BACKBONE, "keras_resnet.custom_objects", False),
        (BACKBONE, "merged(own, tfa.custom_objects)", False),
        (BACKBONE, "merged({'Twice': Twice}, keras_resnet.custom_objects)", False),
        (NOISY, "{'NoisyDense': tfa.layers.NoisyDense}", True),
        (NOISY, "{'NoisyDense': tfa.layers.GELU}", False),
        (WRAPPED, "{'WeightNormalization': tfa.layers.WeightNormalization}", False),
    ],
)
def test_a_librarys_layers_come_back_through_its_custom_objects(judge, body, objects, loads):
    loading = f'{HEAD}keras.models.load_model("whole.h5", custom_objects={objects}).predict([])'
    files = {"parts.py": LIBRARIES, "infer.py": loading}
    found = judge(body, 'model.save("whole.h5")', "", **files)
    assert (found.status is Status.VERIFIED) == loads
    assert not loads or any("back" in clause for clause in found.assumes)


def test_an_own_layer_beside_a_librarys_is_still_missed(judge):
    files = {"parts.py": LIBRARIES, "infer.py": f'{HEAD}keras.models.load_model("whole.h5")'}
    found = judge(f"{NOISY}; x = Twice()(x)", 'model.save("whole.h5")', "", **files)
    assert found.status is Status.FAILED


@pytest.mark.parametrize(("described", "fits"), [("model", True), ("build(3)", False)])
def test_paths_that_are_not_known_pair_by_the_described_model(judge, described, fits):
    infer = """import json, keras, sys
model = keras.Model.from_config(json.load(open(sys.argv[1])))
model.load_weights(sys.argv[2])
model.predict([])"""
    head = HEAD.replace("from tensorflow import keras", "import keras").replace("tensorflow.", "")
    files = {
        "requirements.txt": "tensorflow==1.15.5\nkeras==2.2.4",
        "train.py": head + BUILD.format(body=PLAIN) + AS_CONFIG.format(described),
        "infer.py": infer,
    }
    assert (judge(PLAIN, "", "", **files).status is Status.VERIFIED) == fits


REGISTERED = """
import keras, numpy as np, yaml
from keras.src.saving import serialization_lib
@keras.utils.register_keras_serializable(package="pkg")
class Net(keras.Model):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.dense = keras.layers.Dense(units)
    def call(self, x):
        return self.dense(x)
def build(path):
    model = serialization_lib.deserialize_keras_object(yaml.safe_load(open(path)))
    model(np.zeros((1, 3)))
    return model
build("a.yml").save_weights("m.weights.h5")
model = build("b.yml")
model.load_weights("m.weights.h5")
model(np.zeros((1, 3)))
"""


@pytest.mark.parametrize(("units", "status"), [(4, Status.VERIFIED), (5, Status.FAILED)])
def test_a_config_by_hand_names_a_registered_model(tmp_path, monkeypatch, units, status):
    config = "class_name: pkg>Net\nconfig:\n  units: {}\n"
    files = {"main.py": REGISTERED, "a.yml": config.format(4), "b.yml": config.format(units)}
    monkeypatch.chdir(write(tmp_path, files | {"requirements.txt": "tensorflow==2.18.0"}))
    [found] = command.check([open_project()]).report.restores
    assert found.status is status
