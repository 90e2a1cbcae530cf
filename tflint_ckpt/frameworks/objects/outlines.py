"""The outline of what a save or a restore covers, made from the program's own objects."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch

from tflint_ckpt.core.inventory import Gap, Hides, Inventory, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.routes import ATTRIBUTES
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.layers.layer import snake_case
from tflint_ckpt.frameworks.objects.graph import (
    Edge,
    ObjectGraph,
    Trackable,
    edges_of,
    links,
    node_of,
    numbered,
)
from tflint_ckpt.frameworks.objects.module import TfModule
from tflint_ckpt.frameworks.v1.optimizers import V1Optimizer
from tflint_ckpt.interpreter.containers import Sequence as Listed
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Value, options_of

_HARMLESS = (Hides.FAILURE, Hides.LIKELY_NOTHING, Hides.NOTHING, Hides.SLOTS)


@dataclass(frozen=True)
class Contents:
    """What one object holds itself, whatever the format."""

    head: Outline
    """Without its place, weights and children."""
    edges: Sequence[Edge] = ()
    """An empty name stands for one that no attribute holds."""
    weights: Sequence[tuple[Value, str]] = ()
    """Those that it keeps a list of, each with its name."""
    primaries: Mapping[int, VariableValue] = field(default_factory=dict)
    """The weight of each slot, by the slot's serial number."""
    wiring: Mapping[Hashable, Sequence[Value]] = field(default_factory=dict)
    """What feeds each of its layers."""
    is_container: bool = False


@singledispatch
def contents_of(native: Value, rt: Runtime) -> Contents | None:
    """None for what holds no weights."""
    return None


@contents_of.register
def _sequence(native: Listed, rt: Runtime) -> Contents:
    kind = "tuple" if isinstance(native, Tuple) else "list"
    return Contents(Outline(kind=kind), numbered(native), is_container=True)


@contents_of.register
def _dict(native: Dict, rt: Runtime) -> Contents:
    return Contents(Outline(kind="dict"), edges_of(rt, native.entries), is_container=True)


@contents_of.register
def _trackable(native: Trackable, rt: Runtime) -> Contents:
    owner = native.owner
    library = (native.types or ("",))[0].rpartition(".")[2]
    kind = owner.cls.name if isinstance(owner, Instance) else library
    name = native.label.text if isinstance(native, TfModule) else ""
    head = Outline(
        kind=kind,
        is_custom=isinstance(owner, Instance),
        name="" if HOLE in name else name,
        is_numbered=bool(name) and name == snake_case(kind),
        order=native.attributes.born,
    )
    return Contents(head, edges_of(rt, native.attributes))


@contents_of.register
def _optimizer(native: V1Optimizer, rt: Runtime) -> Contents | None:
    if (found := links(native, rt, False)) is None:
        return None
    slots = list(found.slots)
    return Contents(
        Outline(kind=(native.types or ("",))[0].rpartition(".")[2], is_optimizer=True),
        weights=[(e.value, e.name) for e in found.edges] + [(s.variable, s.name) for s in slots],
        primaries={slot.variable.serial: slot.primary for slot in slots},
    )


def known_values(arguments: Mapping[str, Value]) -> dict[str, object]:
    """None is left out, since it may stand for a default that has no model."""
    known = {}
    for name, value in arguments.items():
        try:
            known[name] = value.plain()
        except NotKnown:
            continue
    return {name: value for name, value in known.items() if value is not None}


@dataclass(eq=False)
class _Holder:
    contents: Contents
    attribute: str
    place: str | None
    """None for what the format passes over."""
    weights: list[HeldWeight] = field(default_factory=list)
    children: dict[Hashable, _Holder] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)


