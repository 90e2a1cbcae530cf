"""The paths of attributes under which a `.weights.h5` or `.keras` file has the weights."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.frameworks.base.variables import VariableValue, variables_in
from tflint_ckpt.frameworks.keras.built_in import BuiltInLayer
from tflint_ckpt.frameworks.keras.holdings import is_metric
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.naming import snake_name
from tflint_ckpt.frameworks.keras.optimizers import Generation, KerasOptimizer
from tflint_ckpt.frameworks.keras.saving.datasets import (
    EARLY_LAYERS,
    Datasets,
    is_ordered,
    is_subclassed,
)
from tflint_ckpt.frameworks.keras.vocabularies import LookupLayer, adapts_vocabulary
from tflint_ckpt.frameworks.objects.containers import is_walked
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.closures import captured
from tflint_ckpt.interpreter.containers import Container, List, Sequence
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.mappings import Dict, Set
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Elements, Unknown, Value
from tflint_ckpt.libraries.builtins.classes import Property

_BOOKKEEPING = frozenset({"_layers", "_metrics", "_losses", "_inbound_nodes", "_outbound_nodes"})
"""Keras 3 skips the attributes that every layer has, even when a subclass assigns to them."""


@dataclass
class _Visit:
    """Where an object was filed, and what lies below that path."""

    path: str
    variables: list[int] = field(default_factory=list)
    """Their places among those that were found."""
    paths: list[str] = field(default_factory=list)


@dataclass
class PathWalk:
    """A `.weights.h5` file files each object under the first path of attributes that finds it."""

    rt: Runtime
    found: Datasets
    is_keras_3: bool
    is_stored: bool
    """The paths are the file's. Otherwise the walk only finds what the model holds."""
    seen: set[int] = field(default_factory=set)
    visits: dict[int, _Visit] = field(default_factory=dict)
    above: list[_Visit] = field(default_factory=list)

    def visit(self, saveable: KerasLayer | KerasOptimizer, path: str) -> None:
        if earlier := self.visits.get(id(saveable)):
            if self.is_keras_3 and earlier.path:
                self._alias(earlier, path)
            return
        self.rt.exert(limits.NODE_EFFORT)
        self.seen.add(id(saveable))
        visit = self.visits[id(saveable)] = _Visit(path)
        self.found.places[id(saveable)] = path
        self.above.append(visit)
        for each in self.above:
            each.paths.append(path)
        self._file(saveable, path)
        self.above.pop()

    def _store(self, variables: list[Variable]) -> None:
        stored = self.found.variables
        for each in self.above:
            each.variables += range(len(stored), len(stored) + len(variables))
        stored += variables

    def _file(self, saveable: KerasLayer | KerasOptimizer, path: str) -> None:
        if isinstance(saveable, KerasOptimizer):
            state = self._numbered(Elements(saveable.variable_list().items), path)
            if saveable.variable_list().rest is not None:
                self.found.note_unknown(f"the weights of `{path}`")
            self._store([replace(variable, role=Role.SLOT) for variable in state])
            return
        own = self._numbered(saveable.stored_weights(), path)
        if self.is_keras_3 and is_metric(saveable):
            return
        self._store(own)
        if isinstance(saveable, LookupLayer) and saveable.table:
            self.found.vocabularies.append(saveable.table)
        if saveable.user_method("save_own_variables") or saveable.user_method("load_own_variables"):
            self.found.note_unknown(f"the values that `{saveable.type_name}` stores by itself")
        if is_unbuilt := saveable.is_built(self.rt) is False:
            self.found.growing.append(saveable)
        if not own and is_unbuilt:
            self.found.unbuilt.add(path)
        elif not own and not isinstance(saveable, BuiltInLayer) and not is_metric(saveable):
            self.found.weightless.add(path)
        unseen: list[Value] = []
        for name, child in self._children(saveable):
            if isinstance(inner := child.unwrap(), VariableValue | Const):
                unseen.append(inner)
                continue
            is_skipped = self.is_keras_3 and name in _BOOKKEEPING
            if not is_skipped:
                self._descend(inner, f"{path}/{name}".lstrip("/"))
            unseen += _held_by(child, set(), hidden=is_skipped)
        weights = saveable.own_weights()
        if others := [v for v in unseen if isinstance(v, VariableValue) and v not in weights.items]:
            taken = {variable.serial for variable in variables_in(List(weights))}
            others = [variable for variable in others if variable.serial not in taken]
            self.found.held += self._numbered(Elements(tuple(others)), path, len(own))

    def _alias(self, earlier: _Visit, path: str) -> None:
        """Keras 3 tries again, under each later path, to load a layer that failed."""
        stored, first = self.found.variables, f"{earlier.path}/"
        places = list(dict.fromkeys(earlier.variables))
        for place in places:
            variable = stored[place]
            below = (key for key in (variable.key, *variable.aliases) if key.startswith(first))
            more = tuple(f"{path}/{key.removeprefix(first)}" for key in below)
            stored[place] = replace(variable, aliases=variable.aliases + more)
        for each in self.above:
            each.variables += places
        self.found.weightless.difference_update(earlier.paths)

    def _numbered(self, weights: Elements, path: str, start: int = 0) -> list[Variable]:
        return [
            replace(
                record,
                key=f"{path}/vars/{index}".lstrip("/"),
                # Names play no part here.
                certain=record.certain or not weight.name.certain,
                layer=path,
                auto_names=(),
                name_origins=frozenset(),
            )
            for index, (weight, record) in enumerate(self.found.weights(weights, path), start)
        ]

    def _children(self, layer: KerasLayer) -> list[tuple[str, Value]]:
        """Keras goes through `dir(layer)`, which has its properties too."""
        rt, children = self.rt, dict(_properties(self.rt, layer))
        for name, value, certain in layer.tracked():
            children[name] = value if certain else Unknown(options=(value,))
        metrics = List(held) if not self.is_keras_3 and (held := layer.held_metrics()) else NONE
        if not self.is_keras_3:
            children["metrics"] = metrics
        if isinstance(layer, Model):
            if not self.is_keras_3:
                children["metrics"] = layer.all_metrics(rt)
            children |= {
                "layers": List(layer.layer_list(rt)),
                "optimizer": layer.option("optimizer"),
            }
            if not is_ordered(rt, layer):
                self.found.note_vague("the layers of this model and their order")
        has_graph = isinstance(layer, Model) and not is_subclassed(rt, layer)
        if self.is_keras_3:
            first = "layers" if has_graph else None
            return sorted(children.items(), key=lambda c: (c[0] != first, c[0][:1] == "_", c[0]))
        if self._files_by(Behaviour.SAVES_UNDER_LAYERS):
            return sorted(children.items(), reverse=True)
        children["_metrics"] = metrics
        if has_graph and isinstance(layer, Model):
            children[EARLY_LAYERS] = List(_listed_twice(rt, layer))
        return sorted(children.items())

    def _descend(self, value: Value, path: str) -> None:
        if saveable := _saveable(value):
            self.visit(saveable, path)
        elif isinstance(value, Container) and not is_walked(value):
            return
        elif isinstance(value, Sequence | Dict) and id(value) not in self.seen:
            self._members(value, path)
        elif isinstance(value, Set):
            if self._hides_layers(value) and not self._skips_sets():
                self._members(List(value.elements(self.rt)), path)
                self.found.note_unknown(f"the positions of the layers in the set `{path}`")
        elif self._hides_layers(value):
            self.found.note_vague(f"the layers under `{path}`")

    def _members(self, container: Sequence | Dict, path: str) -> None:
        """Members go by their class, and are counted. A dict's keys play no part."""
        if isinstance(container, Dict):
            sure, rest = container.pairs()
            members = Elements(tuple(value for _, value in sure), rest and rest[1])
        else:
            members = container.content
        is_listing = path.rpartition("/")[2] in ("layers", EARLY_LAYERS)
        if members.rest is not None and (is_listing or self._hides_layers(members.rest)):
            self.found.note_vague(f"the layers under `{path}`")
        counts = Counter[str]()
        self.seen.add(id(container))
        for member in (item.unwrap() for item in members.items):
            if saveable := _saveable(member):
                if id(saveable) in self.seen and not self._counts_repeats():
                    continue
                stem = snake_name(self.rt, saveable.package, _type_name(saveable))
            elif not isinstance(member, Container):
                if is_listing or self._hides_layers(member):
                    self.found.note_vague(f"the layers under `{path}`")
                continue
            elif not is_walked(member) or isinstance(member, Set):
                continue
            elif not self.is_keras_3 or (
                self._hides_layers(member) and not self.rt.has(Behaviour.SAVES_NESTED_LISTS)
            ):
                lost = Elements(tuple(_held_by(member, set(), hidden=True)))
                self.found.held += self._numbered(lost, path)
                continue
            else:
                stem = "container"
            self._descend(member, f"{path}/{stem}_{counts[stem]}".removesuffix("_0"))
            counts[stem] += 1
        self.seen.remove(id(container))

    def _files_by(self, behaviour: Behaviour) -> bool:
        """For a behaviour that changes only the paths, which is not assumed unless they count."""
        return self.rt.has(behaviour) if self.is_stored else self.rt.env.may_have(behaviour)

    def _skips_sets(self) -> bool:
        return self.is_keras_3 and self.rt.has(Behaviour.SKIPS_SETS)

    def _counts_repeats(self) -> bool:
        """Whether a member that was already filed still takes a number."""
        return self.is_keras_3 or not self._files_by(Behaviour.SKIPS_REPEATED_MEMBERS)

    def _hides_layers(self, value: Value, depth: int = 4) -> bool:
        inner = value.unwrap()
        if saveable := _saveable(inner):
            return id(saveable) not in self.seen
        members = inner.options if isinstance(inner, Unknown) else ()
        members = tuple(inner.parts()) if isinstance(inner, Container) else members
        return depth > 0 and any(self._hides_layers(member, depth - 1) for member in members)


