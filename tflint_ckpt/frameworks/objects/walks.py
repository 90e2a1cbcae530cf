"""One walk of an object graph serves its saves and restores, until something in it changes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import chain

from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.frameworks.objects.graph import Edge, ObjectGraph
from tflint_ckpt.interpreter.heap import Readings, are_identical, watching
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


class Walk:
    def __init__(self, rt: Runtime, root: Value, attached: list[Edge]) -> None:
        self._rt, self._held = rt, (root, attached)
        with watching() as reads:
            self.graph = ObjectGraph(rt, root, attached)
            self.variables, self.untracked = self.graph.variables, self.graph.untracked()
        self._objects = [vars(each.unwrap()).values() for each in self.graph.objects]
        self._found, self._fields, self._env = Readings(reads), self._present_fields(), rt.env
        self._inventory: tuple[object, Inventory] | None = None

    def _present_fields(self) -> list[object]:
        """The heap does not see who reads these."""
        return list(chain.from_iterable(self._objects))

    def holds(self) -> bool:
        is_same = self._env is self._rt.env and self._found.hold()
        return is_same and are_identical(self._fields, self._present_fields())

    def inventory(self, occasion: object) -> Inventory:
        """It also depends on the gaps so far, and so is shared only within one `occasion`."""
        if self._inventory is None or self._inventory[0] != occasion:
            self._inventory = occasion, self.graph.inventory()
        return self._inventory[1]


class _Walks(dict[Hashable, Walk]):
    """The latest of each root."""


def walk(rt: Runtime, root: Value, attached: Iterable[Edge]) -> Walk:
    walks, edges = rt.state(_Walks), list(attached)
    key = id(root), *((name, id(value), certain) for name, value, certain in edges)
    if key not in walks or not walks[key].holds():
        walks[key] = Walk(rt, root, edges)
    return walks[key]
