"""The values in a V1 checkpoint, where each part of a variable is a protocol buffer."""

from collections import defaultdict
from typing import Any

import numpy as np

from tflint_ckpt.checkpoints.arrays import Array, allocate, numpy_dtype
from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.single_file import matching_files
from tflint_ckpt.checkpoints.slices import regions, slice_key
from tflint_ckpt.checkpoints.sstable import ByteCursor, SSTable
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name
from tflint_ckpt.checkpoints.unreadable import corrupt, reading
from tflint_ckpt.core.errors import UsageError

_SLICE, _TENSOR = 2, 3
_PACKED = {"float32": 5, "float64": 6, "complex64": 9, "complex128": 12}
"""The fields of a `TensorProto` whose bytes are those of the array."""


class SingleFileValues:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._listed = defaultdict[str, list[tuple[str, Any]]](list)
        for path in matching_files(pattern):
            with reading(path) as file:
                for each in parse("SavedTensorSlices", SSTable(file).header()).meta.tensor:
                    self._listed[decode_name(each.name)].append((path, each))

    def read(self, key: str) -> Array:
        if not self._listed[key]:
            raise UsageError(f"{self._pattern} holds no value for {key}")
        first, whole = self._listed[key][0]
        shape, dtype = [dim.size for dim in whole.shape.dim], decode_dtype(whole.type)
        parts = [(path, part) for path, each in self._listed[key] for part in each.slice]
        with reading(first):
            places = regions(key, shape, [part for _, part in parts])
            array = allocate(shape, dtype)
        for (path, part), place in zip(parts, places, strict=True):
            with reading(path) as file:
                values = _values(SSTable(file).find(slice_key(whole.name, part)), dtype)
                if values.size != array[place].size:
                    raise corrupt(f"it lacks values of {key}")
            if len(parts) == 1:
                return values.reshape(shape)
            array[place] = values.reshape(array[place].shape)
            del values
        return array


def _values(record: memoryview, dtype: str | None) -> Array:
    tensor, kind = _field(_field(record, _SLICE), _TENSOR), numpy_dtype(dtype)
    if dtype in _PACKED:
        data = _field(tensor, _PACKED[dtype])
        return np.frombuffer(data, kind, len(data) // kind.itemsize)
    stored = parse("StoredTensor", bytes(tensor))
    if dtype == "string":
        return np.array(list(stored.string_val), object)
    if stored.half_val:
        return np.fromiter(stored.half_val, np.int32).astype(np.uint16).view(kind)
    return np.fromiter(stored.int_val or stored.int64_val or stored.bool_val, np.int64).astype(kind)


def _field(message: memoryview, number: int) -> memoryview:
    """A view of a field's bytes, where protobuf would make two copies of a large tensor."""
    cursor = ByteCursor(message)
    while cursor.position < len(message):
        found, wire_type = divmod(cursor.varint(), 8)
        value = cursor.varint()
        if wire_type == 2:
            data = cursor.take(value)
            if found == number:
                return data
        elif wire_type:
            raise corrupt("a tensor's record does not decode")
    return message[:0]
