"""Layers as data, for the tables that describe a network."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.slim.nets.calls import call, function
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value

Width = Callable[[int], Value]
"""From the number of channels in a table to the number that is built."""


@dataclass(frozen=True)
class SlimLayer:
    """A convolution, or a pooling when it has no depth."""

    function: str
    scope: str
    depth: int | None
    kernel: tuple[int, ...]
    keywords: Mapping[str, object]

    def apply(self, rt: Runtime, x: Value, width: Width) -> Value:
        depth = () if self.depth is None else (width(self.depth),)
        return call(rt, self.function, x, *depth, self.kernel, scope=self.scope, **self.keywords)


@dataclass(frozen=True)
class Repeat:
    """Convolutions of 3 by 3, under `slim.repeat`."""

    scope: str
    times: int
    depth: int

    def apply(self, rt: Runtime, x: Value, width: Width) -> Value:
        layer = function(rt, "conv2d")
        return call(rt, "repeat", x, self.times, layer, width(self.depth), (3, 3), scope=self.scope)


@dataclass(frozen=True)
class Split:
    """Two layers on one input, with their channels side by side."""

    left: SlimLayer
    right: SlimLayer

    def apply(self, rt: Runtime, x: Value, width: Width) -> Value:
        outputs = [layer.apply(rt, x, width) for layer in (self.left, self.right)]
        return call(rt, "tf.concat", outputs, 3)


Branch = tuple[SlimLayer | Split, ...]


@dataclass(frozen=True)
class Mixed:
    """An Inception module: branches in numbered scopes, with their channels side by side."""

    scope: str
    branches: tuple[Branch, ...]

    def apply(self, rt: Runtime, x: Value, width: Width) -> Value:
        outputs = []
        with enter_scope(rt, Name(self.scope)):
            for number, branch in enumerate(self.branches):
                with enter_scope(rt, Name(f"Branch_{number}")):
                    outputs.append(chain(rt, x, branch, width))
            return call(rt, "tf.concat", outputs, 3)


def chain(
    rt: Runtime, x: Value, specs: Iterable[SlimLayer | Repeat | Split], width: Width = Const
) -> Value:
    for spec in specs:
        x = spec.apply(rt, x, width)
    return x


def _kernel(scope: str, size: int | None) -> tuple[int, ...]:
    """A square of the given size, or else the size that ends a name like `Conv2d_0b_1x7`."""
    return (size, size) if size else tuple(map(int, scope.rpartition("_")[2].split("x")))


def conv(scope: str, depth: int, size: int | None = None, **keywords: object) -> SlimLayer:
    return SlimLayer("conv2d", scope, depth, _kernel(scope, size), keywords)


def max_pool(scope: str, size: int | None = None, **keywords: object) -> SlimLayer:
    return SlimLayer("max_pool2d", scope, None, _kernel(scope, size), keywords)


def avg_pool(scope: str, size: int | None = None, **keywords: object) -> SlimLayer:
    return SlimLayer("avg_pool2d", scope, None, _kernel(scope, size), keywords)
