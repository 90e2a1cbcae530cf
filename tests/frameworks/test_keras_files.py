"""`load_model` on files that real Keras wrote."""

import json
import shutil
from pathlib import Path

import h5py
import pytest

import tflint_ckpt

FIXTURES = Path(__file__).parents[1] / "checkpoints" / "fixtures"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in ("tf2/model.h5", "keras3/model.keras"):
        shutil.copy(FIXTURES / path, tmp_path)
    Path("serve.py").write_text("import sys, keras\nkeras.models.load_model(sys.argv[1])\n")


def load(path, version):
    result = tflint_ckpt.check(".", runs=[f"serve.py {path}"], tensorflow_version=version)
    return [each.status.value for each in result.restores], [d.message for d in result.diagnostics]


def replace_config(config):
    with h5py.File("model.h5", "r+") as file:
        file.attrs["model_config"] = json.dumps(config)


@pytest.mark.parametrize(
    ("path", "version"), [("model.h5", "2.15"), ("model.h5", "2.22"), ("model.keras", "2.22")]
)
def test_a_model_is_built_from_its_file(path, version):
    assert load(path, version) == (["verified"], [])


def test_keras_3_refuses_an_argument_of_keras_2():
    layer = {"class_name": "LSTM", "config": {"units": 2, "time_major": False}}
    replace_config({"class_name": "Sequential", "config": {"layers": [layer]}})
    assert load("model.h5", "2.22") == (
        ["failed"],
        ["Keras 3 cannot build this Keras 2 model again"],
    )


def test_a_config_that_makes_no_sense_is_unverified():
    replace_config({"class_name": "Functional", "config": {"layers": [3]}})
    assert load("model.h5", "2.15")[0] == ["unverified"]


def test_keras_2_builds_the_model_of_a_saved_model():
    Path("train.py").write_text(
        "import keras\nkeras.Sequential([keras.Input([3]), keras.layers.Dense(2)]).save('out')\n"
    )
    result = tflint_ckpt.check(".", runs=["train.py", "serve.py out"], tensorflow_version="2.15")
    assert [each.status.value for each in result.restores] == ["verified"]
