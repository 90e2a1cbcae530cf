"""What a process has told gin: its configurables, and the values that are bound to them."""

import ast
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import TRUE, Const, Value
from tflint_ckpt.libraries.settings import gin_syntax
from tflint_ckpt.libraries.settings.gin_syntax import GinBinding, GinImport, GinInclude
from tflint_ckpt.libraries.settings.injection import unknown_argument
from tflint_ckpt.libraries.stdlib.file_objects import config_text, unix_lines

_MAX_NESTING = 16
"""Of includes, and of macros."""


class _Deferred(Value):
    """A bound value, which gin makes anew for each call. It is told how deep in macros it is."""

    def __init__(self, make: Callable[[int], Value]) -> None:
        self.make = make


def _matching(table: Entries, selector: str) -> list[str]:
    """A selector may leave out the start of a dotted name."""
    names = [key.value for key, _, _ in table.listing() if isinstance(key, Const)]
    found = [str(name) for name in names if f".{name}".endswith(f".{selector}")]
    return [selector] if selector in found else found


class GinConfig:
    def __init__(self) -> None:
        self.configurables, self.constants = Entries(), Entries()
        self.search_paths = List([Const("")])
        self._bound = Entries()
        """By `module.function.parameter`, or by the name of a macro."""
        self._unplaced = Entries()
        """The last names of the selectors that fit no one configurable."""
        self._is_started = Cell(False, min)
        """Until the program binds something, a library may be doing that for it."""
        self._is_followed = Cell(True, min)

    def lose_track(self, rt: Runtime) -> None:
        self._is_followed.set(rt.heap, False)

    def knows(self, selector: str) -> bool:
        is_placed = self._unplaced.has(selector.rpartition(".")[2]) is False
        return self._is_started.get() and self._is_followed.get() and is_placed

    def parameters(self, selector: str) -> Iterator[str]:
        """Those of a configurable that may have a binding."""
        for key, _, _ in self._bound.listing():
            owner, _, name = str(key.plain()).rpartition(".")
            if owner == selector:
                yield name

    def argument(self, rt: Runtime, key: str, place: Location) -> Value:
        try:
            return self._value(key, 0)
        except NotKnown:
            return unknown_argument(rt, ".".join(key.split(".")[-2:]), place)

    def bind(self, rt: Runtime, key: str, make: Callable[[int], Value]) -> None:
        self._is_started.set(rt.heap, True)
        selector, _, parameter = key.removeprefix("%").rpartition(".")
        if not selector:
            self._bound.put(rt.heap, Const(parameter), _Deferred(make))
        elif "/" in selector:
            # It counts only inside its scope, and entering a scope is not followed.
            return
        elif len(found := _matching(self.configurables, selector)) == 1:
            self._bound.put(rt.heap, Const(f"{found[0]}.{parameter}"), _Deferred(make))
        else:
            self._unplaced.put(rt.heap, Const(selector.rpartition(".")[2]), TRUE)

    def read_file(self, rt: Runtime, name: str, origins: Origins, depth: int = 0) -> None:
        folders, rest, _ = self.search_paths.content
        for folder in folders if rest is None and depth < _MAX_NESTING else ():
            path = disk.resolve(rt, posixpath.join(folder.text(rt), name))
            if (text := config_text(rt, path)) is not None:
                self.read(rt, text, origins, path, depth)
                return
        self.lose_track(rt)

    def read(
        self, rt: Runtime, text: str, origins: Origins, path: str | None = None, depth: int = 0
    ) -> None:
        statements = gin_syntax.parse(unix_lines(text).removeprefix("\ufeff"))
        self._is_started.set(rt.heap, True)
        if statements is None:
            self.lose_track(rt)
        for statement in statements or ():
            match statement:
                case GinInclude(name) if self._is_followed.get():
                    self.read_file(rt, name, origins, depth + 1)
                case GinImport(module):
                    rt.code.import_module(module)
                case GinBinding(key, node, line, column):
                    place = Location.point(path, line, column) if path else rt.location
                    origin = Origin(Source.CONFIG, key, place)
                    self.bind(rt, key, partial(self._setting, rt, node, origin, origins))

    def _value(self, key: str, depth: int) -> Value:
        bound = self._bound.own(key)
        if not isinstance(bound, _Deferred) or not self._bound.has(key) or depth > _MAX_NESTING:
            raise NotKnown
        return bound.make(depth)

    def _setting(
        self, rt: Runtime, node: ast.expr, origin: Origin, origins: Origins, depth: int
    ) -> Value:
        with suppress(ValueError, TypeError):
            return rt.settings.read(origin, lift(ast.literal_eval(node))).tagged(origins)
        return self._evaluate(rt, node, depth).tagged(origins | {origin})

    def _evaluate(self, rt: Runtime, node: ast.expr | None, depth: int) -> Value:
        inner = partial(self._evaluate, rt, depth=depth)
        match node:
            case ast.Subscript(ast.Name("macro"), ast.Constant(str(name))):
                is_constant = _matching(self.constants, name)
                return _only(self.constants, name) if is_constant else self._value(name, depth + 1)
            case ast.Subscript(ast.Name("reference"), ast.Constant(str(name))):
                return _only(self.configurables, name)
            case ast.Call(ast.Subscript() as reference, [], []):
                return rt.apply(inner(reference))
            case ast.List(items):
                return List([inner(item) for item in items])
            case ast.Tuple(items):
                return Tuple([inner(item) for item in items])
            case ast.Dict(keys, values):
                pairs = zip(map(inner, keys), map(inner, values), strict=True)
                return Dict(Entries.from_pairs(list(pairs)))
            case ast.Constant() | ast.UnaryOp(operand=ast.Constant(int() | float())):
                with suppress(ValueError):
                    return lift(ast.literal_eval(node))
        raise NotKnown


def _only(table: Entries, selector: str) -> Value:
    found = _matching(table, selector)
    if len(found) != 1 or (value := table.own(found[0])) is None:
        raise NotKnown
    return value
