"""What a kind of layer is: its parameters, its weights and the shape of its output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.shape import Dim, Dims, Shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, TRUE, Unknown, Value, is_none, origins_of
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

HARMLESS = "*_initializer *_regularizer *_constraint"
"""The keywords that no layer's weights depend on. Any other may change them in ways unknown."""


class Weight(NamedTuple):
    name: str
    shape: Shape
    when: Value = TRUE
    """The test for whether the layer has it."""
    role: Role = Role.WEIGHT
    dtype: str | None = None
    """Its type, where that is not the layer's."""


@dataclass(frozen=True)
class LayerCall:
    """One layer's arguments, under Keras's names, and the shapes of its inputs."""

    rt: Runtime
    arguments: Mapping[str, Value]
    shapes: tuple[Shape, ...]
    rank: int = 0
    """The number of spatial axes."""

    def __getitem__(self, name: str) -> Value:
        return self.arguments.get(name, NONE)

    @property
    def shape(self) -> Shape:
        return self.shapes[0] if self.shapes else None

    def dim(self, name: str, default: int | None = None) -> Dim:
        if is_none(self[name]):
            return Dim(default)
        size = as_dim(self[name])
        is_given = size.size is None and size.identity and type(self[name]) is Unknown
        return replace(size, is_static=True) if is_given else size

    def dims(self, name: str, default: int | None = None) -> Dims:
        """An argument that is one size for each spatial axis, or one for all."""
        if not isinstance(self[name], Sequence | TensorShape):
            return (self.dim(name, default),) * self.rank
        sizes = as_shape(self.rt, self[name]) or ()
        if len(sizes) == 1:
            return sizes * self.rank
        return (
            sizes if len(sizes) == self.rank else (Dim(None, origins_of(self[name])),) * self.rank
        )

    def word(self, name: str) -> str | None:
        text = self[name].text(self.rt)
        return None if HOLE in text else text.lower()

    def axes(self, name: str) -> tuple[int, ...] | None:
        """An argument that is an axis or a list of them."""
        try:
            given = self[name].plain()
        except NotKnown:
            return None
        axes = tuple(given) if isinstance(given, list | tuple | range) else (given,)
        return axes if all(isinstance(axis, int) for axis in axes) else None

    def size(self, axis: int | None) -> Dim:
        """One dimension of the input."""
        shape = self.shape
        if shape is None or axis is None or not -len(shape) <= axis < len(shape):
            return Dim()
        return shape[axis]

    def operand(self, index: int) -> LayerCall:
        """The same layer, seen from another of its inputs."""
        return replace(self, shapes=self.shapes[index : index + 1])

    @property
    def channels_first(self) -> bool | None:
        layout = self.word("data_format")
        return None if layout is None else layout.startswith(("nc", "channels_first"))

    @property
    def channels(self) -> Dim:
        first = self.channels_first
        return self.size(None if first is None else 1 if first else -1)

    @property
    def spatial(self) -> Dims:
        first = self.channels_first
        if first is None or self.shape is None or len(self.shape) != self.rank + 2:
            return (Dim(),) * self.rank
        return self.shape[2:] if first else self.shape[1:-1]

    def image(self, spatial: Iterable[Dim], channels: Dim | None = None) -> Shape:
        """A batch in the layout of the input."""
        first, batch, depth = self.channels_first, self.size(0), channels or self.channels
        if self.shape is not None and len(self.shape) != self.rank + 2:
            return None
        if first is None:
            return (batch, *(Dim(),) * (self.rank + 1))
        return (batch, depth, *spatial) if first else (batch, *spatial, depth)


def with_origins(dim: Dim, origins: Origins = NO_ORIGINS) -> Dim:
    return Dim(dim.size, dim.origins | origins, dim.identity)


@dataclass(frozen=True)
class LayerKind:
    signature: str = ""
    """Keras's parameters, as `Signature.parse` reads them."""
    weights: Callable[[LayerCall], Iterable[Weight]] = lambda call: ()
    output: Callable[[LayerCall], Shape] = lambda call: call.shape
    rank: int = 0
    dtype: str | None = None
    """The type of its weights and output, where that is not the input's."""
    width: str | None = None
    """The parameter that is the last size of its output, whatever the rank."""

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return Signature.parse(self.signature).positional
