"""`keras.backend`, and the other modules that all packages have in common."""

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign
from tflint_ckpt.frameworks.base.copies import overwrite, overwrites
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.graph import Graph, Graphs, default_graph
from tflint_ckpt.frameworks.base.surface.harmless import changes_state
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, snapshot, tensor
from tflint_ckpt.frameworks.base.unmodelled import call_unmodelled
from tflint_ckpt.frameworks.base.variables import serials
from tflint_ckpt.frameworks.keras.versions import PACKAGES, Configuration
from tflint_ckpt.interpreter.containers import Sequence, Tuple
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape, dim_value

models = Models("tf.keras.backend")

for _module in (
    *("activations", "backend", "constraints", "datasets", "initializers", "losses"),
    *("preprocessing", "regularizers", "utils"),
):
    models.alias(f"tf.keras.{_module}", f"keras.{_module}", f"tf_keras.{_module}")
models.alias(models.prefix, f"{models.prefix}.tensorflow_backend")
models.alias(f"{models.prefix}.clear_session", "tf.keras.utils.clear_session")
# Editors complete imports with the modules behind the public ones.
models.alias("keras", "keras.src", "keras.api", "keras._v2", "keras._tf_keras", "keras.keras")
models.alias("tf_keras", "tf_keras.src")
models.alias(
    f"{models.prefix}.standardize_tuple", "tf.keras.utils.argument_validation.standardize_tuple"
)
models.alias("keras.saving", "keras.saving.serialization_lib", "keras.saving.object_registration")
models.alias("tf.keras.utils", "keras.trainers.data_adapters.py_dataset_adapter")
for _package in PACKAGES:
    _layers = f"{_package}.layers"
    models.alias(models.prefix, f"{_package}.config")
    models.alias(f"{_package}.Model", f"{_package}.engine.Model")
    for _module in (
        *("advanced_activations", "convolutional", "convolutional_recurrent", "core", "embeddings"),
        *("merge", "noise", "normalization", "pooling", "recurrent", "wrappers"),
    ):
        models.alias(_layers, f"{_layers}.{_module}")
    for _module in ("", ".topology", ".base_layer", ".input_layer", ".input_spec"):
        for _name in ("Layer", "Input", "InputLayer", "InputSpec"):
            models.alias(f"{_layers}.{_name}", f"{_package}.engine{_module}.{_name}")
    models.alias(f"{_package}.models", f"{_package}.engine.training")
    models.alias(f"{_package}.Input", f"{_package}.models.Input")
    models.alias("tf.layers.InputSpec", f"{_layers}.InputSpec", f"{_package}.InputSpec")

for _name in (
    *("abs", "cast", "exp", "log", "maximum", "minimum", "ones_like", "pow", "reshape", "shape"),
    *("sigmoid", "sqrt", "square", "squeeze", "stack", "stop_gradient", "tanh", "tile"),
    "zeros_like",
):
    models.alias(f"tf.{_name}", f"{models.prefix}.{_name}")
for _name, _op in {
    **{name: f"reduce_{name}" for name in ("sum", "mean", "max", "min", "prod")},
    **{name: f"nn.{name}" for name in ("softmax", "softplus")},
    "clip": "clip_by_value",
    "permute_dimensions": "transpose",
}.items():
    models.alias(f"tf.{_op}", f"{models.prefix}.{_name}")

_CREATORS = ("eye", "_variable", "rnn", "moving_average_update")


