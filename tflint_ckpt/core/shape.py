"""Shapes whose dimensions remember the settings that they were computed from."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import field
from functools import reduce

from tflint_ckpt.core.examples import Example, computed, either, exactly
from tflint_ckpt.core.identity import Identity, derive, identity_of, with_example
from tflint_ckpt.core.immutable import immutable
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, product_origins, quotient_origins


@immutable
class Dim:
    """One dimension. An unknown size is None, and absorbs arithmetic."""

    size: int | None = None
    origins: Origins = NO_ORIGINS
    identity: Identity | None = None
    """That of an unknown size."""
    is_static: bool = field(default=False, compare=False)
    """An unknown size that the program gave as a number, so that the library does not say None."""
    merges: frozenset[Identity] = field(default=frozenset(), compare=False)
    """The unknown sizes that it is the merge of."""
    choices: Example | None = field(default=None, compare=False)
    """The example of a join, until that gets its identity."""

    @property
    def example(self) -> Example | None:
        if self.size is not None:
            return exactly(self.size)
        return self.identity.example if self.identity else self.choices

    @property
    def measure(self) -> object:
        """Its size or its identity; None when it has neither."""
        return self.identity if self.size is None else self.size

    def combine(self, other: "Dim | int", operation: Callable[[int, int], int]) -> "Dim":
        if isinstance(other, int):
            other = Dim(other)
        origins = self.origins | other.origins
        if self.identity is OPEN or other.identity is OPEN:
            return Dim(None, origins, OPEN)
        if self.size is None or other.size is None:
            identity = derive(_name(operation), self.measure, other.measure)
            example = computed(operation, self.example, other.example) if identity else None
            example = example and example._replace(of_shapes=True)
            return Dim(None, origins, with_example(identity, example))
        try:
            return Dim(operation(self.size, other.size), origins)
        except ZeroDivisionError:
            return Dim(None, origins)

    def __add__(self, other: "Dim | int") -> "Dim":
        return self.combine(other, operator.add)

    def __sub__(self, other: "Dim | int") -> "Dim":
        return self.combine(other, operator.sub)

    def __mul__(self, other: "Dim | int") -> "Dim":
        result = self.combine(other, operator.mul)
        if isinstance(other, int) or not result.origins:
            return result
        origins = product_origins((self.size, self.origins), (other.size, other.origins))
        return Dim(result.size, origins, result.identity)

    def __floordiv__(self, other: "Dim | int") -> "Dim":
        result = self.combine(other, operator.floordiv)
        if isinstance(other, int) or self.combine(other, operator.mod).size:
            return result
        origins = quotient_origins(self.origins, (other.size, other.origins))
        return Dim(result.size, origins, result.identity)

    def ceil_div(self, other: "Dim | int") -> "Dim":
        return self.combine(other, _ceil_div)

    def join(self, other: "Dim") -> "Dim":
        """What is known of a dimension that is either of the two."""
        if self == other and self.measure is not None:
            return self if other.is_static or not self.is_static else other
        origins = self.origins | other.origins
        if self.size is not None and self.size == other.size:
            return Dim(self.size, origins)
        return Dim(None, origins, choices=either((self.example, other.example)))

    def __str__(self) -> str:
        return "?" if self.size is None else str(self.size)


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _name(operation: Callable[[int, int], int]) -> str | None:
    """None where the name does not tell the function."""
    return None if "<" in operation.__qualname__ else operation.__qualname__


OPEN = identity_of(["any size"])
"""The identity of a size that the program leaves open, as None."""

Dims = tuple[Dim, ...]
Shape = Dims | None
"""None when not even the rank is known."""


def shape_of(sizes: Iterable[int | None]) -> Dims:
    return tuple(Dim(size) for size in sizes)


def sizes_of(shape: Shape) -> tuple[int | None, ...] | None:
    return None if shape is None else tuple(dim.size for dim in shape)


def is_known(shape: Shape) -> bool:
    return shape is not None and all(dim.size is not None for dim in shape)


def conflict(a: Shape, b: Shape) -> bool:
    """Whether the two shapes provably differ."""
    if a is None or b is None:
        return False
    return len(a) != len(b) or any(
        x.size != y.size and None not in (x.size, y.size) for x, y in zip(a, b, strict=True)
    )


def join_shapes(a: Shape, b: Shape) -> Shape:
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x.join(y) for x, y in zip(a, b, strict=True))


def product(dims: Iterable[Dim]) -> Dim:
    factors = tuple(dims)
    # A copy of a lone factor, since two unknown sizes count as equal when they are one object.
    return reduce(operator.mul, factors) if factors[1:] else reduce(operator.mul, factors, Dim(1))


def shape_origins(shape: Shape) -> Origins:
    return NO_ORIGINS.union(*(dim.origins for dim in shape or ()))


def format_shape(shape: Shape) -> str:
    return "[...]" if shape is None else f"[{','.join(map(str, shape))}]"


def labelled_dims(dims: Dims, identity: Identity, start: int = 0, *, of_data: bool = False) -> Dims:
    """The unknown sizes from axis `start` on follow from `identity`, unless they have their own."""

    def labelled(axis: int, dim: Dim) -> Dim:
        own = derive(identity, axis)
        return Dim(None, dim.origins, own if of_data else with_example(own, dim.choices))

    return tuple(
        labelled(axis, dim) if axis >= start and dim.measure is None else dim
        for axis, dim in enumerate(dims)
    )
