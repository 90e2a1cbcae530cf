"""`tf.Module`, and the other objects that only hold variables."""

from __future__ import annotations

from collections.abc import Iterator

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.graph import default_graph, name_scope
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, VariableValue, new_variable
from tflint_ckpt.frameworks.layers.layer import Layer, snake_case
from tflint_ckpt.frameworks.objects.containers import is_nested
from tflint_ckpt.frameworks.objects.graph import Trackable, edges_of, node_of
from tflint_ckpt.frameworks.objects.roots import note_root
from tflint_ckpt.interpreter.containers import Sequence, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, attribute, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Elements, Unknown, Value, is_none, join_all
from tflint_ckpt.libraries.adapters import Method

models = Models("tf")

Member = tuple[Value, bool]
"""A value, and whether it is surely there."""


def _leaves(rt: Runtime, value: Value, certain: bool, seen: set[object]) -> Iterator[Member]:
    """In the order of `tf.nest.flatten`."""
    native = value.unwrap()
    if (key := node_of(value)) in seen:
        return
    seen.add(key)
    members: list[Member]
    if isinstance(native, Dict):
        edges = sorted(edges_of(rt, native.entries), key=lambda edge: edge.name)
        members = [(edge.value, edge.certain) for edge in edges]
    elif isinstance(native, Sequence) and is_nested(native):
        members = [(item, item is not native.content.rest) for item in native.content.all]
    elif isinstance(native, Unknown):
        members = [(option, False) for option in native.options]
    else:
        yield value, certain
        return
    for member, sure in members:
        yield from _leaves(rt, member, certain and sure, seen)


def _is_module(value: Value) -> bool:
    """A layer of Keras 3 is none, but its variables are no `tf.Variable` either."""
    return isinstance(value.unwrap(), TfModule | Layer)


def _flatten(rt: Runtime, module: Value, certain: bool, seen: set[object]) -> Iterator[Member]:
    """A module's own attributes by name, and then those of its submodules."""
    native = module.unwrap()
    assert isinstance(native, TfModule | Layer)
    edges = sorted(edges_of(rt, native.attributes), key=lambda edge: edge.name)
    own = [leaf for e in edges for leaf in _leaves(rt, e.value, certain and e.certain, seen)]
    if isinstance(native, Layer) and (layers := native.member(rt, "layers")):
        # A Keras model holds layers that are none of its attributes.
        for layer in layers.elements(rt).items:
            own += _leaves(rt, layer, certain, seen)
    yield from own
    for value, sure in own:
        if _is_module(value):
            yield from _flatten(rt, value, sure, seen)


def _tuple(members: list[Member]) -> Tuple:
    unsure = [value for value, certain in members if not certain]
    sure = tuple(value for value, certain in members if certain)
    return Tuple(Elements(sure, join_all(unsure) if unsure else None))


@models.cls("Module")
class TfModule(Trackable):
    types = ("tf.Module",)
    label = scope = Name()

    @method("__init__")
    def initialize(self, rt: Runtime, name: Value = NONE) -> None:
        kind = self.owner.cls.name if isinstance(self.owner, Instance) else "Module"
        self.label = Name.of(rt, snake_case(kind) if is_none(name) else name)
        with default_graph(rt).naming(rt, self.label) as scope:
            self.scope = scope
        note_root(rt, self)

    @attribute("name", "_name")
    def own_name(self, rt: Runtime) -> Value:
        return self.label.value()

    @attribute("name_scope")
    def own_scope(self, rt: Runtime) -> Value:
        return name_scope(rt, self.scope.value("/"))

    def _members(self, rt: Runtime) -> list[Member]:
        return list(_flatten(rt, self, True, {id(self)}))

    def _variables(self, rt: Runtime, *unwanted: bool) -> Value:
        return _tuple(
            [
                (value, certain)
                for value, certain in self._members(rt)
                if isinstance(value, VariableValue) and "tf.Variable" in value.types
                if value.spec.trainable not in unwanted
            ]
        )

    @attribute()
    def variables(self, rt: Runtime) -> Value:
        return self._variables(rt)

    @attribute()
    def trainable_variables(self, rt: Runtime) -> Value:
        return self._variables(rt, False)

    @attribute()
    def non_trainable_variables(self, rt: Runtime) -> Value:
        return self._variables(rt, True)

    @attribute()
    def submodules(self, rt: Runtime) -> Value:
        return _tuple([member for member in self._members(rt) if _is_module(member[0])])

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        """It has no other attributes, which `hasattr` relies on to build lazily."""
        return super().attribute(rt, name) if name.startswith("__") else self.member(rt, name)


@models.function("Module.with_name_scope")
def with_name_scope(rt: Runtime, function: Value) -> Value:
    def scoped(rt: Runtime, module: Value, /, *args: Value, **kwargs: Value) -> Value:
        native = module.unwrap()
        scope = native.scope if isinstance(native, TfModule) else Name(HOLE, certain=False)
        with default_graph(rt).naming(rt, scope._replace(text=f"{scope.text}/")):
            return function.call(rt, (module, *args), kwargs)

    return Method(Builtin("tf.Module.with_name_scope", scoped))


@models.function(
    "random.Generator.from_seed",
    "random.Generator.from_non_deterministic_state",
    ignores="*args **kwargs",
)
def generator(rt: Runtime, *, alg: Value = NONE) -> Value:
    result = Trackable()
    state = VariableSpec(shape=(Dim(3 if is_none(alg) else None),), dtype="int64", trainable=False)
    result.attributes["_state_var"] = new_variable(rt, Name("StateVar"), state)
    return result
