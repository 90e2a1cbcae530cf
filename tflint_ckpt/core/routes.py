"""Paths through an object graph, spelled as the keys of an object-based checkpoint."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

N = TypeVar("N", bound=Hashable)

ATTRIBUTES = ".ATTRIBUTES/"
VALUE = f"{ATTRIBUTES}VARIABLE_VALUE"
SLOT = ".OPTIMIZER_SLOT/"

MAX_PATHS = 64
"""For each object. Shared layers can make their number grow exponentially."""
MAX_PATH_LENGTH = 1024

Route = tuple[str, tuple[N, ...]]
"""A path that ends in a slash, and the objects along it."""


def escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def unescaped(part: str) -> str:
    return ".".join(piece.replace(".S", "/") for piece in part.split(".."))


def routes(root: N, children: Callable[[N], Iterable[tuple[str, N]]]) -> dict[N, list[Route[N]]]:
    """The shortest paths to each object. The first is the one that TensorFlow saves it under."""
    found: dict[N, list[Route[N]]] = {root: [("", (root,))]}
    pending = deque(found[root])
    while pending:
        path, along = pending.popleft()
        for name, child in children(along[-1]) if len(path) < MAX_PATH_LENGTH else ():
            known = found.setdefault(child, [])
            if len(known) < MAX_PATHS and child not in along:
                known.append((f"{path}{escaped(name)}/", (*along, child)))
                pending.append(known[-1])
    return found


def slot_routes(
    primary: Sequence[Route[N]], optimizer: Sequence[Route[N]], name: str
) -> list[Route[N]]:
    """A slot is found through its variable, and only where the optimizer is saved too."""
    found = (
        (f"{path}{SLOT}{owner or '/'}{escaped(name)}/", along[-1:])
        for path, _ in primary
        for owner, along in optimizer
    )
    return list(islice(found, MAX_PATHS))
