"""`contextlib`."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from tflint_ckpt.interpreter import branches
from tflint_ckpt.interpreter.branches import Handler
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Function, GeneratorContext
from tflint_ckpt.interpreter.native import Context, Native, method
from tflint_ckpt.interpreter.objects import ancestry
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.values import NONE, Body, Elements, Unknown, Value
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin
from tflint_ckpt.libraries.stdlib.functools import Partial

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

models = Models("contextlib")


@models.function()
def contextmanager(rt: Runtime, function: Value, /) -> Value:
    if not isinstance(function, Function):
        return Unknown(library="contextlib")

    def manage(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        return GeneratorContext(function, args, kwargs)

    return Method(SpreadBuiltin(function.name, manage))


@models.function("nullcontext", "closing")
def passing(rt: Runtime, enter_result: Value = NONE) -> Value:
    return Context(lambda: nullcontext(enter_result))


class Suppress(Value):
    def __init__(self, names: frozenset[str]) -> None:
        self.names = names

    def enter(self, rt: Runtime, body: Body) -> None:
        clause = (Handler(self.names), lambda: None)
        branches.try_except(rt, partial(body, NONE), lambda: None, [clause])


@models.function()
def suppress(rt: Runtime, /, *exceptions: Value) -> Value:
    return Suppress(frozenset(ancestry(exception)[0] for exception in exceptions))


@models.cls("ExitStack")
class ExitStack(Native):
    types = ("contextlib.ExitStack",)

    def __init__(self) -> None:
        super().__init__()
        self._cleanups = List()

    def enter(self, rt: Runtime, body: Body) -> None:
        branches.finally_(rt, lambda: body(self.owner), lambda: self.close(rt))

    @method("__init__", "__enter__")
    def begin(self, rt: Runtime) -> Value:
        return self.owner

    @method()
    def enter_context(self, rt: Runtime, manager: Value) -> Value:
        begin = manager.attribute(rt, "__enter__")
        if begin is None or isinstance(begin, Unknown):
            if type(manager).enter in (Value.enter, Unknown.enter):
                return manager
            rt.gap("a context that `ExitStack` enters is not followed")
            return Unknown()
        value = rt.call(begin)
        self.callback(rt, rt.getattr(manager, "__exit__"), NONE, NONE, NONE)
        return value

    @method()
    def callback(self, rt: Runtime, function: Value, /, *args: Value, **kwargs: Value) -> Value:
        self._cleanups.append(rt, Partial(function, args, kwargs))
        return function

    @method("close", "__exit__", ignores="*args")
    def close(self, rt: Runtime) -> None:
        pending = self._cleanups.content.all
        self._cleanups.replace(rt, Elements())
        for cleanup in reversed(pending):
            rt.call(cleanup)