@dataclass
class OutlineBuilder:
    """What is held twice goes where the shortest path leads, as in TensorFlow's format."""

    rt: Runtime
    inventory: Inventory
    place_of: Callable[[Value, str], str | None]
    """Given an object and the place of its parent."""
    is_by_object: bool = False
    """Otherwise a layer owns the variables in its lists."""
    homes: Mapping[int, str] = field(default_factory=dict)
    """For a variable that has a key in each of several layers, the place of its own."""
    _owners: dict[Hashable, _Holder] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._stored, self._repeats = dict[int, Variable](), dict[int, tuple[str, ...]]()
        for variable in self.inventory.variables:
            serial = variable.serial
            if self.homes.get(serial, variable.layer) == variable.layer:
                self._stored[serial] = variable
            else:
                self._repeats[serial] = (*self._repeats.get(serial, ()), variable.key)
        self._left = dict(self._stored)

    def outline(self, root: Value, attached: Iterable[Edge] = ()) -> Outline:
        found = contents_of(root.unwrap(), self.rt) or Contents(Outline())
        top = _Holder(replace(found, edges=[*found.edges, *attached]), "", "")
        top.gaps += _hiding_weights(self.inventory)
        self._owners[node_of(root)], pending = top, [top]
        for owner in pending:
            self._take_weights(owner)
            pending += self._take_children(owner)
        self._place_the_rest()
        return self._finished(top, None)

    def _take_weights(self, owner: _Holder) -> None:
        found = owner.contents
        listed = [*found.weights, *((edge.value, edge.name) for edge in found.edges)]
        if self.is_by_object:
            containers = (e.value.unwrap() for e in found.edges)
            inside = {
                node_of(p) for c in containers if isinstance(c, Listed | Dict) for p in c.parts()
            }
            inside -= {node_of(edge.value) for edge in found.edges}
            listed = [each for each in listed if node_of(each[0]) not in inside]
        for value, name in listed:
            if not isinstance(variable := value.unwrap(), VariableValue):
                continue
            if variable.serial in self.homes and self.homes[variable.serial] != owner.place:
                continue
            if stored := self._left.pop(variable.serial, None):
                primary = found.primaries.get(variable.serial)
                weight = primary and (self._stored.get(primary.serial) or primary.record)
                slot_of, repeats = (
                    weight.key if weight else "",
                    self._repeats.get(stored.serial, ()),
                )
                owner.weights.append(HeldWeight(stored, name, slot_of, repeats))
            elif (
                (lost := variable.record)
                and lost.is_model_state
                and lost.serial not in self._stored
            ):
                message = f"this kind of restore passes over {lost.key}, so no file can fill it"
                owner.gaps.append(Gap(lost.location or self.rt.location, message))

    def _take_children(self, owner: _Holder) -> Iterable[_Holder]:
        for name, held, _ in owner.contents.edges:
            for value in options_of(held):
                if (node := node_of(value)) in self._owners:
                    continue
                if found := contents_of(value.unwrap(), self.rt):
                    place = self.place_of(value, owner.place or "")
                    if place is None and found.is_container:
                        place = f"{owner.place or ''}/{name}".lstrip("/")
                    self._owners[node] = owner.children[node] = _Holder(found, name, place)
        return owner.children.values()

    def _place_the_rest(self) -> None:
        """The library's own state, such as a metric's, goes to the nearest owner above its key."""
        places = {each.place: each for each in reversed(self._owners.values())}
        for variable in self._left.values():
            path, attributes, name = variable.key.partition(f"/{ATTRIBUTES}")
            place = path
            while place not in places:
                place = place.rpartition("/")[0]
            own = path.removeprefix(place).lstrip("/") or name
            places[place].weights.append(HeldWeight(variable, own if attributes else ""))

    def _finished(self, owner: _Holder, inputs: Sequence[Value] | None) -> Outline:
        children, gaps = [], [*owner.contents.head.gaps, *owner.gaps]
        for node, child in owner.children.items():
            made = self._finished(child, owner.contents.wiring.get(node))
            is_empty = child.contents.is_container and not made.children
            has_weights = any(each.weights for each in made.walk())
            if has_weights or not (is_empty or child.place is None):
                children.append(made)
            else:
                gaps += (gap for each in made.walk() for gap in each.gaps)
        sources = (self._owners.get(node_of(each)) for each in inputs or ())
        return replace(
            owner.contents.head,
            place=owner.place or "",
            attribute=owner.attribute,
            inputs=None if inputs is None else tuple(s.place for s in sources if s and s.place),
            weights=tuple(owner.weights),
            children=tuple(children),
            gaps=tuple(dict.fromkeys(gaps)),
        )


def _hiding_weights(inventory: Inventory) -> list[Gap]:
    serious = {block.gap for block in inventory.blocks if block.hides not in _HARMLESS}
    harmless = {block.gap for block in inventory.blocks} - serious
    harmless |= inventory.of_optimizers | inventory.remote
    return [gap for gap in inventory.gaps if gap not in harmless]


def object_outline(
    rt: Runtime, graph: ObjectGraph, inventory: Inventory, missed: Iterable[Variable] = ()
) -> Outline:
    """`missed` are the variables that a deferred restore does not reach."""
    builder = OutlineBuilder(rt, inventory, lambda value, _: graph.place_of(value), True)
    outline = builder.outline(graph.root, graph.attached)
    late = (
        Gap(
            variable.location or rt.location,
            f"{variable.name} is made too late to be restored; build the model before the restore",
        )
        for variable in missed
    )
    return replace(outline, gaps=(*outline.gaps, *late))
