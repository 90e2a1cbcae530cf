"""Elementwise ops, reductions and linear algebra."""

import math
import operator

from tflint_ckpt.core.shape import Dim, Dims
from tflint_ckpt.frameworks.base.tensors import Tensor, broadcast, quotient_dtype, static
from tflint_ckpt.frameworks.ops.table import Op, OpCall, Ops, Result, Rule, same, scalar
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import Arithmetic

models = Ops("tf")
op, rule = models.op, models.rule


def _math(names: str) -> str:
    """The spellings with those in `tf.math`."""
    return " ".join([names, *(f"math.{name}" for name in names.split() if "." not in name)])


def _each(function: Arithmetic | None, count: int) -> Rule:
    def apply(call: OpCall) -> Result:
        operands = [call[name] for name in call.op.signature.positional[:count]]
        return broadcast(call.rt, function, operands, call.dtype)

    return apply


def _divide(call: OpCall) -> Result:
    call.dtype = quotient_dtype(call.dtype)
    return _each(operator.truediv, 2)(call)


def _python2_divide(call: OpCall) -> Result:
    return _each(operator.floordiv if "int" in (call.dtype or "") else operator.truediv, 2)(call)


for _name in """
    exp expm1 log log1p rsqrt reciprocal sin cos tan asin acos atan sinh cosh asinh acosh atanh erf
    erfc lgamma digamma sign log_sigmoid erfinv reciprocal_no_nan conj
""".split():  # noqa: SIM905
    op(_math(_name), "+x", same)
op(_math("tanh nn.tanh"), "+x", same)
op(_math("sigmoid nn.sigmoid"), "+x", same)


@rule(_math("abs"), "+x")
def absolute(call: OpCall) -> Result:
    call.dtype = {"complex64": "float32", "complex128": "float64"}.get(call.dtype or "", call.dtype)
    return _each(abs, 1)(call)


op(_math("negative neg"), "+x", _each(operator.neg, 1), "Neg")
op(_math("sqrt"), "+x", _each(math.sqrt, 1))
op(_math("square"), "+x", _each(lambda x: x * x, 1))
op(_math("floor"), "x", _each(math.floor, 1))
op(_math("ceil"), "x", _each(math.ceil, 1))
op(_math("round"), "x", _each(round, 1))
op(_math("rint"), "x", _each(round, 1))
for _name in ("is_nan", "is_inf", "is_finite", "logical_not"):
    op(_math(f"{_name} debugging.{_name}"), "x", same, None, "bool")

op(_math("add"), "+x +y", _each(operator.add, 2))
op(_math("subtract sub"), "+x +y", _each(operator.sub, 2), "Sub")
op(_math("multiply mul"), "+x +y", _each(operator.mul, 2), "Mul")
op(_math("divide truediv"), "+x +y", _divide, "truediv")
op("realdiv", "+x +y", _each(operator.truediv, 2), "RealDiv")
op("div", "+x +y", _python2_divide, "div")
op(_math("div_no_nan divide_no_nan"), "+x +y", _each(None, 2), "div_no_nan")
op(_math("floordiv"), "x y", _each(operator.floordiv, 2), "floordiv")
op("floor_div", "x y", _each(operator.floordiv, 2))
op(_math("mod floormod"), "+x +y", _each(operator.mod, 2), "FloorMod")
op(_math("pow"), "+x +y", _each(array_info.power, 2))
op(_math("maximum"), "+x +y", _each(max, 2))
op(_math("minimum"), "+x +y", _each(min, 2))
op(_math("squared_difference"), "+x +y", _each(None, 2))
for _name in ("multiply_no_nan", "xlogy", "xlog1py", "xdivy"):
    op(_math(_name), "+x +y", _each(None, 2))
op("complex dtypes.complex", "+real +imag", _each(None, 2), None, "")
for _name in ("real", "imag", "angle"):
    op(_math(_name), "+input", same, None, "")
op(_math("atan2"), "+y +x", _each(None, 2))
op(_math("scalar_mul"), "+scalar +x", _each(operator.mul, 2), "Mul")
for _name in """
    equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor
""".split():  # noqa: SIM905
    op(_math(_name), "x y", _each(None, 2), None, "bool")

op("clip_by_value", "+t +clip_value_min +clip_value_max", same, "clip_by_value")
op("clip_by_norm", "+t clip_norm axes", same, "clip_by_norm")
op("clip_by_average_norm", "+t clip_norm", same, "clip_by_average_norm")
op("global_norm linalg.global_norm", "+t_list", scalar, "global_norm/")
op(_math("cumsum"), "+x axis exclusive reverse", same)
op(_math("cumprod"), "+x axis exclusive reverse", same)


def _cast(call: OpCall) -> Result:
    if type(call["x"]) is Tensor and call.dtype and call.first.dtype == call.dtype:
        return call["x"]
    return call.first.cast(call.dtype)


op("cast dtypes.cast", "+x dtype", _cast, None, "")
op("saturate_cast dtypes.saturate_cast", "+value dtype", same, "saturate_cast/", "")
for _name, _dtype in (("float", "float32"), ("double", "float64"), ("int32",) * 2, ("int64",) * 2):
    op(f"to_{_name}", "+x", _cast, None, _dtype)


def _reduction(function: Arithmetic | None) -> Rule:
    return lambda call: array_info.fold(
        function, call.first, call.axes(), keep=call.flag("keepdims")
    )


