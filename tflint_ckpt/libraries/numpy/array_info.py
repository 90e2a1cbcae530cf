"""What is known of an array or a tensor: its shape, its dtype and, if it is small, its content."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.immutable import immutable
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.shape import (
    OPEN,
    Dim,
    Dims,
    Shape,
    join_shapes,
    labelled_dims,
    product,
    sizes_of,
)
from tflint_ckpt.interpreter import containers
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Unknown, Value, is_none, join
from tflint_ckpt.libraries.numpy import dtypes, shapes

MAX_CELLS = 256
"""Content matters only where it may become a size, and such arrays are short."""

Cells = tuple[Value, ...]
Arithmetic = Callable[..., Any]

_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64", str: "string", bytes: "string"}
_CONVERSIONS: dict[str | None, Arithmetic] = {"bool": bool, "int": int, "float": float}
_PRECISIONS: dict[str | None, int] = {"float16": 11, "float32": 24}
_RANGES: dict[str | None, range] = {
    **{f"int{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in (8, 16, 32)},
    **{f"uint{bits}": range(2**bits) for bits in (8, 16, 32, 64)},
}


@immutable
class ArrayInfo:
    shape: Shape = None
    dtype: str | None = None
    cells: Cells | None = None
    """The elements in row-major order, each `Const` or `Unknown`."""

    def join(self, other: ArrayInfo) -> ArrayInfo:
        cells = None
        if self.cells and other.cells and sizes_of(self.shape) == sizes_of(other.shape):
            cells = tuple(map(join, self.cells, other.cells))
        dtype = self.dtype if self.dtype == other.dtype else None
        return ArrayInfo(join_shapes(self.shape, other.shape), dtype, cells)

    def reshaped(self, shape: Shape) -> ArrayInfo:
        fits = self.cells is not None and _count(shape) == len(self.cells)
        return ArrayInfo(shape, self.dtype, self.cells if fits else None)

    def cast(self, dtype: str | None) -> ArrayInfo:
        if dtype == self.dtype:
            return self
        convert = _CONVERSIONS.get(dtypes.kind(dtype))
        cells = (
            tuple(compute(convert, cell) for cell in self.cells) if convert and self.cells else None
        )
        if cells and (dtype in _RANGES or dtype in _PRECISIONS):
            cells = tuple(c if _fits(c, dtype) else Unknown(c.origins, exists=True) for c in cells)
        return ArrayInfo(self.shape, dtype, cells)


def _count(shape: Shape) -> int | None:
    """The number of elements, without the cost of their origins."""
    sizes = [dim.size for dim in shape or () if dim.size is not None]
    return math.prod(sizes) if shape is not None and len(sizes) == len(shape) else None


def _fits(cell: Value, dtype: str | None) -> bool:
    """Whether a narrow type holds it exactly. Other numbers wrap around, or are rounded."""
    if not isinstance(cell, Const):
        return True
    if dtype in _RANGES:
        return cell.value in _RANGES[dtype]
    return math.ldexp(math.frexp(cell.value)[0], _PRECISIONS[dtype]).is_integer()


class Shaped(Native):
    """An array or a tensor. The program can change it on one path and not on another."""

    def __init__(self, info: ArrayInfo) -> None:
        super().__init__()
        vars(self)["_info"] = Cell(info, ArrayInfo.join)

    @property
    def info(self) -> ArrayInfo:
        return self._info.get()

    @info.setter
    def info(self, info: ArrayInfo) -> None:
        self._info = Cell(info, ArrayInfo.join)

    @property
    def shape(self) -> Shape:
        return self._info.get().shape

    @shape.setter
    def shape(self, shape: Shape) -> None:
        self.info = ArrayInfo(shape, self.dtype)

    @property
    def dtype(self) -> str | None:
        return self._info.get().dtype

    @dtype.setter
    def dtype(self, dtype: str | None) -> None:
        self.info = ArrayInfo(self.shape, dtype)

    def change(self, rt: Runtime, info: ArrayInfo) -> None:
        self._info.set(rt.heap, info)


class ArrayLike(Native):
    """A library's sequence, which is read item by item as a list is."""


class Convertible(Unknown):
    """An unknown object of another library, of which it is known what array it gives."""

    def __init__(self, info: ArrayInfo, origins: Origins) -> None:
        super().__init__(origins, exists=True)
        self.array = Cell(info, ArrayInfo.join)

    def join(self, other: Value) -> Value | None:
        return Unknown(self.origins | other.origins) if isinstance(other, Convertible) else None


class Scalar(Const):
    """A known number with a dtype of its own."""

    dtype: str | None


class Size(Unknown):
    """An unknown size. It is still equal to the dimension that it was read from."""

    def __init__(self, dim: Dim) -> None:
        super().__init__(dim.origins, exists=dim.is_static)
        self.dim = dim
        self.identity = dim.identity

    def labelled(self, identity: Identity) -> Value:
        """A size without an identity gets none here, so that it stays the dimension that it is."""
        return self

    def unlabelled(self) -> Value:
        return Unknown(self.origins)

    def join(self, other: Value) -> Value | None:
        if isinstance(other, Size) and other.dim is self.dim:
            return self
        return Unknown(self.origins | other.origins) if isinstance(other, Size | Const) else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self if name == "value" else super().attribute(rt, name)


