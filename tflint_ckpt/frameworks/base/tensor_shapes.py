"""`tf.TensorShape` and `tf.Dimension`."""

from __future__ import annotations

from collections.abc import Callable

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.shape import Dim, Shape, conflict, is_known, join_shapes, product
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import List, Sequence, Slice, Tuple
from tflint_ckpt.interpreter.native import attribute, harmless, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Essence,
    Unknown,
    Value,
    boolean,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayLike, as_dim, as_int, as_shape, dim_value

models = Models("tf")
models.define(None, "newaxis")


class Dimension(Const):
    """A known size. It also passes for the plain integer that TensorFlow 2 gives."""

    @property
    def types(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("tf.Dimension", *super().types)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return Const(self.value, self.origins) if name in ("value", "_value") else opaque(self)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        whole = isinstance(other, Const) and isinstance(other.value, int)
        if not whole or op not in ("add", "sub", "mul", "floordiv", "mod"):
            return None
        a, b = Const(self.value, self.origins), dim_value(as_dim(other))
        return dimension(as_dim(operators.binary(rt, op, *((b, a) if reflected else (a, b)))))


def dimension(dim: Dim) -> Value:
    return dim_value(dim) if dim.size is None else Dimension(dim.size, dim.origins)


class TensorShape(ArrayLike):
    """None stands for a rank that we do not know, although TensorFlow may."""

    types = ("tf.TensorShape",)

    def __init__(
        self, shape: Shape, origins: Origins = NO_ORIGINS, identity: Identity | None = None
    ) -> None:
        super().__init__()
        self.shape = shape
        self.origins = origins
        self.identity = identity

    @property
    def is_vague(self) -> bool:
        return self.shape is None

    def essence(self, rt: Runtime) -> Essence:
        sizes = (self.identity,) if self.shape is None else (dim.measure for dim in self.shape)
        return "shape", *sizes

    def join(self, other: Value) -> Value | None:
        if isinstance(other, TensorShape):
            return TensorShape(join_shapes(self.shape, other.shape), self.origins | other.origins)
        return None

    def truth(self, rt: Runtime) -> bool | None:
        return None if self.shape is None else True

    def text(self, rt: Runtime) -> str:
        if self.shape is None or not is_known(self.shape):
            return HOLE
        return str(tuple(dim.size for dim in self.shape))

    def elements(self, rt: Runtime) -> Elements:
        if self.shape is None:
            return Elements((), dim_value(Dim(None, self.origins)))
        return Elements(tuple(map(dimension, self.shape)))

    def item(self, rt: Runtime, key: Value) -> Value:
        found = Tuple(self.elements(rt)).item(rt, key)
        if isinstance(key, Slice):
            return TensorShape(as_shape(rt, found), self.origins)
        return found if self.shape is not None else opaque(self)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if not isinstance(other, TensorShape | Sequence):
            return None
        theirs = as_shape(rt, other)
        if op == "add":
            return _concatenation(*((theirs, self.shape) if reflected else (self.shape, theirs)))
        if op not in ("eq", "ne"):
            return None
        if conflict(self.shape, theirs):
            return boolean(op == "ne")
        return boolean(op == "eq" if is_known(self.shape) and is_known(theirs) else None)

    @method("__init__")
    def initialize(self, rt: Runtime, dims: Value) -> None:
        self.shape = as_shape(rt, dims)
        self.origins = dims.origins if self.shape is None else NO_ORIGINS

    @method()
    def as_list(self, rt: Runtime) -> Value:
        return List(self.elements(rt) if self.shape is None else map(dim_value, self.shape))

    @attribute("dims", "_dims")
    def dimensions(self, rt: Runtime) -> Value:
        return List(self.elements(rt))

    @attribute("ndims", "rank")
    def rank(self, rt: Runtime) -> int:
        return len(shapes.ranked(self.shape))

    @method()
    def num_elements(self, rt: Runtime) -> Value:
        return dim_value(product(shapes.ranked(self.shape)))

    @method()
    def is_fully_defined(self, rt: Runtime) -> Value:
        return boolean(is_known(self.shape) or None)

    @method()
    def is_compatible_with(self, rt: Runtime, other: Value) -> Value:
        theirs = as_shape(rt, other)
        if conflict(self.shape, theirs):
            return boolean(False)
        return boolean((is_known(self.shape) and is_known(theirs)) or None)

    @method()
    def concatenate(self, rt: Runtime, other: Value) -> Value:
        return _concatenation(self.shape, as_shape(rt, other))

    @method()
    def merge_with(self, rt: Runtime, other: Value) -> Value:
        return TensorShape(shapes.merge(self.shape, as_shape(rt, other)))

    @method()
    def with_rank(self, rt: Runtime, rank: Value) -> Value:
        return TensorShape(shapes.with_rank(self.shape, as_int(rank)))

    @method("with_rank_at_least", "with_rank_at_most")
    def bounded(self, rt: Runtime, rank: Value) -> Value:
        return self

    check = harmless(
        "assert_has_rank", "assert_is_compatible_with", "assert_is_fully_defined", ignores="*args"
    )


def _concatenation(a: Shape, b: Shape) -> Value:
    return TensorShape(None if a is None or b is None else a + b)


@models.cls("TensorShape")
def _blank() -> Value:
    return TensorShape(None)


@models.function("Dimension", "as_dimension")
def as_dimension(rt: Runtime, value: Value) -> Value:
    return dimension(as_dim(value))


@models.function("dimension_value", "compat.dimension_value")
def dimension_value(rt: Runtime, dimension: Value) -> Value:
    if isinstance(dimension, Unknown) or is_none(dimension):
        return dimension
    return dim_value(as_dim(dimension))


@models.function("dimension_at_index", "compat.dimension_at_index")
def dimension_at_index(rt: Runtime, shape: Value, index: Value = NONE) -> Value:
    if not isinstance(shape, TensorShape):
        raise NotKnown
    return shape.item(rt, index)


Reshape = Callable[[Shape], Shape]


def batched(size: Dim) -> Reshape:
    return lambda shape: None if shape is None else (size, *shape)


def unbatched(shape: Shape) -> Shape:
    return shape[1:] if shape else None
