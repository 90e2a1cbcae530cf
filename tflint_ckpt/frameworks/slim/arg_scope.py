"""`arg_scope`, which supplies default keywords to the functions that opt in."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.frameworks.base.graph import Graphs, pushed
from tflint_ckpt.frameworks.layers.building import as_keywords
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Context
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import M
from tflint_ckpt.interpreter.values import Args, Essence, Kwargs, Unknown, Value, opaque

models = Models("tf.contrib.framework")


class ArgScoped(Value):
    """A function that has been decorated with `add_arg_scope`."""

    types = ("types.FunctionType",)

    def __init__(self, function: Value) -> None:
        self.function = function

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return ("scoped", self.function.key())

    def essence(self, rt: Runtime) -> Essence:
        defaults = _defaults(rt, current_arg_scope(rt), self)
        return self.function, *(
            part for name in sorted(defaults) for part in (name, defaults[name])
        )

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.function.attribute(rt, name)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.function.call(
            rt, args, _defaults(rt, current_arg_scope(rt), self) | dict(kwargs)
        )


def _defaults(rt: Runtime, scope: Dict, function: ArgScoped) -> dict[str, Value]:
    found = scope.entries.find(function.key())
    keywords = {} if found is None else as_keywords(rt, found)
    if scope.entries.has(function.key()):
        return keywords
    return {name: opaque(value) for name, value in keywords.items()}


def scoped_keywords(rt: Runtime, name: str) -> set[str]:
    """Those that the present scope gives to one of the library's functions."""
    function = rt.library.resolve(rt, f"{models.prefix}.{name}")
    assert isinstance(function, ArgScoped)
    found = current_arg_scope(rt).entries.own(function.key())
    return set() if found is None else set(as_keywords(rt, found))


def scoped(table: Models, *names: str) -> Callable[[M], M]:
    """Add a library function that takes part in `arg_scope`. The first name is its `__name__`."""

    def register(model: M) -> M:
        table.define(ArgScoped(Builtin(f"{table.prefix}.{names[0]}", model)), *names)
        return model

    return register


@models.function()
def add_arg_scope(rt: Runtime, func: Value) -> Value:
    return func if isinstance(func, Unknown) else ArgScoped(func)


@models.function()
def has_arg_scope(rt: Runtime, func: Value) -> object:
    return Unknown() if isinstance(func, Unknown) else isinstance(func, ArgScoped)


@models.function()
def current_arg_scope(rt: Runtime) -> Dict:
    return rt.state(Graphs).arg_scopes[-1]


def _extended(rt: Runtime, functions: Value, keywords: Kwargs) -> Dict:
    scope = Dict()
    if not isinstance(functions, Sequence):
        scope.update(rt, functions)
        return scope
    scope.update(rt, current_arg_scope(rt))
    items, rest, _ = functions.content
    for function in items:
        if isinstance(function, ArgScoped):
            scope.set_item(rt, function, Dict.of({**_defaults(rt, scope, function), **keywords}))
        elif not isinstance(function, External):
            rest = function
    if rest is not None:
        scope.entries.put_anywhere(rt.heap, Unknown())
    return scope


@contextmanager
def enter_arg_scope(rt: Runtime, functions: Value, keywords: Kwargs) -> Iterator[Value]:
    with pushed(rt.state(Graphs).arg_scopes, _extended(rt, functions, keywords)) as scope:
        yield scope


class _ArgScope(Value):
    """Not a `Builtin`, which would drop the mark that some keywords are not known."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        # It shares its name with the module that defines it.
        return rt.library.resolve(rt, f"{models.prefix}.{name}")

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        keywords = dict(kwargs)
        functions = args[0] if args else keywords.pop("list_ops_or_scope", Unknown())
        return Context(lambda: enter_arg_scope(rt, functions, keywords))


models.define(_ArgScope(), "arg_scope")
