"""Subscripts of arrays and tensors."""

from itertools import product

from tflint_ckpt.core.shape import Dim, Dims
from tflint_ckpt.interpreter.containers import Slice, Tuple
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, is_none, origins_of
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, Cells

_ALL = Slice(NONE, NONE, NONE)


def subscript(rt: Runtime, info: ArrayInfo, key: Value, *, fancy: bool) -> ArrayInfo:
    """`array[key]`. With `fancy`, an index may be an array, and so an unknown one has no rank."""
    dims = shapes.ranked(info.shape)
    parts = _parts(key, len(dims))
    result: list[Dim] = []
    remaining = iter(dims)
    for part in parts:
        if is_none(part):
            result.append(Dim(1))
        elif isinstance(part, Slice):
            bounds = (None if is_none(bound) else array_info.as_dim(bound) for bound in part.bounds)
            result.append(shapes.sliced(next(remaining), *bounds))
        else:
            next(remaining)
            result.extend(_picked(rt, part, parts) if fancy else ())
    try:
        return ArrayInfo(tuple(result), info.dtype, _cells(rt, info, parts))
    except NotKnown:
        unknown = (Unknown(origins_of(key, *info.cells)),) if info.cells and not result else None
        return ArrayInfo(tuple(result), info.dtype, unknown)


def _parts(key: Value, rank: int) -> list[Value]:
    """One index for each axis, with None where an axis is added."""
    if isinstance(key, Tuple) and key.content.rest is not None:
        raise NotKnown
    parts = list(key.content.items) if isinstance(key, Tuple) else [key]
    dots = [i for i, part in enumerate(parts) if isinstance(part, Const) and part.value is ...]
    missing = rank - sum(not is_none(part) for part in parts) + len(dots)
    if missing < 0 or len(dots) > 1:
        raise NotKnown
    at = dots[0] if dots else len(parts)
    return [*parts[:at], *[_ALL] * missing, *parts[at + 1 :]]


def _picked(rt: Runtime, part: Value, parts: list[Value]) -> Dims:
    index = array_info.info_of(rt, part)
    dims = shapes.ranked(index.shape)
    # Several arrays of indices broadcast together, and may move their axes to the front.
    alone = sum(not isinstance(other, Slice) and not is_none(other) for other in parts) == 1
    if (dims and not alone) or (index.dtype == "bool" and len(dims) != 1):
        raise NotKnown
    return (Dim(),) if dims and "int" not in (index.dtype or "") and len(dims) == 1 else dims


def _cells(rt: Runtime, info: ArrayInfo, parts: list[Value]) -> Cells:
    if not info.cells:
        raise NotKnown
    sizes = [dim.size or 0 for dim in info.shape or ()]
    indices = [part for part in parts if not is_none(part)]
    chosen = [_positions(rt, part, size) for part, size in zip(indices, sizes, strict=True)]
    origins = origins_of(*indices)
    cells = []
    for coordinates in product(*chosen):
        offset = 0
        for coordinate, size in zip(coordinates, sizes, strict=True):
            offset = offset * size + coordinate
        cells.append(info.cells[offset].tagged(origins))
    return tuple(cells)


def _positions(rt: Runtime, part: Value, size: int) -> list[int]:
    if isinstance(part, Slice):
        start, stop, step = (None if is_none(b) else array_info.as_int(b) for b in part.bounds)
        if step == 0:
            raise NotKnown
        return list(range(size)[start:stop:step])
    index = array_info.info_of(rt, part)
    if index.cells is None or "int" not in (index.dtype or ""):
        raise NotKnown
    return [shapes.position(array_info.as_int(cell), size) for cell in index.cells]
