"""`remap` for a program that calls `load_model`."""

import io
import json
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main
from tflint_ckpt.repair.remap.whole import custom
from tflint_ckpt.repair.remap.whole.einsum import unsized
from tflint_ckpt.repair.remap.whole.entries import ConfigReader
from tflint_ckpt.repair.remap.whole.filing import Leaf, leaves
from tflint_ckpt.repair.remap.whole.masks import with_masks
from tflint_ckpt.repair.remap.whole.models import ConfigTranslation
from tflint_ckpt.repair.remap.whole.training import compile_config

LOAD = """
    import keras

    @keras.saving.register_keras_serializable("new")
    class Scale(keras.layers.Layer):
        def __init__(self, power, **kwargs):
            super().__init__(**kwargs)
            self.power = power
        def build(self, shape):
            self.w = self.add_weight(name="w", shape=(shape[-1],))
        def call(self, x):
            return x * self.w ** self.power
        def get_config(self):
            return {**super().get_config(), "power": self.power}

    keras.models.load_model("new.keras")
"""


def layer(kind, name, *calls, **config):
    nodes = [[[each, 0, 0, {}] if isinstance(each, str) else each for each in c] for c in calls]
    config = {"name": name, "trainable": True, **config}
    return {"class_name": kind, "name": name, "config": config, "inbound_nodes": nodes}


def op(function, node):
    return layer("TFOpLambda", "op", function=function) | {"inbound_nodes": [node]}


INPUT = layer("InputLayer", "x", batch_input_shape=[None, 2], dtype="float32")


def graph(*layers, name="model", outputs=None):
    ends = {"input_layers": [["x", 0, 0]], "output_layers": outputs or [[layers[-1]["name"], 0, 0]]}
    return {
        "class_name": "Functional",
        "config": {"name": name, "layers": [INPUT, *layers], **ends},
    }


def translated(model):
    translation = ConfigTranslation(ConfigReader())
    config = translation.model(model)
    assert translation.problems == []
    return config


def last(*layers):
    return translated(graph(*layers))["config"]["layers"][-1]


def history(tensor):
    return tensor["config"]["keras_history"]


@pytest.mark.parametrize(
    ("kind", "old", "new_kind", "new"),
    [
        ("LeakyReLU", {"alpha": 0.1}, "LeakyReLU", {"negative_slope": 0.1}),
        ("ThresholdedReLU", {"theta": 0.5}, "ReLU", {"threshold": 0.5}),
        ("BatchNormalization", {"axis": [1]}, "BatchNormalization", {"axis": 1}),
        ("GRU", {"time_major": False, "implementation": 1}, "GRU", {"reset_after": False}),
        ("DepthwiseConv2D", {"groups": 1, "kernel_initializer": "ones"}, "DepthwiseConv2D", {}),
        ("Activation", {"activation": "swish"}, "Activation", {"activation": "silu"}),
    ],
)
def test_arguments(kind, old, new_kind, new):
    found = last(layer(kind, "a/b", ["x"], **old) | {"name": "a/b"})
    assert (found["class_name"], found["config"]) == (new_kind, {"name": "a_b", **new})


def test_hard_sigmoid_keeps_its_slope():
    found = last(layer("Dense", "a", ["x"], units=1, activation="hard_sigmoid"))
    steps = [each["config"] for each in found["config"]["activation"]["config"]["layers"]]
    assert steps == [{"scale": 0.2, "offset": 0.5}, {"max_value": 1.0}]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (layer("LSTM", "a", ["x"], time_major=True), "time_major=True"),
        (layer("BatchNormalization", "a", ["x"], axis=[1, 2]), "one axis"),
        (layer("LocallyConnected1D", "a", ["x"]), "`LocallyConnected1D` is not Keras 3's"),
        (layer("Lambda", "a", ["x"], function=["4wEA"], function_type="lambda"), "bytecode"),
        (layer("Dense", "a", ["x"], activation="mine"), "`mine` is not Keras 3's"),
        (op("strings.split", ["x", 0, 0, {}]), "tf.strings.split"),
        (op("reshape", ["x", 0, 0, {"shape": [["x", 0, 0], 1]}]), "only constants"),
    ],
)
def test_what_has_no_equal_is_named(entry, reason):
    translation = ConfigTranslation(ConfigReader())
    translation.model(graph(entry))
    (problem,) = translation.problems
    assert problem.startswith(entry["name"])
    assert reason in problem