@models.fallback()
def call_op(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    function = name.rpartition(".")[2]
    if function.endswith(_CREATORS) or changes_state(name):
        return rt.call_unknown(External(name), args, kwargs)
    return call_unmodelled(rt, f"tf.backend.{function}", args, kwargs)


@models.function(
    "set_session", "set_learning_phase", "manual_variable_initialization", ignores="*args **kwargs"
)
def ignore(rt: Runtime) -> None:
    pass


@models.function()
def clear_session(rt: Runtime, free_memory: Value = NONE) -> None:
    """The counts behind automatic names start again with the graph."""
    rt.state(Graphs).fallback.set(rt.heap, Graph())


@models.function()
def reset_uids(rt: Runtime) -> None:
    counts = default_graph(rt).layer_counts
    for prefix in list(counts):
        rt.heap.write(counts, prefix, None)


@models.function()
def set_value(rt: Runtime, x: Value, value: Value) -> None:
    is_rate = isinstance(x, Unknown) and x.member in ("lr", "learning_rate")
    if not isinstance(x, Const) and not is_rate:
        rt.emit(Assign, variables=serials([x]), overwrites=overwrite(rt, x, value))


@models.function()
def batch_set_value(rt: Runtime, tuples: Value) -> None:
    pairs = tuples.elements(rt).all
    targets, values = (Tuple(pair.item(rt, Const(i)) for pair in pairs) for i in (0, 1))
    rt.emit(Assign, variables=serials([targets]), overwrites=overwrites(rt, targets, values))


@models.function("get_value", "batch_get_value", "eval")
def get_value(rt: Runtime, x: Value) -> Value:
    return snapshot(rt, x)


@models.function()
def epsilon(rt: Runtime) -> float:
    return 1e-7


@models.function()
def get_uid(rt: Runtime, prefix: Value = NONE) -> Value:
    before = default_graph(rt).layer_counts.increment(rt, prefix.text(rt))
    return Const(before.times + 1) if before.certain else Unknown(exists=True)


@models.function()
def get_session(rt: Runtime) -> Value:
    return rt.library.call(rt, "tf.Session")


@models.function()
def backend(rt: Runtime) -> str:
    return "tensorflow"


@models.function()
def image_data_format(rt: Runtime) -> Value:
    return rt.state(Configuration).data_format.get()


@models.function()
def standardize_data_format(rt: Runtime, data_format: Value) -> Value:
    return image_data_format(rt) if is_none(data_format) else rt.invoke(data_format, "lower")


@models.function(ignores="*args **kwargs")
def standardize_tuple(rt: Runtime, value: Value, n: Value) -> Value:
    if isinstance(value, Const) and isinstance(value.value, int):
        return Tuple([value] * n.plain())
    return Tuple(value.elements(rt)) if isinstance(value, Sequence) else opaque(value, n)


@models.function()
def set_image_data_format(rt: Runtime, data_format: Value) -> None:
    rt.state(Configuration).data_format.set(rt.heap, data_format)


@models.function()
def set_image_dim_ordering(rt: Runtime, dim_ordering: Value) -> None:
    formats = {"th": Const("channels_first"), "tf": Const("channels_last")}
    set_image_data_format(rt, formats.get(dim_ordering.text(rt)) or opaque(dim_ordering))


@models.function()
def floatx(rt: Runtime) -> Value:
    return rt.state(Configuration).floatx.get()


@models.function()
def set_floatx(rt: Runtime, value: Value) -> None:
    rt.state(Configuration).floatx.set(rt.heap, value)


@models.function()
def learning_phase(rt: Runtime) -> Value:
    return tensor(rt, (), "bool")


@models.function()
def int_shape(rt: Runtime, x: Value) -> Value:
    if not isinstance(x, Tensor) or x.shape is None:
        return Unknown()
    return Tuple(map(dim_value, x.shape))


@models.function()
def ndim(rt: Runtime, x: Value) -> Value:
    return int_shape(rt, x).length(rt)


@models.function()
def variable(
    rt: Runtime, value: Value, dtype: Value = NONE, name: Value = NONE, constraint: Value = NONE
) -> Value:
    chosen = floatx(rt) if is_none(dtype) else dtype
    return rt.library.call(rt, "tf.Variable", value, dtype=chosen, name=name)


@models.function("zeros", "ones")
def filled(rt: Runtime, shape: Value, dtype: Value = NONE, name: Value = NONE) -> Value:
    """Before Keras 3 the result is a variable, if its shape is static."""
    dims = as_shape(rt, shape)
    result = tensor(rt, dims, as_dtype(floatx(rt) if is_none(dtype) else dtype), needs=[shape])
    if opaque(shape).symbolic or rt.has(Behaviour.IS_KERAS_3):
        return result
    return variable(rt, result, dtype, name)


@models.function()
def concatenate(rt: Runtime, tensors: Value, axis: Value | int = -1) -> Value:
    return rt.library.call(rt, "tf.concat", tensors, axis)


@models.function()
def expand_dims(rt: Runtime, x: Value, axis: Value | int = -1) -> Value:
    return rt.library.call(rt, "tf.expand_dims", x, axis)


@models.function("relu", "elu", "hard_sigmoid", "dropout", "bias_add", "l2_normalize")
def keep_shape(rt: Runtime, /, x: Value, *args: Value, **kwargs: Value) -> Value:
    first = as_tensor(rt, x)
    return tensor(rt, first.shape, first.dtype, [x, *args, *kwargs.values()])


@models.function()
def dot(rt: Runtime, x: Value, y: Value) -> Value:
    left, right = as_tensor(rt, x), as_tensor(rt, y)
    if not left.shape or not right.shape or len(right.shape) < 2:
        return opaque(x, y)
    shape = (*left.shape[:-1], *right.shape[:-2], right.shape[-1])
    return tensor(rt, shape, left.dtype, [x, y])


@models.function()
def resize_images(
    rt: Runtime,
    x: Value,
    height_factor: Value,
    width_factor: Value,
    data_format: Value,
    interpolation: Value = NONE,
) -> Value:
    image = as_tensor(rt, x)
    rows = {"channels_last": 1, "channels_first": 2}.get(data_format.text(rt))
    if rows is None:
        return opaque(x)
    dims = list(shapes.with_rank(image.shape, 4))
    dims[rows] *= as_dim(height_factor)
    dims[rows + 1] *= as_dim(width_factor)
    return tensor(rt, tuple(dims), image.dtype, [x])
