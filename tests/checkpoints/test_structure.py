"""What a file says beyond keys and shapes: order, layers, other paths and the model's config."""

import shutil
from pathlib import Path

import h5py
import pytest

from tflint_ckpt.checkpoints import open_checkpoint, read_exact
from tflint_ckpt.checkpoints.object_graph import with_paths
from tflint_ckpt.checkpoints.protos import parse_text
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.inventory import Role

FIXTURES = Path(__file__).with_name("fixtures")
VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


def test_an_h5_file_lists_in_the_order_of_its_attributes(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file.attrs.update(layer_names0=[b"z/y", b"drop"], layer_names1=[b"a"])
        for layer in ("a", "z/y"):
            file[f"{layer}/kernel:0"] = file[f"{layer}/bias:0"] = [0.0]
            file[layer].attrs["weight_names"] = [b"kernel:0", b"bias:0"]
    variables = open_checkpoint(tmp_path / "m.h5").inventory.variables
    assert [(v.layer, v.key) for v in variables] == [
        (layer, f"{layer}/{name}:0") for layer in ("z/y", "a") for name in ("kernel", "bias")
    ]


def test_a_weights_file_lists_each_layer_by_number(tmp_path: Path) -> None:
    keys = [*(f"layers/cell/vars/{number}" for number in range(12)), "vars/0"]
    with h5py.File(tmp_path / "m.weights.h5", "w") as file:
        file.update(dict.fromkeys(keys, 0.0))
    variables = open_checkpoint(tmp_path / "m.weights.h5").inventory.variables
    assert [v.key for v in variables] == keys
    assert {v.layer for v in variables} == {"layers/cell", ""}


@pytest.mark.parametrize(
    ("path", "kind", "model"),
    [
        ("tf2/model.h5", Format.KERAS_H5, "Sequential"),
        ("tf2/weights.h5", Format.KERAS_H5, None),
        ("tf2/saved_model", Format.SAVED_MODEL, None),
        ("keras3/model.weights.h5", Format.KERAS_WEIGHTS, None),
        ("keras3/model.keras", Format.KERAS_ARCHIVE, "Sequential"),
    ],
)
def test_a_program_s_path_gives_the_config(path: str, kind: Format, model: str | None) -> None:
    checkpoint = read_exact(str(FIXTURES / path))
    assert checkpoint is not None
    assert (checkpoint.path, checkpoint.format) == (str(FIXTURES / path), kind)
    config = checkpoint.config
    assert (config["class_name"] if isinstance(config, dict) else config) == model


def test_the_content_tells_the_format(tmp_path: Path) -> None:
    checkpoint = read_exact(str(shutil.copy(FIXTURES / "tf2/model.h5", tmp_path / "best.keras")))
    assert checkpoint is not None
    assert checkpoint.format is Format.KERAS_H5


def test_a_weight_under_an_optimizer_is_found_along_its_other_paths() -> None:
    weight, slot = (f"opt/{name}{VALUE}" for name in ("_trainable_variables/0", "_variables/0"))
    children = [
        {"opt": 1, "a/b": 2},
        {"_iterations": 7, "_learning_rate": 7, "_trainable_variables": 3, "_variables": 4},
        {"_kernel": 5, "parent": 0, "beyond": 99},
        {"0": 5},
        {"0": 6},
    ]
    nodes = [
        " ".join(f'children {{ local_name: "{name}" node_id: {n} }}' for name, n in each.items())
        for each in children
    ]
    nodes += [*(f'attributes {{ checkpoint_key: "{key}" }}' for key in (weight, slot)), ""]
    graph = parse_text("ObjectGraph", " ".join(f"nodes {{ {n} }}" for n in nodes).encode())
    stored = [stored_variable(key, None, "float32") for key in (weight, slot)]
    assert [(v.role, v.aliases) for v in with_paths(stored, graph.SerializeToString())] == [
        (Role.WEIGHT, (f"a.Sb/_kernel{VALUE}",)),
        (Role.SLOT, ()),
    ]
