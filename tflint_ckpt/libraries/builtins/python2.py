"""The built-in functions that mean something else in Python 2."""

import ast

from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value, is_none, string
from tflint_ckpt.libraries.adapters import spread_function
from tflint_ckpt.libraries.builtins import iteration, sequences

models = Models("builtins.python2")
models.alias("builtins.str", "builtins.python2.bytes")


@spread_function(models, "zip")
def zip_(rt: Runtime, /, *sources: Value, **options: Value) -> Value:
    return List(iteration.zip_(rt, *sources, **options).elements(rt))


@models.function("map")
def map_(rt: Runtime, function: Value, /, *sources: Value) -> Value:
    if is_none(function):
        rows = sources[0] if len(sources) == 1 else _padded_rows(rt, sources)
        return List(rows.elements(rt))
    return List(iteration.map_(rt, function, *sources).elements(rt))


def _padded_rows(rt: Runtime, sources: tuple[Value, ...]) -> Value:
    return rt.call(rt.library.resolve(rt, "itertools.zip_longest"), *sources)


@models.function("filter")
def filter_(rt: Runtime, test: Value, source: Value, /) -> Value:
    kept = iteration.filter_(rt, test, source).elements(rt)
    if "builtins.str" in (source.types or ()):
        return rt.invoke(string(""), "join", List(kept))
    return Tuple(kept) if isinstance(source, Tuple) else List(kept)


@models.function("range")
def range_(rt: Runtime, first: Value, /, *others: Value) -> Value:
    """Only a result that gets a name can be changed in place. Loops do better with a range."""
    numbers, caller = sequences.range_(rt, first, *others), rt.code.callers[0]
    is_named = isinstance(caller.statement, ast.Assign) and caller.statement.value is caller.node
    return List(numbers.elements(rt)) if is_named and isinstance(numbers, Const) else numbers
