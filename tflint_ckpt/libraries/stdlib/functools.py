"""`functools`."""

from collections.abc import Iterable

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Function, keywords_of
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Const,
    Essence,
    Kwargs,
    Unknown,
    Value,
    join,
)
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin, spread_function
from tflint_ckpt.libraries.builtins.classes import Property

models = Models("functools")
models.alias("builtins.reduce", "functools.reduce")


class Partial(Native):
    types = ("functools.partial",)

    def __init__(self, function: Value, args: Args, kwargs: Kwargs) -> None:
        super().__init__()
        self.function = function
        self.args = args
        self.spread = kwargs.get(SPREAD)
        self.keywords = Dict.of({name: value for name, value in kwargs.items() if name != SPREAD})
        self.attributes.update(func=function, args=Tuple(args), keywords=self.keywords)
        self.origins = function.origins

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def parts(self) -> Iterable[Value]:
        return (self.function, *self.args, self.keywords)

    def essence(self, rt: Runtime) -> Essence:
        return "partial", *self.parts(), self.spread or ""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        stored = keywords_of(self.keywords) | ({SPREAD: self.spread} if self.spread else {})
        return self.function.call(rt, (*self.args, *args), {**stored, **kwargs})


@spread_function(models, "partial")
def partial(rt: Runtime, function: Value, /, *args: Value, **kwargs: Value) -> Value:
    return Partial(function, args, kwargs)


@spread_function(models, "partialmethod")
def partial_method(rt: Runtime, function: Value, /, *stored: Value, **named: Value) -> Value:
    def call(rt: Runtime, receiver: Value, /, *args: Value, **kwargs: Value) -> Value:
        return function.call(rt, (receiver, *stored, *args), named | kwargs)

    return Method(SpreadBuiltin("functools.partialmethod", call))


@models.function(ignores="*args **kwargs")
def update_wrapper(rt: Runtime, wrapper: Value, wrapped: Value) -> Value:
    for name in ("__name__", "__module__"):
        if found := wrapped.attribute(rt, name):
            wrapper.set_attribute(rt, name, found)
    if isinstance(wrapped, Function):
        for key, value, _ in wrapped.attributes.listing():
            if not (name := key.text(rt)).startswith("__"):
                wrapper.set_attribute(rt, name, value)
    wrapper.set_attribute(rt, "__wrapped__", wrapped)
    return wrapper


@models.function(ignores="*args **kwargs")
def wraps(rt: Runtime, wrapped: Value) -> Value:
    return Builtin("functools.wraps", lambda rt, wrapper: update_wrapper(rt, wrapper, wrapped))


class _Memoized(Method):
    def __init__(self, function: Value, results: Dict) -> None:
        super().__init__(function)
        self._results = results

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "cache_clear":
            return rt.getattr(self._results, "clear")
        return super().attribute(rt, name)


def _memoize(rt: Runtime, function: Value, maxsize: Value = NONE) -> Value:
    """A cache decides whether a second call creates its variables again."""
    results = Dict()

    def call(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        key = Tuple((Tuple(args), *(Tuple((Const(name), kwargs[name])) for name in kwargs)))
        try:
            cached = results.entries.has(key.key())
        except NotKnown:
            cached = None
        room = maxsize.value if isinstance(maxsize, Const) else 0
        if cached and room is not None and len(results.entries) > room:
            with rt.uncertain("it is not known whether this call is still cached"):
                return join(results.item(rt, key), function.call(rt, args, kwargs))
        if cached is None:
            with rt.uncertain("it is not known whether this call is cached"):
                return function.call(rt, args, kwargs)
        if not cached:
            results.set_item(rt, key, function.call(rt, args, kwargs))
        return results.item(rt, key)

    return _Memoized(SpreadBuiltin("functools.lru_cache", call), results)


@models.function("lru_cache", "cache")
def lru_cache(rt: Runtime, maxsize: Value = NONE, typed: Value = NONE) -> Value:
    if isinstance(maxsize, Const | Unknown):
        return Builtin("functools.lru_cache", lambda rt, function: _memoize(rt, function, maxsize))
    return _memoize(rt, maxsize)


class CachedProperty(Property):
    is_data = False

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        value = super().get(rt, instance, owner)
        if isinstance(instance, Instance):
            rt.heap.write(instance.attributes, rt.getattr(self.getter, "__name__").text(rt), value)
        return value

    def set(self, rt: Runtime, instance: Value, value: Value | None) -> bool:
        return False


@models.function()
def cached_property(rt: Runtime, func: Value) -> Value:
    return CachedProperty(func, NONE)
