"""numpy's arithmetic, which programs use to work out sizes."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Value,
    is_none,
)
from tflint_ckpt.libraries.numpy import array_info, dtypes, shapes
from tflint_ckpt.libraries.numpy.array_info import Arithmetic, ArrayInfo, info_of
from tflint_ckpt.libraries.numpy.arrays import (
    array_value,
    floating,
    result_type,
    universal,
)
from tflint_ckpt.libraries.numpy.functions import also_method, axes_in, dims_of, dtype_or, ravel
from tflint_ckpt.libraries.numpy.shapes import ranked

models = Models("numpy")


def _universal(names: str, function: Arithmetic | None, result: str = "same") -> None:
    def apply(rt: Runtime, first: Value, /, *others: Value) -> Value:
        if len(others) == 2 and "clip" not in names:
            others[1].forget(rt)  # It receives the result.
        return universal(rt, function, (first, *others), result)

    models.function(*names.split())(apply)


for _name in ("sqrt", "exp", "log2", "log10", "log1p", "sin", "cos", "tanh", "ceil", "floor"):
    _universal(_name, getattr(math, _name), "float")
_universal("log", math.log, "float")
_universal("rint", round, "float")
_universal("divide true_divide", operator.truediv, "float")
_universal("round around round_ ndarray.round", round)
_universal("abs absolute", abs)
_universal("square", lambda x: x * x)
_universal("add", operator.add)
_universal("subtract", operator.sub)
_universal("multiply", operator.mul)
_universal("floor_divide", operator.floordiv)
_universal("mod remainder", operator.mod)
_universal("power", array_info.power)
_universal("maximum", max)
_universal("minimum", min)
_universal("clip ndarray.clip", lambda x, low, high: min(max(x, low), high))


def _widened(dtype: str | None) -> str | None:
    """Sums and products of narrow integers are taken in the widest."""
    if dtypes.kind(dtype) not in ("bool", "int"):
        return dtype
    return "uint64" if (dtype or "").startswith("u") else "int64"


def _reduction(
    names: str, function: Arithmetic | None, typed: Callable[[str | None], str | None]
) -> None:
    def reduce(
        rt: Runtime, a: Value, axis: Value = NONE, *, dtype: Value = NONE, keepdims: Value = FALSE
    ) -> Value:
        info = info_of(rt, a)
        if info.shape is None:
            raise NotKnown
        folded = array_info.fold(function, info, axes_in(rt, axis), keep=bool(keepdims.plain()))
        return array_value(replace(folded, dtype=None).cast(dtype_or(dtype, typed(info.dtype))), a)

    models.function(*also_method(*names.split()))(reduce)


_reduction("sum", sum, _widened)
_reduction("prod product", math.prod, _widened)
_reduction("max amax", max, lambda dtype: dtype)
_reduction("min amin", min, lambda dtype: dtype)
_reduction("mean", lambda numbers: sum(numbers) / len(numbers), floating)
_reduction("std", None, floating)
_reduction("var", None, floating)
_reduction("argmax", lambda numbers: numbers.index(max(numbers)), lambda dtype: "int64")
_reduction("argmin", lambda numbers: numbers.index(min(numbers)), lambda dtype: "int64")
_reduction("all", all, lambda dtype: "bool")
_reduction("any", any, lambda dtype: "bool")


def _running(name: str, function: Arithmetic) -> None:
    def run(rt: Runtime, a: Value, axis: Value = NONE) -> Value:
        info = info_of(rt, ravel(rt, a) if is_none(axis) else a)
        cells = None
        if info.cells and len(ranked(info.shape)) == 1:
            cells = tuple(accumulate(info.cells, lambda x, y: array_info.compute(function, x, y)))
        return array_value(ArrayInfo(info.shape, _widened(info.dtype), cells), a)

    models.function(*also_method(name))(run)


_running("cumsum", operator.add)
_running("cumprod", operator.mul)


@models.function(*also_method("dot"), "matmul")
def dot(rt: Runtime, a: Value, b: Value) -> Value:
    operands = [info_of(rt, a), info_of(rt, b)]
    if len(dims_of(rt, b)) > 2:
        raise NotKnown
    return array_value(
        ArrayInfo(shapes.matmul(dims_of(rt, a), dims_of(rt, b)), result_type(operands)), a, b
    )
