"""A Keras layer, whose variables are named after the name scope of its first call."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from tflint_ckpt.core.inventory import Naming, Role
from tflint_ckpt.frameworks.layers.building import apply_optional
from tflint_ckpt.frameworks.layers.kind import Kind
from tflint_ckpt.frameworks.layers.layer import BASE, Layer
from tflint_ckpt.frameworks.tensors import Tensor, as_dtype
from tflint_ckpt.frameworks.v1.graph import default_graph
from tflint_ckpt.frameworks.v1.names import Name
from tflint_ckpt.frameworks.v1.variables import Spec, create, new_variable
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    join,
)

PACKAGES = ("tf.keras", "keras")


@dataclass
class Configuration:
    """What the program has set through the backend."""

    data_format: Cell[Value] = field(
        default_factory=lambda: Cell[Value](Const("channels_last"), join)
    )
    floatx: Cell[Value] = field(default_factory=lambda: Cell[Value](Const("float32"), join))


class KerasLayer(Layer):
    keywords = """
        trainable=True name dtype input_shape batch_input_shape batch_size input_dim weights dynamic
        autocast
    """

    def __init__(self, package: str, class_name: str = "Layer", kind: Kind = BASE) -> None:
        super().__init__(class_name, kind)
        self.package = package
        self.types = (f"{package}.layers.{class_name}", f"{package}.layers.Layer")

    def is_multi_backend(self, rt: Runtime) -> bool | None:
        """Whether it is from Keras 2.3 or earlier. From 2.4 on, `keras` is `tf.keras`."""
        if self.package != "keras" or rt.target.low >= (2, 2):
            return False
        return True if rt.target.high < (2, 0) else None

    def christen(self, rt: Runtime, name: Value) -> None:
        if self.kind.rank > 1 and is_none(self.option("data_format")):
            self.set_attribute(rt, "data_format", rt.state(Configuration).data_format.get())
        unnamed = name.truth(rt) is False
        self.label = self.next_name(rt, self.base_name) if unnamed else Name.of(rt, name)

    def next_name(self, rt: Runtime, stem: str) -> Name:
        # Standalone Keras keeps counts of its own, and starts them at 1.
        standalone, counts = self.is_multi_backend(rt), default_graph(rt).layer_counts
        before = counts.increment(rt, f"keras {stem}" if standalone else stem)
        number, certain = before.times + bool(standalone), before.certain and standalone is not None
        return Name(stem).numbered(number, certain=certain).marked(rt, Naming.LAYER)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if name in ("name", "_name") and value is not None:
            self.label = Name.of(rt, value)
        super().set_attribute(rt, name, value)

    def default_dtype(self, rt: Runtime) -> str | None:
        floatx = as_dtype(rt.state(Configuration).floatx.get())
        # In TensorFlow 1, tf.keras takes the dtype of the first input.
        if self.is_multi_backend(rt) or rt.target.low >= (2, 0) or self.input_dtype == floatx:
            return floatx
        return self.input_dtype if rt.target.high < (2, 0) else None

    def new_weight(self, rt: Runtime, name: Name | None, spec: Spec, regularized: bool) -> Value:
        standalone = self.is_multi_backend(rt)
        if standalone:
            # It never tells TensorFlow that a variable is frozen.
            spec = replace(spec, trainable=True, role=spec.role or Role.OTHER)
        elif spec.trainable and not self.option("trainable").truth(rt) and rt.target.low < (1, 15):
            spec = replace(spec, trainable=None)
        spec = replace(spec, resource=not standalone)
        if name is None:
            return new_variable(rt, None, spec)
        return create(rt, default_graph(rt).unique(rt, name), spec)

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        with default_graph(rt).naming(rt, self.label):
            outputs = self.build_and_call(rt, inputs, args, kwargs)
        self.set_attribute(rt, "input", self.attributes.own("input") or inputs)
        self.set_attribute(rt, "output", self.attributes.own("output") or outputs)
        return outputs

    def activate(self, rt: Runtime, outputs: Tensor) -> Value:
        activation = self.option("activation")
        return outputs if _is_built_in(activation) else apply_optional(rt, activation, outputs)

    @method("set_weights", "from_config")
    def unmodelled(self, rt: Runtime, /, *_: Value, **__: Value) -> Value:
        rt.gap("copying a Keras layer or its weights is not modelled")
        return Unknown()


def _is_built_in(activation: Value) -> bool:
    """Whether it is one of Keras's own, or a name for one. Those all keep the shape."""
    if isinstance(activation, External):
        return activation.name.startswith("tf.keras.activations.")
    if isinstance(activation, Unknown):
        return not activation.library and all(map(_is_built_in, activation.options))
    return isinstance(activation, Const)


def define(
    models: Models, make: Callable[[str, str, Kind], KerasLayer], kind: Kind, *names: str
) -> None:
    """Add a layer class to both packages."""
    for package in PACKAGES:
        spelled = (f"{package}.layers.{name}" for name in names)
        models.cls(*spelled)(partial(make, package, names[0], kind))
