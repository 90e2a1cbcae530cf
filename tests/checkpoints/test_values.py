"""Values come out of every format as they went in, and damage is named."""

import json
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from checkpoints.samples import BUNDLE, FIXTURES

from tflint_ckpt.checkpoints import arrays, hdf5_values, open_checkpoint
from tflint_ckpt.checkpoints.outlines import outline_of
from tflint_ckpt.checkpoints.protos import parse, serialize
from tflint_ckpt.checkpoints.slices import regions, slice_key
from tflint_ckpt.checkpoints.unreadable import Unreadable
from tflint_ckpt.checkpoints.values import open_values, read_documents
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Inventory

ARCHIVE = FIXTURES / "keras3/model.keras"
KERNEL = "layers/dense/vars/0"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def values(path):
    checkpoint = open_checkpoint(path)
    with open_values(checkpoint) as read:
        return {v.key: read(v.key).tolist() for v in checkpoint.inventory.variables}


def unlisted(path, format=Format.KERAS_ARCHIVE):
    """A listing would cost a process."""
    return Checkpoint(str(path), format, Inventory())


def kernel(checkpoint):
    with open_values(checkpoint) as read:
        return read(KERNEL)


def part(*extents):
    listed = [{"start": start, "length": [length]} for start, length in extents]
    return parse("TensorSlice", serialize("TensorSlice", extent=listed))


def repack(method, extra=()):
    with zipfile.ZipFile(ARCHIVE) as old, zipfile.ZipFile("m.keras", "w", method) as new:
        for name, data in (*((name, old.read(name)) for name in old.namelist()), *extra):
            new.writestr(name, data)
    return "m.keras"


def flip(path, data):
    Path(path).write_bytes(Path(path).read_bytes().replace(data, data[::-1]))


@pytest.mark.parametrize("name", ["sharded", "v1", "v1_sharded"])
def test_one_seeded_graph_has_the_same_values_in_every_layout(name, monkeypatch):
    expected = values(BUNDLE)
    assert len({number for row in expected["table"] for number in row}) == 10
    monkeypatch.setattr(arrays, "SLAB_BYTES", 8)
    assert values(FIXTURES / "tf1" / name) == expected


def test_a_saved_model():
    assert list(values(FIXTURES / "tf2/saved_model").values()) == [[1, 2]]


def test_a_whole_h5_model_has_its_optimizer():
    path = FIXTURES / "tf2/model.h5"
    with h5py.File(path) as file, open_values(unlisted(path, Format.KERAS_H5)) as read:
        key = "dense/dense/kernel:0"
        assert np.array_equal(read(key), file["model_weights"][key])
        assert read("optimizer_weights/iteration:0") == 1
        with pytest.raises(UsageError, match="holds no value for absent"):
            read("absent")


def test_a_deflated_archive_and_its_assets():
    path = repack(zipfile.ZIP_DEFLATED, [("assets/words.txt", b"a\nb")])
    with h5py.File(FIXTURES / "keras3/model.weights.h5") as file:
        assert np.array_equal(kernel(unlisted(path)), file[KERNEL])
    documents = read_documents(unlisted(path))
    assert set(documents) == {"config.json", "metadata.json", "assets/words.txt"}
    assert documents["assets/words.txt"] == b"a\nb"


def test_a_member_outside_the_archive_is_not_passed_on():
    with pytest.raises(UsageError, match="lies outside it"):
        read_documents(unlisted(repack(zipfile.ZIP_STORED, [("assets/../../a", b"")])))


def test_sharded_weights():
    for number in range(2):
        with h5py.File(f"{number}.weights.h5", "w") as file:
            file[f"vars/{number}"] = np.array([number, 7], ">f4")
    shards = {"weight_map": {"/vars": ["0.weights.h5", "1.weights.h5"]}}
    Path("m.weights.json").write_text(json.dumps(shards))
    assert values("m.weights.json") == {"vars/0": [0, 7], "vars/1": [1, 7]}
    assert len(outline_of(open_checkpoint("m.weights.json")).weights) == 2
    Path("1.weights.h5").unlink()
    with pytest.raises(UsageError, match=r"its shard '1\.weights\.h5' is not beside it"):
        values("m.weights.json")


@pytest.mark.parametrize("name", ["bundle/model.ckpt-7.data-00000-of-00001", "v1/model.ckpt-7"])
def test_a_changed_value_fails_its_checksum(name):
    shutil.copytree((FIXTURES / "tf1" / name).parent, Path(name).parent)
    flip(name, np.float32(values(BUNDLE)["z/kernel"]).tobytes())
    with pytest.raises(UsageError, match=r"checksum.* does not match"):
        values(name)


def test_a_changed_value_fails_the_checksum_of_its_archive():
    with h5py.File(FIXTURES / "keras3/model.weights.h5") as file:
        flip(repack(zipfile.ZIP_STORED), file[KERNEL][()].tobytes())
    with pytest.raises(UsageError, match="Bad CRC-32"):
        kernel(unlisted("m.keras"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.create_dataset(KERNEL, [2], "f4"), "the save was cut short"),
        (lambda file: file.update({KERNEL: h5py.ExternalLink("b.h5", "a")}), "external link"),
    ],
)
def test_a_value_that_the_file_does_not_hold(change, message):
    with h5py.File("m.weights.h5", "w") as file:
        change(file)
    with pytest.raises(UsageError, match=message):
        kernel(unlisted("m.weights.h5", Format.KERAS_WEIGHTS))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("import os; os._exit(139)", "crashed on it"),
        (
            "from tflint_ckpt.checkpoints.hdf5_streamer import watched\n"
            "with watched(0.01):\n    while True: pass",
            "did not read it in",
        ),
    ],
)
def test_a_library_that_crashes_or_spins(script, message, monkeypatch):
    Path("stand_in.py").write_text(script)
    monkeypatch.setattr(hdf5_values, "_STREAMER", "stand_in.py")
    with pytest.raises(UsageError, match=message):
        kernel(unlisted(ARCHIVE))


def test_a_part_s_key_with_long_numbers():
    assert slice_key(b"w", part((64, 8192))) == b"\0w\0\1\1\1\xc0\x40\xe0\x20\x00"


@pytest.mark.parametrize("parts", [[(0, 2)], [(0, 2), (1, 2)], [(0, 2), (3, 2)]])
def test_parts_must_make_up_the_whole(parts):
    with pytest.raises(Unreadable, match="do not make up the whole"):
        regions("w", [4], [part(each) for each in parts])
