"""The program's functions and methods, as values."""

import ast
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache, partial

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.closures import closure
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.lazy import Lazy
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Scope, locate
from tflint_ckpt.interpreter.signals import Raised
from tflint_ckpt.interpreter.values import (
    SPREAD,
    Args,
    Body,
    Const,
    Essence,
    Kwargs,
    Unknown,
    Value,
    contents,
    opaque,
)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Runner = Callable[["Function", Args, Kwargs, Body | None], Value]
_WRITERS = ("assign", "set_weights", "set_value", "remove", "unlink", "rmtree", "rename")
"""Methods that change weights or files."""
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


class Function(Value):
    types = ("types.FunctionType",)
    user_code = True

    def __init__(self, node: Definition, closure: Scope, defaults: Kwargs, run: Runner) -> None:
        self.node = node
        self.closure = closure
        self.defaults = defaults
        self.run = run
        """Calls it. With a last argument, a generator runs at once and yields to that."""
        self.name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
        self.location = locate(closure.module.path, node)
        self.attributes = Entries(
            {"__name__": Const(self.name), "__module__": Const(closure.module.name)}
        )

    def __repr__(self) -> str:
        return f"Function({self.name})"

    @property
    def parameters(self) -> list[str]:
        arguments = self.node.args
        return [p.arg for p in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return ("function", self.attributes.born)

    def essence(self, rt: Runtime, receiver: Value | None = None) -> Essence:
        given = (pair for pair in self.attributes.items() if not str(pair[0]).startswith("__"))
        code = closure(rt, self.node, self.closure, receiver)
        return *code, *self.defaults.values(), *(part for pair in given for part in pair)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.attributes.own(name) or (Unknown() if name.startswith("__") else None)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def item(self, rt: Runtime, key: Value) -> Value:
        return rt.fail("TypeError")

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.run(self, args, kwargs, None)


class Bound(Value):
    """A function together with its first argument."""

    types = ("types.MethodType",)

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver
        self.user_code = function.user_code

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return (self.function.key(), id(self.receiver))

    def essence(self, rt: Runtime) -> Essence:
        if isinstance(self.function, Function) and self.function.node.args.args:
            return self.function.essence(rt, self.receiver)
        return self.function, self.receiver

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.receiver if name == "__self__" else self.function.attribute(rt, name)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.function.call(rt, (self.receiver, *args), kwargs)


def keywords_of(mapping: Value) -> dict[str, Value]:
    """The arguments that `**mapping` passes."""
    source = mapping.unwrap()
    if not isinstance(source, Dict):
        return {SPREAD: opaque(mapping)}
    found = {}
    for key, value, certain in source.listing():
        if isinstance(key, Const):
            found[str(key.value)] = value if certain else opaque(value)
        else:
            found[SPREAD] = opaque(value)
    return found


def follow_callbacks(rt: Runtime, name: str, arguments: Args, *, may_run: bool = False) -> None:
    """Leave a gap when code without a model is handed a function that matters.

    With `may_run`, what any other function changes becomes a possibility.
    """
    for callback in contents(arguments):
        call = partial(_call_fully, rt, callback)
        if isinstance(callback, Function | Bound) and rt.paths.call_matters(callback, call):
            rt.gap(message := f"a function that `{name or 'a call'}` may call is not followed")
            # Its file may replace that of an earlier save.
            if may_run and rt.paths.call_saves(callback, call):
                with rt.uncertain(message), suppress(Raised):
                    rt.paths.maybe(call)
        elif may_run and _changes_state(callback):
            with rt.findings.without_gaps(), suppress(Raised):
                rt.paths.maybe(call)


def changes_arguments(callback: Value) -> bool:
    """Whether it is seen to write to what its caller passes."""
    function = callback.function if isinstance(callback, Bound) else callback
    if not isinstance(function, Function):
        return False
    return not _written_names(function.node).isdisjoint(
        function.parameters[function is not callback :]
    )


@lru_cache(maxsize=4096)
def _written_names(definition: Definition) -> frozenset[str]:
    owners = (_written(node) for node in ast.walk(definition))
    return frozenset(owner.id for owner in owners if isinstance(owner, ast.Name))


def _written(node: ast.AST) -> ast.expr | None:
    """The object that an expression changes."""
    match node:
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return node.value
        case ast.Attribute(attr="append" | "extend" | "insert" | "pop" | "update" | "add"):
            return node.value
    return None


def _changes_state(callback: Value) -> bool:
    """Whether it is seen to write to something other than its own variables."""
    function = callback.function if isinstance(callback, Bound) else callback
    if isinstance(function, Function):
        return _writes(function.node)
    return isinstance(callback, Bound) and isinstance(callback.receiver, Container)


@lru_cache(maxsize=4096)
def _writes(definition: Definition) -> bool:
    nodes = list(ast.walk(definition))
    own = _own_containers(nodes)
    return any(
        isinstance(node, ast.Global | ast.Nonlocal)
        or ((owner := _written(node)) and not (isinstance(owner, ast.Name) and owner.id in own))
        or (isinstance(node, ast.Attribute) and node.attr in _WRITERS)
        for node in nodes
    )


def _own_containers(nodes: list[ast.AST]) -> set[str]:
    """The names that are only ever bound to a new list, dict or set."""
    fresh = {
        target
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, _DISPLAYS)
        for target in node.targets
    }
    stores = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    others = {n.id for n in stores if n not in fresh}
    return {n.id for n in stores} - others - {n.arg for n in nodes if isinstance(n, ast.arg)}


def _call_fully(rt: Runtime, callback: Value) -> None:
    if isinstance(result := callback.call(rt, (), {SPREAD: Unknown()}), Lazy):
        result.elements(rt)


@lru_cache(maxsize=4096)
def is_generator(node: Definition) -> bool:
    pending: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
    while pending:
        child = pending.pop()
        if isinstance(child, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(child, Definition | ast.ClassDef):
            pending.extend(ast.iter_child_nodes(child))
    return False
