"""`load_model` on files that real Keras wrote."""

import json
import shutil
import zipfile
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


def load(path, version, keras=None):
    versions = {"tensorflow_version": version, "keras_version": keras}
    result = tflint_ckpt.check(".", runs=[f"serve.py {path}"], **versions)
    return [each.status.value for each in result.restores], [d.message for d in result.diagnostics]


def replace_config(config):
    with h5py.File("model.h5", "r+") as file:
        file.attrs["model_config"] = json.dumps(config)


@pytest.mark.parametrize(
    ("path", "version", "keras"),
    [("model.h5", "2.15", None), ("model.h5", "2.22", "3.16"), ("model.keras", "2.22", None)],
)
def test_a_model_is_built_from_its_file(path, version, keras):
    assert load(path, version, keras) == (["verified"], [])


def test_earlier_keras_3_does_not_find_the_files_short_loss():
    message = "this release of Keras 3 will not find `mse`"
    assert load("model.h5", "2.22", "3.15") == (["failed"], [message])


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


@pytest.mark.parametrize(
    ("module", "imports", "keras", "status"),
    [
        ("nets.blocks", "", "3.16", "failed"),
        ("__main__", "", "3.16", "failed"),
        ("nets.blocks", "import nets.blocks", "3.16", "verified"),
        ("nets.blocks", "", "3.3", "unverified"),
        ("other.blocks", "", "3.16", "unverified"),
    ],
)
def test_a_class_that_the_project_registers_needs_its_import(module, imports, keras, status):
    with zipfile.ZipFile("model.keras") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(members["config.json"])
    block = {"module": module, "class_name": "Block", "registered_name": "Custom>Block"}
    inner = {**block, "config": {"name": "block"}, "name": "block", "inbound_nodes": []}
    config["config"]["layers"].append(inner)
    with zipfile.ZipFile("model.keras", "w") as archive:
        for name, data in (members | {"config.json": json.dumps(config)}).items():
            archive.writestr(name, data)
    Path("nets").mkdir()
    Path("nets/blocks.py").write_text(
        "import keras\n@keras.saving.register_keras_serializable()\n"
        "class Block(keras.layers.Layer):\n    def call(self, x):\n        return x\n"
    )
    Path("serve.py").write_text(f"{imports}\n{Path('serve.py').read_text()}")
    assert load("model.keras", "2.22", keras)[0] == [status]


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
        ("dense_2", ">=2.13,<2.16", "unverified"),
    ],
)
def test_the_layouts_of_2_13_and_2_14_suit_only_some_releases(second, version, status):
    write_dense_layers(*(f"_layer_checkpoint_dependencies/{name}" for name in ("dense", second)))
    assert load("m.weights.h5", version)[0] == [status]


def test_nadam_saved_before_keras_3_10_suits_only_those_releases():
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
    assert load("", "2.18")[1] == [
        "on a fresh install (TensorFlow 2.18 with Keras 3.10 or later), "
        "the checkpoint will not fit the model"
    ]
    Path("requirements.txt").write_text("keras==3.8.0")
    assert load("", "2.18")[0] == ["verified"]
    assert load("", "2.22")[0] == ["failed"]


@pytest.mark.parametrize(("version", "status"), [(None, "verified"), ("2.14", "failed")])
def test_the_layout_of_a_file_narrows_an_open_version(version, status):
    write_dense_layers("layers/dense", "layers/dense_1")
    assert load("m.weights.h5", version)[0] == [status]


@pytest.mark.parametrize(("version", "status"), [("2.15", "verified"), ("2.22", "failed")])
def test_keras_3_refuses_an_input_shape_in_an_archive_of_keras_2(version, status):
    shape = {"batch_input_shape": [None, 3]}
    layers = [
        {"module": "keras.layers", "class_name": "InputLayer", "config": shape},
        {"module": "keras.layers", "class_name": "Dense", "config": {"units": 3, **shape}},
    ]
    config = {"module": "keras", "class_name": "Sequential", "config": {"layers": layers}}
    serve = Path("serve.py").read_text()
    write_dense_layers("layers/dense")
    Path("serve.py").write_text(serve)
    with zipfile.ZipFile("old.keras", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "2.15.0"}))
        archive.writestr("config.json", json.dumps(config))
        archive.write("m.weights.h5", "model.weights.h5")
    assert load("old.keras", version)[0] == [status]


@pytest.mark.parametrize(
    ("version", "status"), [("1.15", "unverified"), ("2.4", "unverified"), ("2.5", "failed")]
)
def test_an_h5_file_holds_metrics_before_2_5(version, status):
    groups = {"dense": {"kernel:0": (3, 2), "bias:0": (2,)}, "t": {"total:0": (), "count:0": ()}}
    with h5py.File("m.h5", "w") as file:
        file.attrs["layer_names"] = list(groups)
        for name, weights in groups.items():
            file.create_group(name).attrs["weight_names"] = list(weights)
            for weight, shape in weights.items():
                file[name].create_dataset(weight, shape, "float32")
    Path("serve.py").write_text(
        "import tensorflow as tf\n"
        "class Tracker(tf.keras.layers.Layer):\n"
        "    def __init__(self):\n"
        "        super().__init__()\n"
        "        self.mean = tf.keras.metrics.Mean()\n"
        "layers = [tf.keras.layers.Dense(2, input_shape=[3]), Tracker()]\n"
        "tf.keras.Sequential(layers).load_weights('m.h5')\n"
    )
    assert load("", version)[0] == [status]


def test_a_metric_leaves_a_mismatch_proved_on_any_version():
    Path("serve.py").write_text(
        "import tensorflow as tf\n"
        "def build(units):\n"
        "    layer = tf.keras.layers.Dense(units, input_shape=[3])\n"
        "    layer.mean = tf.keras.metrics.Mean()\n"
        "    return tf.keras.Sequential([layer])\n"
        "build(2).save_weights('m.weights.h5')\n"
        "build(3).load_weights('m.weights.h5')\n"
    )
    found = tflint_ckpt.check(".", runs=["serve.py"]).diagnostics
    assert [(each.code, each.severity.value) for each in found] == [("CKP202", "error")]


@pytest.mark.parametrize("version", ["2.2", "2.22"])
@pytest.mark.parametrize(("by_name", "status"), [("False", "failed"), ("other.flag", "unverified")])
def test_an_unbuilt_model_is_refused_only_when_it_surely_loads_by_order(by_name, status, version):
    Path("serve.py").write_text(
        "import other, tensorflow as tf\n"
        "model = tf.keras.Sequential([tf.keras.layers.Dense(2)])\n"
        f"model.load_weights('model.h5', by_name={by_name})\n"
    )
    assert load("", version)[0] == [status]


@pytest.mark.parametrize(
    ("version", "status"), [("2.2", "verified"), ("2.3", "failed"), (">=2.2,<2.4", "unverified")]
)
def test_only_2_3_names_a_model_functional(version, status):
    with h5py.File("m.h5", "w") as file:
        file.attrs["layer_names"] = ["model"]
        file.create_group("model").attrs["weight_names"] = ["kernel:0"]
        file["model"].create_dataset("kernel:0", (3, 2), "float32")
    Path("serve.py").write_text(
        "from tensorflow.keras import Input, Model, Sequential, layers\n"
        "x = Input([3])\n"
        "inner = Model(x, layers.Dense(2, use_bias=False)(x))\n"
        "Sequential([Input([3]), inner]).load_weights('m.h5', by_name=True)\n"
    )
    assert load("", version)[0] == [status]
