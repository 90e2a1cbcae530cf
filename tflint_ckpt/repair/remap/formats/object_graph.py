"""The object graph that leads TensorFlow to each value of an object-based checkpoint.

Only variables are shared between paths. A layer that two paths lead to gets a node for each, which
TensorFlow accepts, whereas one node for two objects would restore only the first.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from tflint_ckpt.checkpoints.protos import serialize
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.routes import ATTRIBUTES, SLOT, unescaped
from tflint_ckpt.core.text import HOLE

_PART_OF_ATTRIBUTE = re.compile(r"(-keys|-values|(?<=ITERATOR)_STATE)$")
"""A table or an iterator is one attribute, whose tensors add these to its key."""


@dataclass
class _GraphNode:
    children: list[dict[str, object]] = field(default_factory=list)
    attributes: list[dict[str, object]] = field(default_factory=list)
    slot_variables: list[dict[str, object]] = field(default_factory=list)


class _GraphBuilder:
    def __init__(self) -> None:
        self.nodes = [_GraphNode()]
        self._numbers = {"": 0}

    def number(self, path: str, same_as: int | None = None) -> int:
        """That of the node at a path. One that is new there is made, or is `same_as`."""
        if path not in self._numbers:
            if same_as is None:
                same_as = len(self.nodes)
                self.nodes.append(_GraphNode())
            self._numbers[path] = same_as
            self._attach(path, same_as)
        return self._numbers[path]

    def _attach(self, path: str, number: int) -> None:
        parent, _, escaped = path.rpartition("/")
        name = unescaped(escaped).encode()
        if SLOT in path:
            primary, _, optimizer = f"{parent}/".partition(SLOT)
            self.nodes[self.number(optimizer.strip("/"))].slot_variables.append(
                {
                    "original_variable_node_id": self.number(primary.removesuffix("/")),
                    "slot_name": name,
                    "slot_variable_node_id": number,
                }
            )
        else:
            self.nodes[self.number(parent)].children.append({"node_id": number, "local_name": name})


def object_graph(variables: Sequence[Variable], outline: Outline) -> bytes:
    graph = _GraphBuilder()
    # A slot names its variable by a path that may be an alias, so slots come last.
    for variable in sorted(variables, key=lambda variable: SLOT in variable.key):
        if ATTRIBUTES not in variable.key:
            raise UsageError(f"{variable.key} is no key of an object-based checkpoint")
        number = graph.number(_path(variable.key))
        key = _PART_OF_ATTRIBUTE.sub("", variable.key)
        attribute: dict[str, object] = {
            "name": unescaped(key.rpartition(ATTRIBUTES)[2]).encode(),
            "checkpoint_key": key.encode(),
        }
        if attribute not in graph.nodes[number].attributes:
            graph.nodes[number].attributes.append(attribute)
        for alias in variable.aliases:
            if SLOT not in alias:
                graph.number(_path(alias), same_as=number)
    # TensorFlow 1 asserts that even the objects without a value are matched.
    for place in (owner.place.removesuffix("/") for owner in outline.walk()):
        if HOLE not in place and SLOT not in place:
            graph.number(place)
    return serialize("ObjectGraph", nodes=[asdict(node) for node in graph.nodes])


def _path(key: str) -> str:
    return key.rpartition(ATTRIBUTES)[0].removesuffix("/")
