"""Whether code may get at a framework, judged without running it.

It starts from the values that the code names. Of a module, a class or an object, it reaches the
members whose names occur in any code that is reached.
"""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from types import FunctionType
from typing import NamedTuple

from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.classes import Class, RewritingBase
from tflint_ckpt.interpreter.closures import find, free_names
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lazy import Lazy
from tflint_ckpt.interpreter.mappings import Dict, Keyed
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.scopes import Imports, Module, Scope
from tflint_ckpt.interpreter.values import Const, Unknown, Value

_REFLECTION = frozenset(
    """
    __dict__ __import__ __subclasses__ attrgetter eval exec execfile getattr getmembers globals
    import_module importlib imp locals locate methodcaller modules runpy vars
    """.split()  # noqa: SIM905
)
"""With these, code reaches what it does not name."""
_RESTORING = ("weights", "checkpoint", "ckpt")
"""A call whose name ends so may count as a restore, whatever its package."""
_CLOSURES = 3
"""How deeply a model's functions are looked into. They may refer to each other."""


class Exposure(IntEnum):
    DATA = 0
    OTHER_PACKAGES = 1
    """Those of which nothing is known, and whose names suggest no layers."""
    FRAMEWORK = 2


class _Mentions(NamedTuple):
    attributes: frozenset[str]
    imports: tuple[ast.Import | ast.ImportFrom, ...]


class _MayMatter(Exception):
    pass


def exposure_of(
    rt: RunState, values: Iterable[Value] = (), code: Iterable[ast.stmt] = ()
) -> Exposure:
    """What calling the `values` may get at, or running `code` in the present scope."""
    walk = _Walk(rt)
    try:
        walk.pending += values
        for statement in code:
            walk.read(statement, rt.frame.scope)
        walk.finish()
    except _MayMatter:
        return Exposure.FRAMEWORK
    return walk.exposure


def likely_reaches_framework(rt: RunState, values: Iterable[Value]) -> bool:
    """Good for an assumption only: it takes an `eval` to get no further than its module's names."""
    walk = _Walk(rt, trusts_eval=True)
    walk.pending += values
    try:
        walk.finish()
    except _MayMatter:
        return True
    return False


class _Walk:
    def __init__(self, rt: RunState, *, trusts_eval: bool = False) -> None:
        self.rt = rt
        self.reflection = _REFLECTION - {"eval"} if trusts_eval else _REFLECTION
        self.exposure = Exposure.DATA
        self.pending: list[Value] = []
        self.names: set[str] = set()
        self.unnamed: dict[str, list[Value]] = {}
        """The members that no code has named so far."""

    def finish(self) -> None:
        seen: dict[int, Value] = {}
        while self.pending:
            value = self.pending.pop()
            if type(value) is not Const and id(value) not in seen:
                seen[id(value)] = value
                if value.symbolic or len(seen) > limits.REACHED_VALUES:
                    raise _MayMatter
                self._visit(value)

    def read(self, code: ast.AST, scope: Scope) -> None:
        attributes, imports = _mentions(code)
        for name in attributes - self.names:
            self._check_name(name)
            self.names.add(name)
            self.pending += self.unnamed.pop(name, ())
        self.pending += filter(None, (find(self.rt, scope, name) for name in free_names(code)))
        if "eval" in free_names(code):
            self.pending += scope.module.scope.names.held()
        for statement in imports:
            self._import(statement)

    def _visit(self, value: Value) -> None:
        match value:
            case Function():
                self.read(value.node, value.closure)
                self.pending += value.defaults.values()
                self._members(value.attributes)
            case Bound():
                self.pending += value.function, value.receiver
            case Module():
                self._members(value.scope.names)
                self.pending += value.stars.get()
                for module in self._modules() if value.folder else ():
                    package, _, name = module.name.rpartition(".")
                    if package == value.name:
                        self._member(name, module)
            case Class():
                self._members(value.attributes)
                self.pending += value.bases
            case Instance():
                self._members(value.attributes)
                self.pending += value.cls, *value.parts()
            case External() | NativeClass():
                self._library(value.name)
            case Builtin() if value.listed_as:
                self._library(value.listed_as)
            case Builtin() if isinstance(value.model, FunctionType):
                self._library(value.name)
                self.pending += _held([value.model])
            case Unknown() if value.options or not value.user_code:
                self.pending += value.options
                if value.library:
                    self._library(value.library)
            case Builtin() | Unknown() | Lazy():
                raise _MayMatter
            case Container() if type(value) is Dict or not isinstance(value, Dict):
                self.pending += value.parts()
                if isinstance(value, Keyed):
                    self.pending += (key for key, _, _ in value.entries.listing())
            case _:
                if not isinstance(value, Descriptor | RewritingBase):
                    self._library(value.types[0] if value.types else "")
                self.pending += _held(vars(value).values())

    def _members(self, table: Entries) -> None:
        for key, value, _ in table.listing():
            if type(value) is not Const:
                self._member(key.text(self.rt), value)

    def _member(self, name: str, value: Value) -> None:
        # Python and its library call some methods by themselves, and private names are mangled.
        is_implicit = "__" in name or name in ("next", "run") or not name.isidentifier()
        if is_implicit or name in self.names:
            self.pending.append(value)
        else:
            self.unnamed.setdefault(name, []).append(value)

    def _check_name(self, name: str) -> None:
        if name in self.reflection or name.endswith(_RESTORING):
            raise _MayMatter

    def _library(self, name: str) -> None:
        library, package = self.rt.library, name.partition(".")[0]
        self._check_name(package)
        self._check_name(name.rpartition(".")[2])
        if package not in library.inert:
            if not package or library.knows(package) or library.may_hold_layers(package):
                raise _MayMatter
            self.exposure = Exposure.OTHER_PACKAGES

    def _modules(self) -> Iterable[Module]:
        return self.rt.state(Imports).modules.values()

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        """A module that has yet to be run may do anything."""
        loaded = {module.name: module for module in self._modules()}
        source = (statement.module or "") if isinstance(statement, ast.ImportFrom) else None
        if getattr(statement, "level", 0):
            raise _MayMatter
        for alias in statement.names:
            name = alias.name if source is None else f"{source}.{alias.name}"
            package = name.partition(".")[0]
            if name in loaded:
                self.pending += loaded[name], loaded.get(package, loaded[name])
            elif source in loaded and (member := loaded[source].peek(self.rt, alias.name)):
                self.pending.append(member)
            elif package in self.rt.library.inert and package not in loaded:
                self._library(name)
            else:
                raise _MayMatter


def _held(fields: Iterable[object], depth: int = 0) -> Iterator[Value]:
    """The values in the fields of a library's object, or in the closure of a model."""
    for field in fields:
        if isinstance(field, Value):
            yield field
        elif isinstance(field, Entries):
            yield from field.held()
        elif isinstance(field, Cell):
            yield from _held([field.get()], depth)
        elif isinstance(field, tuple | list | dict):
            yield from _held(field.values() if isinstance(field, dict) else field, depth)
        elif isinstance(field, FunctionType) and depth < _CLOSURES:
            for cell in field.__closure__ or ():
                # A variable that is not assigned leaves its cell empty.
                with suppress(ValueError):
                    yield from _held([cell.cell_contents], depth + 1)
        elif callable(field):
            raise _MayMatter


@lru_cache(maxsize=4096)
def _mentions(code: ast.AST) -> _Mentions:
    nodes = list(ast.walk(code))
    return _Mentions(
        frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute)),
        tuple(node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)),
    )
