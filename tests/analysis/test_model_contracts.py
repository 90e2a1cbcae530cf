"""A whole model's file loads if each kind of layer in it comes back, whatever its graph is."""

# ruff: noqa: E501

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

HEAD = """
import argparse
import numpy as np, tensorflow as tf, tensorflow_addons as tfa
from tensorflow import keras
from tensorflow.keras import Input, Model, Sequential, layers as L
from parts import *
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, required=True)
parser.add_argument("--depth", type=int, required=True)
args = parser.parse_args()
x = inputs = Input((args.width,))
"""
PARTS = """
from tensorflow.keras import layers as L
class Scale(L.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units
    def build(self, shape):
        self.w = self.add_weight(name="w", shape=(shape[-1], self.units))
    def call(self, x):
        return x @ self.w
    def get_config(self):
        return {**super().get_config(), "units": self.units}
class Doubling(Scale):
    def __init__(self, units, **kwargs):
        super().__init__(units * 2, **kwargs)
class Other(Scale):
    def build(self, shape):
        self.w = self.add_weight(name="w", shape=(shape[-1], 3))
"""
FIT = '\nmodel.compile("sgd", "mse")\nmodel.fit(np.zeros((32, 8)), np.zeros((32, 2)))\n'
BODIES = {
    "loop": "for _ in range(args.depth):\n    x = LAYER(x)\nmodel = Model(inputs, L.Dense(2)(x))",
    "condition": "if args.depth > 2:\n    x = LAYER(x)\nmodel = Model(inputs, L.Dense(2)(x))",
    "branches": "xs = [LAYER(x) for _ in range(args.depth)]\nmodel = Model(inputs, L.Dense(2)(L.Concatenate()(xs)))",
    "sequential": "model = Sequential([inputs])\nfor _ in range(args.depth):\n    model.add(LAYER)\nmodel.add(L.Dense(2))",
    "nested": "for _ in range(args.depth):\n    x = LAYER(x)\ny = Input((args.width,))\nmodel = Model(y, L.Dense(2)(Model(inputs, x)(y)))",
    "plain": "model = Model(inputs, L.Dense(2)(LAYER(x)))",
}


@pytest.fixture
def judge(tmp_path, monkeypatch):
    def status(saving, restoring, release="2.15.0"):
        files = {
            "requirements.txt": f"tensorflow=={release}",
            "parts.py": PARTS,
            "train.py": HEAD + saving,
            "infer.py": f"from tensorflow import keras\nfrom parts import *\n{restoring}\nmodel.predict([])",
        }
        monkeypatch.chdir(write(tmp_path, files))
        [result] = command.check([open_project()]).report.restores
        return result.status

    return status


def loaded(judge, body, layer, objects="None"):
    saving = BODIES[body].replace("LAYER", layer) + FIT + 'model.save("m.h5")'
    return judge(saving, f'model = keras.models.load_model("m.h5", custom_objects={objects})')


@pytest.mark.parametrize("body", BODIES)
def test_built_in_layers_load_and_a_librarys_may_not(judge, body):
    assert loaded(judge, body, "L.Dense(args.width)") is Status.VERIFIED
    assert loaded(judge, body, "tfa.layers.NoisyDense(4)") is Status.UNVERIFIED


@pytest.mark.parametrize("body", ["loop", "plain"])
@pytest.mark.parametrize(
    ("layer", "objects", "loads"),
    [
        ("Scale(args.width)", "{'Scale': Scale}", True),
        ("Scale(args.width)", "None", False),
        ("Scale(args.width)", "{'Scale': Other}", False),
        ("Doubling(args.width)", "{'Doubling': Doubling}", False),
        ("L.Dense(4, activation=tfa.activations.mish)", "None", False),
        ("(lambda x: L.Dense(4)(L.Lambda(lambda t: t * t)(x)))", "None", True),
        ("(lambda x: L.Dense(4)(L.Lambda(lambda t: t[:, :args.width])(x)))", "None", False),
        ("(lambda x: L.Dense(4)(__import__(args.name).block(x)))", "None", False),
    ],
)
def test_each_layer_has_to_come_back_as_it_was(judge, body, layer, objects, loads):
    assert (loaded(judge, body, layer, objects) is Status.VERIFIED) == loads