def test_a_constant_keeps_its_side():
    found = last(op("math.subtract", ["_CONSTANT_VALUE", -1, 2, {"y": ["x", 0, 0], "name": None}]))
    constant, tensor = found["inbound_nodes"][0]["args"]
    assert (found["class_name"], constant, history(tensor)) == ("Subtract", 2, ["x", 0, 0])


def test_gelu_stays_exact():
    assert last(op("nn.gelu", ["x", 0, 0, {}]))["config"] == {"approximate": False}


def test_initial_states_become_a_keyword():
    (call,) = last(layer("LSTM", "a", ["x", "x", "x"], units=2))["inbound_nodes"]
    assert (len(call["args"]), len(call["kwargs"]["initial_state"])) == (1, 2)


def test_the_calls_of_a_nested_model_count_from_zero():
    inner = graph(layer("Dense", "a", ["x"], units=2), name="inner")
    inner |= {"name": "inner", "inbound_nodes": [[["x", 0, 0, {}]], [["inner", 1, 0, {}]]]}
    *_, nested, end = translated(graph(inner, outputs=[["inner", 2, 0]]))["config"]["layers"]
    assert history(nested["inbound_nodes"][1]["args"][0]) == ["inner", 0, 0]
    assert history(end["inbound_nodes"][0]["args"][0]) == ["inner", 1, 0]


def test_layers_are_filed_by_depth_and_not_as_listed():
    a, b, c = (layer("Dense", name, [source], units=2) for name, source in ("ax", "bx", "cb"))
    config = translated(graph(a, b, c, layer("Add", "sum", ["c", "a"])))
    places = {each.names[0]: each.place for each in leaves(Leaf(config, "", ()))}
    assert [places[name] for name in "bca"] == ["layers/dense", "layers/dense_1", "layers/dense_2"]


WORDS = layer("Embedding", "words", ["x"], mask_zero=True)


def test_a_mask_that_keras_3_may_drop_becomes_an_argument():
    stack = [INPUT, WORDS, layer("LSTM", "a", return_sequences=True), layer("GRU", "b")]
    model = translated({"class_name": "Sequential", "config": {"name": "m", "layers": stack}})
    config, problems = with_masks(model, is_recent=True)
    _, mask, *_, reader = config["config"]["layers"]
    assert history(reader["inbound_nodes"][0]["kwargs"]["mask"]) == [mask["name"], 0, 0]
    ids, padding = mask["inbound_nodes"][0]["args"]
    assert (mask["class_name"], history(ids), padding, problems) == ("NotEqual", ["x", 0, 0], 0, [])


def test_a_merge_that_fills_masked_steps_is_refused():
    model = translated(graph(WORDS, layer("Multiply", "product", ["words", "words"])))
    _, (problem,) = with_masks(model, is_recent=True)
    assert problem.startswith("product (Multiply)")


def test_a_legacy_decay_becomes_a_schedule():
    optimizer = {"class_name": "SGD", "config": {"lr": 0.1, "decay": 0.5}}
    found = compile_config(ConfigReader(), {"optimizer_config": optimizer, "loss": "mse"})
    rate = found["optimizer"]["config"]["learning_rate"]["config"]
    assert rate == {"initial_learning_rate": 0.1, "decay_steps": 1, "decay_rate": 0.5}


