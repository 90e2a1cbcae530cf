"""Layers without weights, which matter for the shapes that they hand on."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from tflint_ckpt.core.shape import Dim, Dims, Shape, product
from tflint_ckpt.frameworks.layers.kind import Kind, Setup
from tflint_ckpt.frameworks.layers.linear import slide
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.values import Const, Value
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

DROPOUT = Kind("rate noise_shape seed")

FLATTEN = Kind(
    "data_format",
    output=lambda setup: (setup.size(0), product(setup.shape[1:]) if setup.shape else Dim()),
)

REPEAT_VECTOR = Kind("n", output=lambda setup: (setup.size(0), setup.dim("n"), setup.size(1)))


def pooling(rank: int) -> Kind:
    return Kind(
        "pool_size=2 strides padding='valid' data_format",
        output=lambda setup: setup.image(slide(setup, "pool_size")),
        rank=rank,
    )


def global_pooling(rank: int) -> Kind:
    def output(setup: Setup) -> Shape:
        keeps = setup["keepdims"].truth(setup.rt)
        if keeps is None:
            return None
        return setup.image((Dim(1),) * rank) if keeps else (setup.size(0), setup.channels)

    return Kind("data_format keepdims", output=output, rank=rank)


def adaptive_pooling(rank: int) -> Kind:
    return Kind(
        "output_size data_format",
        output=lambda setup: setup.image(setup.dims("output_size")),
        rank=rank,
    )


def upsampling(rank: int) -> Kind:
    return Kind(
        "size=2 data_format interpolation",
        output=lambda setup: setup.image(map(operator.mul, setup.spatial, setup.dims("size"))),
        rank=rank,
    )


def _both_sides(setup: Setup, margin: Value) -> Dim:
    if isinstance(margin, Const):
        return as_dim(margin) * 2
    sides = as_shape(setup.rt, margin) if isinstance(margin, Sequence) else None
    return sides[0] + sides[1] if sides and len(sides) == 2 else Dim(None, margin.origins)


def _margins(rank: int, name: str, default: int, apply: Callable[[Dim, Dim], Dim]) -> Kind:
    def output(setup: Setup) -> Shape:
        given = setup[name]
        margins = given.content.items if isinstance(given, Sequence) else (given,) * rank
        if rank == 1:
            margins = (given,)
        if len(margins) != rank:
            return setup.image((Dim(),) * rank)
        return setup.image(map(apply, setup.spatial, (_both_sides(setup, m) for m in margins)))

    return Kind(f"{name}={default} data_format", output=output, rank=rank)


def zero_padding(rank: int) -> Kind:
    return _margins(rank, "padding", 1, operator.add)


def cropping(rank: int) -> Kind:
    return _margins(rank, "cropping", int(rank != 2), operator.sub)


def _reshaped(setup: Setup) -> Shape:
    target = as_shape(setup.rt, setup["target_shape"])
    if target is None:
        return None
    total = product(setup.shape[1:]) if setup.shape else Dim()
    rest = total // product(dim for dim in target if dim.size != -1)
    return (setup.size(0), *(rest if dim.size == -1 else dim for dim in target))


def _permuted(setup: Setup) -> Shape:
    axes = setup.axes("dims")
    return None if axes is None else tuple(map(setup.size, (0, *axes)))


RESHAPE = Kind("target_shape", output=_reshaped)
PERMUTE = Kind("dims", output=_permuted)


def _same_rank(setup: Setup) -> list[Dims] | None:
    """The inputs' dimensions axis by axis, when all the inputs are known to have one rank."""
    shapes = [shape for shape in setup.shapes if shape is not None]
    if len(shapes) < len(setup.shapes) or len({len(shape) for shape in shapes}) != 1:
        return None
    return list(zip(*shapes, strict=True))


def _broadcast(dims: Dims) -> Dim:
    widest = next((dim for dim in dims if dim.size not in (None, 1)), None)
    return widest or reduce(Dim.join, dims)


def _merged(setup: Setup) -> Shape:
    # An input of a lower rank gets new axes after its batch.
    rank = max(len(shape or ()) for shape in setup.shapes)
    raised = (s and (s[0], *(Dim(1),) * (rank - len(s)), *s[1:]) for s in setup.shapes)
    columns = _same_rank(replace(setup, shapes=tuple(raised)))
    return None if columns is None else tuple(map(_broadcast, columns))


def _concatenated(setup: Setup) -> Shape:
    columns, axes = _same_rank(setup), setup.axes("axis")
    if not columns or not axes:
        return None
    return tuple(
        reduce(operator.add, dims) if axis == axes[0] % len(columns) else _broadcast(dims)
        for axis, dims in enumerate(columns)
    )


def _dotted(setup: Setup) -> Shape:
    axes = setup.axes("axes")
    if not axes or len(setup.shapes) != 2:
        return None
    kept: list[Dim] = []
    for shape, axis in zip(setup.shapes, (axes[0], axes[-1]), strict=True):
        if not shape:
            return None
        kept += (dim for index, dim in enumerate(shape) if index not in (0, axis % len(shape)))
    return (setup.size(0), *(kept or [Dim(1)]))


MERGE = Kind(output=_merged)
CONCATENATE = Kind("axis=-1", output=_concatenated)
DOT = Kind("axes normalize", output=_dotted)