@pytest.mark.parametrize(("other", "fits"), [("width", True), ("depth", False)])
def test_a_config_in_json_keeps_the_identity_of_its_sizes(judge, other, fits):
    saving = f"""
open("m.json", "w").write(Model(inputs, L.Dense(args.width)(x)).to_json())
model = Model(inputs, L.Dense(args.{other})(x)){FIT}model.save_weights("m.h5")"""
    restoring = (
        'model = keras.models.model_from_json(open("m.json").read())\nmodel.load_weights("m.h5")'
    )
    assert (judge(saving, restoring) is Status.VERIFIED) == fits


def test_a_config_keeps_the_data_format_that_was_configured(judge):
    saving = """
keras.backend.set_image_data_format("channels_first")
Sequential([Input((3, 8, 8)), L.Conv2D(4, 3), L.Flatten(), L.Dense(2)]).save("m.h5")"""
    assert judge(saving, 'model = keras.models.load_model("m.h5")') is Status.VERIFIED


@pytest.mark.parametrize(
    ("load", "status"),
    [
        ('model = keras.models.load_model("m.h5")', Status.FAILED),
        ('model = keras.models.load_model("m.h5", compile=False)', Status.VERIFIED),
        ('model = keras.Sequential([L.Dense(2, input_dim=8)])\nmodel.load_weights("m.h5")', Status.VERIFIED),
    ],
)  # fmt: skip
def test_a_loss_that_is_a_method_is_stored_by_its_name(judge, load, status):
    saving = """
class Task:
    def cost(self, a, b):
        return a - b
model = Sequential([L.Dense(2, input_dim=8)])
model.compile("sgd", Task().cost)
model.save("m.h5")"""
    assert judge(saving, load) is status


@pytest.mark.parametrize(("saved", "status"), [("one", Status.VERIFIED), ("model", Status.FAILED)])
def test_a_model_for_several_gpus_holds_the_original_as_one_layer(judge, saved, status):
    build = "one = model = keras.Sequential([L.Dense(4, input_dim=8), L.Dense(2)])\n"
    saving = f'{build}model = keras.utils.multi_gpu_model(one, 2){FIT}{saved}.save_weights("m.h5")'
    assert judge(saving, f'{build}model.load_weights("m.h5")', "1.15.5") is status


@pytest.mark.parametrize(
    ("restored", "fits"),
    [
        ("sm.Unet('vgg16', classes=2)", True),
        ("sm.Unet('vgg16', classes=3)", False),
        ("sm.FPN('vgg16', classes=2)", False),
        ("sm.Unet('vgg16', classes=2)\nmodel.layers[1].trainable = False", False),
        ("keras.Sequential([sm.Unet('vgg16', classes=2)])", False),
    ],
)
@pytest.mark.parametrize(
    "saving",
    [
        FIT + 'model.save_weights("m.h5")',
        FIT.replace("2)))", '2)), callbacks=[keras.callbacks.ModelCheckpoint("m.h5")])'),
    ],
)
def test_a_librarys_whole_model_fits_one_that_is_made_alike(judge, saving, restored, fits):
    start = "import segmentation_models as sm\nmodel = "
    status = judge(f"{start}sm.Unet('vgg16', classes=2){saving}", f'{start}{restored}\nmodel.load_weights("m.h5")')  # fmt: skip
    assert status is (Status.VERIFIED if fits else Status.UNVERIFIED)


@pytest.mark.parametrize(("release", "status"), [("2.15.0", Status.VERIFIED), ("2.22.0", Status.UNVERIFIED)])  # fmt: skip
def test_only_keras_2_takes_a_name_with_a_slash(judge, release, status):
    saving = f'model = Sequential([Input((8,)), L.Dense(2, name="a/b")]){FIT}model.save("m.h5")'
    assert judge(saving, 'model = keras.models.load_model("m.h5")', release) is status
