"""What is known of an array or a tensor: its shape, its dtype and, if it is small, its content."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import TYPE_CHECKING, Any

from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.core.shape import Dim, Dims, Shape, join_shapes, product, sizes_of
from tflint_ckpt.interpreter import containers
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Unknown, Value, is_none, join
from tflint_ckpt.libraries.numpy import dtypes, shapes

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

MAX_CELLS = 256
"""Content matters only where it may become a size, and such arrays are short."""

Cells = tuple[Value, ...]
Arithmetic = Callable[..., Any]

_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64", str: "string", bytes: "string"}
_CONVERSIONS: dict[str | None, Arithmetic] = {"bool": bool, "int": int, "float": float}


@dataclass(frozen=True, slots=True)
class Block:
    shape: Shape = None
    dtype: str | None = None
    cells: Cells | None = None
    """The elements in row-major order, each `Const` or `Unknown`."""

    def join(self, other: Block) -> Block:
        cells = None
        if self.cells and other.cells and sizes_of(self.shape) == sizes_of(other.shape):
            cells = tuple(map(join, self.cells, other.cells))
        dtype = self.dtype if self.dtype == other.dtype else None
        return Block(join_shapes(self.shape, other.shape), dtype, cells)

    def reshaped(self, shape: Shape) -> Block:
        fits = (
            self.cells is not None and shape is not None and product(shape).size == len(self.cells)
        )
        return Block(shape, self.dtype, self.cells if fits else None)

    def cast(self, dtype: str | None) -> Block:
        if dtype == self.dtype:
            return self
        convert = _CONVERSIONS.get(dtypes.kind(dtype))
        cells = (
            tuple(compute(convert, cell) for cell in self.cells) if convert and self.cells else None
        )
        return Block(self.shape, dtype, cells)


class Shaped(Native):
    """An array or a tensor. The program can change its block on one path and not on another."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block

    @property
    def block(self) -> Block:
        return self._block.get()

    @block.setter
    def block(self, block: Block) -> None:
        self._block = Cell(block, Block.join)

    @property
    def shape(self) -> Shape:
        return self.block.shape

    @shape.setter
    def shape(self, shape: Shape) -> None:
        self.block = Block(shape, self.dtype)

    @property
    def dtype(self) -> str | None:
        return self.block.dtype

    @dtype.setter
    def dtype(self, dtype: str | None) -> None:
        self.block = Block(self.shape, dtype)

    def change(self, rt: Runtime, block: Block) -> None:
        self._block.set(rt.heap, block)


class Scalar(Const):
    """A known number with a dtype of its own."""

    dtype: str | None


class Size(Unknown):
    """An unknown size. It is still equal to the dimension that it was read from."""

    def __init__(self, dim: Dim) -> None:
        super().__init__(dim.origins)
        self.dim = dim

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
    if isinstance(value, Shaped) and (cells := value.block.cells) and len(cells) == 1:
        value = cells[0]
    if isinstance(value, Size) and value.origins == value.dim.origins:
        return value.dim
    number = value.value if isinstance(value, Const) else None
    whole = isinstance(number, int | float) and abs(number) < 2**63 and number == int(number)
    return Dim(int(number or 0) if whole else None, value.origins)


def as_shape(rt: Runtime, value: Value) -> Shape:
    """A list, array or tensor of sizes as a shape. None gives an unknown rank."""
    value = value.unwrap()
    if is_none(value):
        return None
    if isinstance(value, Unknown) and value.options:
        return reduce(join_shapes, (as_shape(rt, option) for option in value.options))
    if isinstance(value, Size) or (isinstance(value, Const) and not isinstance(value.value, range)):
        return (as_dim(value),)
    if isinstance(value, Shaped):
        if value.block.cells is not None:
            return tuple(map(as_dim, value.block.cells))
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


def block_of(rt: Runtime, value: Value, depth: int = 0) -> Block:
    """What `numpy.array` makes of a value."""
    value = value.unwrap()
    if isinstance(value, Shaped):
        return value.block
    if isinstance(value, Const) and not isinstance(value.value, range):
        dtype = value.dtype if isinstance(value, Scalar) else _PYTHON_TYPES.get(type(value.value))
        return Block() if is_none(value) else Block((), dtype, (value,))
    if isinstance(value, Size):
        return Block((), "int64", (value,))
    if isinstance(value, Unknown) and value.options and not is_none(value := value.present()):
        options = value.options if isinstance(value, Unknown) else (value,)
        return reduce(Block.join, [block_of(rt, option, depth) for option in options] or [Block()])
    if not isinstance(value, containers.Sequence | Const) or depth > shapes.MAX_RANK:
        return Block()
    items, rest, origins = value.elements(rt)
    if not items and not rest:
        return Block((Dim(0, origins),), "float64", ())
    members = (*items, rest) if rest else items
    blocks = {id(member): block_of(rt, member, depth + 1) for member in dict.fromkeys(members)}
    count = Dim(None if rest else len(items), origins)
    return stack([blocks[id(member)] for member in members], members, count)


