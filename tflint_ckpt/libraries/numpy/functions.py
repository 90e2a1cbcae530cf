"""numpy's functions that make and rearrange arrays."""

import math
from dataclasses import replace

from tflint_ckpt.core.shape import Dim, Dims, Shape, product
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Const,
    Unknown,
    Value,
    is_none,
    join_all,
    opaque,
    origins_of,
)
from tflint_ckpt.libraries.numpy import array_info, dtypes, shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_dim, as_int, info_of
from tflint_ckpt.libraries.numpy.arrays import (
    Array,
    NumpyType,
    array_value,
    result_type,
)
from tflint_ckpt.libraries.numpy.shapes import ranked

models = Models("numpy")

_ZERO, _ONE, _FIFTY = Const(0), Const(1), Const(50)

for _name in dtypes.NAMES:
    models.define(NumpyType(_name), _name)
for _name in ("bool_", "double", "float_", "half", "int_", "intc", "single"):
    models.define(NumpyType(dtypes.SYNONYMS[_name]), _name)
for _name in ("bool", "float", "int", "object", "str"):
    models.alias(f"builtins.{_name}", f"numpy.{_name}")
for _name, _number in {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}.items():
    models.define(_number, _name)
models.define(None, "newaxis")


def also_method(*names: str) -> tuple[str, ...]:
    return (*names, f"ndarray.{names[0]}")


def dtype_or(given: Value, default: str | None) -> str | None:
    return default if is_none(given) else dtypes.dtype_named(given)


def sizes_in(rt: Runtime, shape: Value) -> Dims:
    return ranked(array_info.as_shape(rt, shape))


def dims_of(rt: Runtime, a: Value) -> Dims:
    return ranked(info_of(rt, a).shape)


def axes_in(rt: Runtime, axis: Value) -> list[int] | None:
    return None if is_none(axis) else array_info.as_ints(rt, axis)


def _like(rt: Runtime, a: Value, shape: Shape) -> Value:
    return array_value(ArrayInfo(shape, info_of(rt, a).dtype), a)


def _view(a: Value, result: Value) -> Value:
    return a.sharing(result) if isinstance(a, Array) else result


@models.function("dtype")
def data_type(rt: Runtime, dtype: Value) -> Value:
    name = dtypes.dtype_named(dtype)
    return NumpyType(name).tagged(dtype.origins) if name else opaque(dtype)


# Making arrays


@models.function("array", "copy", "ndarray.astype", ignores="*args")
def array(rt: Runtime, a: Value, dtype: Value = NONE, **options: Value) -> Value:
    info = info_of(rt, a)
    if "ndmin" in options:
        info = _at_least(min(as_int(options["ndmin"]), shapes.MAX_RANK), info)
    if dtypes.kind(info.dtype) == "float":
        info = replace(info, dtype=None).cast(info.dtype)
    result = array_value(info.cast(dtype_or(dtype, info.dtype)), a)
    return result if options.get("copy", TRUE).truth(rt) else _view(a, result)


@models.function("asarray", "asanyarray", "ascontiguousarray", ignores="*args")
def as_array(rt: Runtime, a: Value, dtype: Value = NONE, **options: Value) -> Value:
    return _view(a, array(rt, a, dtype, **options))


@models.function("ndarray.copy")
def duplicate(rt: Runtime, a: Value, order: Value = NONE) -> Value:
    return array(rt, a)


@models.function()
def full(
    rt: Runtime, shape: Value, fill_value: Value, dtype: Value = NONE, order: Value = NONE
) -> Value:
    kind = dtype_or(dtype, info_of(rt, fill_value).dtype)
    return array_value(array_info.filled(sizes_in(rt, shape), kind, fill_value))


def _constant(name: str, cell: Value) -> None:
    def new(rt: Runtime, shape: Value, dtype: Value = NONE, order: Value = NONE) -> Value:
        return array_value(array_info.filled(sizes_in(rt, shape), dtype_or(dtype, "float64"), cell))

    def like(rt: Runtime, a: Value, dtype: Value = NONE) -> Value:
        info = info_of(rt, a)
        return array_value(array_info.filled(info.shape, dtype_or(dtype, info.dtype), cell), a)

    models.function(name)(new)
    models.function(f"{name}_like")(like)


_constant("zeros", _ZERO)
_constant("ones", _ONE)
_constant("empty", Unknown())


@models.function()
def eye(rt: Runtime, N: Value, M: Value = NONE, k: Value = NONE, dtype: Value = NONE) -> Value:
    return Array(ArrayInfo((as_dim(N), as_dim(N if is_none(M) else M)), dtype_or(dtype, "float64")))


