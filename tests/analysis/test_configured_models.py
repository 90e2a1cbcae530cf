"""Models whose sizes come from gin, Sacred or TensorBoard's hyperparameters."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project


@pytest.fixture
def check(tmp_path, monkeypatch):
    def restores(version="2.15.0", **scripts):
        files = {f"{name}.py": code for name, code in scripts.items()}
        files |= {"requirements.txt": f"tensorflow=={version}"} if version else {}
        monkeypatch.chdir(write(tmp_path, files))
        return command.check([open_project()]).report.restores

    return restores


GIN_MODEL = """
import gin, tensorflow as tf
@gin.configurable("net")
def build(units=4):
    return tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(units)])
"""
GIN = "import gin, net\ngin.parse_config_file('{}')\nnet.build().{}_weights('m')"


@pytest.mark.parametrize(
    ("file", "status"), [("a.gin", Status.VERIFIED), ("b.gin", Status.UNVERIFIED)]
)
def test_gin_gives_the_same_for_the_same_bindings(check, file, status):
    train, infer = GIN.format("a.gin", "save"), GIN.format(file, "load")
    [result] = check(net=GIN_MODEL, train=train, infer=infer)
    assert result.status is status


SACRED = """
import sacred, tensorflow as tf
ex = sacred.Experiment("net")
@ex.config
def config():
    units = {}
@ex.automain
def main(units, _run):
    tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(units)]).{}_weights("m")
"""


@pytest.mark.parametrize(("units", "status"), [(4, Status.VERIFIED), (5, Status.UNVERIFIED)])
def test_sacred_gives_the_same_for_the_same_config(check, units, status):
    [result] = check(train=SACRED.format(4, "save"), infer=SACRED.format(units, "load"))
    assert result.status is status


HPARAMS = """
import tensorflow as tf
from tensorboard.plugins.hparams import api as hp
UNITS = hp.HParam("units", hp.Discrete({}))
chosen = {{UNITS: UNITS.domain.values[0]}}
hp.hparams(chosen)
units = {{key.name: value for key, value in chosen.items()}}["units"]
tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(units)]).{}_weights("m")
"""


@pytest.mark.parametrize(("values", "status"), [([9, 4], Status.VERIFIED), ([5], Status.FAILED)])
def test_a_domain_of_tensorboard_is_sorted(check, values, status):
    [result] = check(train=HPARAMS.format([4], "save"), infer=HPARAMS.format(values, "load"))
    assert result.status is status


def test_an_export_is_tried_under_the_config_that_its_trainer_names(check, tmp_path):
    net = """
import argparse, json, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--config", required=True)
settings = json.load(open(parser.parse_args().config))
def build(outputs):
    layers = [tf.keras.layers.Dense(2) for _ in range(settings["depth"])]
    return tf.keras.Sequential([tf.keras.Input((8,)), *layers, tf.keras.layers.Dense(outputs)])
"""
    train = """
from net import build, settings, tf
print(settings["epochs"], settings["batch"], settings["rate"])
model = build(2)
model.compile("sgd", "mse")
model.fit(tf.zeros([1, 8]), tf.zeros([1, 2]))
model.save_weights("m.h5")
"""
    export = "import net\nmodel = net.build(2)\nmodel.load_weights('m.h5')\nmodel.save('served')"
    write(tmp_path, {"small.json": '{"depth": 2,\n"epochs": 2,\n"batch": 2,\n"rate": 2}'})
    [result] = check(net=net, train=train, export=export)
    assert result.status is Status.VERIFIED
    assert any("small.json" in clause for clause in result.assumes)
