"""`keras.ops`, `keras.random` and `keras.activations`: TensorFlow's ops under numpy's names."""

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.tensors import as_tensor, fetched
from tflint_ckpt.frameworks.base.unmodelled import call_unmodelled
from tflint_ckpt.frameworks.ops import arithmetic, layout, nn, sources
from tflint_ckpt.frameworks.ops.table import Op, OpCall, Ops, Result, Rule, same
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Value, is_none, opaque
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import dim_value

models = Ops("tf.keras")
for _module in ("ops", "random"):
    models.alias(f"tf.keras.{_module}", f"keras.{_module}")
models.alias("tf.keras.ops", "tf.keras.ops.nn", "tf.keras.ops.numpy")
models.alias("tf.einsum", "tf.keras.ops.einsum")
models.alias("tf.cond", "tf.keras.ops.cond")

_TENSORFLOW = {
    name.removeprefix("tf."): model
    for table in (arithmetic, layout, nn, sources)
    for name, model in table.models.values.items()
    if isinstance(model, Op)
}


def _op(names: str, signature: str, rule: Rule, dtype: str | None = None, **defaults: int) -> None:
    def apply(call: OpCall) -> Result:
        call.rt.require(Behaviour.IS_KERAS_3, "keras.ops")
        for parameter, default in defaults.items():
            call.arguments.setdefault(parameter, Const(default))
        return rule(call)

    spellings = (name if "." in name else f"ops.{name}" for name in names.split())
    models.op(" ".join(spellings), signature, apply, "", dtype)


def _like(original: str, names: str, signature: str, **defaults: int) -> None:
    """An op with the rule of one of TensorFlow's, whose parameter comes first in each `a|b`."""
    model = _TENSORFLOW[original]
    _op(names, signature, model.rule, model.dtype, **defaults)


_ACTIVATIONS = """
    celu elu gelu hard_shrink hard_sigmoid hard_silu hard_swish hard_tanh leaky_relu log_sigmoid
    log_softmax relu relu6 selu sigmoid silu soft_shrink softmax softplus softsign sparse_plus
    sparse_sigmoid sparsemax squareplus swish tanh tanh_shrink threshold
"""
_ELEMENTWISE = """
    abs absolute arccos arcsin arctan ceil clip copy cos cosh erf exp expm1 flip floor log log10
    log1p log2 nan_to_num negative normalize reciprocal roll round rsqrt sign sin sinh sqrt square
    tan tril triu random.dropout random.shuffle
"""
_NAMED_ACTIVATIONS = f"{_ACTIVATIONS} exponential mish".split()
for _name in _NAMED_ACTIVATIONS:
    models.op(f"activations.{_name}", "+x _1 _2 _3", same, "")
models.op("activations.linear", "+x", lambda call: call["x"], "")
_op(f"{_ACTIVATIONS} {_ELEMENTWISE}", "+x|inputs _1 _2 _3", same)
_op("isnan isinf isfinite logical_not", "x", same, "bool")
_op("zeros_like ones_like", "x dtype", same)


@models.function("activations.get")
def get_activation(rt: Runtime, identifier: Value) -> Value:
    name = "linear" if is_none(identifier) else identifier.text(rt)
    if isinstance(identifier, Const) and name in ("linear", *_NAMED_ACTIVATIONS):
        return rt.library.resolve(rt, f"tf.keras.activations.{name}")
    return call_unmodelled(rt, "tf.keras.activations.get", (identifier,), {})


@models.function("activations.serialize", ignores="use_legacy_format")
def serialize_activation(rt: Runtime, activation: Value) -> Value:
    module, _, name = str(getattr(activation, "name", "")).rpartition(".")
    if isinstance(activation, Op) and module == "tf.activations":
        return Const(name)
    return call_unmodelled(rt, "tf.keras.activations.serialize", (activation,), {})


for _name in ("add", "subtract", "multiply", "divide", "maximum", "minimum", "mod"):
    _like(_name, _name, "+x|x1 +y|x2")
_like("pow", "power", "+x|x1 +y|x2")
_like("divide", "true_divide divide_no_nan", "+x|x1 +y|x2")
_like("floordiv", "floor_divide", "x|x1 y|x2")
_like("equal", "equal not_equal less less_equal greater greater_equal", "x|x1 y|x2")
_like("equal", "logical_and logical_or logical_xor", "x|x1 y|x2")
_like("reduce_mean", "mean std var logsumexp", "+input_tensor|x axis keepdims")
for _name in ("sum", "prod", "max", "min"):
    _like(f"reduce_{_name}", _name, "+input_tensor|x axis keepdims")
