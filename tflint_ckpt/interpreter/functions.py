"""The user's functions: binding arguments, calling, and generators."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from functools import lru_cache
from typing import TYPE_CHECKING

from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Origins, Source, names_a_mode
from tflint_ckpt.interpreter import branches, limits
from tflint_ckpt.interpreter.containers import Dict, Iterator, Tuple
from tflint_ckpt.interpreter.frames import Frame, Scope, locate
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.signals import Raised
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Body,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Function(Value):
    types = ("types.FunctionType",)
    user_code = True

    def __init__(self, node: Definition, closure: Scope, defaults: Kwargs) -> None:
        self.node = node
        self.closure = closure
        self.defaults = defaults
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

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.attributes.own(name) or (Unknown() if name.startswith("__") else None)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if not _is_generator(self.node):
            return self.run(rt, args, kwargs)
        yielded = Iterator()
        try:
            self.run(rt, args, kwargs, lambda value: yielded.append(rt, value))
        except Raised as raised:
            # An endless loop ends as if interrupted, which must not end the generator's caller.
            if raised.names[0] == "KeyboardInterrupt":
                yielded.extend(rt, Elements((), yielded.content.rest or opaque(yielded)))
            elif raised.names[0] != "StopIteration":
                raise
        return yielded

    def run(self, rt: Runtime, args: Args, kwargs: Kwargs, on_yield: Body | None = None) -> Value:
        """Run the body to its end, handing each yielded value to `on_yield`."""
        # Recursion that an unknown condition has to end would never end.
        running = [frame for frame in rt.frames if frame.definition is self.node]
        spent = len(rt.frames) > limits.CALL_DEPTH
        if len(running) > limits.SHALLOW_RECURSION:
            rt.record.deep_calls += 1
            spent |= rt.record.deep_calls > limits.DEEP_CALLS
        if spent or (running and sum(frame.forks < rt.open_forks for frame in running) > 1):
            result = opaque(*args, *kwargs.values())
            gap = Gap(rt.location, f"the recursion of `{self.name}` is not followed")
            # Without a counter or the like, deeper calls do only what the outer ones are seen to.
            counts = any(isinstance(a, Const) and not is_none(a) for a in (*args, *kwargs.values()))
            if spent or (result.symbolic and counts):
                rt.gap(gap.message)
            elif result.symbolic:
                running[0].unfollowed = gap
            return result
        scope = self.closure.child()
        if not self._bind(rt, scope, args, kwargs):
            return rt.fail("TypeError", f"the arguments do not fit `{self.name}`")
        receiver = args[0] if args else None
        frame = Frame(scope, None, None, self.node, receiver, on_yield, forks=rt.open_forks)
        rt.record.entered.add(self.location)
        requests = rt.record.requests
        with rt.running(frame):
            if isinstance(self.node, ast.Lambda):
                value = rt.evaluate(self.node.body)
            else:
                value = branches.until_return(rt, self.node.body)
        if frame.unfollowed and rt.record.requests > requests:
            rt.gap(frame.unfollowed.message, frame.unfollowed.location)
        return value

    def _bind(self, rt: Runtime, scope: Scope, args: Args, kwargs: Kwargs) -> bool:
        arguments = self.node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        if len(args) > len(positional) and not arguments.vararg:
            return False
        named = dict(kwargs)
        spread = named.pop(SPREAD, None)
        for index, parameter in enumerate((*positional, *arguments.kwonlyargs)):
            name = parameter.arg
            if index < min(len(args), len(positional)):
                value: Value | None = args[index]
            else:
                value = named.pop(name, None) or spread or self.defaults.get(name)
            if value is None:
                return False
            scope.names[name] = self._mark_mode(parameter, value)
        if arguments.vararg:
            surplus = Elements(tuple(args[len(positional) :]), spread)
            scope.names[arguments.vararg.arg] = Tuple(surplus)
        if arguments.kwarg:
            scope.names[arguments.kwarg.arg] = keywords = Dict.of(named)
            if spread:
                keywords.set_item(rt, Unknown(), spread)
        return bool(arguments.kwarg) or not named

    def _mark_mode(self, parameter: ast.arg, value: Value) -> Value:
        text = value.value if isinstance(value, Const) else None
        if not isinstance(value, Const | Unknown) or not names_a_mode(parameter.arg, text):
            return value
        if any(origin.source is Source.MODE for origin in value.origins):
            return value
        where = Location.point(self.closure.module.path, parameter.lineno, parameter.col_offset + 1)
        return value.tagged(frozenset({Origin(Source.MODE, parameter.arg, where)}))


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

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.receiver if name == "__self__" else self.function.attribute(rt, name)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.function.call(rt, (self.receiver, *args), kwargs)


class GeneratorContext(Value):
    """A call of a `contextmanager` function. The `with` body runs inside its `yield`."""

    def __init__(self, function: Function, args: Args, kwargs: Kwargs) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__enter__":
            rt.gap(f"`{self.function.name}` is entered without a `with` statement")
        return Unknown()

    def enter(self, rt: Runtime, body: Body) -> None:
        suspended = branches.Suspended(rt, body)
        self.function.run(rt, self.args, self.kwargs, suspended.resume)
        if not suspended.resumed:
            with rt.doubting(f"`{self.function.name}` was not followed to its `yield`"):
                suspended.resume(NONE)
        suspended.finish()


@lru_cache(maxsize=4096)
def _is_generator(node: Definition) -> bool:
    pending: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
    while pending:
        child = pending.pop()
        if isinstance(child, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(child, Definition | ast.ClassDef):
            pending.extend(ast.iter_child_nodes(child))
    return False
