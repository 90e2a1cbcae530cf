"""The objects that can be reached from a root, and the keys of their variables."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, singledispatch
from itertools import pairwise
from typing import NamedTuple

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.identity import Repeats
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import MAY_MISS_LAYERS, Gap, Inventory, Variable
from tflint_ckpt.core.routes import MAX_PATH_LENGTH, VALUE, Route, routes, slot_routes
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.layers.layer import Layer
from tflint_ckpt.frameworks.objects.construction import (
    Constructions,
    Makeup,
    Surroundings,
    inventory_of,
    is_unmodelled,
    makeup,
)
from tflint_ckpt.frameworks.objects.containers import is_wrapped
from tflint_ckpt.frameworks.v1.optimizers import V1Optimizer
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.closures import captured
from tflint_ckpt.interpreter.containers import Container, List, Sequence, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, options_of

Hazard = Callable[[frozenset[int], Iterable[Variable]], list[Variable] | None]
"""Given the earlier and the newest variables since a restore, the newest that get no value.

It strikes once, and gives None until then.
"""


class Edge(NamedTuple):
    name: str
    value: Value
    """Anything. What TensorFlow does not track is passed over."""
    certain: bool = True


class TrackedSlot(NamedTuple):
    primary: VariableValue
    name: str
    variable: VariableValue


class Links(NamedTuple):
    """What an object adds to the graph."""

    edges: Iterable[Edge] = ()
    slots: Iterable[TrackedSlot] = ()
    gap: str | None = None
    vague: str | None = None
    """A gap that says only that some part is not known."""
    tables: Iterable[Variable] = ()
    """Entries that are no variables, with keys that continue the object's path."""
    refuses_legacy: bool = False
    """It raises when it is handed the state of a legacy optimizer."""
    missed: Hazard | None = None
    isolated: Callable[[], bool] = lambda: False
    """Whether the run's earlier gaps have no bearing on what lies below it."""
    makes_slots: bool = False
    """An eager restore has it create the saved slots that it lacks."""


_LEAF = Links()


class Trackable(Native):
    """An object that tracks what is assigned to its attributes."""

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if isinstance(self.attributes.own(name), Const):
            # Tracking starts only now, and its order decides between paths of equal length.
            super().set_attribute(rt, name, None)
        super().set_attribute(rt, name, value)

    def links(self, rt: Runtime, exported: bool) -> Links:
        return Links(edges_of(rt, self.attributes))


@makeup.register
def _makeup(native: Trackable, rt: Runtime) -> Makeup:
    has_nothing = all(type(value) is Const for value in native.attributes.held())
    return Makeup(native.attributes, is_unbuilt=has_nothing)


@makeup.register
def _makeup_of_layer(native: Layer, rt: Runtime) -> Makeup:
    return Makeup(native.attributes, is_unbuilt=True)


def edges_of(rt: Runtime, entries: Entries) -> list[Edge]:
    return [Edge(key.text(rt), value, certain) for key, value, certain in entries.listing()]


def numbered(sequence: Sequence) -> list[Edge]:
    items, rest, _ = sequence.content
    edges = [Edge(str(index), item) for index, item in enumerate(items)]
    return edges if rest is None else [*edges, Edge(HOLE, rest, False)]


@singledispatch
def links(native: Value, rt: Runtime, exported: bool) -> Links | None:
    """None for what is not tracked. `exported` asks for the graph of a SavedModel."""
    return native.links(rt, exported) if isinstance(native, Trackable) else None


@links.register
def _layer(native: Layer, rt: Runtime, exported: bool) -> Links:
    edges = edges_of(rt, native.attributes)
    weights = (edge for edge in edges if edge.value not in native.own_variables)
    return Links(weights, gap=f"the object paths of `{native.class_name}` are not modelled")


@links.register
def _optimizer(native: V1Optimizer, rt: Runtime, exported: bool) -> Links:
    scalars, slots = [], []
    for key, variable in native.state.items():
        match key, variable:
            case (str(name), int(serial)), VariableValue() as slot:
                slots.append(TrackedSlot(native.primaries[serial], name, slot))
            case (str(name), _), _:
                scalars.append(Edge(name, variable))
    return Links(scalars, slots, makes_slots=True)


def _links(rt: Runtime, value: Value, exported: bool) -> Links | None:
    native = value.unwrap()
    if isinstance(native, VariableValue):
        return _LEAF
    if isinstance(native, Tuple) and rt.env.may_have(Behaviour.TRACKS_TUPLES):
        edges = numbered(native)
        fields = value.cls.lookup("_fields") if isinstance(value, Instance) else None
        names = fields.elements(rt).items if fields else ()
        named = [Edge(n.text(rt), edge.value) for n, edge in zip(names, edges, strict=False)]
        return Links([*named, *edges])
    if isinstance(value, List) and is_wrapped(value):
        return Links(numbered(value))
    if isinstance(value, Dict) and is_wrapped(value):
        return Links(edges_of(rt, value.entries))
    return links(native, rt, exported)