@models.function()
def identity(rt: Runtime, n: Value, dtype: Value = NONE) -> Value:
    return eye(rt, n, dtype=dtype)


@models.function()
def arange(
    rt: Runtime, start: Value, stop: Value = NONE, step: Value = _ONE, dtype: Value = NONE
) -> Value:
    bounds = (_ZERO, start, step) if is_none(stop) else (start, stop, step)
    kind = dtype_or(dtype, result_type([info_of(rt, bound) for bound in bounds]))
    return Array(array_info.arange(*bounds).cast(kind))


@models.function()
def linspace(
    rt: Runtime,
    start: Value,
    stop: Value,
    num: Value = _FIFTY,
    endpoint: Value = TRUE,
    *,
    dtype: Value = NONE,
) -> Value:
    count = as_dim(num)

    def point(index: int, low: float, high: float, total: int, closed: bool) -> float:
        steps = total - closed
        return high if index == steps > 0 else low + index * ((high - low) / max(steps, 1))

    info = ArrayInfo((count,))
    if count.size is not None and count.size <= array_info.MAX_CELLS:
        cells = (
            array_info.compute(point, Const(i), start, stop, num, endpoint)
            for i in range(count.size)
        )
        info = replace(info, cells=tuple(cells))
    return Array(info.cast(dtype_or(dtype, "float64")))


