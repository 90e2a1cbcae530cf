"""`EinsumDense`, whose equation says which sizes its kernel and its output have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tflint_ckpt.core.shape import Dim, Dims, Shape
from tflint_ckpt.frameworks.layers.conditions import is_given
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind, Weight
from tflint_ckpt.libraries.numpy.array_info import as_shape

_EQUATION = re.compile(r"(\.{3})?([a-zA-Z]+)(\.{3})?,([a-zA-Z]+)->\.*([a-zA-Z]+)\.*")


class _Solution(NamedTuple):
    kernel: Shape = None
    bias: Shape = None
    output: Shape = None


def _solve(call: LayerCall) -> _Solution:
    match = _EQUATION.fullmatch(call["equation"].text(call.rt))
    declared = as_shape(call.rt, call["output_shape"])
    if match is None or declared is None:
        return _Solution()
    leading, inputs, trailing, kernel, outputs = match.groups()
    # The declared shape leaves out the batch, whether a letter or the ellipsis stands for it.
    sizes = dict(zip(outputs[not leading :], declared, strict=False))
    for axis, letter in enumerate(inputs, -len(inputs) if leading else 0):
        if letter not in sizes or call.size(axis).size is not None:
            sizes[letter] = call.size(axis)

    def dims(letters: str) -> Dims:
        return tuple(sizes.get(letter, Dim()) for letter in letters)

    shape = call.shape
    before = shape and shape[: -len(inputs)] if leading else ()
    after = shape and shape[len(inputs) :] if trailing else ()
    biased = call["bias_axes"].text(call.rt)
    bias = None
    if biased and set(biased) <= set(outputs) and after is not None:
        spanned = outputs[min(map(outputs.index, biased)) :]
        bias = tuple(sizes.get(letter, Dim()) if letter in biased else Dim(1) for letter in spanned)
        bias += (Dim(1),) * len(after)
    output = None if before is None or after is None else (*before, *dims(outputs), *after)
    return _Solution(dims(kernel), bias, output)


def _weights(call: LayerCall) -> Iterator[Weight]:
    solution = _solve(call)
    yield Weight("kernel", solution.kernel)
    yield Weight("bias", solution.bias, is_given(call["bias_axes"]))


EINSUM_DENSE = LayerKind(
    "equation output_shape activation bias_axes", _weights, lambda call: _solve(call).output
)