_REDUCTION = "+input_tensor axis|reduction_indices keepdims|keep_dims"
_FOLDS: dict[str, Arithmetic] = {"sum": sum, "prod": math.prod, "max": max, "min": min}
for _name, _function in _FOLDS.items():
    op(_math(f"reduce_{_name}"), _REDUCTION, _reduction(_function), _name.title())
for _name, _label in {
    "mean": "Mean",
    "all": "All",
    "any": "Any",
    "logsumexp": "ReduceLogSumExp/",
    "std": "reduce_std/",
    "variance": "reduce_variance/",
}.items():
    op(_math(f"reduce_{_name}"), _REDUCTION, _reduction(None), _label)
op(_math("count_nonzero"), f"{_REDUCTION} dtype", _reduction(None), "count_nonzero/", "int64")
op("norm linalg.norm", "+tensor ord axis keepdims|keep_dims", _reduction(None), "norm/")


def _position(call: OpCall) -> Result:
    return shapes.reduced(call.dims("input"), [call.integer("axis")])


_POSITION = "input axis|dimension name _dimension dtype|output_type"
op(_math("argmax arg_max"), _POSITION, _position, "ArgMax", "int64")
op(_math("argmin arg_min"), _POSITION, _position, "ArgMin", "int64")


@rule(_math("add_n accumulate_n"), "+inputs")
def add_n(call: OpCall) -> Result:
    return shapes.merge(*(static(call.rt, member).shape for member in call.members("inputs").all))


def _segments(call: OpCall) -> Result:
    return (Dim(), *call.dims("data")[1:])


def _unsorted_segments(call: OpCall) -> Result:
    return (call.size("num_segments"), *call.dims("data")[len(call.dims("segment_ids")) :])


for _name in ("sum", "mean", "max", "min", "prod"):
    op(_math(f"segment_{_name}"), "+data segment_ids", _segments)
    op(_math(f"unsorted_segment_{_name}"), "+data segment_ids num_segments", _unsorted_segments)


def _flipped(dims: Dims) -> Dims:
    return (*dims[:-2], *dims[-2:][::-1])


@rule(
    "matmul linalg.matmul batch_matmul sparse_tensor_dense_matmul sparse.sparse_dense_matmul",
    "+a|x|sp_a +b|y transpose_a|adj_x transpose_b|adj_y adjoint_a adjoint_b"
    " a_is_sparse b_is_sparse",
    "MatMul",
)
def matmul(call: OpCall) -> Result:
    rank = len(shapes.ranked(call.shape("a") or call.shape("b")))
    operands = []
    for side in "ab":
        dims = call.shape(side) or shapes.unknown_dims(rank)
        flip = call.flag(f"transpose_{side}") or call.flag(f"adjoint_{side}")
        operands.append(_flipped(dims) if flip else dims)
    return shapes.matmul(*operands)


@rule("tensordot linalg.tensordot", "+a +b axes")
def tensordot(call: OpCall) -> Result:
    return array_info.tensordot(call.rt, call.dims("a"), call.dims("b"), call["axes"])


def _einsum(call: OpCall) -> Result:
    operands = [static(call.rt, member).shape for member in call.members("inputs").items]
    return shapes.einsum(call.text("equation"), operands)


_EINSUM = Op("tf.einsum", "equation +inputs", _einsum, "einsum/", None)


@models.function("einsum", "linalg.einsum")
def einsum(rt: Runtime, equation: Value, *inputs: Value, **kwargs: Value) -> Value:
    return _EINSUM.call(rt, (equation, List(inputs)), kwargs)


op(
    "matrix_transpose linalg.transpose linalg.matrix_transpose",
    "+a",
    lambda c: _flipped(c.dims("a")),
    "matrix_transpose/",
)
op("matrix_inverse linalg.inv", "+input adjoint", same)
op("cholesky linalg.cholesky", "+input", same)
op("matrix_band_part linalg.band_part", "+input num_lower num_upper", same)
op("matrix_set_diag linalg.set_diag", "+input +diagonal", same)
op("matrix_diag_part linalg.diag_part", "+input", lambda c: _diagonal(c.dims("input")))
op(
    "matrix_diag linalg.diag",
    "+diagonal",
    lambda c: c.dims("diagonal") + c.dims("diagonal")[-1:],
    "diag",
)
op("diag linalg.tensor_diag", "+diagonal", lambda c: c.dims("diagonal") * 2)
op(
    "diag_part linalg.tensor_diag_part",
    "+input",
    lambda c: c.dims("input")[: len(c.dims("input")) // 2],
)
op("trace linalg.trace", "+x", lambda c: c.dims("x")[:-2])
op("matrix_determinant linalg.det", "+input", lambda c: c.dims("input")[:-2])
op("linalg.logdet", "+matrix", lambda c: c.dims("matrix")[:-2], "logdet/")
op("linalg.expm", "+input", same, "matrix_exponential/")
op("linalg.pinv", "+a rcond", lambda c: _flipped(c.dims("a")), "pinv/")
op("linalg.adjoint", "+matrix", lambda c: _flipped(c.dims("matrix")), "adjoint/")
op("linalg.triangular_solve", "+matrix +rhs lower adjoint", lambda c: c.shape("rhs"), "")
op("matrix_solve linalg.solve", "+matrix +rhs adjoint", lambda c: c.shape("rhs"))


def _diagonal(dims: Dims) -> Dims:
    rows, columns = shapes.with_rank(dims[-2:], 2)
    return (*dims[:-2], rows.combine(columns, min))
