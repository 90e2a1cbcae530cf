"""TensorFlow's functions in a Keras 2 graph, as the Keras 3 operations that equal them."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from tflint_ckpt.repair.remap.whole.calls import GraphCall, outputs_in
from tflint_ckpt.repair.remap.whole.entries import Json, Untranslatable, library_entry

WRAPPERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")


class Equal(NamedTuple):
    """An operation of Keras 3, and what it is called with."""

    name: str
    """Below `keras.src.ops`, or else a layer's class."""
    operands: list[Json]
    config: Json = None


_ELEMENTWISE = """
    abs:numpy.Absolute add:numpy.Add ceil:numpy.Ceil cos:numpy.Cos divide:numpy.Divide
    equal:numpy.Equal erf:math.Erf exp:numpy.Exp floor:numpy.Floor floordiv:numpy.FloorDivide
    floor_div:numpy.FloorDivide floormod:numpy.Mod greater:numpy.Greater
    greater_equal:numpy.GreaterEqual less:numpy.Less less_equal:numpy.LessEqual log:numpy.Log
    log1p:numpy.Log1p logical_and:numpy.LogicalAnd logical_not:numpy.LogicalNot
    logical_or:numpy.LogicalOr maximum:numpy.Maximum minimum:numpy.Minimum multiply:numpy.Multiply
    negative:numpy.Negative not_equal:numpy.NotEqual pow:numpy.Power relu:nn.Relu relu6:nn.Relu6
    rsqrt:math.Rsqrt selu:nn.Selu sigmoid:nn.Sigmoid sign:numpy.Sign sin:numpy.Sin
    softplus:nn.Softplus softsign:nn.Softsign sqrt:numpy.Sqrt square:numpy.Square
    subtract:numpy.Subtract tanh:numpy.Tanh truediv:numpy.Divide eq:numpy.Equal ne:numpy.NotEqual
    stop_gradient:core.StopGradient
"""
_REDUCTIONS = {"mean": "Mean", "sum": "Sum", "max": "Max", "min": "Min", "prod": "Prod"}
_REDUCTIONS |= {"std": "Std", "variance": "Var", "any": "Any", "all": "All"}
_KERNELS = """
    Add:add AddV2:add Sub:subtract Mul:multiply RealDiv:divide Neg:negative Pow:pow Abs:abs Exp:exp
    Log:log Sqrt:sqrt Rsqrt:rsqrt Square:square Maximum:maximum Minimum:minimum Relu:relu
    Relu6:relu6 Sigmoid:sigmoid Tanh:tanh Softplus:softplus Softmax:softmax Elu:elu Selu:selu
    Reshape:reshape Transpose:transpose ExpandDims:expand_dims Tile:tile Pad:pad Identity:identity
    Mean:reduce_mean Sum:reduce_sum Max:reduce_max Min:reduce_min
"""
"""The graph's own ops, which releases before 2.4 store, whose inputs are a function's arguments."""


def _pairs(text: str) -> dict[str, str]:
    return dict(each.split(":") for each in text.split())


def operation(entry: Json, call: GraphCall) -> tuple[Json, GraphCall]:
    """The entry of the operation, without a name, and its call."""
    config = entry["config"]
    if entry["class_name"] == "TensorFlowOpLayer":
        function, call = _of_kernel(config, call)
    else:
        function = config["function"]
    named = {key: each for key, each in call.kwargs.items() if key != "name" and each is not None}
    if (translate := _FUNCTIONS.get(function.rpartition(".")[2])) is None or not _is_core(function):
        raise Untranslatable(f"`tf.{function}` has no known equal in Keras 3")
    try:
        name, operands, settings = translate(*call.args, **named)
    except TypeError as error:
        raise Untranslatable(f"Keras 3 has no `tf.{function}` with these arguments") from error
    if any(outputs_in(settings)):
        raise Untranslatable(f"Keras 3 takes only constants for the settings of `tf.{function}`")
    home, _, class_name = name.rpartition(".")
    module = f"keras.src.ops.{home}" if home else "keras.layers"
    return library_entry(module, class_name, settings or {}), GraphCall(operands)


def _is_core(function: str) -> bool:
    """Other packages, such as `strings` and `sparse`, use the same names."""
    package = function.removeprefix("compat.v1.").rpartition(".")[0]
    return package in ("", "math", "nn", "linalg", "__operators__") or function == "image.resize"


def _of_kernel(config: Json, call: GraphCall) -> tuple[str, GraphCall]:
    kernel, attributes = config["node_def"]["op"], config["node_def"].get("attr", {})
    inputs: list[Json] = call.inputs
    for index, constant in sorted((int(key), each) for key, each in config["constants"].items()):
        inputs.insert(index, constant)
    if kernel == "ConcatV2":
        return "concat", GraphCall([inputs[:-1], inputs[-1]])
    if kernel not in _pairs(_KERNELS):
        raise Untranslatable(f"the op `{kernel}` has no known equal in Keras 3")
    keeps = {"keepdims": True} if attributes.get("keep_dims", {}).get("b") else {}
    return _pairs(_KERNELS)[kernel], GraphCall(inputs, keeps)


def _operand(data: Json) -> Json:
    """A list would be taken for a structure of operands."""
    if not isinstance(data, list):
        return data
    if any(outputs_in(data)):
        raise Untranslatable("it packs tensors by putting them in a list")
    first = data
    while isinstance(first, list) and first:
        first = first[0]
    dtype = "bool" if isinstance(first, bool) else "int32" if _is_whole(data) else "float32"
    return {"class_name": "__numpy__", "config": {"value": data, "dtype": dtype}}