_op("any all", "input_tensor|x axis keepdims", _TENSORFLOW["reduce_any"].rule, "bool")
_op("argmax argmin", "input_tensor|x axis keepdims", _TENSORFLOW["reduce_any"].rule, "int32")
_like("norm", "norm", "+tensor|x ord axis keepdims")
_like("cast", "cast", "+x dtype")
_like("convert_to_tensor", "convert_to_tensor array", "+value|x dtype")
_like("stop_gradient", "stop_gradient", "input|variable")
_like("reshape", "reshape", "+tensor|x shape|newshape")
_like("transpose", "transpose", "+a|x perm|axes")
_like("expand_dims", "expand_dims", "+input|x axis")
_like("squeeze", "squeeze", "+input|x axis")
_like("concat", "concatenate", "+values|xs axis")
_like("stack", "stack", "+values|x axis")
_like("unstack", "unstack", "+value|x num axis")
_like("repeat", "repeat", "+input|x repeats axis")
_like("pad", "pad", "+tensor|x paddings|pad_width _mode")
_like("broadcast_to", "broadcast_to", "+input|x shape")
_like("where", "where", "condition +x|x1 +y|x2")
_like("one_hot", "one_hot", "indices|x depth|num_classes axis dtype")
_like("tensordot", "tensordot", "+a|x1 +b|x2 axes", axes=2)
_like("range", "arange", "start limit|stop delta|step dtype")
_like("eye", "eye", "num_rows|N num_columns|M k dtype")
_like("nn.top_k", "top_k", "+input|x k sorted")
_like("zeros", "zeros", "shape dtype")
_like("ones", "ones", "shape dtype")
_like("fill", "full", "shape +value|fill_value dtype")
_like("random.normal", "random.normal random.truncated_normal", "shape +mean +stddev dtype seed")
_like("random.uniform", "random.uniform", "shape +minval +maxval dtype seed")
_op("random.randint", "shape minval maxval dtype seed", lambda c: c.sizes("shape"), "int32")
_op("random.categorical", "logits num_samples dtype", _TENSORFLOW["multinomial"].rule, "int32")
_op("tile", "+x repeats", lambda c: shapes.tile(c.dims("x"), c.sizes("repeats")))
_op("matmul", "+x1 +x2", lambda c: shapes.matmul(c.dims("x1"), c.dims("x2")))


def _swapped(call: OpCall) -> Result:
    dims = list(call.dims("x"))
    a, b = (shapes.position(call.integer(name), len(dims)) for name in ("axis1", "axis2"))
    dims[a], dims[b] = dims[b], dims[a]
    return tuple(dims)


def _taken(call: OpCall) -> Result:
    if not call.has("axis"):
        return call.shape("indices")
    return shapes.replaced(call.dims("x"), call.integer("axis"), *call.dims("indices"))


def _sections(call: OpCall) -> Result:
    # A list says where to cut, and not how long the parts are as it does in TensorFlow.
    if call.shape("num_or_size_splits") != ():
        return opaque(call["value"])
    return layout.split(call)


def _resized(call: OpCall) -> Result:
    if call.text("data_format", "channels_last") != "channels_last":
        raise NotKnown
    dims = call.dims("images")
    return (*dims[:-3], *call.sizes("size", 2), *dims[-1:])


_op("swapaxes", "+x axis1 axis2", _swapped)
_op("take", "+x indices axis", _taken)
_op("cumsum cumprod", "+x axis dtype", lambda c: same(c) if c.has("axis") else (Dim(),))
_op("split", "+value|x num_or_size_splits|indices_or_sections axis", _sections)
_op("ops.image.resize", "+images size interpolation", _resized, "")


@models.function("ops.shape")
def shape(rt: Runtime, x: Value) -> Value:
    return Tuple(map(dim_value, shapes.ranked(as_tensor(rt, x).shape)))


@models.function("ops.ndim")
def ndim(rt: Runtime, x: Value) -> Value:
    return shape(rt, x).length(rt)


@models.function("ops.convert_to_numpy")
def convert_to_numpy(rt: Runtime, x: Value) -> Value:
    return fetched(as_tensor(rt, x))


@models.fallback("ops", "random")
def call_op(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    """None of them creates a variable."""
    return call_unmodelled(rt, name.replace(".keras", "", 1), args, kwargs)
