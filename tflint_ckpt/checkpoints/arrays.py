"""What reading and writing values share: their numpy types, and slabs that bound a copy's size."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tflint_ckpt.checkpoints.unreadable import Unreadable

Array = NDArray[Any]
"""Strings, and TensorFlow's opaque variants, are `bytes` in an array of objects."""

SLAB_BYTES = 8 * 2**20


def numpy_dtype(name: str | None) -> np.dtype[Any]:
    """A quantized type is held as its integers."""
    if name in ("string", "variant"):
        return np.dtype(object)
    if (plain := str(name).removeprefix("q")) in np.sctypeDict:
        return np.dtype(plain)
    import ml_dtypes  # It is slower to import than most files are to convert.

    if not hasattr(ml_dtypes, plain):
        raise Unreadable(f"holds values of the unsupported type {name or 'unknown'}")
    scalar: type[np.generic] = getattr(ml_dtypes, plain)
    return np.dtype(scalar)


def dtype_name(array: Array) -> str:
    return "string" if array.dtype.kind in "OSU" else array.dtype.name


def allocate(shape: Sequence[int], dtype: str | None) -> Array:
    try:
        return np.empty(shape, numpy_dtype(dtype))
    except (MemoryError, ValueError):
        raise Unreadable(f"has a tensor of shape {list(shape)}, which no memory holds") from None


def slabs(shape: Sequence[int], itemsize: int) -> Iterator[tuple[Any, ...]]:
    """Indices of views that cover an array in C order, none larger than `SLAB_BYTES`."""
    if math.prod(shape) * itemsize <= SLAB_BYTES or not shape:
        yield (...,)
    elif rows := SLAB_BYTES // (math.prod(shape[1:]) * itemsize):
        yield from ((slice(start, start + rows),) for start in range(0, shape[0], rows))
    else:
        yield from ((row, *rest) for row in range(shape[0]) for rest in slabs(shape[1:], itemsize))


def fill(view: Array, data: bytes | memoryview) -> None:
    view[...] = np.frombuffer(data, view.dtype).reshape(view.shape)
