"""Object-based checkpoints and SavedModels, from the graph of their objects."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tflint_ckpt.checkpoints.bundle import read_objects
from tflint_ckpt.checkpoints.object_graph import is_optimizer
from tflint_ckpt.checkpoints.outlines.configs import (
    configured,
    described,
    with_optimizer,
    with_positions,
)
from tflint_ckpt.checkpoints.outlines.object_names import with_names
from tflint_ckpt.checkpoints.outlines.scopes import Scoped, by_scope
from tflint_ckpt.checkpoints.outlines.slots import as_state, keras_slot, optimizer_kind, spellings
from tflint_ckpt.checkpoints.saved_model import decoded, keras_metadata, variables_prefix
from tflint_ckpt.checkpoints.tensors import decode_name
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.routes import VALUE, escaped

_POSITION = re.compile(r"layer(_with_weights)?-(\d{1,9})")
# The libraries' own lists of what other attributes hold.
_BOOKKEEPING = re.compile(
    r"keras_api|signatures|_?((non_)?trainable_|all_)?variables|regularization_losses"
    r"|_(in|out)bound_nodes|_compiled_trainable_state|_tracked"
)
_MAX_DEPTH = 100


@dataclass
class _Owner:
    number: int
    place: str
    attribute: str = ""
    is_layer: bool = False
    """It counts even without weights."""
    kind: str = ""
    weights: list[HeldWeight] = field(default_factory=list)
    children: list["_Owner"] = field(default_factory=list)


@dataclass
class _Edge:
    target: int
    path: str
    attribute: str = ""
    position: int | None = None
    """In a graph of layers."""


class _Objects:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.nodes, configs = read_objects(variables_prefix(checkpoint))
        self.left = dict(checkpoint.inventory.by_key)
        self.metadata: dict[int, Any] = {
            number: decoded(configs[key])
            for number in range(len(self.nodes))
            for key, _ in self._values(number)
            if key in configs
        }
        if checkpoint.format is Format.SAVED_MODEL:
            self.metadata |= keras_metadata(checkpoint)
        for number in range(len(self.nodes)):
            for key, name in self._values(number):
                if key in self.left:
                    self.left[key] = replace(self.left[key], name=name)
        self.optimizers: list[_Owner] = []
        self.graphs: set[str] = set()
        """The places of those that list their layers."""

    def outline(self) -> Outline:
        root = self._tree()
        slots = [(owner, list(self._slots(owner.number))) for owner in self.optimizers]
        trained = [each for owner in self.optimizers for each in self._trained(owner.number)]
        weights = [w.variable for owner in _walk(root) for w in owner.weights] + trained
        named = spellings((each.name, each) for each in weights)
        for owner, known in slots:
            state = list(self._state(owner.number))
            owner.kind = optimizer_kind([each.name for _, each in state])
            owner.weights = [_state(name, each, named) for name, each in state] + known
        outline = with_names(self._outline(root))
        # Keras 3 leaves out the layers of a list, but its optimizer and `export` have the weights.
        strays = [Scoped(_scoped_name(each), each) for each in (*trained, *self.left.values())]
        stray = by_scope("", "", strays)
        return self._configured(
            replace(
                outline,
                weights=outline.weights + stray.weights,
                children=outline.children + stray.children,
            ),
            {owner.place: self.metadata.get(owner.number) for owner in _walk(root)},
        )

    def _tree(self) -> _Owner:
        """Each object under its nearest holder, as in TensorFlow's keys."""
        root = _Owner(0, "")
        pending, seen = deque([root] if self.nodes else []), {0}
        while pending:
            owner = pending.popleft()
            if is_optimizer(self.nodes[owner.number]):
                self.optimizers.append(owner)
                continue
            owner.weights += (_table(each) for each in self._take(owner.number))
            for edge in self._edges(owner):
                if edge.target in seen or owner.place.count("/") > _MAX_DEPTH:
                    continue
                seen.add(edge.target)
                if edge.position is not None:
                    self.graphs.add(owner.place)
                if any(key.endswith(VALUE) for key, _ in self._values(edge.target)):
                    name = re.sub("^_(?=kernel$|embeddings$)", "", edge.attribute)
                    owner.weights += (HeldWeight(each, name) for each in self._take(edge.target))
                    continue
                place = f"{owner.place}/{edge.path}" if owner.place else edge.path
                is_layer = edge.position is not None or edge.target in self.metadata
                owner.children.append(_Owner(edge.target, place, edge.attribute, is_layer))
                pending.append(owner.children[-1])
        return root

    def _edges(self, owner: _Owner) -> list[_Edge]:
        """One for each object that it holds, with a graph's layers first and in order."""
        children = self._children(owner.number)
        edges: dict[int, _Edge] = {}
        start, graph = "", children
        if "_functional" in children:
            start, graph = "_functional/", self._children(children.pop("_functional"))
        if "_operations" in graph:
            owner.kind = "Sequential" if start else "Functional"
            for position, (name, target) in enumerate(self._children(graph["_operations"]).items()):
                edges[target] = _Edge(target, f"{start}_operations/{name}", position=position)
            children.pop("_operations", None)
        for name, target in children.items():
            if _BOOKKEEPING.fullmatch(name):
                continue
            edge = edges.setdefault(target, _Edge(target, escaped(name)))
            if not (layer := _POSITION.fullmatch(name)):
                edge.attribute = edge.attribute or name
            elif not layer[1]:
                edge.position = int(layer[2])
        return sorted(
            edges.values(), key=lambda e: len(self.nodes) if e.position is None else e.position
        )

    def _children(self, number: int) -> dict[str, int]:
        edges = (
            (decode_name(each.local_name), each.node_id) for each in self.nodes[number].children
        )
        return {name: target for name, target in edges if 0 <= target < len(self.nodes)}

    def _values(self, number: int) -> list[tuple[str, str]]:
        """The keys of an object's own tensors, and their names in the program that saved them."""
        stored = self.nodes[number].attributes if 0 <= number < len(self.nodes) else ()
        return [(decode_name(each.checkpoint_key), decode_name(each.full_name)) for each in stored]

    def _take(self, number: int) -> list[Variable]:
        keys = (key + end for key, _ in self._values(number) for end in ("", "-keys", "-values"))
        return [self.left.pop(key) for key in keys if key in self.left]

    def _slots(self, optimizer: int) -> Iterator[HeldWeight]:
        for slot in self.nodes[optimizer].slot_variables:
            primary = next((key for key, _ in self._values(slot.original_variable_node_id)), "")
            for variable in self._take(slot.slot_variable_node_id):
                yield HeldWeight(as_state(variable), decode_name(slot.slot_name), primary)

    def _trained(self, optimizer: int) -> list[Variable]:
        listed = self._children(optimizer).get("_trainable_variables")
        targets = () if listed is None else self._children(listed).values()
        return [variable for target in targets for variable in self._take(target)]

    def _state(self, optimizer: int) -> Iterator[tuple[str, Variable]]:
        """All that it holds at any depth, with the attribute of what it holds directly."""
        pending, seen = deque(self._children(optimizer).items()), {optimizer}
        while pending:
            name, number = pending.popleft()
            if number not in seen:
                seen.add(number)
                yield from ((name, variable) for variable in self._take(number))
                pending += (("", target) for target in self._children(number).values())

    def _outline(self, owner: _Owner) -> Outline:
        children = ((each, self._outline(each)) for each in owner.children)
        return Outline(
            place=owner.place,
            kind=owner.kind,
            is_optimizer=is_optimizer(self.nodes[owner.number]) if self.nodes else False,
            attribute=owner.attribute,
            weights=_with_roles(owner.weights),
            children=tuple(o for each, o in children if each.is_layer or o.weights or o.children),
        )

    def _configured(self, outline: Outline, metadata: Mapping[str, Any]) -> Outline:
        children = tuple(self._configured(each, metadata) for each in outline.children)
        own = metadata.get(outline.place)
        outline = configured(replace(outline, children=children), described(own))
        if outline.place in self.graphs:
            outline = with_positions(outline)
        return with_optimizer(outline, isinstance(own, dict) and own.get("training_config"))


