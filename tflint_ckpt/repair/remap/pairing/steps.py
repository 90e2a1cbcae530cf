"""What one level of an outline tells: which words the user chose, and which only count."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property

from tflint_ckpt.checkpoints.outlines.classes import split_number
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.restore.matching.renames import modern_parts

Words = tuple[str, ...]
"""A name in lower case and without punctuation, so that `Conv1` is `conv_1`."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_POSITION = re.compile(r"((layer(_with_weights)?-)?\d+)?")
_UNNAMED = re.compile(r"|[vV]ariable(_\d+)?|\d+")
_SHORT_FOR = {"w": "kernel", "W": "kernel", "weight": "kernel", "b": "bias"}


def words(text: str) -> Words:
    return tuple(word.lower() for word in _WORD.findall(text))


def squeezed(text: str) -> str:
    """The same for a class and for the names that Keras makes of it."""
    return "".join(words(text))


@dataclass(eq=False)
class Link:
    node: Outline
    parent: "Link | None" = None
    name: Words = ()
    """Empty unless the user chose it."""
    attribute: Words = ()
    """Empty unless it is the user's word, and no position."""
    automatic: tuple[str, int] | None = None
    """The stem and number of a name that the library chose."""
    index: tuple[str, int] | None = None
    """A list or the layers of a graph, and its position there."""
    rank: int | None = None
    """In an object-based checkpoint, its place in the order of assignments to its parent."""
    counts_per_scope: bool = False
    """Automatic numbers start again in each scope, as in TensorFlow 1."""
    may_hide_attribute: bool = False
    """Both sides are Keras's own files, which count some attributes in place of naming them."""
    is_outer: bool = False
    children: list["Link"] = field(default_factory=list)

    @property
    def spelled(self) -> str:
        attribute = self.node.attribute
        return attribute if self.attribute or attribute.isdigit() else ""

    @property
    def labels(self) -> set[Words]:
        return {self.name, self.attribute} - {()}

    @cached_property
    def is_graph(self) -> bool:
        node = self.node
        is_wired = node.kind == "Sequential" or any(c.inputs is not None for c in node.children)
        return is_wired and node.is_ordered

    @cached_property
    def upstream(self) -> Set[str] | None:
        """In a graph, the places of all the layers whose results reach it."""
        if not (self.parent and self.parent.is_graph):
            return None
        layers = self.parent.node.children
        if self.parent.node.kind == "Sequential":
            return {layer.place for layer in layers[: layers.index(self.node)]}
        inputs = {layer.place: layer.inputs or () for layer in layers}
        found, waiting = set[str](), list(self.node.inputs or ())
        while waiting:
            if (place := waiting.pop()) not in found:
                found.add(place)
                waiting += inputs.get(place, ())
        return found


@dataclass(frozen=True)
class StepReader:
    """Reads one side's outline, with what the other side adds to that."""

    matching: Matching
    other: Outline
    other_matching: Matching

    @cached_property
    def _classes(self) -> set[str]:
        return {squeezed(node.kind) for node in self.other.walk() if node.is_custom}

    @cached_property
    def _chosen(self) -> set[str]:
        """The user may write `name="dense_2"`, which only the code shows."""
        return {n.name for n in self.other.walk() if _is_of_code(n) and not n.is_numbered}

    def read(self, node: Outline, parent: Link | None = None, position: int = 0) -> Link:
        step = Link(node, parent, counts_per_scope=self.matching is Matching.NAME)
        step.may_hide_attribute = self.matching is self.other_matching is Matching.PATH
        stem, number = split_number(node.name)
        is_automatic = node.is_numbered
        if not _is_of_code(node):
            is_automatic |= squeezed(stem) in self._classes
            is_automatic &= node.name not in self._chosen
        if node.name and is_automatic:
            step.automatic = stem, number
        elif parent:
            step.name = words(node.name)
        if not _POSITION.fullmatch(node.attribute):
            step.attribute = words(node.attribute)
        step.index = self._index(node, parent, position) if parent else None
        if parent and parent.node.is_ordered and self.matching is Matching.OBJECT:
            step.rank = position if step.attribute else None
        step.children = [self.read(child, step, i) for i, child in enumerate(node.children)]
        return step

    def _index(self, node: Outline, parent: Link, position: int) -> tuple[str, int] | None:
        if self.matching is Matching.NAME and node.attribute.isdigit():
            return "", int(node.attribute)  # A cell of a MultiRNNCell.
        is_listed = parent.is_graph or _POSITION.fullmatch(node.attribute)
        if is_listed and parent.node.is_ordered and self.matching is not Matching.NAME:
            return "", position
        # Keras's own files count the members of a container class by class.
        is_counted = node.place.rstrip("/").rpartition("/")[2] != node.attribute
        if self.matching is Matching.PATH and is_counted:
            is_comparable = self.other_matching is Matching.PATH or not _is_of_code(node)
            return split_number(node.place.rstrip("/")) if is_comparable else None
        return None


def _is_of_code(node: Outline) -> bool:
    return any(weight.variable.stack for each in node.walk() for weight in each.weights)


def weight_step(node: Outline, position: int, owner: Link) -> Link:
    (weight,) = node.weights
    step = Link(node, owner, counts_per_scope=owner.counts_per_scope)
    folder, _, last = weight.variable.key.rpartition("/")
    if not owner.counts_per_scope or owner.node.order is not None:
        step.index = (
            "weights",
            int(last) if folder.endswith("vars") and last.isdigit() else position,
        )
    if not _UNNAMED.fullmatch(weight.name):
        step.attribute = words(modern_name(weight.name))
    elif owner.counts_per_scope and weight.name:
        step.automatic = split_number(weight.name)
    return step


def modern_name(weight: str) -> str:
    return _SHORT_FOR.get(weight) or "/".join(modern_parts(weight))
