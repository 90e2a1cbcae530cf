"""Keras's built-in layers, apart from the recurrent ones."""

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.keras.layer import PACKAGES, Configuration, KerasLayer, define
from tflint_ckpt.frameworks.layers.building import as_keywords
from tflint_ckpt.frameworks.layers.catalog import KINDS, spellings
from tflint_ckpt.frameworks.layers.kind import Kind
from tflint_ckpt.frameworks.layers.layer import BASE, first_shape
from tflint_ckpt.frameworks.layers.sequences import all_steps, duration, one_step, without_time
from tflint_ckpt.frameworks.layers.signature import bind
from tflint_ckpt.frameworks.tensors import (
    as_dim,
    as_dtype,
    as_shape,
    as_tensor,
    shape_value,
    tensor,
)
from tflint_ckpt.frameworks.v1.graph import default_graph
from tflint_ckpt.frameworks.v1.names import Name
from tflint_ckpt.frameworks.v1.scopes import current_scope
from tflint_ckpt.frameworks.v1.variables import Spec, VariableValue, create
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Kwargs, Value, is_none, opaque

models = Models()


class Convolution(KerasLayer):
    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        # Standalone Keras 2 still reads `Conv2D(filters, rows, columns)` as Keras 1 did.
        sizes = args[1:]
        spread = len(sizes) == self.kind.rank > 1 and all(isinstance(s, Const) for s in sizes)
        if spread and self.is_multi_backend(rt) is not False:
            args = (args[0], Tuple(sizes))
            if self.is_multi_backend(rt) is None:
                self.doubt = "the meaning of these arguments depends on the version of Keras"
        super().initialize(rt, *args, **kwargs)


class BatchNormalization(KerasLayer):
    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        outputs = as_tensor(rt, super().forward(rt, inputs))
        if self.is_multi_backend(rt) is False:
            return outputs
        training = args[0] if args else kwargs.get("training", NONE)
        if is_none(training) or training.truth(rt) is not False:
            for statistic in self.fixed.content.all:
                _debias(rt, statistic)
        # Standalone Keras leaves the statistics trainable, so an optimizer may give them slots.
        return tensor(rt, outputs.shape, outputs.dtype, [outputs, opaque(self.fixed)])


def _debias(rt: Runtime, statistic: Value) -> None:
    """Some releases of standalone Keras correct a moving average with two more variables."""
    if not isinstance(statistic, VariableValue):
        return
    graph, stem = default_graph(rt), current_scope(rt).name.child(statistic.name)
    with graph.naming(rt, Name()):
        for name, shape in (("biased", statistic.shape), ("local_step", ())):
            spec = Spec(shape=shape, dtype=statistic.dtype, trainable=False, role=Role.OTHER)
            create(rt, graph.unique(rt, stem.child(Name(name, certain=False))), spec)


class Lambda(KerasLayer):
    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        return self.option("function").call(
            rt, (inputs,), as_keywords(rt, self.option("arguments"))
        )


def build_inside(rt: Runtime, layer: Value, input_shape: Value) -> None:
    """Build a wrapped layer without calling it, so that it opens no scope of its own."""

    def build() -> None:
        rt.invoke(layer, "build", input_shape)
        layer.set_attribute(rt, "built", TRUE)

    rt.when(rt.getattr(layer, "built"), lambda: None, build)


class TimeDistributed(KerasLayer):
    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        step = without_time(first_shape(rt, input_shape))
        build_inside(rt, self.option("layer"), shape_value(step))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        layer, step = self.option("layer"), one_step(rt, inputs)
        output = (
            rt.invoke(layer, "call", step) if self.is_multi_backend(rt) else rt.call(layer, step)
        )
        return all_steps(rt, output, duration(inputs, 1), 1)


def placeholder(rt: Runtime, given: Kwargs) -> Value:
    """The tensor that `Input` makes."""
    if not is_none(given["tensor"]):
        return given["tensor"]
    if is_none(given["shape"]):
        shape = as_shape(rt, given["batch_shape"])
    else:
        sample = as_shape(rt, given["shape"])
        batch = Dim() if is_none(given["batch_size"]) else as_dim(given["batch_size"])
        shape = None if sample is None else (batch, *sample)
    dtype = rt.state(Configuration).floatx.get() if is_none(given["dtype"]) else given["dtype"]
    return tensor(rt, shape, as_dtype(dtype))


def first_input(rt: Runtime, layer: KerasLayer) -> Value | None:
    """The input that a layer's own arguments describe, as the first of a `Sequential` may."""
    shape, whole = layer.option("_input_shape"), layer.option("batch_input_shape")
    if layer.class_name == "Embedding" and is_none(shape):
        shape = Tuple([layer.option("input_length")])
    elif is_none(shape) and not is_none(layer.option("input_dim")):
        shape = Tuple([layer.option("input_dim")])
    given = {
        "tensor": layer.option("input_tensor"),
        "shape": shape if is_none(whole) else NONE,
        "batch_shape": whole,
    }
    if all(map(is_none, given.values())):
        return None
    others = {"batch_size": layer.option("batch_size"), "dtype": layer.option("_dtype")}
    return placeholder(rt, given | others)


def _define_functions(package: str) -> None:
    second, last = ("batch_shape", "batch_size")[:: 1 if package == "keras" else -1]

    @models.function(f"{package}.layers.Input", f"{package}.Input")
    def make_input(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        return placeholder(
            rt, bind(f"shape {second} name dtype sparse tensor {last}", args, kwargs)
        )

    def define_merge(class_name: str) -> None:
        @models.function(f"{package}.layers.{class_name.lower()}")
        def merge(rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
            layer = KerasLayer(package, class_name, KINDS[class_name])
            layer.initialize(rt, *args, **kwargs)
            return layer.run(rt, inputs, (), {})

    for merger in (
        "Add",
        "Subtract",
        "Multiply",
        "Average",
        "Maximum",
        "Minimum",
        "Concatenate",
        "Dot",
    ):
        define_merge(merger)


_SPECIAL: dict[str, type[KerasLayer]] = {
    **dict.fromkeys(("Conv2D", "Conv3D", "Conv2DTranspose", "SeparableConv2D"), Convolution),
    "BatchNormalization": BatchNormalization,
}
for _name, _kind in KINDS.items():
    define(models, _SPECIAL.get(_name, KerasLayer), _kind, *spellings(_name))
define(models, KerasLayer, BASE, "Layer")
define(models, KerasLayer, Kind("input_shape batch_size dtype input_tensor sparse"), "InputLayer")
define(models, Lambda, Kind("function output_shape mask arguments"), "Lambda")
define(models, TimeDistributed, Kind("layer"), "TimeDistributed")
for _package in PACKAGES:
    _define_functions(_package)
