"""Functional and subclassed models."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.identity import Identity, derive
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.gradients import variables_read
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import variables_in
from tflint_ckpt.frameworks.keras import calls, functional_subclasses, graphs, metrics
from tflint_ckpt.frameworks.keras.graphs import LayerGraph
from tflint_ckpt.frameworks.keras.holdings import Holdings, Split, distinct
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.naming import fresh_name_counts, next_name
from tflint_ckpt.frameworks.keras.nodes import as_placeholders, flatten
from tflint_ckpt.frameworks.keras.sealing import connections
from tflint_ckpt.frameworks.keras.versions import PACKAGES
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import is_shape_list
from tflint_ckpt.frameworks.objects.construction import Makeup
from tflint_ckpt.frameworks.objects.roots import note_root
from tflint_ckpt.frameworks.ops.structures import only_or_all
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import NativeClass, attribute, class_method, harmless, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Const,
    Elements,
    Essence,
    Kwargs,
    Unknown,
    Value,
    is_none,
    join_all,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape
from tflint_ckpt.libraries.settings.documents import Blueprint, Describable
from tflint_ckpt.libraries.stdlib.file_objects import Serialized

models = Models()

METHODS = "tf.keras.Model"
"""Training and saving are library functions below this name, which take the model first."""


def _either(a: LayerGraph | None, b: LayerGraph | None) -> LayerGraph | None:
    if a is None or b is None or a is b:
        return a if a is b else None
    operations = tuple(dict.fromkeys(a.operations + b.operations))
    return LayerGraph(a.inputs, opaque(a.outputs, b.outputs), (), operations, False, False, False)


def _is_named_twice(rt: Runtime) -> bool:
    """One release does so. Only a range that ends at it is split, which saves two runs."""
    if rt.env.may_have(Behaviour.NAMES_FUNCTIONAL_ONCE):
        return False
    return rt.has(Behaviour.NAMES_FUNCTIONAL_TWICE)


class _Identities(dict[Value, tuple[object, Identity | None]]):
    """That of each model's layers, with the state in which it holds."""


