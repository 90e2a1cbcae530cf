"""Whatever is not a sound checkpoint ends in a message that names the cause."""

import io
import os
import pickle
import random
import struct
import tarfile
import zipfile
from collections import Counter
from pathlib import Path

import h5py
import pytest
from checkpoints.samples import (
    BUNDLE,
    BUNDLE_HEADER,
    FIXTURES,
    FLOAT_SCALAR,
    INDEX,
    LFS_POINTER,
    block,
    ending,
    table,
    varint,
)

from tflint_ckpt.checkpoints import looks_like_checkpoint, open_checkpoint
from tflint_ckpt.checkpoints.sstable import SSTable
from tflint_ckpt.core.errors import UsageError

FUZZ_SCALE = int(os.environ.get("FUZZ_SCALE", "1"))


def zipped(name: str, claimed_size: int | None = None) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(100))
    data = bytearray(buffer.getvalue())
    if claimed_size:
        struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, claimed_size)
    return bytes(data)


REFUSED = [
    *((name, LFS_POINTER, "Git LFS") for name in ("m.index", "m", "m.h5", "m.keras", "m.meta")),
    ("m.data-00000-of-00001", LFS_POINTER, "Git LFS"),
    ("m.index", b"\n\n<!DOCTYPE html><html>", "web page"),
    ("m.index", b"", "empty"),
    ("m.index", INDEX.read_bytes()[:-9], "truncated"),
    ("m.index", INDEX.read_bytes().replace(b"bias", b"bios"), "checksum"),
    ("m.index", bytes(9) + ending(9, [2**62]), "past the end"),
    ("m.index", table(varint(2**31) + b"\0a", compression=1), "claims more"),
    ("m.index", table(b"\x09\xff\xff", compression=1), "does not unpack"),
    ("m.index", table(block([BUNDLE_HEADER]), compression=7), "unknown compression"),
    ("m.index", table(block([BUNDLE_HEADER, (b"w", b"\xff")])), "does not decode"),
    ("m.index", table(block([BUNDLE_HEADER, (b"b", b""), (b"a", b"")])), "out of order"),
    ("m.index", table(block([(b"w", FLOAT_SCALAR)])), "without a checkpoint's header"),
    ("m.index", table(block([BUNDLE_HEADER, (b"k" * 5000, b"")])), "longer than any"),
    ("m.ckpt", INDEX.read_bytes(), "index of a V2"),
    ("m.ckpt", (FIXTURES / "tf1/v1/model.ckpt-7").read_bytes()[:200], "truncated"),
    ("m.meta", (BUNDLE / "model.ckpt-7.meta").read_bytes()[:5000], "truncated"),
    ("m.pbtxt", b"node { a " + b"{ a " * 5000, "does not parse"),
    ("m.h5", (FIXTURES / "tf2/model.h5").read_bytes()[:5000], "truncated"),
    ("m.keras", (FIXTURES / "keras3/model.keras").read_bytes()[:5000], "truncated"),
    ("m.keras", zipped("notes.txt"), "without the model.weights.h5"),
    ("m.keras", zipped("model.weights.h5", 2**31), "too costly"),
    ("m.zip", zipped("m.index"), "zip archive; unpack"),
    ("m.tar", tarfile.TarInfo("m.index").tobuf(), "tar archive"),
    ("m.tar.gz", b"\x1f\x8b\x08\0", "gzip archive"),
    ("m.ckpt", zipped("archive/data.pkl"), "PyTorch"),
    ("m.pth", pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2), "PyTorch"),
    ("m.npz", zipped("w.npy"), "NumPy"),
    ("saved_model.pb", b"\x08\x01", "variables.index is missing"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[r[2] for r in REFUSED])
def test_the_cause_is_named(tmp_path: Path, name: str, content: bytes, cause: str) -> None:
    (tmp_path / name).write_bytes(content)
    assert looks_like_checkpoint(tmp_path / name)
    with pytest.raises(UsageError) as refusal:
        open_checkpoint(tmp_path / name)
    assert cause in str(refusal.value).replace(str(tmp_path), "")


def test_an_oversized_block_is_refused_unread(tmp_path: Path) -> None:
    size = 2**27
    with (tmp_path / "m.index").open("wb") as file:
        file.write(block([BUNDLE_HEADER]))
        file.seek(size + 5)
        file.write(ending(size + 5, [size]))
    with pytest.raises(UsageError, match="larger than"):
        open_checkpoint(tmp_path / "m")


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_hdf5_never_leads_to_another_file(tmp_path: Path, kind: str) -> None:
    with h5py.File(tmp_path / "m.h5", "w") as file:
        if kind == "link":
            file["model_weights"] = h5py.ExternalLink("other.h5", "/")
        elif kind == "storage":
            file.create_dataset("w", (1,), "float32", external=[("other.bin", 0, 4)])
        else:
            layout = h5py.VirtualLayout((1,), "float32")
            layout[:] = h5py.VirtualSource("other.h5", "w", (1,))
            file.create_virtual_dataset("w", layout)
    with pytest.raises(UsageError, match="external"):
        open_checkpoint(tmp_path / "m.h5")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "m.index")
    with pytest.raises(UsageError, match="not a regular file"):
        open_checkpoint(tmp_path / "m.index")


def mutated(data: bytes, rng: random.Random) -> bytes:
    result = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(result) + 1)
        patch = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff" * 8, bytes(8)])
        replaced = rng.choices([len(patch), 0, 20, len(result)], [20, 1, 1, 1])[0]
        result[at : at + replaced] = patch
    return bytes(result)


@pytest.mark.parametrize(
    ("fixture", "rounds"),
    [
        ("tf1/sharded/model.ckpt-7.index", 500),
        ("tf2/objects/ckpt-1.index", 500),
        ("tf1/v1/model.ckpt-7", 500),
        ("tf1/v1/checkpoint", 200),
        ("tf1/bundle/model.ckpt-7.meta", 300),
        ("tf1/bundle/graph.pbtxt", 20),
        ("tf2/weights.h5", 4),
        ("keras3/model.keras", 4),
    ],
)
def test_a_damaged_file_lists_or_is_refused(tmp_path: Path, fixture: str, rounds: int) -> None:
    original = (FIXTURES / fixture).read_bytes()
    is_table = original.endswith(table()[-8:])
    path, outcomes = tmp_path / Path(fixture).name, Counter[str]()
    for seed in range(rounds * FUZZ_SCALE):
        rng = random.Random(seed)
        if is_table and seed % 2:
            # Damage behind a valid checksum reaches the code that the checksum shields.
            path.write_bytes(table(mutated(block(SSTable(io.BytesIO(original))), rng)))
        else:
            path.write_bytes(mutated(original, rng))
        try:
            assert open_checkpoint(path).path.startswith(str(tmp_path))
            outcomes["listed"] += 1
        except UsageError as refusal:
            assert str(tmp_path) in str(refusal)
            outcomes["refused"] += 1
    print(fixture, dict(outcomes))
