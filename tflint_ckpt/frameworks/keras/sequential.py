"""`Sequential`, which becomes a functional model once it knows its input."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.base.dtypes import dtype_value
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.keras.graphs import LayerGraph, trace
from tflint_ckpt.frameworks.keras.inputs import InputLayer, declared_input, input_like, new_input
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.naming import next_name
from tflint_ckpt.frameworks.keras.nodes import KerasHistory
from tflint_ckpt.frameworks.keras.versions import PACKAGES
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import is_shape_list
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Args,
    Elements,
    Kwargs,
    Unknown,
    Value,
    is_none,
    join,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models()

_UNSURE = "some layers of this `Sequential` are not known"

_Stack = tuple[tuple[Value, ...], bool]
"""The layers, and whether every path has just these."""


def _merged(a: _Stack, b: _Stack) -> _Stack:
    return tuple(dict.fromkeys(a[0] + b[0])), a == b and a[1]


class Sequential(Model):
    unjournalled = (*Model.unjournalled, "_traced")

    def __init__(self, package: str, class_name: str, kind: LayerKind) -> None:
        super().__init__(package, class_name, kind)
        self._stack = Cell[_Stack](((), True), _merged)
        self._ends = Cell[tuple[Value, Value]](
            (NONE, NONE), lambda a, b: (join(a[0], b[0]), join(a[1], b[1]))
        )
        """Its symbolic input, and the output of its last layer."""
        self._traced: tuple[Value, LayerGraph | None] = (NONE, None)

    def set_name(self, rt: Runtime, name: Value) -> None:
        super().set_name(rt, name)
        if is_none(given := self.arguments["layers"]):
            return
        is_single = isinstance(given.unwrap(), KerasLayer)
        items, rest, origins = Elements((given,)) if is_single else given.elements(rt)
        with rt.paths.depending(origins):
            for layer in items:
                self._append(rt, layer)
        if rest is not None:
            self._append(rt, opaque(rest))
        self._rebuilt(rt)

    # Its layers

    def graph_layers(self) -> Elements:
        layers, sure = self._stack.get()
        known = tuple(layer for layer in layers if not isinstance(layer, Unknown))
        maybe = tuple(o for layer in layers if isinstance(layer, Unknown) for o in layer.options)
        return Elements(known + maybe, None if sure and known == layers else Unknown())

    def network(self, rt: Runtime) -> LayerGraph | None:
        inputs, outputs = self._ends.get()
        if is_none(inputs):
            return None
        if self._traced[0] is not outputs:
            self._traced = outputs, trace(rt, self.package, inputs, outputs)
        return self._traced[1]

    @method()
    def add(self, rt: Runtime, layer: Value, rebuild: Value = TRUE) -> None:
        self._append(rt, layer)
        self._rebuilt(rt)

    def _append(self, rt: Runtime, layer: Value) -> None:
        layers, sure = self._stack.get()
        if isinstance(layer.unwrap(), InputLayer):
            layer = rt.getattr(layer, "output")
        if layer in rt.state(KerasHistory).nodes:
            self._connect(rt, layer, layer)
            return
        self._stack.set(rt.heap, ((*layers, layer), sure))
        inputs, outputs = self._ends.get()
        if not layers and is_none(inputs):
            inputs = outputs = self._declared_by(rt, layer.unwrap())
        if is_none(inputs):
            self.set_attribute(rt, "built", FALSE)
        else:
            self._extend(rt, inputs, outputs, [layer])

    def _declared_by(self, rt: Runtime, first: Value) -> Value:
        if not isinstance(first, KerasLayer):
            if "tf.Module" not in (first.types or ()):
                rt.gap("the first layer of this `Sequential` is not known")
            return NONE
        name = self._input_name(rt, first)
        if isinstance(first, Model):
            if self.is_keras_3(rt) and not rt.has(Behaviour.TAKES_INNER_INPUT):
                return NONE
            source = first.option("input") if first.network(rt) else NONE
            if not isinstance(source, Tensor):
                return NONE
            return input_like(rt, self.package, source.shape, dtype_value(source.dtype), name)
        given = declared_input(rt, first)
        return NONE if given is None else new_input(rt, self.package, name=name, **given)

    def _input_name(self, rt: Runtime, first: Value) -> Value:
        if self.is_keras_3(rt) or not isinstance(first, KerasLayer):
            return NONE
        return first.label.value("_input")

    def _extend(self, rt: Runtime, inputs: Value, outputs: Value, layers: Iterable[Value]) -> None:
        # Keras 2 builds the layers outside the model's scope.
        with self.scope(rt) if self.is_keras_3(rt) else nullcontext():
            for layer in layers:
                outputs = rt.call(layer, outputs)
        self._connect(rt, inputs, outputs)

    def _connect(self, rt: Runtime, inputs: Value, outputs: Value) -> None:
        self._ends.set(rt.heap, (inputs, outputs))
        self.set_inputs_and_outputs(rt, inputs, outputs)

    def _rebuilt(self, rt: Runtime) -> None:
        """Keras 3 makes a new functional model each time, which uses up a name."""
        if self.is_keras_3(rt) and self._stack.get()[0] and not is_none(self._ends.get()[0]):
            next_name(rt, self.package, "functional")

    @method()
    def pop(self, rt: Runtime, rebuild: Value = TRUE) -> Value:
        (layers, sure), (inputs, outputs) = self._stack.get(), self._ends.get()
        if not layers:
            return rt.fail("TypeError")
        self._stack.set(rt.heap, (layers[:-1], sure))
        if not is_none(inputs):
            node = rt.state(KerasHistory).nodes.get(outputs)
            self._connect(rt, inputs, node.inputs if node else opaque(outputs))
            self._rebuilt(rt)
        return layers[-1]

    # Building and calling

    def _infer(self, rt: Runtime, shape: Shape, dtype: str | None) -> None:
        layers, sure = self._stack.get()
        if not is_none(self._ends.get()[0]) or not layers or self.builds_graph(rt):
            return
        name = self._input_name(rt, layers[0].unwrap())
        inputs = input_like(rt, self.package, shape, dtype_value(dtype), name)
        with nullcontext() if sure else rt.uncertain(_UNSURE):
            self._extend(rt, inputs, inputs, layers)
        self._rebuilt(rt)

    def build_for(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> None:
        if isinstance(inputs, Tensor):
            self._infer(rt, inputs.shape, inputs.dtype)
        elif not isinstance(inputs.unwrap(), Container):
            self._infer(rt, None, "float32")
        super().build_for(rt, inputs, args, kwargs)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        if not is_none(input_shape) and not is_shape_list(input_shape):
            self._infer(rt, as_shape(rt, input_shape), "float32")
        super().build(rt, input_shape)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        layers, sure = self._stack.get()
        if not sure and self.network(rt):
            return super().forward(rt, inputs)
        with nullcontext() if sure else rt.uncertain(_UNSURE):
            for layer in layers:
                inputs = rt.call(layer, inputs)
        return inputs if sure else opaque(inputs)


for _package in PACKAGES:
    _make = partial(Sequential, _package, "Sequential", LayerKind("layers name"))
    models.cls(f"{_package}.Sequential", f"{_package}.models.Sequential")(_make)
