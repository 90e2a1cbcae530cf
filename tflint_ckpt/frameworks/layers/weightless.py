"""Layers without weights, which matter for the shapes that they hand on."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from tflint_ckpt.core.shape import Dim, Dims, Shape, product
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind
from tflint_ckpt.frameworks.layers.linear import slide
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.values import Const, Value
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

DROPOUT = LayerKind("rate noise_shape seed")

FLATTEN = LayerKind(
    "data_format",
    output=lambda call: (call.size(0), product(call.shape[1:]) if call.shape else Dim()),
)

REPEAT_VECTOR = LayerKind("n", output=lambda call: (call.size(0), call.dim("n"), call.size(1)))


def pooling(rank: int) -> LayerKind:
    return LayerKind(
        "pool_size=2 strides padding='valid' data_format",
        output=lambda call: call.image(slide(call, "pool_size")),
        rank=rank,
    )


def global_pooling(rank: int) -> LayerKind:
    def output(call: LayerCall) -> Shape:
        keeps = call["keepdims"].truth(call.rt)
        if keeps is None:
            return None
        return call.image((Dim(1),) * rank) if keeps else (call.size(0), call.channels)

    return LayerKind("data_format keepdims", output=output, rank=rank)


def adaptive_pooling(rank: int) -> LayerKind:
    return LayerKind(
        "output_size data_format",
        output=lambda call: call.image(call.dims("output_size")),
        rank=rank,
    )


def upsampling(rank: int) -> LayerKind:
    return LayerKind(
        "size=2 data_format interpolation",
        output=lambda call: call.image(map(operator.mul, call.spatial, call.dims("size"))),
        rank=rank,
    )


def _both_sides(call: LayerCall, margin: Value) -> Dim:
    if isinstance(margin, Const):
        return as_dim(margin) * 2
    sides = as_shape(call.rt, margin) if isinstance(margin, Sequence) else None
    return sides[0] + sides[1] if sides and len(sides) == 2 else Dim(None, margin.origins)


def _margins(rank: int, name: str, default: int, apply: Callable[[Dim, Dim], Dim]) -> LayerKind:
    def output(call: LayerCall) -> Shape:
        given = call[name]
        margins = given.content.items if isinstance(given, Sequence) else (given,) * rank
        if rank == 1:
            margins = (given,)
        if len(margins) != rank:
            return call.image((Dim(),) * rank)
        return call.image(map(apply, call.spatial, (_both_sides(call, m) for m in margins)))

    return LayerKind(f"{name}={default} data_format", output=output, rank=rank)


def zero_padding(rank: int) -> LayerKind:
    return _margins(rank, "padding", 1, operator.add)


def cropping(rank: int) -> LayerKind:
    return _margins(rank, "cropping", int(rank != 2), operator.sub)


def _reshaped(call: LayerCall) -> Shape:
    target = as_shape(call.rt, call["target_shape"])
    if target is None:
        return None
    total = product(call.shape[1:]) if call.shape else Dim()
    rest = total // product(dim for dim in target if dim.size != -1)
    return (call.size(0), *(rest if dim.size == -1 else dim for dim in target))


def _permuted(call: LayerCall) -> Shape:
    axes = call.axes("dims")
    return None if axes is None else tuple(map(call.size, (0, *axes)))


RESHAPE = LayerKind("target_shape", output=_reshaped)
PERMUTE = LayerKind("dims", output=_permuted)


def _same_rank(call: LayerCall) -> list[Dims] | None:
    """The inputs' dimensions axis by axis, when all the inputs are known to have one rank."""
    shapes = [shape for shape in call.shapes if shape is not None]
    if len(shapes) < len(call.shapes) or len({len(shape) for shape in shapes}) != 1:
        return None
    return list(zip(*shapes, strict=True))


def _broadcast(dims: Dims) -> Dim:
    widest = next((dim for dim in dims if dim.size not in (None, 1)), None)
    return widest or reduce(Dim.join, dims)


def _merged(call: LayerCall) -> Shape:
    # An input of a lower rank gets new axes after its batch.
    rank = max(len(shape or ()) for shape in call.shapes)
    raised = (s and (s[0], *(Dim(1),) * (rank - len(s)), *s[1:]) for s in call.shapes)
    columns = _same_rank(replace(call, shapes=tuple(raised)))
    return None if columns is None else tuple(map(_broadcast, columns))


def _concatenated(call: LayerCall) -> Shape:
    columns, axes = _same_rank(call), call.axes("axis")
    if not columns or not axes:
        return None
    return tuple(
        reduce(operator.add, dims) if axis == axes[0] % len(columns) else _broadcast(dims)
        for axis, dims in enumerate(columns)
    )


def _dotted(call: LayerCall) -> Shape:
    axes = call.axes("axes")
    if not axes or len(call.shapes) != 2:
        return None
    kept: list[Dim] = []
    for shape, axis in zip(call.shapes, (axes[0], axes[-1]), strict=True):
        if not shape:
            return None
        kept += (dim for index, dim in enumerate(shape) if index not in (0, axis % len(shape)))
    return (call.size(0), *(kept or [Dim(1)]))


MERGE = LayerKind(output=_merged)
CONCATENATE = LayerKind("axis=-1", output=_concatenated)
DOT = LayerKind("axes normalize", output=_dotted)