def _sampler(names: str, parameters: int, dtype: str = "float64") -> None:
    """A distribution whose `size` follows so many parameters."""

    def sample(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        size = args[parameters] if len(args) > parameters else kwargs.get("size", NONE)
        kind = dtype_or(kwargs.pop("dtype", NONE), dtype)
        if not is_none(size):
            return Array(ArrayInfo(sizes_in(rt, size), kind))
        operands = (dims_of(rt, value) for value in (*args, *kwargs.values()) if not is_none(value))
        return array_value(ArrayInfo(shapes.broadcast(*operands), kind))

    models.function(*(f"random.{name}" for name in names.split()))(sample)


_sampler("random random_sample sample ranf standard_normal", 0)
_sampler("exponential", 1)
_sampler("normal uniform laplace lognormal beta gamma", 2)
_sampler("randint binomial", 2, "int64")


@models.function("random.rand", "random.randn")
def rand(rt: Runtime, *sizes: Value) -> Value:
    return Array(ArrayInfo(tuple(map(as_dim, sizes)), "float64"))


@models.function("random.shuffle")
def shuffle(rt: Runtime, x: Value) -> None:
    if isinstance(x, Array):
        x.scramble(rt)
    elif isinstance(x, List) and x.content.all:
        x.set_item(rt, Unknown(), join_all(x.content.all))


@models.function("random.permutation")
def permutation(rt: Runtime, x: Value) -> Value:
    return _like(rt, x, dims_of(rt, x) or (as_dim(x),))


class _RandomState(Native):
    """It draws as the functions of `numpy.random` do."""

    types = ("numpy.random.RandomState",)

    def member(self, rt: Runtime, name: str) -> Value | None:
        return rt.library.find(rt, f"numpy.random.{name}")


models.cls("random.RandomState", "random.default_rng")(_RandomState)


# Rearranging


@models.function()
def shape(rt: Runtime, a: Value) -> Value:
    return Tuple(map(array_info.dim_value, dims_of(rt, a)))


@models.function()
def ndim(rt: Runtime, a: Value) -> int:
    return len(dims_of(rt, a))


@models.function()
def size(rt: Runtime, a: Value) -> Value:
    return array_info.dim_value(product(dims_of(rt, a)))


@models.function()
def reshape(rt: Runtime, a: Value, newshape: Value) -> Value:
    info = info_of(rt, a)
    target = shapes.reshape(info.shape, sizes_in(rt, newshape))
    return _view(a, array_value(info.reshaped(target), a))


@models.function("ndarray.reshape")
def reshape_method(rt: Runtime, a: Value, *sizes: Value) -> Value:
    return reshape(rt, a, sizes[0] if len(sizes) == 1 else Tuple(sizes))


@models.function(*also_method("ravel"), "ndarray.flatten")
def ravel(rt: Runtime, a: Value) -> Value:
    return reshape(rt, a, Const(-1))


@models.function()
def expand_dims(rt: Runtime, a: Value, axis: Value) -> Value:
    target = shapes.inserted(dims_of(rt, a), as_int(axis), Dim(1))
    return _view(a, Array(info_of(rt, a).reshaped(target)))


@models.function(*also_method("squeeze"))
def squeeze(rt: Runtime, a: Value, axis: Value = NONE) -> Value:
    target = shapes.squeeze(dims_of(rt, a), axes_in(rt, axis))
    return _view(a, array_value(info_of(rt, a).reshaped(target), a))


@models.function(*also_method("transpose"))
def transpose(rt: Runtime, a: Value, axes: Value = NONE, *more: Value) -> Value:
    order = axes_in(rt, Tuple((axes, *more)) if more else axes)
    return _view(a, _like(rt, a, shapes.transpose(info_of(rt, a).shape, order)))


@models.function(*also_method("swapaxes"))
def swapaxes(rt: Runtime, a: Value, axis1: Value, axis2: Value) -> Value:
    dims = list(dims_of(rt, a))
    i, j = (shapes.position(as_int(axis), len(dims)) for axis in (axis1, axis2))
    dims[i], dims[j] = dims[j], dims[i]
    return _view(a, _like(rt, a, tuple(dims)))


@models.function()
def tile(rt: Runtime, A: Value, reps: Value) -> Value:
    return _like(rt, A, shapes.tile(dims_of(rt, A), sizes_in(rt, reps)))


@models.function(*also_method("repeat"))
def repeat(rt: Runtime, a: Value, repeats: Value, axis: Value = NONE) -> Value:
    dims, at = ((product(dims_of(rt, a)),), 0) if is_none(axis) else (dims_of(rt, a), as_int(axis))
    times = as_dim(repeats) if info_of(rt, repeats).shape == () else Dim()
    return _like(rt, a, shapes.replaced(dims, at, dims[shapes.position(at, len(dims))] * times))


@models.function(ignores="*args **kwargs")
def pad(rt: Runtime, array: Value, pad_width: Value) -> Value:
    return _like(rt, array, array_info.padded(rt, info_of(rt, array).shape, pad_width))


@models.function(ignores="*args **kwargs")
def sort(rt: Runtime, a: Value, axis: Value = _ZERO) -> Value:
    return reordered(rt, ravel(rt, a) if is_none(axis) else a)


@models.function("flip", "fliplr", "flipud", "roll", "nan_to_num", ignores="*args **kwargs")
def reordered(rt: Runtime, a: Value) -> Value:
    return _like(rt, a, dims_of(rt, a))


def _operands(rt: Runtime, arrays: Value) -> list[ArrayInfo]:
    items, rest, _ = arrays.elements(rt)
    if rest is not None or not items:
        raise NotKnown
    return [info_of(rt, item) for item in items]


@models.function()
def concatenate(rt: Runtime, arrays: Value, axis: Value = _ZERO) -> Value:
    info = array_info.concat(_operands(rt, arrays), as_int(axis))
    if any(operand.shape is None for operand in _operands(rt, arrays)):
        # The length that is not known depends on whatever the unknown operand does.
        at, dims = as_int(axis), info.shape or ()
        origins = origins_of(*(part for part in arrays.parts() if isinstance(part, Unknown)))
        info = replace(info, shape=shapes.replaced(dims, at, dims[at] + Dim(0, origins)))
    return Array(info)


@models.function()
def append(rt: Runtime, arr: Value, values: Value, axis: Value = NONE) -> Value:
    if is_none(axis):
        return concatenate(rt, Tuple([ravel(rt, arr), ravel(rt, values)]))
    return concatenate(rt, Tuple([arr, values]), axis)


def _at_least(rank: int, info: ArrayInfo) -> ArrayInfo:
    return info.reshaped(shapes.broadcast(ranked(info.shape), (Dim(1),) * rank))


@models.function()
def vstack(rt: Runtime, tup: Value) -> Value:
    return Array(array_info.concat([_at_least(2, info) for info in _operands(rt, tup)], 0))


@models.function()
def hstack(rt: Runtime, tup: Value) -> Value:
    operands = [_at_least(1, info) for info in _operands(rt, tup)]
    return Array(array_info.concat(operands, min(len(operands[0].shape or ()) - 1, 1)))


@models.function()
def stack(rt: Runtime, arrays: Value, axis: Value = _ZERO) -> Value:
    members = arrays.elements(rt)
    count = Dim(None if members.rest else len(members.items), members.origins)
    operands = [info_of(rt, member) for member in members.all]
    return array_value(array_info.stack(operands, members.all, count, as_int(axis)), arrays)
