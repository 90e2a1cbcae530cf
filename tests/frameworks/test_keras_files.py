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


def write_dense_layers(*groups):
    with h5py.File("m.weights.h5", "w") as file:
        for group in groups:
            file.create_dataset(f"{group}/vars/0", (3, 3), "float32")
            file.create_dataset(f"{group}/vars/1", (3,), "float32")
    Path("serve.py").write_text(
        "import sys\nfrom keras import Input, Sequential, layers\n"
        "Sequential([Input([3]), layers.Dense(3), layers.Dense(3)]).load_weights(sys.argv[1])\n"
    )


@pytest.mark.parametrize(
    ("second", "version", "status"),
    [
        ("dense_2", "2.13", "verified"),
        ("dense_2", "2.14", "failed"),
        ("dense_2", "2.22", "failed"),
        ("dense_1", "2.14", "verified"),
        ("dense_1", "2.15", "failed"),
        ("dense_1", "2.22", "verified"),
        ("dense_2", ">=2.13", "unverified"),
    ],
)
def test_the_layouts_of_2_13_and_2_14_suit_only_some_releases(second, version, status):
    write_dense_layers(*(f"_layer_checkpoint_dependencies/{name}" for name in ("dense", second)))
    assert load("m.weights.h5", version)[0] == [status]


def test_nadam_saved_before_keras_3_10_gets_no_error():
    write_dense_layers("layers/dense", "layers/dense_1")
    with h5py.File("m.weights.h5", "r+") as file:
        for index, shape in enumerate([(), (), (), *[(3, 3), (3, 3), (3,), (3,)] * 2]):
            file.create_dataset(f"optimizer/vars/{index}", shape, "float32" if index else "int64")
    Path("serve.py").write_text(
        "from keras import Input, Sequential, layers\n"
        "model = Sequential([Input([3]), layers.Dense(3), layers.Dense(3)])\n"
        "model.compile('nadam', 'mse')\n"
        "model.optimizer.build(model.trainable_variables)\n"
        "model.load_weights('m.weights.h5')\n"
    )
    assert load("", "2.18")[0] == ["unverified"]
    assert load("", "2.22")[0] == ["failed"]
