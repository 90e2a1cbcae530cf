"""Scopes, which hold variables, and frames, which hold a call in progress."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.inventory import Gap, Site
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.namespaces import Bindings
from tflint_ckpt.interpreter.signals import Jump, Raised
from tflint_ckpt.interpreter.values import Body, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.imports import Module
    from tflint_ckpt.interpreter.objects import Class

Node = ast.stmt | ast.expr | ast.pattern


@lru_cache(maxsize=8192)
def locate(path: str, node: Node) -> Location:
    end_line, end_column = node.end_lineno or node.lineno, node.end_col_offset or 0
    return Location(path, node.lineno, node.col_offset + 1, end_line, end_column + 1)


def _key_above(table: ast.Dict, node: Node | None) -> str:
    """The literal key of the entry that holds a node."""
    for key, value in zip(table.keys, table.values, strict=True):
        if isinstance(key, ast.Constant) and node and node in ast.walk(value):
            return str(key.value)
    return ""


@dataclass(eq=False)
class Scope:
    module: Module
    parent: Scope | None = None
    names: Bindings = field(default_factory=Bindings)
    outer: dict[str, Scope] = field(default_factory=dict)
    """Where the names declared `global` or `nonlocal` live."""
    is_class: bool = False
    is_comprehension: bool = False
    owner: Class | None = None
    """For a class body, the class, once it exists."""
    class_name: str = ""
    """The innermost enclosing class, which mangles private names."""

    def child(self) -> Scope:
        return Scope(self.module, self, class_name=self.class_name)

    def find(self, name: str) -> Value | None:
        if (value := self.names.get(name)) is not None:
            return value
        scope = self.outer.get(name, self.parent)
        while scope is not None:
            if not scope.is_class and (value := scope.names.get(name)) is not None:
                return value
            scope = scope.parent
        return None

    def mangle(self, name: str) -> str:
        if name.startswith("__") and self.class_name and not name.endswith("__"):
            return f"_{self.class_name.lstrip('_')}{name}"
        return name


class PathEnd(NamedTuple):
    """How one path ended."""

    state: Snapshot
    value: Value
    signal: Jump | Raised | None = None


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
    handling: tuple[str, ...] = ()
    """What the innermost running `except` clause catches, for a bare `raise`."""
    parked: list[PathEnd] = field(default_factory=list)
    """Paths that jumped while others went on. They rejoin where the jump lands."""
    _sites: dict[tuple[Node | None, ast.stmt | None, str], Site] = field(default_factory=dict)
    """The variables that are made below one call share its site."""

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
