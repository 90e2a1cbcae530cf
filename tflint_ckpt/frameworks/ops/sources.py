"""Ops that make a tensor from nothing: placeholders, constants and random numbers."""

from tflint_ckpt.core.shape import Dim, product
from tflint_ckpt.frameworks.base.eager import need_graph
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, Rule, same, unchanged
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, boolean, opaque
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_shape, dim_value

models = Ops("tf")
op, rule = models.op, models.rule


def _shaped(call: OpCall) -> Result:
    return call.sizes("shape")


def _drawn(call: OpCall) -> Result:
    result = call.output(as_shape(call.rt, call["shape"]))
    result.is_random = not call.has("seed")
    return result


def _filled(number: int) -> Rule:
    def fill(call: OpCall) -> Result:
        dims = call.sizes("shape")
        # Only integers go on to become sizes.
        return array_info.filled(dims, call.dtype, Const(number)) if call.dtype == "int32" else dims

    return fill


@rule("placeholder", "dtype shape")
def _placeholder(call: OpCall) -> Result:
    need_graph(call.rt, "tf.placeholder")
    return _shaped(call)


op("sparse_placeholder sparse.placeholder", "dtype shape", _shaped, "Placeholder/")
op("placeholder_with_default", "+input shape", _shaped)
op("zeros", "shape dtype", _filled(0), "zeros", "float32")
op("ones", "shape dtype", _filled(1), "ones", "float32")
op("zeros_like", "tensor|input dtype name optimize", same, "zeros_like")
op("ones_like", "tensor|input dtype name optimize", same, "ones_like")
op("fill", "shape|dims +value", _shaped)
op("linspace lin_space", "start stop num", lambda c: (c.size("num"),), "LinSpace")

for _names, _signature, _label in (
    ("random_normal random.normal", "shape +mean +stddev dtype seed", "random_normal"),
    (
        "truncated_normal random.truncated_normal",
        "shape +mean +stddev dtype seed",
        "truncated_normal",
    ),
    ("random_uniform random.uniform", "shape +minval +maxval dtype seed", "random_uniform"),
):
    op(_names, _signature, _drawn, _label, "float32")

for _name in ("normal", "truncated_normal", "uniform"):
    _bounds = "+minval +maxval" if _name == "uniform" else "+mean +stddev"
    op(f"random.stateless_{_name}", f"shape seed {_bounds} dtype", _shaped, "", "float32")
op("random_shuffle random.shuffle", "value seed", same)
op("random_crop image.random_crop", "+value shape|size seed", _shaped, "random_crop")
op("is_variable_initialized", "variable", lambda c: (), None, "bool")
op("report_uninitialized_variables", "var_list", lambda c: (Dim(),), "", "string")


def _samples(call: OpCall) -> Result:
    return (call.dims("logits", 2)[0], call.size("num_samples"))


_SAMPLING = "logits num_samples seed name dtype|output_dtype"
op("multinomial random.multinomial", _SAMPLING, _samples, "multinomial/", "int64")
op("random.categorical", "logits num_samples dtype seed", _samples, "categorical/", "int64")


@rule("constant", "value dtype shape", "Const")
def constant(call: OpCall) -> Result:
    info = call.first.cast(call.dtype)
    if not call.has("shape"):
        return info
    if info.shape == () and info.cells and call.dtype == "int32":
        return array_info.filled(call.sizes("shape"), call.dtype, info.cells[0])
    return info.reshaped(call.sizes("shape"))


@rule("convert_to_tensor convert_to_tensor_or_indexed_slices", "+value dtype", "Const")
def convert_to_tensor(call: OpCall) -> Result:
    value = call["value"]
    if type(value) is Tensor:
        return value
    if isinstance(value, Tensor):
        return tensor(call.rt, value.shape, value.dtype, [value])
    return call.first.cast(call.dtype)


@rule("eye linalg.eye", "num_rows num_columns batch_shape dtype", "eye/", "float32")
def eye(call: OpCall) -> Result:
    rows = call.size("num_rows")
    batch = call.sizes("batch_shape") if call.has("batch_shape") else ()
    return (*batch, rows, call.size("num_columns") if call.has("num_columns") else rows)


@rule("range", "start limit delta dtype", "range")
def range_(call: OpCall) -> Result:
    given = [name for name in ("start", "limit", "delta") if call.has(name)]
    if "start" not in given:
        return (Dim(),)
    cells = {name: (call.info(name).cells or (opaque(call[name]),))[0] for name in given}
    start, limit = (
        (cells["start"], cells["limit"]) if "limit" in cells else (Const(0), cells["start"])
    )
    kinds = [call.info(name).dtype for name in given]
    if not call.has("dtype"):
        widest = (kind for kind in ("float64", "float32", "int64", "int32") if kind in kinds)
        call.dtype = None if None in kinds else next(widest, None)
    return array_info.arange(start, limit, cells.get("delta", Const(1)))


@rule("shape", "input name dtype|out_type", None, "int32")
def shape(call: OpCall) -> Result:
    dims = call.first.shape
    return (
        (Dim(),)
        if dims is None
        else ArrayInfo((Dim(len(dims)),), None, tuple(map(dim_value, dims)))
    )


@rule("size", "input name dtype|out_type", None, "int32")
def size(call: OpCall) -> Result:
    dims = call.first.shape
    return () if dims is None else ArrayInfo((), None, (dim_value(product(dims)),))


@rule("rank", "input", None, "int32")
def rank(call: OpCall) -> Result:
    dims = call.first.shape
    return () if dims is None else ArrayInfo((), None, (Const(len(dims)),))


op("identity", "+input", unchanged)
op("stop_gradient", "input", unchanged)
op("check_numerics debugging.check_numerics", "+tensor message", same)
op(
    "verify_tensor_all_finite debugging.assert_all_finite",
    "+t|x msg|message",
    same,
    "VerifyFinite/",
)
op("Print", "+input_ data message first_n summarize", unchanged)


@rule("ensure_shape", "+x shape")
def ensure_shape(call: OpCall) -> Result:
    return shapes.merge(call.first.shape, as_shape(call.rt, call["shape"]))


@models.function("is_tensor", "contrib.framework.is_tensor")
def is_tensor(rt: Runtime, x: Value) -> Value:
    return boolean(None if isinstance(x, Unknown) else isinstance(x, Tensor))