def dim_value(dim: Dim) -> Value:
    """A size as a Python integer."""
    return Size(dim) if dim.size is None else Const(dim.size, dim.origins)


def as_dim(value: Value) -> Dim:
    """A number, or an array or tensor that holds one, as a size."""
    if isinstance(value, Shaped) and (cells := value.info.cells) and len(cells) == 1:
        value = cells[0]
    if isinstance(value, Size) and value.origins == value.dim.origins:
        return value.dim
    number = value.value if isinstance(value, Const) else None
    whole = isinstance(number, int | float) and abs(number) < 2**63 and number == int(number)
    if whole:
        return Dim(int(number or 0), value.origins)
    identity = value.identity if isinstance(value, Unknown) else None
    is_static = isinstance(value, Unknown) and value.exists and not value.symbolic
    return Dim(None, value.origins, OPEN if is_none(value) else identity, is_static)


def as_shape(rt: Runtime, value: Value) -> Shape:
    """A list, array or tensor of sizes as a shape. None gives an unknown rank."""
    value = value.unwrap()
    if is_none(value):
        return None
    if isinstance(value, Unknown) and value.options:
        shape = reduce(join_shapes, (as_shape(rt, option) for option in value.options))
        identity = value.identity
        return labelled_dims(shape, identity, of_data=True) if shape and identity else shape
    if isinstance(value, Size) or (isinstance(value, Const) and not isinstance(value.value, range)):
        return (as_dim(value),)
    if isinstance(value, Shaped):
        if value.info.cells is not None:
            return tuple(map(as_dim, value.info.cells))
        rank = None if value.shape is None else product(value.shape).size
        return None if rank is None or rank > shapes.MAX_RANK else shapes.unknown_dims(rank)
    items, rest, _ = value.elements(rt)
    return None if rest else tuple(map(as_dim, items))


def as_ints(rt: Runtime, value: Value) -> list[int]:
    """One integer or several, such as axes. Raises `NotKnown`."""
    sizes = [dim.size for dim in shapes.ranked(as_shape(rt, value))]
    if None in sizes:
        raise NotKnown
    return [size or 0 for size in sizes]


def as_int(value: Value) -> int:
    if (size := as_dim(value).size) is None:
        raise NotKnown
    return size


def info_of(rt: Runtime, value: Value, depth: int = 0) -> ArrayInfo:
    """What `numpy.array` makes of a value."""
    value = value.unwrap()
    if isinstance(value, Shaped):
        return value.info
    if isinstance(value, Const) and not isinstance(value.value, range):
        dtype = value.dtype if isinstance(value, Scalar) else _PYTHON_TYPES.get(type(value.value))
        return ArrayInfo() if is_none(value) else ArrayInfo((), dtype, (value,))
    if isinstance(value, Convertible):
        return value.array.get()
    if isinstance(value, Size):
        return ArrayInfo((), "int64", (value,))
    if isinstance(value, Unknown) and value.options and not is_none(value := value.present()):
        options = value.options if isinstance(value, Unknown) else (value,)
        return reduce(
            ArrayInfo.join, [info_of(rt, option, depth) for option in options] or [ArrayInfo()]
        )
    if not isinstance(value, containers.Sequence | ArrayLike | Const) or depth > shapes.MAX_RANK:
        return ArrayInfo()
    items, rest, origins = value.elements(rt)
    if not items and not rest:
        return ArrayInfo((Dim(0, origins),), "float64", ())
    members = (*items, rest) if rest else items
    infos = {id(member): info_of(rt, member, depth + 1) for member in dict.fromkeys(members)}
    count = Dim(None if rest else len(items), origins)
    return stack([infos[id(member)] for member in members], members, count)


def stack(
    infos: Sequence[ArrayInfo], members: Sequence[Value], count: Dim, axis: int = 0
) -> ArrayInfo:
    """`count` arrays side by side. `members` are the values that they describe."""
    dtype = reduce(dtypes.promote, [info.dtype for info in infos] or [None])
    inner = shapes.merge(*(info.shape for info in infos))
    if inner is None:
        return ArrayInfo(None, dtype)
    shape = shapes.inserted(inner, axis, count)
    if inner == () and count.size is not None and count.size <= MAX_CELLS:
        pairs = zip(infos, members, strict=True)
        return ArrayInfo(
            shape, dtype, tuple((b.cells or [Unknown(m.origins)])[0] for b, m in pairs)
        )
    return ArrayInfo(shape, dtype, _chained(infos) if axis == 0 and count.size else None)


