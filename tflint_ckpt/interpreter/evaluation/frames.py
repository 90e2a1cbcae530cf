"""A call in progress, and the ways in which a path can leave it."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.inventory import Gap, Site
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.scopes import Node, Scope, locate
from tflint_ckpt.interpreter.signals import Raised
from tflint_ckpt.interpreter.values import Body, Value


@lru_cache(maxsize=4096)
def _key_above(table: ast.Dict, node: Node | None) -> str:
    """The literal key of the entry that holds a node."""
    for key, value in zip(table.keys, table.values, strict=True):
        if isinstance(key, ast.Constant) and node and node in ast.walk(value):
            return str(key.value)
    return ""


class JumpKind(IntEnum):
    """Kinds of jump, by how far they go."""

    CONTINUE = 1
    BREAK = 2
    RETURN = 3


class Jump(Exception):
    def __init__(self, kind: JumpKind, value: Value) -> None:
        self.kind = kind
        self.value = value


@dataclass(eq=False)
class Handler:
    """An `except` clause, and the states in which it may be entered."""

    names: frozenset[str]
    entries: dict[object, Snapshot] = field(default_factory=dict)
    """Of the states with one cause, only the latest is kept."""
    imports: tuple[ast.stmt, ...] = ()
    """The imports whose failure would make the program go another way."""

    def catches(self, names: Iterable[str]) -> bool:
        return not self.names.isdisjoint(names)


class PathEnd(NamedTuple):
    """How one path ended."""

    state: Snapshot
    value: Value
    signal: Jump | Raised | None = None
    choices: tuple[Identity | None, ...] | None = None
    """The arms that it took at the unknown conditions that were open; None if it is not known."""


@dataclass(eq=False)
class Frame:
    scope: Scope
    node: Node | None = None
    """The statement or call being evaluated."""
    statement: ast.stmt | None = None
    definition: ast.AST | None = None
    receiver: Value | None = None
    """The first argument, which `super()` needs."""
    on_yield: Body | None = None
    item: str = ""
    """The string that the innermost loop over strings is at."""
    forks: int = 0
    """How many unknown conditions were open when it began."""
    unfollowed: Gap | None = None
    """A recursive call of its function that was cut short. It matters if variables are made."""
    contexts: int = 0
    """How many `with` blocks are open in it that may bear on variables."""
    lengths: Origins = NO_ORIGINS
    """In a generator, what the lengths of its loops depend on."""
    handling: tuple[str, ...] = ()
    """What the innermost running `except` clause catches, for a bare `raise`."""
    parked: list[PathEnd] = field(default_factory=list)
    """Paths that jumped while others went on. They rejoin where the jump lands."""
    _sites: dict[tuple[Node | None, ast.stmt | None, str], Site] = field(default_factory=dict)
    """The variables that are made below one call share its site."""

    @property
    def locals(self) -> Bindings:
        return self.scope.names

    @property
    def globals(self) -> Bindings:
        return self.scope.module.scope.names

    @property
    def module(self) -> Value:
        return self.scope.module

    @property
    def cls(self) -> Value | None:
        scope = self.scope
        while scope.owner is None and scope.parent is not None:
            scope = scope.parent
        return scope.owner

    @property
    def location(self) -> Location:
        path = self.scope.module.path
        return locate(path, self.node) if self.node else Location(path)

    @property
    def site(self) -> Site:
        key = self.node, self.statement, self.item
        if key not in self._sites:
            self._sites[key] = self._site()
        return self._sites[key]

    def _site(self) -> Site:
        match self.statement:
            case ast.Assign(value=ast.Dict() as table) if key := _key_above(table, self.node):
                return Site(self.location, key, self.item)
            case ast.Assign(
                targets=[
                    ast.Name(id=name)
                    | ast.Attribute(attr=name)
                    | ast.Subscript(slice=ast.Constant(value=str(name)))
                ]
            ):
                return Site(self.location, name, self.item)
        return Site(self.location, item=self.item)