def stack(blocks: Sequence[Block], members: Sequence[Value], count: Dim, axis: int = 0) -> Block:
    """`count` blocks side by side. `members` are the values that they describe."""
    dtype = reduce(dtypes.promote, [block.dtype for block in blocks] or [None])
    inner = shapes.merge(*(block.shape for block in blocks))
    if inner is None:
        return Block(None, dtype)
    result = Block(shapes.inserted(inner, axis, count), dtype)
    if inner == () and count.size is not None and count.size <= MAX_CELLS:
        pairs = zip(blocks, members, strict=True)
        return replace(result, cells=tuple((b.cells or [Unknown(m.origins)])[0] for b, m in pairs))
    return replace(result, cells=_chained(blocks) if axis == 0 and count.size else None)


def concat(blocks: Sequence[Block], axis: int) -> Block:
    shape = shapes.concat([block.shape for block in blocks], axis)
    dtype = reduce(dtypes.promote, (block.dtype for block in blocks))
    return Block(shape, dtype, _chained(blocks) if axis % len(shape) == 0 else None)


def _chained(blocks: Sequence[Block]) -> Cells | None:
    counts = [None if block.shape is None else product(block.shape).size for block in blocks]
    if None in counts or sum(filter(None, counts)) > MAX_CELLS or not any(b.cells for b in blocks):
        return None
    parts = (b.cells or (Unknown(),) * (n or 0) for b, n in zip(blocks, counts, strict=True))
    return tuple(chain.from_iterable(parts))


def filled(shape: Shape, dtype: str | None, cell: Value) -> Block:
    count = None if shape is None else product(shape).size
    small = count is not None and count <= MAX_CELLS and isinstance(cell, Const)
    return Block(shape, None, (cell,) * (count or 0) if small else None).cast(dtype)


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


def elementwise(function: Arithmetic | None, operands: Sequence[Block], dtype: str | None) -> Block:
    if any(block.shape is None for block in operands):
        return Block(None, dtype)
    shape = shapes.broadcast(*(block.shape or () for block in operands))
    count = product(shape).size
    columns = [block.cells for block in operands if block.cells and len(block.cells) in (1, count)]
    if function is None or not count or count > MAX_CELLS or len(columns) < len(operands):
        return Block(shape, dtype)
    cells = (compute(function, *(c[i % len(c)] for c in columns)) for i in range(count))
    return Block(shape, None, tuple(cells)).cast(dtype)


def fold(
    function: Arithmetic | None, block: Block, axes: Sequence[int] | None, *, keep: bool = False
) -> Block:
    """A reduction. `function` takes the list of all elements."""
    dims = () if block.shape is None and axes is None and not keep else shapes.ranked(block.shape)
    shape = shapes.reduced(dims, axes, keep=keep)
    if function is None or block.cells is None or product(shape).size != 1:
        return Block(shape, block.dtype)
    return Block(shape, block.dtype, (compute(lambda *xs: function(xs), *block.cells),))


def arange(start: Value, stop: Value, step: Value) -> Block:
    length = compute(lambda a, b, c: max(0, math.ceil((b - a) / c)), start, stop, step)
    count = as_dim(length)
    if count.size is None or count.size > MAX_CELLS:
        return Block((count,))
    cells = (compute(lambda a, c, i: a + c * i, start, step, Const(i)) for i in range(count.size))
    return Block((count,), None, tuple(cells))


def padded(rt: Runtime, shape: Shape, paddings: Value) -> Dims:
    """The shape after padding with a pair of widths for each axis, or the same for all."""
    block = block_of(rt, paddings)
    rows = block.shape[0].size if block.shape and len(block.shape) == 2 else None
    dims = shapes.with_rank(shape, rows) if shape is None and rows else shapes.ranked(shape)
    widths = list(map(as_dim, block.cells or ()))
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
