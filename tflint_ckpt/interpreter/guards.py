"""Importing a file as its users do, and calling one of its definitions."""

import ast
import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from tflint_ckpt.core.guard import GuardedCall
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.evaluation.evaluator import Evaluator
from tflint_ckpt.interpreter.evaluation.frames import Frame
from tflint_ckpt.interpreter.evaluation.imports import Importer
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports, Module
from tflint_ckpt.interpreter.signals import Halt, Raised
from tflint_ckpt.interpreter.top_level import what_functions_need
from tflint_ckpt.interpreter.values import Value

_MANY_IMPORTS = 8


def follow_guard(rt: Evaluator, guard: GuardedCall) -> None:
    """Afterwards the run's command has the arguments that were made up."""
    path, parse = rt.command.script, rt.context.parse
    if (source := parse(path)) is None:
        raise Halt(Gap(Location(path), "it cannot be read"))
    shortened = replace(source, body=what_functions_need(source.body))
    rt.parse = cache(lambda each: shortened if each == path else parse(each))
    # What an import leaves unknown makes a gap of its own where the model uses it.
    with rt.findings.without_gaps():
        module = _imported(rt, path)
    if (callee := module.attribute(rt, guard.name)) is None:
        raise Halt(Gap(Location(path), f"importing it does not come to `{guard.name}`"))
    with rt.running(Frame(module.scope, _header(source.body, guard.name))):
        try:
            rt.command = replace(rt.command, guard=rt.library.run_guard(rt, callee, guard))
        except (ArithmeticError, LookupError, ValueError) as error:
            # Models expect a program that runs, which one with a made-up rank need not be.
            raise Halt(Gap(rt.location, "the made-up arguments do not fit it")) from error


def _imported(rt: Evaluator, path: str) -> Module:
    """Its packages come first. What was defined before an exception still serves."""
    importer, modules = Importer(rt), rt.state(Imports).modules
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    folders = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    top = next((each for each in folders if rt.files.is_file(f"{each}/__init__.py")), None)
    importer.start(posixpath.dirname(top or path) or ".")
    name = ".".join(parts[top.count("/") if top else 0 :])
    if top:
        with suppress(Raised):
            _load(rt, name, top)
    if module := modules.get(path):
        return module
    module = Module(name, path)
    with suppress(Raised):
        importer.run(module)
    return module


def _load(rt: Evaluator, name: str, top: str) -> None:
    """A zoo's package imports all of its models, which would cost each guard more than its own."""
    start, importer, deferred = rt.heap.snapshot(), Importer(rt), list[_DeferredPackage]()
    parts = name.split(".")
    for end in range(1, len(parts)):
        folder = "/".join([top, *parts[1:end]])
        source = rt.files.is_file(file := f"{folder}/__init__.py") and rt.parse(file)
        if source and _is_long_index(source.body):
            deferred.append(_DeferredPackage(".".join(parts[:end]), folder, source.body))
            rt.heap.write(importer.modules, file, deferred[-1])
    try:
        importer.load(name)
    except _NeedsPackage:
        rt.heap.goto(start)
        importer.load(name)
    finally:
        for package in deferred:
            package.on_demand = partial(importer.run, package)


def _is_long_index(body: list[ast.stmt]) -> bool:
    """Whether it has many imports, and does nothing else but bind names."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    acts = any(isinstance(node, ast.Call | ast.Subscript | ast.Attribute) for node in nodes)
    return not acts and sum(isinstance(node, ast.alias) for node in nodes) >= _MANY_IMPORTS


class _NeedsPackage(Exception):
    """The order of the imports counts, so they start again from the package."""


class _DeferredPackage(Module):
    """Its `__init__.py` runs once it is asked for more than one of its modules."""

    def __init__(self, name: str, folder: str, body: list[ast.stmt]) -> None:
        super().__init__(name, f"{folder}/__init__.py", folder)
        imports = (node for each in body for node in ast.walk(each))
        foreign = (
            n
            for n in imports
            if isinstance(n, ast.ImportFrom) and n.module not in (None, self.name)
        )
        self._bound = {alias.asname or alias.name for node in foreign for alias in node.names}
        self.on_demand: Callable[[], object] | None = None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if not self.scope.names:
            if self._bound.isdisjoint((name, "*")) and (module := self.submodule(rt, name)):
                return module
            if self.on_demand is None:
                raise _NeedsPackage
            self.on_demand()
        return super().attribute(rt, name)


def _header(body: list[ast.stmt], name: str) -> ast.stmt:
    """The place of the call, which no edit to the definition's body changes."""
    named = (each for each in reversed(body) if getattr(each, "name", None) == name)
    line = next((each.lineno for each in named), 1)
    return ast.Pass(lineno=line, col_offset=0, end_lineno=line, end_col_offset=0)
