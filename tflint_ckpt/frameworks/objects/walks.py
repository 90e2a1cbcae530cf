"""One walk of an object graph serves its saves and restores, until something in it changes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.frameworks.objects.graph import Edge, ObjectGraph
from tflint_ckpt.frameworks.objects.unchanged import WalkedState
from tflint_ckpt.interpreter.heap import watching
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


class Walk:
    def __init__(self, rt: Runtime, root: Value, attached: list[Edge], exported: bool) -> None:
        self.rt, self._held = rt, (root, attached)
        with watching() as reads:
            self.graph = ObjectGraph(rt, root, attached, exported=exported)
            self.variables, self.untracked = self.graph.variables, self.graph.untracked()
        self.state = WalkedState(rt, reads, self.graph.objects)
        self._inventory: tuple[object, Inventory] | None = None

    def inventory(self, occasion: object = None) -> Inventory:
        """It also depends on the gaps so far, and so is shared only within one `occasion`."""
        if occasion is None or self._inventory is None or self._inventory[0] != occasion:
            self._inventory = occasion, self.graph.inventory()
            self.state.accept_fields()
        return self._inventory[1]


class _Walks(dict[Hashable, Walk]):
    """The latest of each root."""


def walk(rt: Runtime, root: Value, attached: Iterable[Edge], *, exported: bool = False) -> Walk:
    walks, edges = rt.state(_Walks), list(attached)
    if exported:
        # It has lists of weights and metrics that Keras computes, from more than the walk sees.
        return Walk(rt, root, edges, exported)
    key = id(root), *((name, id(value), certain) for name, value, certain in edges)
    if key not in walks or not walks[key].state.holds():
        walks[key] = Walk(rt, root, edges, exported)
    return walks[key]
