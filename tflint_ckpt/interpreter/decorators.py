"""Decorators that have no model."""

from copy import copy

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.handover import hand_over
from tflint_ckpt.interpreter.namespaces import blurred
from tflint_ckpt.interpreter.runtime import Meddling, Runtime
from tflint_ckpt.interpreter.values import Args, Body, Kwargs, Unknown, Value


def decorate(rt: Runtime, decorator: Value, value: Value) -> Value:
    if not isinstance(decorator, Unknown) or decorator.options:
        return rt.call(decorator, value)
    if not isinstance(value, Function | Class):
        return rt.call(decorator, value)
    meddling = rt.library.meddling(decorator)
    if meddling is Meddling.NONE:
        return value
    if isinstance(value, Function):
        return _wrapped(rt, value, meddling)
    value.hide_fields(rt)
    if isinstance(initializer := value.lookup("__init__"), Function):
        value.set_attribute(rt, "__init__", _wrapped(rt, initializer, meddling))
    return value


def _wrapped(rt: Runtime, function: Function, meddling: Meddling) -> Function:
    """The function, as it runs when something stands between it and its callers."""

    def run(callee: Function, args: Args, kwargs: Kwargs, on_yield: Body | None) -> Value:
        hand_over(rt, (*args[is_method:], *kwargs.values()), may_change=True)
        named = {name: blurred(value) for name, value in kwargs.items()}
        with rt.uncertain(f"a decorator of `{function.name}` is not modelled"):
            return blurred(function.run(callee, list(map(blurred, args)), named, on_yield))

    is_method = function.parameters[:1] in (["self"], ["cls"])
    twin = copy(function)
    twin.defaults = {name: Unknown() for name in function.parameters}
    if meddling is Meddling.ANYTHING:
        twin.run = run
    return twin