class Model(KerasLayer):
    unjournalled = (*KerasLayer.unjournalled, "_used", "first_inputs")

    def __init__(self, package: str, class_name: str, kind: LayerKind) -> None:
        super().__init__(package, class_name, kind)
        self.types = (f"{package}.{class_name}", f"{package}.Model", f"{package}.layers.Layer")
        self._network = Cell[LayerGraph | None](None, _either)
        self.attributes["optimizer"] = NONE
        self.wanted_metrics: Value = NONE
        self.weighted_metrics: Value = NONE
        self._loss_means, self._scores = List(), List()
        """The metrics that Keras 2 makes in the first step after `compile`."""
        self._used: tuple[Hashable, frozenset[int]] = None, frozenset()
        self.first_inputs: Value | None = None
        """Those with which Keras 2 traces it for a SavedModel."""

    def build_and_call(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        is_plain = not args and kwargs.keys() <= {"training"}
        if self.first_inputs is None and not rt.paths.speculating and is_plain:
            self.first_inputs = inputs
        return super().build_and_call(rt, inputs, args, kwargs)

    @property
    def is_composed(self) -> bool:
        return True

    def member(self, rt: Runtime, name: str) -> Value | None:
        found = super().member(rt, name)
        if found is None and (function := rt.library.find(rt, f"{METHODS}.{name}")):
            return Bound(function, self)
        return found

    def attribute_name(self, parameter: str) -> str:
        given = parameter in ("inputs", "outputs", "layers")
        return "_given" if given else super().attribute_name(parameter)

    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        # Keras 1 spelled them in the singular.
        renamed = {f"{k}s" if k in ("input", "output") else k: v for k, v in kwargs.items()}
        super().initialize(rt, *args, **renamed)
        note_root(rt, self)

    def set_name(self, rt: Runtime, name: Value) -> None:
        self.set_attribute(rt, "_given", None)
        inputs, outputs = (self.arguments.get(each, NONE) for each in ("inputs", "outputs"))
        if self.owner is self and is_none(outputs) and not is_none(inputs):
            outputs = rt.fail("ValueError", "this model has inputs, but its outputs are None")
        plain = self.owner is self and not is_none(outputs)
        if plain and name.truth(rt) is False and self.is_keras_3(rt):
            self.label = next_name(rt, self.package, "functional")
        elif plain and name.truth(rt) is False and _is_named_twice(rt):
            # This one release initializes the model twice, and names it both times.
            next_name(rt, self.package, "functional")
            self.label = next_name(rt, self.package, "functional")
        else:
            super().set_name(rt, name)
        if not is_none(outputs):
            self.connect(rt, inputs, outputs)
            if self.is_keras_3(rt) and self.arguments["trainable"].truth(rt) is False:
                self.set_attribute(rt, "trainable", self.arguments["trainable"])

    # Its layers

    def connect(self, rt: Runtime, inputs: Value, outputs: Value) -> None:
        self._network.set(rt.heap, graphs.trace(rt, self.package, inputs, outputs))
        self.set_inputs_and_outputs(rt, inputs, outputs)

    def set_inputs_and_outputs(self, rt: Runtime, inputs: Value, outputs: Value) -> None:
        for name, ends in (("input", inputs), ("output", outputs)):
            listed = ends if type(ends) is List else List(flatten(ends))
            rt.heap.write(self.attributes, name, only_or_all(ends))
            rt.heap.write(self.attributes, f"{name}s", listed)
        self.set_attribute(rt, "built", TRUE)

    def network(self, rt: Runtime) -> LayerGraph | None:
        return self._network.get()

    def is_functional(self, rt: Runtime) -> bool:
        return self.class_name == "Model" and self.network(rt) is not None

    def graph_layers(self) -> Elements:
        network = self._network.get()
        return Elements() if network is None else network.layers

    def children_in(self, held: Holdings) -> Elements:
        return distinct(self.graph_layers(), super().children_in(held))

    def layer_list(self, rt: Runtime) -> Elements:
        items, rest, _ = self.children()
        return Elements(tuple(i for i in items if "tf.Module" not in (i.types or ())), rest)

    @attribute("layers", "_layers")
    def listed_layers(self, rt: Runtime) -> Value:
        layers = self.layer_list(rt)
        return List(layers if layers.rest is None else Elements((), join_all(layers.all)))

    @method()
    def get_layer(self, rt: Runtime, name: Value = NONE, index: Value = NONE) -> Value:
        if not is_none(index):
            return self.listed_layers(rt).item(rt, index)
        for layer in self.layer_list(rt).items:
            inner = layer.unwrap()
            if isinstance(inner, KerasLayer) and inner.label.text == name.text(rt):
                return layer
        rt.may_raise()
        return Unknown(name.origins, exists=True, library="keras")

    def parts(self) -> Iterable[Value]:
        return (*super().parts(), *self.sublayers())

    def structure(self, rt: Runtime) -> Makeup:
        """The layers of its graph, and how they are connected."""
        if (network := self._network.get()) is None:
            return Makeup()
        wiring = connections(rt, network)
        layers = [each for each in network.operations if not isinstance(each, graphs.OpLayer)]
        return Makeup(members=layers, words=[wiring], is_exact=wiring.is_exact)

    def essence(self, rt: Runtime) -> Essence:
        """Each slot of an optimizer asks for it, and it changes only with what is counted here."""
        made = rt.findings.variables
        weights = (n for n in range(len(made), 0, -1) if made[n - 1].role is not Role.SLOT)
        counts = next(weights, 0), len(rt.findings.gaps)
        state, known = (counts, self.graph_layers().items, self.is_built(rt)), rt.state(_Identities)
        # An unknown part may change unseen, though not between one slot and the next.
        moment, before = ((state, rt.location, len(made) - n) for n in (0, 1))
        if self in known and known[self][0] == before:
            known[self] = moment, known[self][1]
        elif self not in known or known[self][0] != state:
            # A layer may refer back to its model, which then has no identity.
            known[self] = state, None
            found = self.structure(rt)
            # One by one, since a model has more parts than an identity takes.
            parts = (identify(rt, part) for part in (*found.words, *found.members))
            known[self] = state if found.is_exact else moment, derive(*parts)
        return *super().essence(rt), known[self][1], self.attributes.own("input") or NONE

    # Its weights

    def order_weights(self, own: Elements, inner: Elements) -> Elements:
        return super().order_weights(own, inner) if self._keras_3 else distinct(inner, own)

    def all_weights(
        self, rt: Runtime, above: tuple[Value, ...] = (), split: Split | None = None
    ) -> Elements:
        if split or self.is_keras_3(rt):
            return super().all_weights(rt, above, split)
        # Keras 2 asks each attribute, so the variables of a model's own metrics are among them.
        held = (*self.graph_layers().items, *(value for _, value, _ in self.tracked()))
        return distinct(self.weights_in(rt, held, above), self.own_weights())

    # Its metrics

    def _keeps_metrics(self, rt: Runtime) -> bool:
        return not self.is_keras_3(rt) and not self.builds_graph(rt)

    def compile_metrics(self, rt: Runtime, wanted: Value) -> None:
        self.wanted_metrics = wanted
        for made in (self._loss_means, self._scores):
            made.replace(rt, Elements())

    def measure_loss(self, rt: Runtime, outputs: Value) -> None:
        """A mean of the total loss, and one for each output if there are several."""
        if self._keeps_metrics(rt) and not self._loss_means.content.all:
            count = len([*flatten(outputs)])
            for _ in range(count + (count > 1)):
                self._loss_means.append(rt, metrics.named(rt, self.package, "Mean", "loss"))

    @attribute()
    def compiled_metrics(self, rt: Runtime) -> Value:
        if self._keeps_metrics(rt) and not self._scores.content.all:
            count = max(len(self._loss_means.content.all) - 1, 1)
            made = metrics.compiled(rt, self.package, self.wanted_metrics, count)
            self._scores.extend(rt, Elements(tuple(made)))
        return metrics.Metric(self.package, "Metric")

    @attribute("metrics")
    def all_metrics(self, rt: Runtime) -> Value:
        held = Elements(tuple(self.held_metrics()))
        return List(distinct(self._loss_means.content, self._scores.content, held))

    # Building and calling

    def build_for(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> None:
        if self.user_method("build"):
            super().build_for(rt, inputs, args, kwargs)
        self.built_for = self.built_for or calls.shapes(rt, inputs, plain=True)
        self.set_attribute(rt, "built", TRUE)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        """Keras 2 calls the model on placeholders. Keras 3 only marks it as built."""
        if self.network(rt) is None and not self.is_keras_3(rt):
            self.built_for, inputs = input_shape, _placeholders(rt, input_shape)
            shapes, given = self.described_shapes, self.described_inputs
            is_nameless = input_shape is shapes and inputs.lacks_identity
            if is_nameless and (identity := identify(rt, "input like", given)):
                inputs = inputs.labelled(identity)
            own = self.user_method("call")
            needed = own and "training" in own.parameters and "training" not in own.defaults
            with eager.symbolic(rt), fresh_name_counts(rt, self.package):
                rt.invoke(self.owner, "call", inputs, **({"training": False} if needed else {}))
        self.set_attribute(rt, "built", TRUE)

    @method()
    def build_from_config(self, rt: Runtime, config: Value) -> None:
        shape = config.item(rt, Const("input_shape"))
        if self.is_keras_3(rt) and not self.user_method("build"):
            with eager.symbolic(rt):
                rt.call(self.owner, _placeholders(rt, shape))
        else:
            rt.invoke(self.owner, "build", shape)

    def used_variables(self, rt: Runtime) -> frozenset[int]:
        """Its weights, and the variables that its graph reads although Keras does not see them."""
        network = self.network(rt)
        state = id(network), len(rt.findings.variables)
        if network is None or state != self._used[0]:
            read = variables_read(flatten(network.outputs)) if network else ()
            weights = variables_in(List(self.all_weights(rt)))
            self._used = state, frozenset(each.serial for each in (*weights, *read))
        return self._used[1]

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        """Its layers are built, so only the shapes and the paths of gradients matter."""

        def again(output: Value) -> Value:
            if not isinstance(output, Tensor):
                return opaque(output, inputs)
            first = as_tensor(rt, next(flatten(inputs), inputs)).shape
            shape = output.shape and (first[0] if first else Dim(), *output.shape[1:])
            keeps_batch = output.shape and output.shape[0].size is None
            return tensor(
                rt, shape if keeps_batch else output.shape, output.dtype, [output, inputs]
            )

        network = self.network(rt)
        if network is None:
            rt.gap("the outputs of this Keras model are not known")
            return opaque(inputs)
        may_differ = _is_more_specific(inputs, network) or self.has_uncalled_layers(rt)
        if network.complete and not self.builds_graph(rt) and may_differ:
            outputs = graphs.replay(rt, network, inputs, lambda layer: layer)
        else:
            if rt.findings.transfers:
                eager.read(rt, self.used_variables(rt))
            outputs = nest.mapped(again, as_placeholders(rt, network.outputs))
        return only_or_all(outputs)

    @method()
    def get_config(self, rt: Runtime) -> Value:
        if not isinstance(self.owner, Instance):
            return ModelConfig(self, rt.library.call(rt, "tf.keras.Model.to_json", self))
        if not (self.is_functional(rt) and self.is_keras_3(rt)):
            return super().get_config(rt)
        if not functional_subclasses.stores_arguments(rt, self.owner.cls):
            return Unknown()
        dtype = self.dtype_name(rt)
        common = {
            "trainable": self.option("trainable"),
            "dtype": Const(dtype) if dtype else Unknown(),
        }
        return Dict.of({"name": self.label.value()} | common)

    @class_method
    @ignoring("*args **kwargs")
    def from_config(
        self, rt: Runtime, cls: Value, config: Value, custom_objects: Value = NONE
    ) -> Value:
        if not isinstance(cls, NativeClass):
            return super().from_config(rt, cls, config)
        if isinstance(config, ModelConfig):
            return rt.library.call(rt, "keras.models.clone_model", config.model or Unknown())
        entry = Dict.of({"class_name": Const(self.class_name), "config": config})
        return rt.library.call(rt, f"{self.package}.layers.deserialize", entry, custom_objects)

    @method(ignores="inputs")
    def add_loss(self, rt: Runtime, loss: Value) -> None:
        """In a graph of layers, it takes in those that the loss comes from."""
        if self.network(rt) is not None:
            own = set(variables_in(List(self.all_weights(rt))))
            reads_others = any(each not in own for each in variables_read(flatten(loss)))
            if reads_others and not self.is_keras_3(rt):
                rt.gap("the layers that a loss or a metric adds to a model are not modelled")

    @method(ignores="aggregation name")
    def add_metric(self, rt: Runtime, value: Value) -> None:
        self.add_loss(rt, value)

    report = harmless("summary", "reset_metrics", "make_predict_function", "_make_predict_function")


class ModelConfig(Describable):
    """A model's config. Once the program looks inside, it may describe another model."""

    types = ("builtins.dict",)

    def __init__(self, model: Model, text: Value) -> None:
        self.model: Model | None = model
        self.blueprint = Blueprint(text.document) if isinstance(text, Serialized) else None

    def item(self, rt: Runtime, key: Value) -> Value:
        self.model = self.blueprint = None
        return Unknown()

    def attribute(self, rt: Runtime, name: str) -> Value:
        return self.item(rt, Const(name))


def _placeholders(rt: Runtime, shapes: Value) -> Value:
    """Placeholders for a shape, or for a list or dict of them."""
    if isinstance(shapes, Dict):
        return nest.mapped(partial(_placeholders, rt), shapes, kinds=(Dict,))
    if is_shape_list(shapes):
        return List(_placeholders(rt, shape) for shape in shapes.elements(rt).all)
    return tensor(rt, as_shape(rt, shapes), "float32")


def _is_more_specific(inputs: Value, network: LayerGraph) -> bool:
    """Whether the inputs have a size, other than the batch's, that the model left open."""
    return any(
        new.size is not None and old.size is None
        for given, declared in zip(flatten(inputs), network.starts, strict=False)
        if isinstance(given, Tensor) and isinstance(declared, Tensor)
        for new, old in zip((given.shape or ())[1:], (declared.shape or ())[1:], strict=False)
    )


for _package in PACKAGES:
    _make = partial(Model, _package, "Model", LayerKind("inputs outputs name"))
    models.cls(f"{_package}.Model", f"{_package}.models.Model")(_make)