def object_outline(checkpoint: Checkpoint) -> Outline:
    return _Objects(checkpoint).outline()


def _walk(owner: _Owner) -> Iterator[_Owner]:
    yield owner
    for child in owner.children:
        yield from _walk(child)


def _scoped_name(variable: Variable) -> list[str]:
    return (variable.name or "Variable").split("/")


def _state(attribute: str, variable: Variable, weights: Mapping[str, Variable]) -> HeldWeight:
    if attribute:
        return HeldWeight(as_state(variable), attribute.removeprefix("_"))
    return keras_slot(variable, variable.name, weights)


def _table(variable: Variable) -> HeldWeight:
    """A tensor that is no variable's. A lookup layer empties its counts after `adapt`."""
    name = variable.key.rpartition("/")[2]
    is_table = name in ("table-keys", "table-values")
    if (
        is_table
        and "token_counts/" not in variable.key
        and "token_document_counts/" not in variable.key
    ):
        return HeldWeight(replace(variable, role=Role.VOCABULARY), name)
    return HeldWeight(replace(variable, role=Role.OTHER) if is_table else variable, name)


def _with_roles(weights: list[HeldWeight]) -> tuple[HeldWeight, ...]:
    """`count` and `total` are a metric's only where their owner has no learned weight."""
    if not any(each.variable.is_model_state for each in weights):
        return tuple(weights)
    return tuple(
        each._replace(variable=replace(each.variable, role=Role.WEIGHT))
        if each.variable.role is Role.OTHER
        else each
        for each in weights
    )
