"""Interpreting the functions and classes that no run reaches, with unknown arguments."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterator, Set
from functools import partial

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.frames import locate
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.imports import Module
from tflint_ckpt.interpreter.objects import Class, Instance
from tflint_ckpt.interpreter.program import consistently, finish, guarded
from tflint_ckpt.interpreter.runtime import Environment, Runtime
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Unknown, Value

_OF_TENSORS = frozenset({"shape", "get_shape", "dtype", "ndim", "name", "op", "value", "as_list"})
_OF_CELLS = frozenset({"output_size", "state_size"})
_DATA = frozenset({"features", "labels", "inputs", "end_points", "endpoints", "batch", "weights"})


class Parameter(Unknown):
    """An argument that nobody passes. Its attributes and named items count as config entries."""

    def __init__(self, name: str, origin: Origin | None = None) -> None:
        super().__init__(frozenset({origin} if origin else ()))
        self.name = name

    def _entry(self, rt: Runtime, name: str) -> Value:
        full = f"{self.name}.{name}"
        known = (origin for origin in rt.settings.seen if origin.name == full)
        origin = next(known, None) or Origin(Source.CONFIG, full, rt.location)
        rt.settings.read(origin, Unknown())
        return Parameter(full, origin)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        is_derived = name in _OF_TENSORS or (name in _OF_CELLS and "cell" in self.name)
        return Unknown(member=name) if is_derived else self._entry(rt, name)

    def item(self, rt: Runtime, key: Value) -> Value:
        if isinstance(key, Const) and isinstance(key.value, str):
            return self._entry(rt, key.value)
        return Unknown(self.origins)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        owner, _, member = self.name.rpartition(".")
        if member in ("get", "pop") and args:
            return Parameter(owner).item(rt, args[0])
        return rt.call_unknown(Unknown(member=member), args, kwargs)


def interpret_unreached(
    environment: Environment, path: str, entered: Set[Location], *, imported: bool
) -> Run | None:
    """Import a file and call what is not in `entered`. None when nothing new is left to run."""
    source = environment.parse(path)
    if source is None:
        return None
    pending = [pair for pair in _definitions(source.body) if locate(path, pair[1]) not in entered]
    if imported and not pending:
        return None
    # Callers go first, since a helper is best judged by the arguments that it really gets.
    called = {_callee(node) for statement in source.body for node in ast.walk(statement)}
    pending.sort(key=lambda pair: pair[1].name in called)
    return consistently(environment, partial(_call_all, path, pending))


def _call_all(
    path: str, pending: list[tuple[str | None, ast.FunctionDef]], environment: Environment
) -> Run:
    rt = Runtime(environment, Command(path, discovered=True), {})
    module = Module(path.removesuffix(".py").replace("/", "."), path)

    def load() -> None:
        rt.importer.start(posixpath.dirname(path) or ".")
        rt.importer.run(module)

    guarded(rt, path, load)
    start = rt.heap.snapshot()
    for owner, node in pending:
        if locate(path, node) not in rt.record.entered:
            rt.step_limit = min(rt.steps + limits.FUNCTION_STEPS, limits.RUN_STEPS)
            guarded(rt, path, partial(_call, rt, module, owner, node.name))
            rt.heap.goto(start)
    return finish(rt, None)


def _definitions(body: list[ast.stmt]) -> Iterator[tuple[str | None, ast.FunctionDef]]:
    """The top-level functions, and the methods with the names of their classes."""
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield None, node
        elif isinstance(node, ast.ClassDef):
            yield from ((node.name, n) for n in node.body if isinstance(n, ast.FunctionDef))


def _callee(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


def _call(rt: Runtime, module: Module, owner: str | None, name: str) -> None:
    holder: Value | None = module
    if owner is not None:
        cls = module.attribute(rt, owner)
        if not isinstance(cls, Class):
            return
        initializer = cls.lookup("__init__")
        holder = (
            cls.call(rt, (), _arguments(initializer, 1)) if initializer else cls.call(rt, (), {})
        )
        if not isinstance(holder, Instance) or name == "__init__":
            return
    callee = holder and holder.attribute(rt, name)
    if isinstance(callee, Bound):
        callee.call(rt, (), _arguments(callee.function, 1))
    elif isinstance(callee, Function):
        callee.call(rt, (), _arguments(callee, 0))
    elif callee is not None and not isinstance(callee, Unknown):
        callee.call(rt, (), {"**": Unknown()})


def _arguments(function: Value, skip: int) -> Kwargs:
    """Unknown arguments. Only a default that is a function, such as an activation, is kept."""
    if not isinstance(function, Function):
        return {}
    return {
        name: Unknown() if name in _DATA else Parameter(name)
        for name in function.parameters[skip:]
        if name not in function.defaults or _is_data(function.defaults[name])
    }


def _is_data(value: Value) -> bool:
    return any(
        name.startswith("builtins.") and name != "builtins.type" for name in value.types or ()
    )