def _listed_twice(rt: Runtime, model: Model) -> Elements:
    """Its layers, with a second place for each that has weights."""
    listed, members = model.layer_list(rt), list[Value]()
    for member in listed.items:
        layer = member.unwrap()
        has_weights = isinstance(layer, KerasLayer) and bool(layer.all_weights(rt).all)
        members += [member] * (2 if has_weights or adapts_vocabulary(member) else 1)
    return listed._replace(items=tuple(members))


def _saveable(value: Value) -> KerasLayer | KerasOptimizer | None:
    if isinstance(value, KerasOptimizer):
        return None if value.generation is Generation.LEGACY else value
    return value if isinstance(value, KerasLayer) else None


def _type_name(saveable: KerasLayer | KerasOptimizer) -> str:
    if isinstance(saveable.owner, Instance):
        return saveable.owner.cls.name
    if isinstance(saveable, Model) and saveable.class_name == "Model":
        return "Functional"
    return saveable.class_name


def _properties(rt: Runtime, layer: KerasLayer) -> Iterator[tuple[str, Value]]:
    if isinstance(layer, BuiltInLayer):
        yield from layer.properties(rt).items()
    owner = layer.owner
    for cls in owner.cls.mro if isinstance(owner, Instance) else ():
        for name, member in cls.attributes.items():
            if isinstance(member, Property) and isinstance(name, str):
                read = Builtin(name, lambda rt, name=name: rt.getattr(owner, name))
                if value := rt.paths.unless_raised("Exception", read):
                    yield name, value


def _held_by(value: Value, seen: set[int], *, hidden: bool = False) -> Iterator[Value]:
    """The variables in an attribute, less those of the layers that Keras finds there."""
    if id(value) in seen:
        return
    seen.add(id(value))
    inner = value.unwrap()
    if isinstance(inner, VariableValue):
        yield inner
    elif isinstance(inner, Container):
        hidden = hidden or isinstance(inner, Set) or not is_walked(inner)
        for part in inner.parts():
            yield from _held_by(part, seen, hidden=hidden)
    elif isinstance(inner, KerasLayer):
        if hidden:
            for part in (*inner.own_weights().items, *inner.sublayers()):
                yield from _held_by(part, seen, hidden=True)
    elif isinstance(inner, Function):
        for part in captured(inner.node, inner.closure):
            yield from _held_by(part, seen, hidden=True)
    elif "tf.Module" in (value.types or ()) and isinstance(value, Instance):
        for part in value.attributes.values():
            yield from _held_by(part, seen, hidden=True)
