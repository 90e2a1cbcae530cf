"""The values in a V2 checkpoint's data shards."""

import math
import os
from typing import Any, BinaryIO

from tflint_ckpt.checkpoints.arrays import Array, allocate, fill, numpy_dtype, slabs
from tflint_ckpt.checkpoints.bundle import shard_path
from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.slices import regions, slice_key
from tflint_ckpt.checkpoints.sstable import ByteCursor, Checksum, SSTable
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading


class BundleValues:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        with reading(f"{prefix}.index") as file:
            table = SSTable(file)
            self._header = parse("BundleHeader", table.header())
            self._entries = dict(table)
            if self._header.endianness:
                raise Unreadable("was saved on a big-endian machine")
        self._names = {decode_name(name): name for name in self._entries}

    def read(self, key: str) -> Array:
        with reading(f"{self._prefix}.index"):
            name = self._names.get(key)
            entry = self._entry(key, name)
            shape = [dim.size for dim in entry.shape.dim]
            if not entry.slices:
                array = _room_for(key, entry, shape)
                self._load(key, entry, array)
                return array
            places = regions(key, shape, entry.slices)
            array = allocate(shape, decode_dtype(entry.dtype))
            for part, place in zip(entry.slices, places, strict=True):
                self._load(key, self._entry(key, slice_key(name or b"", part)), array[place])
            return array

    def _entry(self, key: str, name: bytes | None) -> Any:
        if not name or name not in self._entries:
            raise Unreadable(f"holds no value for {key}")
        return parse("BundleEntry", self._entries[name])

    def _load(self, key: str, entry: Any, view: Array) -> None:
        with reading(shard_path(self._prefix, entry.shard_id, self._header.num_shards)) as file:
            if not 0 <= entry.offset <= entry.offset + entry.size <= file.seek(0, os.SEEK_END):
                raise corrupt(f"it ends before the value of {key} does")
            file.seek(entry.offset)
            if view.dtype.kind != "O":
                checksum = _load_numbers(file, view)
            elif decode_dtype(entry.dtype) == "string":
                checksum = _load_strings(ByteCursor(file.read(entry.size)), view)
            else:
                checksum = _load_variants(ByteCursor(file.read(entry.size)), view)
            if checksum.masked != entry.crc32c:
                raise corrupt(f"the checksum of {key} does not match")


def _room_for(key: str, entry: Any, shape: list[int]) -> Array:
    dtype = numpy_dtype(name := decode_dtype(entry.dtype))
    if math.prod(shape) * (1 if dtype.kind == "O" else dtype.itemsize) > entry.size:
        raise corrupt(f"{key} has more elements than bytes")
    return allocate(shape, name)


def _load_numbers(file: BinaryIO, view: Array) -> Checksum:
    checksum = Checksum()
    for slab in (view[index] for index in slabs(view.shape, view.itemsize)):
        data = file.read(slab.nbytes)
        if len(data) < slab.nbytes:
            raise corrupt("it ends within a value")
        checksum.add(data)
        fill(slab, data)
    return checksum


def _load_strings(cursor: ByteCursor, view: Array) -> Checksum:
    """All the lengths come first, then their checksum, then the texts."""
    lengths = [cursor.varint() for _ in range(view.size)]
    checksum = Checksum(b"".join(map(summed_length, lengths)))
    checksum.add(cursor.take(4))
    for number, length in enumerate(lengths):
        view.flat[number] = text = bytes(cursor.take(length))
        checksum.add(text)
    return checksum


def _load_variants(cursor: ByteCursor, view: Array) -> Checksum:
    """Each has its length, its bytes and the checksum so far."""
    checksum = Checksum()
    for number in range(view.size):
        view.flat[number] = data = bytes(cursor.take(cursor.varint()))
        checksum.add(len(data).to_bytes(8, "little") + data + cursor.take(4))
    return checksum


def summed_length(length: int) -> bytes:
    """A string's length, as a checksum covers it."""
    return (length % 2**64).to_bytes(4 if length < 2**32 else 8, "little")
