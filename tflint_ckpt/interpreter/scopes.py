"""The program's modules, and the scopes that hold its variables."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import lru_cache

from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.heap import Cell, Table, union
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Bindings, Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value

Node = ast.stmt | ast.expr | ast.pattern


@lru_cache(maxsize=8192)
def locate(path: str, node: Node) -> Location:
    end_line, end_column = node.end_lineno or node.lineno, node.end_col_offset or 0
    return Location(path, node.lineno, node.col_offset + 1, end_line, end_column + 1)


@dataclass(eq=False)
class Scope:
    module: Module
    parent: Scope | None = None
    names: Bindings = field(default_factory=Bindings)
    outer: dict[str, Scope] = field(default_factory=dict)
    """Where the names declared `global` or `nonlocal` live."""
    is_class: bool = False
    is_comprehension: bool = False
    owner: Value | None = None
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
        if self.class_name and name[:2] == "__" and not name.endswith("__"):
            return f"_{self.class_name.lstrip('_')}{name}"
        return name


class Module(Value):
    types = ("types.ModuleType",)

    def __init__(self, name: str, path: str, folder: str | None = None) -> None:
        self.name = name
        self.path = path
        self.folder = folder
        """Where its submodules are, when it is a package."""
        self.scope = Scope(self)
        self.stars = Cell(tuple[Value, ...](), union)
        """The libraries that it imports with `*`."""
        self.is_third_party = False

    def __repr__(self) -> str:
        return f"Module({self.name})"

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        return self.scope.names.find(key) if isinstance(key, str) else None

    def add_stars(self, rt: Runtime, *libraries: Value) -> None:
        self.stars.set(rt.heap, (*self.stars.get(), *libraries))

    def starred(self, rt: Runtime, name: str) -> Value | None:
        found = [star.attribute(rt, name) for star in reversed(self.stars.get())]
        found.sort(key=lambda v: (isinstance(v, Unknown), not getattr(v, "library", None)))
        return found[0] if found else None

    def submodule(self, rt: Runtime, name: str) -> Value | None:
        if self.folder is None:
            return None
        return rt.code.import_from(self.folder, name, f"{self.name}.{name}".lstrip("."))

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__dict__":
            return Dict(self.scope.names)
        found = self.scope.names.find(name) or self.submodule(rt, name)
        return found or self._computed(rt, name) or self.starred(rt, name)

    def _computed(self, rt: Runtime, name: str) -> Value | None:
        """What its own `__getattr__` gives, as in a package that imports its parts on demand."""
        if (hook := self.scope.names.own("__getattr__")) is None or name.startswith("__"):
            return None
        return rt.paths.unless_raised("AttributeError", hook, Const(name))

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.scope.names, name, value)


class Imports:
    """What a run has imported, and where it looks."""

    def __init__(self) -> None:
        self.modules: Table[str, Module] = Table()
        """By path."""
        self.substitutes = Entries()
        """What the program has put in `sys.modules`, by name."""
        self.search_path = List()
        """`sys.path`."""