def _is_whole(data: Json) -> bool:
    return all(map(_is_whole, data)) if isinstance(data, list) else isinstance(data, int)


def _elementwise(name: str) -> Callable[..., Equal]:
    def translate(x: Json, y: Json = None, other: Json = None) -> Equal:
        return Equal(name, [_operand(each) for each in (x, y, other) if each is not None])

    return translate


def _reduction(name: str) -> Callable[..., Equal]:
    def translate(x: Json, axis: Json = None, keepdims: bool = False) -> Equal:
        return Equal(f"numpy.{name}", [x], {"axis": axis, "keepdims": keepdims})

    return translate


def _joining(name: str) -> Callable[..., Equal]:
    def translate(values: Json, axis: int = 0) -> Equal:
        return Equal(f"numpy.{name}", [[_operand(each) for each in values]], {"axis": axis})

    return translate


def _getitem(x: Json, slice_spec: Json) -> Equal:
    def index(data: Json) -> Json:
        if any(outputs_in(data)) or isinstance(data, list | bool):
            raise Untranslatable("it takes a slice by a tensor")
        if not isinstance(data, dict):
            return data
        if data.get("class_name") == "__ellipsis__":
            return {"class_name": "__ellipsis__", "config": {}}
        bounds = data.get("config", data)
        return {
            "class_name": "__slice__",
            "config": {key: bounds[key] for key in ("start", "stop", "step")},
        }

    indices = slice_spec if isinstance(slice_spec, list) else [slice_spec]
    return Equal("numpy.GetItem", [x, [index(each) for each in indices]])


def _split(x: Json, num_or_size_splits: Json, axis: int = 0) -> Equal:
    cuts = num_or_size_splits
    if isinstance(cuts, list):
        if -1 in cuts[:-1]:
            raise TypeError
        cuts = list(accumulate(cuts[:-1]))
    return Equal("numpy.Split", [x], {"indices_or_sections": cuts, "axis": axis})


def _matmul(a: Json, b: Json, transpose_a: bool = False, transpose_b: bool = False) -> Equal:
    if not (transpose_a or transpose_b):
        return Equal("numpy.Matmul", [_operand(a), _operand(b)])
    left, right = "ji" if transpose_a else "ij", "kj" if transpose_b else "jk"
    subscripts = f"...{left},...{right}->...ik"
    return Equal("numpy.Einsum", [_operand(a), _operand(b)], {"subscripts": subscripts})


def _cast(x: Json, dtype: Json) -> Equal:
    if not isinstance(dtype, str):
        raise TypeError
    return Equal("core.Cast", [x], {"dtype": dtype})


def _pad(x: Json, paddings: Json, mode: str = "constant", constant_values: Json = 0) -> Equal:
    if constant_values != 0:
        raise TypeError
    return Equal("numpy.Pad", [x], {"pad_width": paddings, "mode": mode.lower()})


def _transpose(x: Json, perm: Json = None, conjugate: bool = False) -> Equal:
    if conjugate:
        raise TypeError
    return Equal("numpy.Transpose", [x], {"axes": perm})


def _silu(x: Json, beta: float = 1.0) -> Equal:
    if beta != 1:
        raise TypeError
    return Equal("nn.Silu", [x])


def _resize(x: Json, size: Json, method: str = "bilinear") -> Equal:
    height, width = size
    return Equal("Resizing", [x], {"height": height, "width": width, "interpolation": method})


_FUNCTIONS: dict[str, Callable[..., Equal]] = {
    **{function: _elementwise(name) for function, name in _pairs(_ELEMENTWISE).items()},
    **{f"reduce_{function}": _reduction(name) for function, name in _REDUCTIONS.items()},
    "concat": _joining("Concatenate"),
    "stack": _joining("Stack"),
    "getitem": _getitem,
    "split": _split,
    "matmul": _matmul,
    "cast": _cast,
    "pad": _pad,
    "silu": _silu,
    "swish": _silu,
    "resize": _resize,
    "identity": lambda x: Equal("numpy.Copy", [x]),
    "convert_to_tensor": lambda x: Equal("numpy.Copy", [x]),
    "where": lambda condition, x, y: Equal("numpy.Where", [condition, _operand(x), _operand(y)]),
    "reshape": lambda x, shape: Equal("numpy.Reshape", [x], {"newshape": shape}),
    "transpose": _transpose,
    "expand_dims": lambda x, axis: Equal("numpy.ExpandDims", [x], {"axis": axis}),
    "squeeze": lambda x, axis=None: Equal("numpy.Squeeze", [x], {"axis": axis}),
    "tile": lambda x, multiples: Equal("numpy.Tile", [x], {"repeats": multiples}),
    "softmax": lambda x, axis=-1: Equal("nn.Softmax", [x], {"axis": axis}),
    "log_softmax": lambda x, axis=-1: Equal("nn.LogSoftmax", [x], {"axis": axis}),
    "elu": lambda x: Equal("nn.Elu", [x], {"alpha": 1.0}),
    "gelu": lambda x, approximate=False: Equal("nn.Gelu", [x], {"approximate": approximate}),
    "leaky_relu": lambda x, alpha=0.2: Equal("nn.LeakyRelu", [x], {"negative_slope": alpha}),
    "clip_by_value": lambda x, clip_value_min, clip_value_max: Equal(
        "numpy.Clip", [x], {"x_min": clip_value_min, "x_max": clip_value_max}
    ),
}