def is_tracked(rt: Runtime, value: Value) -> bool:
    return all(_links(rt, option, False) is not None for option in options_of(value))


def node_of(value: Value) -> Hashable:
    native = value.unwrap()
    return native.key() if isinstance(native, VariableValue) else id(native)


class ObjectGraph:
    """What TensorFlow sees from a root. `attached` are further children of the root."""

    def __init__(
        self, rt: Runtime, root: Value, attached: Iterable[Edge] = (), *, exported: bool = False
    ) -> None:
        self._rt, self._exported = rt, exported
        self._values: dict[Hashable, Value] = {}
        self._children: dict[Hashable, list[tuple[str, Hashable]]] = {}
        self._unsure: set[tuple[Hashable, Hashable]] = set()
        self._slots: list[tuple[Hashable, TrackedSlot]] = []
        self._tables: list[tuple[Hashable, Variable]] = []
        self._pending: list[tuple[Hashable, Iterable[Edge]]] = []
        self.gaps: list[str] = []
        self._vague: list[str] = []
        self._unknowns: list[tuple[Hashable, str, Value]] = []
        """The edges to what has no model, each with its parent."""
        attached = list(attached)
        self.root, self.attached = root, attached
        self._places = _places(rt, root, attached)
        self._constructions = Constructions()
        self.links: list[Links] = []
        start = node_of(root)
        if not self._admit(start, root):
            self.gaps.append("it is not known which object is saved or restored")
            self._children[start] = []
        self._pending.append((start, attached))
        for parent, edges in self._pending:
            self._connect(parent, edges)
        rt.exert(limits.NODE_EFFORT * len(self._values))
        self._routes = routes(start, self._children.__getitem__)
        if not self._values.keys() <= self._routes.keys():
            self.gaps.append(f"paths of more than {MAX_PATH_LENGTH:,} characters are not followed")

    def _admit(self, node: Hashable, value: Value) -> bool:
        if node in self._values:
            return True
        if (found := _links(self._rt, value, self._exported)) is None:
            return False
        self._values[node], self._children[node] = value, []
        self._pending.append((node, found.edges))
        if found is not _LEAF:
            self._slots += [(node, slot) for slot in found.slots]
            self._tables += [(node, table) for table in found.tables]
            self.gaps += filter(None, [found.gap])
            self._vague += filter(None, [found.vague])
        self.links.append(found)
        return True

    def _connect(self, parent: Hashable, edges: Iterable[Edge]) -> None:
        for name, value, certain in edges:
            if type(value) is Const:
                continue
            for option in options_of(value):
                if self._admit(node := node_of(option), option):
                    self._children[parent].append((name, node))
                    if not certain or option is not value or HOLE in name:
                        self._unsure.add((parent, node))
                    continue
                self._unknowns.append((parent, name, option))
                if isinstance(option, Unknown) and any(map(_is_variable, option.sources)):
                    self._vague.append(f"it is not known what `{name}` holds")

    @property
    def objects(self) -> list[Value]:
        return list(self._values.values())

    def place_of(self, value: Value) -> str | None:
        found = self._routes.get(node_of(value))
        return found[0][0].removesuffix("/") if found else None

    def is_kept_in(self, later: ObjectGraph) -> bool:
        """Whether its layers, variables and unknown parts are still in their places."""
        rt, ours = self._rt, self._parts()
        for value in self._places.values():
            if not (
                isinstance(value, Unknown) or is_tracked(rt, value) or is_unmodelled(rt, value)
            ):
                return False
        identities = [value.identity for value in ours.values() if value.identity]
        is_steady = all(identity.repeats is Repeats.ALWAYS for identity in identities)
        is_kept = later is self or ours.keys() <= later._parts().keys()
        return bool(ours) and is_steady and is_kept

    def _parts(self) -> dict[tuple[str, Hashable], Value]:
        """What holds state, by its first path and its node. A `Checkpoint`'s counter aside."""
        parts = dict(self._known_parts)
        for parent, name, value in self._unknowns:
            path = f"{found[0][0] if (found := self._routes.get(parent)) else HOLE}{name}/"
            if path != "save_counter/" and (path in self._places or is_unmodelled(self._rt, value)):
                parts[path, node_of(value)] = value
        return parts

    @cached_property
    def _known_parts(self) -> dict[tuple[str, Hashable], Value]:
        return {
            (found[0][0], node): value
            for node, value in self._values.items()
            if isinstance(value.unwrap(), (Layer, VariableValue))
            if (found := self._routes.get(node)) and found[0][0] != "save_counter/"
        }

    def slot_makers(self) -> frozenset[str]:
        linked = zip(self._values, self.links, strict=True)
        makers = (node for node, links in linked if links.makes_slots)
        return frozenset(path or "/" for node in makers for path, _ in self._routes.get(node, ()))

    def _entry(self, value: Value, found: list[Route[Hashable]]) -> Variable | None:
        if not (isinstance(value, VariableValue) and found and (record := value.record)):
            return None
        key, *aliases = dict.fromkeys([f"{path or '/'}{VALUE}" for path, _ in found])
        entry = replace(record, key=key, aliases=tuple(aliases), auto_names=())
        return entry if self._unsure.isdisjoint(pairwise(found[0][1])) else entry.in_doubt()

    def _entries(self) -> Iterator[Variable | None]:
        for node, value in self._values.items():
            yield self._entry(value, self._routes.get(node, []))
        for node, table in self._tables:
            if found := self._routes.get(node):
                key, *aliases = dict.fromkeys(path + table.key for path, _ in found)
                certain = self._unsure.isdisjoint(pairwise(found[0][1]))
                yield replace(table, key=key, aliases=tuple(aliases), certain=certain)
        for optimizer, (primary, name, slot) in self._slots:
            paths = self._routes.get(node_of(primary), []), self._routes.get(optimizer, [])
            if entry := self._entry(slot, slot_routes(*paths, name)):
                along = (pair for found in paths for pair in pairwise(found[0][1]))
                yield entry if self._unsure.isdisjoint(along) else entry.in_doubt()

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        by_key: dict[str, Variable] = {}
        for entry in filter(None, self._entries()):
            by_key.setdefault(entry.key, entry)
        return tuple(by_key.values())

    def inventory(self) -> Inventory:
        self._rt.exert(limits.NODE_EFFORT * len(self._values))
        vague, others = (
            [Gap(self._rt.location, m) for m in each] for each in (self._vague, self.gaps)
        )
        if self._may_miss_layers():
            others.append(Gap(self._rt.location, MAY_MISS_LAYERS))
        is_isolated = bool(self.links) and self.links[0].isolated()
        given = Surroundings(self._places, vague, others, is_isolated)
        return inventory_of(self._rt, self.variables, given, self._constructions.of)

    def untracked(self) -> tuple[Variable, ...]:
        """The variables that its objects hold in ways that TensorFlow does not follow."""
        records = (each.record for each in self._untracked if isinstance(each, VariableValue))
        return tuple(sorted(filter(None, records), key=lambda variable: variable.serial))

    def _may_miss_layers(self) -> bool:
        """Whether untracked containers hold layers whose variables are too vague for a warning."""
        rt = self._rt
        return any(
            (is_unmodelled(rt, part) and rt.findings.was_applied(part))
            or (holder.is_vague and isinstance(part.unwrap(), Layer))
            for holder, part in self._in_untracked_containers
        )

    @cached_property
    def _in_untracked_containers(self) -> list[tuple[Container, Value]]:
        reached = self._values.keys() | {node_of(value) for *_, value in self._unknowns}
        return [
            (holder, part)
            for holder in self._untracked
            if isinstance(holder, Container)
            for member in holder.parts()
            if type(member) is not Const
            for part in options_of(member)
            if node_of(part) not in reached
        ]

    @cached_property
    def _untracked(self) -> list[Value]:
        found, seen, pending = [], set(self._values), self.objects
        while pending:
            for value in _held(pending.pop()):
                if type(value) is not Const and (node := node_of(value)) not in seen:
                    seen.add(node)
                    pending.append(value)
                    found.append(value)
        return found


def _places(rt: Runtime, root: Value, attached: list[Edge]) -> dict[str, Value]:
    """The children of a `Checkpoint` count one by one, since a restore may ask for only some."""
    places = {"": root}
    if isinstance(root, Trackable) and root.types == ("tf.train.Checkpoint",):
        edges = [edge for edge in edges_of(rt, root.attributes) if edge.name != "save_counter"]
        if all(edge.certain for edge in edges):
            places, attached = {}, edges
    return places | {f"{edge.name}/": edge.value for edge in attached if edge.value is not root}


def _is_variable(value: Value) -> bool:
    return isinstance(value, VariableValue)


def _held(value: Value) -> list[Value]:
    held = value.attributes.held() if isinstance(value, (Instance, Native)) else []
    native = value.unwrap()
    if isinstance(native, (Container, Layer)):
        held += native.parts()
    elif isinstance(native, Function):
        held += captured(native.node, native.closure)
    return held
