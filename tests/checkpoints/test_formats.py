"""Each format lists as TensorFlow lists it."""

import subprocess
import sys
import zipfile
from pathlib import Path

import cramjam
import h5py
import pytest
from checkpoints import samples
from checkpoints.samples import BUNDLE, BUNDLE_HEADER, FIXTURES, FLOAT_SCALAR, listed, recorded

from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import shape_of

RECORDED = {
    path.relative_to(FIXTURES).as_posix(): listing
    for name in ("tf1", "tf2", "keras3")
    for path, listing in recorded(FIXTURES / name).items()
}


@pytest.mark.parametrize("path", RECORDED)
def test_a_fixture_lists_as_tensorflow_listed_it(path: str) -> None:
    checkpoint = open_checkpoint(FIXTURES / path)
    assert listed(checkpoint) == RECORDED[path]
    assert checkpoint.notes == ()


def test_random_checkpoints_list_as_live_tensorflow_lists_them(tmp_path: Path) -> None:
    pytest.importorskip("tensorflow")
    writer, folder = Path(__file__).with_name("writer.py"), tmp_path / "random"
    subprocess.run([sys.executable, writer, folder, "--random", "40"], check=True, timeout=600)
    expected = recorded(folder)
    assert len(expected) >= 40
    assert {path: listed(open_checkpoint(path)) for path in expected} == expected


@pytest.mark.parametrize(
    ("path", "kind", "by_name"),
    [
        ("tf1/bundle", Format.BUNDLE, True),
        ("tf1/v1", Format.SINGLE_FILE, True),
        ("tf1/bundle/graph.pbtxt", Format.GRAPH, True),
        ("tf2/objects", Format.OBJECT_GRAPH, False),
        ("tf2/saved_model/saved_model.pb", Format.SAVED_MODEL, False),
        ("tf2/model.h5", Format.KERAS_H5, False),
        ("tf2/weights.h5", Format.KERAS_H5, False),
        ("keras3/model.weights.h5", Format.KERAS_WEIGHTS, False),
        ("keras3/model.keras", Format.KERAS_ARCHIVE, False),
    ],
)
def test_the_format_is_told(path: str, kind: Format, by_name: bool) -> None:
    checkpoint = open_checkpoint(FIXTURES / path)
    assert (checkpoint.format, checkpoint.by_name) == (kind, by_name)


def test_a_meta_graph_keeps_creation_order_and_knows_local_and_resource_variables() -> None:
    variables = open_checkpoint(BUNDLE / "model.ckpt-7.meta").inventory.variables
    assert [v.key for v in variables] == ["z/kernel", "table", "a/bias", "global_step", "total"]
    assert [v.key for v in variables if v.local] == ["total"]
    assert [v.resource for v in variables[:3:2]] == [False, True]


def test_a_frozen_graph_lists_nothing_and_says_why(tmp_path: Path) -> None:
    (tmp_path / "frozen.pb").write_bytes(b"\n\n\n\x01w\x12\x05Const")
    checkpoint = open_checkpoint(tmp_path / "frozen.pb")
    assert listed(checkpoint) == {}
    assert "frozen" in checkpoint.notes[0]


def test_roles_tell_training_state_from_weights() -> None:
    variables = open_checkpoint(FIXTURES / "tf1/trained").inventory.variables
    assert {v.name: v.role for v in variables} == {
        "beta1_power": Role.SLOT,
        "beta2_power": Role.SLOT,
        "global_step": Role.COUNTER,
        "norm/beta": Role.WEIGHT,
        "norm/beta/Adam": Role.SLOT,
        "norm/beta/Adam_1": Role.SLOT,
        "norm/beta/ExponentialMovingAverage": Role.SHADOW,
        "norm/moving_mean": Role.STATISTIC,
        "norm/moving_variance": Role.STATISTIC,
    }


@pytest.mark.parametrize(
    ("key", "role"),
    [
        ("bn/moving_mean/ExponentialMovingAverage", Role.SHADOW),
        ("bn/bn/moving_mean:0", Role.STATISTIC),
        ("layers/batch_normalization_1/vars/3", Role.STATISTIC),
        ("training/Adam/dense/kernel/m", Role.SLOT),
        ("net/kernel/.OPTIMIZER_SLOT/optimizer/m/.ATTRIBUTES/VARIABLE_VALUE", Role.SLOT),
        ("optimizer/_variables/1/.ATTRIBUTES/VARIABLE_VALUE", Role.SLOT),
        ("optimizer/vars/2", Role.SLOT),
        ("MomentumNet/kernel", Role.WEIGHT),
    ],
)
def test_roles_follow_each_library_s_spelling(key: str, role: Role) -> None:
    assert stored_variable(key, shape_of([2]), "float32").role is role


def test_snappy_blocks_are_unpacked(tmp_path: Path) -> None:
    blocks = [[BUNDLE_HEADER, (b"a" * 99, FLOAT_SCALAR)], [(b"b", FLOAT_SCALAR)]]
    packed = (bytes(cramjam.snappy.compress_raw(samples.block(each))) for each in blocks)
    (tmp_path / "m.index").write_bytes(samples.table(*packed, compression=1))
    assert list(listed(open_checkpoint(tmp_path / "m"))) == ["a" * 99, "b"]


def test_a_huge_v1_tensor_goes_unread(tmp_path: Path) -> None:
    size = 2**30
    with (tmp_path / "m").open("wb") as file:
        file.write(samples.block([(b"", b"\n\t\n\x07\n\x01w\x12\x00\x18\x01")]))
        file.seek(size + 5)
        file.write(samples.ending(size + 5, [size]))
    assert listed(open_checkpoint(tmp_path / "m")) == {"w": {"shape": [], "dtype": "float32"}}


def test_a_huge_dataset_goes_unread_and_a_cycle_of_groups_ends(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file.create_dataset("layer/kernel", (2**20, 2**20), "float32")
        file["layer/again"] = file["layer"]
    assert listed(open_checkpoint(tmp_path / "m.h5")) == {
        "layer/kernel": {"shape": [2**20, 2**20], "dtype": "float32"}
    }


def test_a_repacked_keras_archive_lists(tmp_path: Path) -> None:
    with zipfile.ZipFile(tmp_path / "m.keras", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(FIXTURES / "keras3/model.weights.h5", "model.weights.h5")
    assert listed(open_checkpoint(tmp_path / "m.keras")) == RECORDED["keras3/model.weights.h5"]


def test_importing_the_readers_loads_no_format_library() -> None:
    script = "import sys, tflint_ckpt.checkpoints; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"h5py", "google.protobuf", "google_crc32c", "cramjam", "tensorflow"}.isdisjoint(loaded)