def test_a_namesake_does_not_replace_one_of_kerass_layers():
    found = custom.by_name(graph(layer("Attention", "a")), {"mine>Attention": "Attention"}, {})
    assert "Attention" not in found


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def remap(saved):
    write(Path(), {"load.py": LOAD})
    return CliRunner().invoke(main, ["remap", saved, "load.py", "--output=new.keras"])


def written(*keys):
    with zipfile.ZipFile("new.keras") as archive:
        config = json.loads(archive.read("config.json"))
        with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as weights:
            return config, [weights[key][()].tolist() for key in keys]


def save_h5(model, saved):
    with h5py.File("old.h5", "w") as file:
        file.attrs.update(model_config=json.dumps(model), keras_version="2.15.0")
        top = file.create_group("model_weights")
        top.attrs["layer_names"] = list(saved)
        for name, weights in saved.items():
            top.create_group(name).attrs["weight_names"] = [f"{name}/{w}:0" for w in weights]
            for weight, value in weights.items():
                top[f"{name}/{name}/{weight}:0"] = np.float32(value)


def test_an_h5_file_with_a_custom_layer(empty_folder):
    model = graph(layer("Dense", "d", ["x"], units=1), layer("old>Scale", "s", ["d"], power=2))
    save_h5(model, {"d": {"kernel": [[1], [2]], "bias": [3]}, "s": {"w": [4]}})
    result = remap("old.h5")
    assert result.exit_code == 0, result.output
    config, values = written("layers/dense/vars/0", "layers/dense/vars/1", "layers/scale/vars/0")
    assert values == [[[1], [2]], [3], [4]]
    assert config["config"]["layers"][-1]["registered_name"] == "new>Scale"


@pytest.mark.parametrize("kind", ["Sequential", "Functional"])
def test_custom_layers_whose_configs_have_no_name(empty_folder, kind):
    nameless = {"class_name": "old>Scale", "config": {"power": 2}}
    model = {"class_name": kind, "config": {"name": "m", "layers": [INPUT, nameless, nameless]}}
    if kind == "Functional":
        model = graph(
            layer("", "scale_9", ["x"]) | nameless, layer("", "s", ["scale_9"]) | nameless
        )
    save_h5(model, {"scale_9": {"w": [1, 2]}, "s": {"w": [3, 4]}})
    result = remap("old.h5")
    assert result.exit_code == 0, result.output
    assert written("layers/scale/vars/0", "layers/scale_1/vars/0")[1] == [[1, 2], [3, 4]]


@pytest.mark.parametrize("argument", ["power", "other"])
def test_a_renamed_class_must_take_the_old_config(empty_folder, argument):
    model = translated(graph(layer("Identity", "s", ["x"])))
    own = {"module": None, "class_name": "Gain", "registered_name": "Gain"}
    model["config"]["layers"][-1] |= own | {"config": {"name": "s", argument: 2}}
    with h5py.File("model.weights.h5", "w") as file:
        file["layers/gain/vars/0"] = np.float32([5, 6])
    with zipfile.ZipFile("old.keras", "w") as archive:
        archive.writestr("config.json", json.dumps(model))
        archive.writestr("metadata.json", json.dumps({"keras_version": "3.8.0"}))
        archive.write("model.weights.h5")
    result = remap("old.keras")
    if argument == "power":
        assert result.exit_code == 0, result.output
        config, values = written("layers/scale/vars/0")
        assert (config["config"]["layers"][-1]["class_name"], values) == ("Scale", [[5, 6]])
    else:
        assert (result.exit_code, Path("new.keras").exists()) == (2, False)
        assert "Gain: no class" in result.output


def test_an_einsum_gets_the_sizes_that_it_was_built_for():
    einsum = layer("EinsumDense", "e", ["x"], equation="abc,cd->abd", output_shape=[None, 4])
    built = einsum | {"build_config": {"input_shape": [None, 5, 2]}}
    assert last(built)["config"]["output_shape"] == [5, 4]
    assert not unsized([last(einsum)])
    assert "e (EinsumDense)" in unsized([last(einsum), layer("Flatten", "f", ["e"])])[0]
