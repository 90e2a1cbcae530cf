"""`Sequential`, which becomes a functional model once it knows its input."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.identity import Identity, derive, identity_of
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
from tflint_ckpt.frameworks.objects.construction import Makeup
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    TRUE,
    Args,
    Elements,
    Essence,
    Kwargs,
    Stamp,
    Unknown,
    Value,
    is_none,
    join,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models()

_UNSURE = "some layers of this `Sequential` are not known"

_DECLARING = frozenset({"input_shape", "batch_input_shape"})


class _Stack(NamedTuple):
    layers: tuple[Value, ...] = ()
    sure: bool = True
    """Every path has just these."""
    guard: Identity | None = None
    """Otherwise, what decides which of them it has."""

    def join(self, other: "_Stack") -> "_Stack":
        layers = tuple(dict.fromkeys(self.layers + other.layers))
        return self if self == other else _Stack(layers, sure=False)

    @property
    def lacks_identity(self) -> bool:
        return not self.sure and self.guard is None

    def essence(self, rt: Runtime) -> Essence:
        layers = derive(*(identify(rt, layer) for layer in self.layers))
        return "sure" if self.sure else self.guard, layers

    def labelled(self, identity: Identity) -> "_Stack":
        """The identity of a loop also stands for the layers that it leaves without one."""
        layers = (_named(each, identity_of([identity, at])) for at, each in enumerate(self.layers))
        return _Stack(tuple(layers), self.sure, identity)

    def changed(self, layers: tuple[Value, ...]) -> "_Stack":
        return _Stack(layers, self.sure, derive(self.guard, len(layers)))


def _named(layer: Value, identity: Identity) -> Value:
    if isinstance(layer, Unknown) and layer.lacks_identity:
        return layer.labelled(identity)
    if layer.history and layer.history.get().lacks_identity:
        layer.history.refine(Stamp(identity))
    return layer


class _Ends(NamedTuple):
    """The symbolic input, and the output of the last layer."""

    inputs: Value = NONE
    outputs: Value = NONE

    def join(self, other: "_Ends") -> "_Ends":
        return _Ends(*map(join, self, other))

    @property
    def lacks_identity(self) -> bool:
        return self.outputs.lacks_identity

    def essence(self, rt: Runtime) -> Essence:
        return (self.outputs,)

    def labelled(self, identity: Identity) -> "_Ends":
        return self._replace(outputs=self.outputs.labelled(identity))


def _declares_input(layer: Value) -> bool:
    """Whether a layer without a model is made in a way that tells its input."""
    if not isinstance(layer, Unknown) or layer.made_by is None:
        return False
    callee, keywords = layer.made_by.callee, layer.made_by.keywords
    return not keywords.isdisjoint(_DECLARING) or ".applications." in getattr(callee, "name", "")


class Sequential(Model):
    unjournalled = (*Model.unjournalled, "_traced")

    def __init__(self, package: str, class_name: str, kind: LayerKind) -> None:
        super().__init__(package, class_name, kind)
        self._stack = Cell(_Stack(), _Stack.join)
        self._ends = Cell(_Ends(), _Ends.join)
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
        layers, sure, _ = self._stack.get()
        known = tuple(layer for layer in layers if not isinstance(layer, Unknown))
        maybe = tuple(o for layer in layers if isinstance(layer, Unknown) for o in layer.options)
        return Elements(known + maybe, None if sure and known == layers else Unknown())

    def structure(self, rt: Runtime) -> Makeup:
        (layers, sure, guard), inputs = self._stack.get(), self._ends.get().inputs
        is_known = all(isinstance(layer.unwrap(), KerasLayer) for layer in layers)
        words: list[object] = ["sure" if sure else guard, is_none(inputs)]
        if not is_known:
            # What is not known to be a layer is one all the same.
            words += (each for each in (inputs, *layers) if not isinstance(each, KerasLayer))
        return Makeup(members=layers, words=words, is_exact=sure and is_known)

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
        layers = self._stack.get().layers
        if isinstance(layer.unwrap(), InputLayer):
            layer = rt.getattr(layer, "output")
        if layer in rt.state(KerasHistory).nodes:
            self._connect(rt, layer, layer)
            return
        self._stack.set(rt.heap, self._stack.get().changed((*layers, layer)))
        inputs, outputs = self._ends.get()
        if not layers and is_none(inputs):
            inputs = outputs = self._declared_by(rt, layer.unwrap())
        if is_none(inputs):
            first = (*layers, layer)[0]
            is_known = isinstance(first.unwrap(), KerasLayer) or "tf.Module" in (first.types or ())
            self.set_attribute(rt, "built", FALSE if is_known else Unknown(exists=True))
        else:
            self._extend(rt, inputs, outputs, [layer])

    def _declared_by(self, rt: Runtime, first: Value) -> Value:
        if not isinstance(first, KerasLayer):
            if _declares_input(first) and (identity := identify(rt, "input of", first)):
                return input_like(rt, self.package, None, NONE).labelled(identity)
            if "tf.Module" not in (first.types or ()):
                rt.gap("the first layer of this `Sequential` is not known", reach=())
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
                outputs = rt.apply(layer, outputs)
        self._connect(rt, inputs, outputs)

    def _connect(self, rt: Runtime, inputs: Value, outputs: Value) -> None:
        self._ends.set(rt.heap, _Ends(inputs, outputs))
        self.set_inputs_and_outputs(rt, inputs, outputs)

    def _rebuilt(self, rt: Runtime) -> None:
        """Keras 3 makes a new functional model each time, which uses up a name."""
        if (
            self.is_keras_3(rt)
            and self._stack.get().layers
            and not is_none(self._ends.get().inputs)
        ):
            next_name(rt, self.package, "functional")

    @method()
    def pop(self, rt: Runtime, rebuild: Value = TRUE) -> Value:
        layers, (inputs, outputs) = self._stack.get().layers, self._ends.get()
        if not layers:
            return rt.fail("TypeError")
        self._stack.set(rt.heap, self._stack.get().changed(layers[:-1]))
        if not is_none(inputs):
            node = rt.state(KerasHistory).nodes.get(outputs)
            self._connect(rt, inputs, node.inputs if node else opaque(outputs))
            self._rebuilt(rt)
        return layers[-1]

    # Building and calling

    def _infer(self, rt: Runtime, shape: Shape, dtype: str | None, given: Value) -> None:
        """Connect its layers to an input that stands for what it is `given`."""
        layers, sure, _ = self._stack.get()
        if not is_none(self._ends.get().inputs) or not layers or self.builds_graph(rt):
            return
        name = self._input_name(rt, layers[0].unwrap())
        inputs = input_like(rt, self.package, shape, dtype_value(dtype), name)
        if inputs.lacks_identity and (identity := identify(rt, "input like", given)):
            inputs = inputs.labelled(identity)
        with nullcontext() if sure else rt.uncertain(_UNSURE, is_local=True):
            self._extend(rt, inputs, inputs, layers)
        self._rebuilt(rt)

    def build_for(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> None:
        if isinstance(inputs, Tensor):
            self._infer(rt, inputs.shape, inputs.dtype, inputs)
        elif not isinstance(inputs.unwrap(), Container):
            self._infer(rt, None, "float32", inputs)
        super().build_for(rt, inputs, args, kwargs)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        if not is_none(input_shape) and not is_shape_list(input_shape):
            self._infer(rt, as_shape(rt, input_shape), "float32", input_shape)
        super().build(rt, input_shape)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        layers, sure, _ = self._stack.get()
        if not sure and self.network(rt):
            return super().forward(rt, inputs)
        with nullcontext() if sure else rt.uncertain(_UNSURE, is_local=True):
            for layer in layers:
                inputs = rt.apply(layer, inputs)
        return inputs if sure else opaque(inputs)


for _package in PACKAGES:
    _make = partial(Sequential, _package, "Sequential", LayerKind("layers name"))
    models.cls(f"{_package}.Sequential", f"{_package}.models.Sequential")(_make)
