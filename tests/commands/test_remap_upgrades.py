"""From the files of Keras 2, whose layout the tests write by hand, to code of Keras 3."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from click.testing import CliRunner

from tflint_ckpt.checkpoints import hdf5, hdf5_walker
from tflint_ckpt.cli import main
from tflint_ckpt.repair.remap import shared_layers

HEADER = "import keras\nfrom keras import layers as L\n"
LSTM = [(4, 16), (4, 16), (16,)]
GRU = [(4, 12), (4, 12), (2, 12)]
DENSE = [(4, 4), (4,)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    def walk(path, container, question="weights"):
        return json.loads(json.dumps(hdf5_walker.answer(container, path, question)))

    monkeypatch.setattr(hdf5, "_walk", walk)
    monkeypatch.chdir(tmp_path)


def by_path(layers):
    """Each layer's weights hold its position, counted from 1."""
    with h5py.File("old.weights.h5", "w") as file:
        for number, (place, shapes) in enumerate(layers.items(), 1):
            for index, shape in enumerate(shapes):
                file[f"{place}/vars/{index}"] = np.full(shape, number, "float32")
    return "old.weights.h5"


def by_order(layers):
    """From each top layer to the value of each dense layer in it."""
    with h5py.File("old.h5", "w") as file:
        file.attrs["layer_names"] = np.array(list(layers), "S")
        for layer, scopes in layers.items():
            weights = {
                f"{scope}/{name}:0": np.full(shape, value, "float32")
                for scope, value in scopes.items()
                for name, shape in zip(("kernel", "bias"), DENSE, strict=True)
            }
            file.create_group(layer).update(weights)
            file[layer].attrs["weight_names"] = np.array(list(weights), "S")
    return "old.h5"


def sequential(layers, shape=(4,)):
    return f"model = keras.Sequential([keras.Input({shape}), {layers}])"


def two_layers(made, layer="L.Dense(4)"):
    return (
        "class Net(keras.Model):\n    def __init__(s):\n        super().__init__()\n"
        f"        {made} = {layer}, {layer}\n"
        "    def call(s, x):\n        return s.b(s.a(x))\n"
        "model = Net()\nmodel(keras.ops.zeros((1, 4)))"
    )


def remap(saved, code, status=0, *options):
    Path("new.py").write_text(f"{HEADER}{code}\nmodel.load_weights('new.weights.h5')\n")
    words = ["remap", saved, "new.py", "--output=new.weights.h5", "--tensorflow-version=2.20"]
    result = CliRunner().invoke(main, [*words, *options])
    assert result.exit_code == status, result.output
    return result


def values(*keys):
    with h5py.File("new.weights.h5") as file:
        return [file[key][()].flat[0] for key in keys]


def test_a_file_that_fits_is_written_all_the_same():
    remap(by_path({"layers/dense": DENSE}), sequential("L.Dense(4)"))
    assert values("layers/dense/vars/0") == [1]


def test_its_hard_sigmoid_gates_keep_their_slope():
    code = sequential("L.LSTM(4, recurrent_activation='hard_sigmoid')", (5, 4))
    assert "Keras 2 is taken" in remap(by_path({"layers/lstm/cell": LSTM}), code).output
    assert values("layers/lstm/cell/vars/0") == [pytest.approx(1.2)]


def test_stacked_cells_are_counted_class_by_class():
    cells = {"lstm_cell": LSTM, "gru_cell": GRU, "lstm_cell_1": LSTM}
    places = {f"layers/rnn/cell/cells/{name}": shapes for name, shapes in cells.items()}
    code = sequential("L.RNN([L.LSTMCell(4), L.GRUCell(4), L.LSTMCell(4)])", (5, 4))
    remap(by_path(places), code)
    assert values(*(f"{place}/vars/0" for place in places)) == [1, 2, 3]


def test_a_spectral_kernel_is_written_for_both_of_its_holders():
    place = "layers/spectral_normalization"
    saved = by_path({place: [(4, 4), (1, 4)], f"{place}/layer": DENSE})
    remap(saved, sequential("L.SpectralNormalization(L.Dense(4))"))
    assert values(f"{place}/vars/0", f"{place}/vars/1", f"{place}/layer/vars/0") == [2, 1, 2]


