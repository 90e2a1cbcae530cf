"""`itertools`. An endless iterator has a known start, and then an unknown rest."""

import itertools
import math
from collections.abc import Callable, Iterable

from tflint_ckpt.interpreter import limits, operators
from tflint_ckpt.interpreter.containers import Iterator, Slice, Tuple
from tflint_ckpt.interpreter.lazy import Lazy, borrow, glimpse
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
    join_all,
    opaque,
    origins_of,
)
from tflint_ckpt.libraries.adapters import ONE, ZERO, integer
from tflint_ckpt.libraries.builtins.iteration import deferred, kept, map_, mapped, zip_

models = Models("itertools")
models.alias("builtins.zip", "itertools.izip")
models.alias("builtins.map", "itertools.imap")
models.alias("builtins.filter", "itertools.ifilter")

_KNOWN_START = 256


def _closed(rt: Runtime, source: Value) -> tuple[Value, ...]:
    items, rest, _ = borrow(rt, source)
    if rest is not None:
        raise NotKnown
    return items


def _rows(rows: Iterable[Iterable[Value]], *sources: Value) -> Value:
    items = tuple(map(Tuple, itertools.islice(rows, limits.ITEMS)))
    rest = opaque(*sources) if len(items) == limits.ITEMS else None
    return Iterator(Elements(items, rest, origins_of(*sources)))


@models.function()
def chain(rt: Runtime, /, *sources: Value) -> Value:
    return lift(flatten(rt, Tuple(sources)))


@models.function("chain.from_iterable")
@deferred
def flatten(rt: Runtime, sources: Value, /) -> Value:
    items, rest, origins = sources.elements(rt)
    result = Elements(origins=origins)
    for source in items:
        result = result.concat(borrow(rt, source))
    if rest is not None:
        result = result.concat(Elements((), join_all(rest.elements(rt).all)))
    return Iterator(result)


@models.function()
def count(rt: Runtime, start: Value = ZERO, step: Value = ONE) -> Value:
    numbers = [start]
    while len(numbers) < _KNOWN_START:
        numbers.append(operators.binary(rt, "add", numbers[-1], step))
    return Iterator(Elements(tuple(numbers), Unknown(exists=True)))


@models.function()
@deferred
def cycle(rt: Runtime, source: Value, /) -> Value:
    items, rest, _ = elements = source.elements(rt)
    if items and rest is None:
        items *= math.ceil(_KNOWN_START / len(items))
    return Iterator(Elements(items, join_all(elements.all) if elements.all else None))


@models.function()
def repeat(rt: Runtime, item: Value, times: Value | None = None) -> Value:
    if times is None:
        return lift(cycle(rt, Tuple([item])))
    return operators.binary(rt, "mul", Iterator([item]), times)


@models.function()
def islice(rt: Runtime, source: Value, a: Value, b: Value | None = None, c: Value = NONE) -> Value:
    start, stop = (NONE, a) if b is None else (a, b)
    if isinstance(source, Lazy) and b is None and isinstance(stop, Const) and not is_none(stop):
        pairs = zip_(rt, Const(range(integer(stop)), stop.origins), source)
        return map_(rt, Builtin("itertools.islice", lambda rt, pair: pair.item(rt, ONE)), pairs)
    remaining = Iterator(glimpse(rt, source))
    if isinstance(source, Iterator):
        left = (
            Elements() if is_none(stop) else source.item(rt, Slice(stop, NONE, NONE)).elements(rt)
        )
        source.replace(rt, left)
    return remaining.item(rt, Slice(start, stop, c))


@models.function()
def product(rt: Runtime, /, *sources: Value, repeat: Value = ONE) -> Value:
    if not 0 <= integer(repeat) <= _KNOWN_START:
        raise NotKnown
    columns = [_closed(rt, source) for source in sources]
    return _rows(itertools.product(*columns, repeat=integer(repeat)), *sources, repeat)


def _selections(select: Callable[[Iterable[Value], int], Iterable[Iterable[Value]]]) -> Model:
    def model(rt: Runtime, iterable: Value, r: Value = NONE) -> Value:
        items = _closed(rt, iterable)
        size = len(items) if is_none(r) else integer(r)
        if not 0 <= size <= _KNOWN_START:
            raise NotKnown
        return _rows(select(items, size), iterable, r)

    return model


models.function("combinations")(_selections(itertools.combinations))
models.function("permutations")(_selections(itertools.permutations))


@models.function("zip_longest", "izip_longest")
@deferred
def zip_longest(rt: Runtime, /, *sources: Value, fillvalue: Value = NONE) -> Value:
    columns = [_closed(rt, source) for source in sources]
    return _rows(itertools.zip_longest(*columns, fillvalue=fillvalue), *sources)


@models.function()
@deferred
def pairwise(rt: Runtime, source: Value, /) -> Value:
    return _rows(itertools.pairwise(_closed(rt, source)), source)


@models.function()
@deferred
def accumulate(rt: Runtime, iterable: Value, func: Value = NONE, *, initial: Value = NONE) -> Value:
    def combine(a: Value, b: Value) -> Value:
        return operators.binary(rt, "add", a, b) if is_none(func) else rt.call(func, a, b)

    start = None if is_none(initial) else initial
    totals = itertools.accumulate(_closed(rt, iterable), combine, initial=start)
    return Iterator(Elements(tuple(totals), None, iterable.origins))


@models.function()
@deferred
def starmap(rt: Runtime, function: Value, source: Value, /) -> Value:
    return mapped(rt, source, lambda row: rt.call(function, *row.elements(rt).all))


@models.function("filterfalse", "ifilterfalse")
@deferred
def filter_false(rt: Runtime, test: Value, source: Value, /) -> Value:
    def fails(item: Value) -> Value:
        return operators.negate(rt, item if is_none(test) else rt.call(test, item))

    return kept(rt, source, fails)