def concat(infos: Sequence[ArrayInfo], axis: int) -> ArrayInfo:
    shape = shapes.concat([info.shape for info in infos], axis)
    dtype = reduce(dtypes.promote, (info.dtype for info in infos))
    return ArrayInfo(shape, dtype, _chained(infos) if axis % len(shape) == 0 else None)


def _chained(infos: Sequence[ArrayInfo]) -> Cells | None:
    if not any(info.cells for info in infos):
        return None
    counts = [_count(info.shape) for info in infos]
    if None in counts or sum(filter(None, counts)) > MAX_CELLS:
        return None
    parts = (b.cells or (Unknown(),) * (n or 0) for b, n in zip(infos, counts, strict=True))
    return tuple(chain.from_iterable(parts))


def filled(shape: Shape, dtype: str | None, cell: Value) -> ArrayInfo:
    count = _count(shape)
    small = count is not None and count <= MAX_CELLS and isinstance(cell, Const)
    return ArrayInfo(shape, None, (cell,) * (count or 0) if small else None).cast(dtype)


def compute(function: Arithmetic, *cells: Value) -> Value:
    """One element of a result."""
    origins = NO_ORIGINS.union(*(cell.origins for cell in cells))
    numbers = [cell.value for cell in cells if isinstance(cell, Const)]
    if len(numbers) == len(cells) and all(isinstance(number, int | float) for number in numbers):
        try:
            # Fixed-width integers wrap around where Python's grow.
            if abs(result := function(*numbers)) < 2**63 and not isinstance(result, complex):
                return Const(result, origins)
        except (ArithmeticError, TypeError, ValueError):
            pass
    return Unknown(origins, exists=True)


def power(base: float, exponent: float) -> float:
    math.pow(base, exponent)  # It overflows at once, where a huge integer would take hours.
    result: float = base**exponent
    return result


def arithmetic(op: str) -> Arithmetic | None:
    """The function behind one of the interpreter's operator names."""
    return power if op == "pow" else None if op == "lshift" else getattr(operator, op, None)


def elementwise(
    function: Arithmetic | None, operands: Sequence[ArrayInfo], dtype: str | None
) -> ArrayInfo:
    known = [info.shape for info in operands if info.shape is not None]
    if len(known) < len(operands):
        return ArrayInfo(None, dtype)
    shape = shapes.broadcast(*known)
    columns = [info.cells for info in operands if info.cells]
    count = _count(shape) if len(columns) == len(operands) else None
    if not (function and count) or count > MAX_CELLS or not {*map(len, columns)} <= {1, count}:
        return ArrayInfo(shape, dtype)
    cells = (compute(function, *(c[i % len(c)] for c in columns)) for i in range(count))
    return ArrayInfo(shape, None, tuple(cells)).cast(dtype)


def fold(
    function: Arithmetic | None, info: ArrayInfo, axes: Sequence[int] | None, *, keep: bool = False
) -> ArrayInfo:
    """A reduction. `function` takes the list of all elements."""
    dims = () if info.shape is None and axes is None and not keep else shapes.ranked(info.shape)
    shape = shapes.reduced(dims, axes, keep=keep)
    if function is None or info.cells is None or product(shape).size != 1:
        return ArrayInfo(shape, info.dtype)
    return ArrayInfo(shape, info.dtype, (compute(lambda *xs: function(xs), *info.cells),))


def arange(start: Value, stop: Value, step: Value) -> ArrayInfo:
    length = compute(lambda a, b, c: max(0, math.ceil((b - a) / c)), start, stop, step)
    count = as_dim(length)
    if count.size is None or count.size > MAX_CELLS:
        return ArrayInfo((count,))
    cells = (compute(lambda a, c, i: a + c * i, start, step, Const(i)) for i in range(count.size))
    return ArrayInfo((count,), None, tuple(cells))


def padded(rt: Runtime, shape: Shape, paddings: Value) -> Dims:
    """The shape after padding with a pair of widths for each axis, or the same for all."""
    info = info_of(rt, paddings)
    rows = info.shape[0].size if info.shape and len(info.shape) == 2 else None
    dims = shapes.with_rank(shape, rows) if shape is None and rows else shapes.ranked(shape)
    widths = list(map(as_dim, info.cells or ()))
    if len(widths) not in (1, 2, 2 * len(dims)) or not widths:
        return shapes.unknown_dims(len(dims))
    extras = (
        widths[2 * i % len(widths)] + widths[(2 * i + 1) % len(widths)] for i in range(len(dims))
    )
    return tuple(d if e == Dim(0) else d + e for d, e in zip(dims, extras, strict=False))


def tensordot(rt: Runtime, a: Dims, b: Dims, axes: Value) -> Dims:
    """`axes` is the number of axes to contract, or those of each side."""
    if isinstance(axes, Const):
        count = as_int(axes)
        return (*a[: len(a) - count], *b[count:])
    sides = axes.elements(rt).items
    if len(sides) != 2:
        raise NotKnown
    return shapes.reduced(a, as_ints(rt, sides[0])) + shapes.reduced(b, as_ints(rt, sides[1]))