@pytest.mark.parametrize("masks", [True, False])
def test_the_plan_names_the_layer_that_drops_a_mask(masks):
    saved = {"layers/embedding": [(9, 4)], "layers/lstm/cell": LSTM, "layers/gru/cell": GRU}
    layers = f"L.Embedding(9, 4, mask_zero={masks}), L.LSTM(4, return_sequences=True), L.GRU(4)"
    output = remap(by_path(saved), sequential(layers, (5,))).output
    assert ("drops the mask after lstm," in output) == masks


@pytest.mark.parametrize(("repeat", "status"), [(1, 0), (9, 2)])
def test_a_shared_layer_counts_once_if_its_values_repeat(repeat, status):
    inner = {"dense_1": 2, "dense": repeat}
    saved = by_order({"dense": {"dense": 1}, "sequential": inner, "dense_2": {"dense_2": 3}})
    code = "d = L.Dense(4)\n" + sequential("d, keras.Sequential([L.Dense(4), d]), L.Dense(4)")
    remap(saved, code, status)
    places = ("layers/dense", "layers/sequential/layers/dense", "layers/dense_1")
    assert status or values(*(f"{place}/vars/0" for place in places)) == [1, 2, 3]


TWINS = {"dense": {"dense": 1}, "dense_1": {"dense_1": 2}}
BUILT = "keras.Sequential([keras.Input([4]), L.Dense(4)])"
OWN = """class Own(L.Layer):
    def build(s, shape):
        s.kernel = s.add_weight(name="kernel", shape=(4, 4))
        s.bias = s.add_weight(name="bias", shape=(4,))
    def call(s, x):
        return x
"""


@pytest.mark.parametrize(
    ("layer", "stem"), [("L.Dense(4)", "dense"), (BUILT, "dense"), ("Own()", "own")]
)
def test_unnamed_twins_must_be_used_as_they_are_made(layer, stem):
    saved = by_order({stem: {stem: 1}, f"{stem}_1": {f"{stem}_1": 2}})
    swapped, plain = (OWN + two_layers(made, layer) for made in ("s.b, s.a", "s.a, s.b"))
    assert "made in one order and used in another" in remap(saved, swapped, 2).stderr
    assert not Path("new.weights.h5").exists()
    assert "2 by the order of construction" in remap(saved, plain).output


@pytest.mark.parametrize(("merge", "status"), [("Concatenate()([q, p])", 2), ("Add()([q, p])", 0)])
def test_the_towers_of_a_nested_model_must_be_merged_as_they_are_made(merge, status):
    code = (
        "x = keras.Input([4])\np = L.Dense(4)(x)\nq = L.Dense(4)(x)\n"
        f"inner = keras.Model(x, L.{merge})\n{sequential('inner')}"
    )
    remap(by_order({"model": {"dense": 1, "dense_1": 2}}), code, status)


@pytest.mark.parametrize(("made", "expected"), [("s.a, s.b", [1, 2]), ("s.b, s.a", [2, 1])])
def test_the_old_code_settles_twins_that_are_made_out_of_turn(made, expected):
    Path("old.py").write_text(f"{HEADER}{two_layers(made)}\nmodel.save_weights('old.h5')\n")
    remap(by_order(TWINS), two_layers("s.b, s.a"), 0, "--saved-by=old.py")
    assert values("a/vars/0", "b/vars/0") == expected


def test_twins_that_only_the_keys_pair_are_refused():
    saved = by_path({"layers/dense": DENSE, "layers/dense_1": DENSE})
    assert '"layers/dense": "b"' in remap(saved, two_layers("s.b, s.a"), 2).stdout


def test_advice_reads_no_values_of_a_shared_layer(monkeypatch):
    monkeypatch.delattr(shared_layers, "open_values")
    saved = by_order({"dense": {"dense": 1}, "sequential": {"dense_1": 2, "dense": 1}})
    code = "d = L.Dense(4)\n" + sequential("keras.Sequential([d, L.Dense(4), d])")
    Path("new.py").write_text(f"{HEADER}{code}\nmodel.load_weights('{saved}')\n")
    result = CliRunner().invoke(main, ["check", "--tensorflow-version=2.20", "--format=json"])
    assert "tflint-ckpt remap old.h5 new.py" in result.stdout


def test_a_layer_that_is_built_only_after_the_load_is_refused():
    saved = by_order({"first": {"first": 1}, "second": {"second": 2}})
    code = two_layers("s.a, s.b").replace("L.Dense(4),", "L.Dense(4, name='first'),")
    code = code.rpartition("\n")[0] + "\nmodel.a.build((1, 4))\nmodel.build((1, 4))"
    assert "call the model before the load" in remap(saved, code, 2).stderr
