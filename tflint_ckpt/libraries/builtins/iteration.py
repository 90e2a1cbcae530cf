"""Functions over iterables. Those that may run code are as lazy as they are in Python."""

import ast
from collections.abc import Callable
from functools import partial, wraps
from operator import itemgetter
from typing import TypeGuard

from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.interpreter import limits, listings, operators
from tflint_ckpt.interpreter.containers import Iterator, List, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lazy import (
    Lazy,
    Pulled,
    Stop,
    borrow,
    exhaust,
    glimpse,
    pull,
    put_back,
)
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    Args,
    Const,
    Elements,
    Unknown,
    Value,
    boolean,
    contents,
    is_none,
    join,
    join_all,
    opaque,
    origins_of,
)
from tflint_ckpt.interpreter.walking import ListWalk, Reader
from tflint_ckpt.libraries.adapters import ZERO, spread_function
from tflint_ckpt.libraries.builtins.ordering import extreme, ordered
from tflint_ckpt.libraries.builtins.sequences import backwards

models = Models("builtins")


def deferred(model: Model) -> Model:
    """The model of an iterator over others, which must not run them before it is consumed."""

    @wraps(model)
    def defer(rt: Runtime, /, *args: Value, **kwargs: Value) -> object:
        if not any(isinstance(each, Lazy) for each in contents(args)):
            return model(rt, *args, **kwargs)

        def finish() -> Elements:
            try:
                return lift(model(rt, *args, **kwargs)).elements(rt)
            except NotKnown:
                return opaque(*args).elements(rt)

        return Lazy(rt, lambda: Stop.UNCLEAR, finish, args)

    return defer


def _iterator(rt: Runtime, source: Value) -> Iterator:
    iterator = iterate(rt, source)
    return iterator if isinstance(iterator, Iterator) else Iterator(iterator.elements(rt))


def _walking(
    rt: Runtime,
    sources: Args,
    make: Callable[[list[Elements]], Elements],
    *,
    may_copy: bool = False,
) -> Iterator:
    """An iterator whose items follow from those of `sources`, as they are when it is consumed."""
    lists: list[Value] = []
    readers: list[Reader] = []
    columns: list[Elements] = []
    for source in sources:
        reader: Reader | None = None
        if isinstance(source, List):
            lists.append(source)
            reader = partial(source.elements, rt)
        elif isinstance(source, Iterator) and source.walk:
            lists += source.walk.lists
            reader = source.walk.reader(source.elements(rt))
        columns.append(column := borrow(rt, source))
        readers.append(reader or partial(Elements, *column))
    result = Iterator(first := make(columns))

    def read() -> Elements:
        fresh = make([reader() for reader in readers])
        return first.join(fresh) if may_copy and rt.code.python != 3 else fresh

    if lists:
        result.walk = ListWalk(rt, lists, read, len(first.items))
    return result


def _can_wait(rt: Runtime, function: Value, source: Value) -> bool:
    """Whether it matters when `function` is applied. A result that is dropped is Python 2's."""
    caller = rt.code.callers[0]
    is_dropped = isinstance(caller.statement, ast.Expr) and caller.statement.value is caller.node
    name = getattr(function, "name", "") if not function.user_code else ""
    is_pure = is_none(function) or name.startswith("builtins.")
    return (isinstance(source, Lazy) or not is_pure) and (not is_dropped or rt.code.python == 3)


def mapped(rt: Runtime, source: Value, function: Callable[[Value], Value]) -> Iterator:
    elements = exhaust(rt, source)
    result = Iterator(Elements(origins=elements.origins))
    rt.paths.for_each(elements, lambda item: result.append(rt, function(item)))
    return result


def kept(rt: Runtime, source: Value, test: Callable[[Value], Value]) -> Iterator:
    elements = exhaust(rt, source)
    result = Iterator(Elements(origins=elements.origins))

    def consider(item: Value) -> None:
        rt.paths.only_if(test(item), lambda: result.append(rt, item))

    rt.paths.for_each(elements, consider)
    return result


@models.function("iter", *(f"{kind}.__iter__" for kind in ("list", "tuple", "dict", "set")))
def iterate(rt: Runtime, source: Value, /) -> Value:
    if isinstance(source, Instance) and (begin := source.special(rt, "__iter__")):
        return rt.call(begin)
    if isinstance(source, Iterator):
        return source
    if isinstance(source, Function):
        rt.fail("TypeError")
    iterator = _walking(rt, [source], itemgetter(0))
    iterator.is_explicit, iterator.is_of_library = True, isinstance(source, Native | Unknown)
    return iterator


def _is_stepped(source: Value) -> TypeGuard[Iterator]:
    """Whether it matters how far it is consumed."""
    return isinstance(source, Lazy) or (isinstance(source, Iterator) and source.is_explicit)


@models.function("next")
def advance(rt: Runtime, source: Value, default: Value | None = None, /) -> Value:
    if isinstance(source, Instance):
        step = source.special(rt, "__next__") or source.special(rt, "next") or opaque(source)
        if default is None:
            return rt.call(step)
        return rt.paths.unless_raised("StopIteration", step) or default
    if isinstance(source, Native) and (own_step := source.member(rt, "__next__")):
        return rt.call(own_step)
    if isinstance(source, Lazy) and isinstance(pulled := pull(rt, source), Value):
        return pulled
    items, rest, origins = glimpse(rt, source)
    if items and isinstance(source, Iterator):
        source.replace(rt, Elements(items[1:], rest, origins))
        return items[0]
    if not items and rest is None:
        return default or rt.fail("StopIteration")
    rt.may_raise()
    item = join_all((*items, rest) if rest else items)
    item = item.tagged(listings.picked(rt, item, 0))
    return item if default is None else join(item, default)


@models.function("enumerate")
def enumerate_(rt: Runtime, iterable: Value, start: Value = ZERO) -> Value:
    if _is_stepped(iterable):
        return _numbered(rt, iterable, start)

    def numbered(columns: list[Elements]) -> Elements:
        [(items, rest, origins)] = columns
        numbers = (operators.binary(rt, "add", start, Const(i)) for i in range(len(items)))
        pairs = tuple(map(Tuple, zip(numbers, items, strict=True)))
        return Elements(pairs, rest and Tuple((Unknown(exists=True), rest)), origins)

    return _walking(rt, [iterable], numbered)


def _numbered(rt: Runtime, source: Iterator, start: Value) -> Value:
    number = Cell(start, join)

    def step() -> Pulled:
        if not isinstance(item := pull(rt, source), Value):
            return item
        pair = Tuple((number.get(), item))
        number.set(rt.heap, operators.binary(rt, "add", number.get(), Const(1)))
        return pair

    def finish() -> Elements:
        return enumerate_(rt, Iterator(exhaust(rt, source)), number.get()).elements(rt)

    return Lazy(rt, step, finish, (source,))


def _zipped(rt: Runtime, sources: Args) -> Lazy:
    columns = [_iterator(rt, source) for source in sources]

    def step() -> Pulled:
        row: list[Value] = []
        for column in columns:
            if not isinstance(item := pull(rt, column), Value):
                for taken, origin in reversed(list(zip(row, columns, strict=False))):
                    if item is Stop.UNCLEAR:
                        put_back(rt, origin, taken)
                return item
            row.append(item)
        return Tuple(row)

    def finish() -> Elements:
        rows: list[Value] = []
        row: Pulled = Stop.UNCLEAR
        while len(rows) < limits.STEPPED_ITEMS and isinstance(row := step(), Value):
            rows.append(row)
        known = Elements(tuple(rows), None, NO_ORIGINS.union(*(c.origins for c in columns)))
        if row is Stop.END:
            return known
        return known.concat(zip_(rt, *(List(glimpse(rt, c)) for c in columns)).elements(rt))

    return Lazy(rt, step, finish, columns)


@spread_function(models, "zip")
def zip_(rt: Runtime, /, *sources: Value, **options: Value) -> Value:
    if SPREAD in options:
        return Iterator(opaque(*sources, options[SPREAD]).elements(rt))
    is_shared = len(set(map(id, sources))) < len(sources) and isinstance(sources[0], Iterator)
    if is_shared or any(map(_is_stepped, sources)):
        return _zipped(rt, sources)
    # Python 2's makes a list at once.
    return _walking(rt, sources, _rows, may_copy=True)


def _rows(columns: list[Elements]) -> Elements:
    rows = tuple(map(Tuple, zip(*(column.items for column in columns), strict=False)))
    tails = [column.all[len(rows) :] for column in columns]
    rest = Tuple(map(join_all, tails)) if tails and all(tails) else None
    return Elements(rows, rest, NO_ORIGINS.union(*(column.origins for column in columns)))


@models.function("map")
def map_(rt: Runtime, function: Value, /, *sources: Value) -> Value:
    def apply(item: Value) -> Value:
        return rt.call(function, *((item,) if len(sources) == 1 else item.elements(rt).items))

    source = sources[0] if len(sources) == 1 else zip_(rt, *sources)
    if not _can_wait(rt, function, source):
        return mapped(rt, source, apply)
    items = _iterator(rt, source)

    def step() -> Pulled:
        return apply(item) if isinstance(item := pull(rt, items), Value) else item

    return Lazy(rt, step, lambda: mapped(rt, items, apply).content, (items,), lambda: [function])


@models.function("filter")
def filter_(rt: Runtime, test: Value, source: Value, /) -> Value:
    def passes(item: Value) -> Value:
        return item if is_none(test) else rt.call(test, item)

    if not _can_wait(rt, test, source):
        return kept(rt, source, passes)
    items = _iterator(rt, source)
    return Lazy(
        rt, lambda: Stop.UNCLEAR, lambda: kept(rt, items, passes).content, (items,), lambda: [test]
    )


@models.function("reversed")
def reversed_(rt: Runtime, source: Value, /) -> Value:
    if isinstance(source, Instance) and (own := source.special(rt, "__reversed__")):
        return rt.call(own)
    start = source.elements(rt)

    def turned(columns: list[Elements]) -> Elements:
        """It starts from what was the end when it was made."""
        [(items, rest, origins)] = columns
        if start.rest is None and rest is None:
            items = items[: len(start.items)] if len(items) >= len(start.items) else ()
        elif columns[0] != start:
            items, rest = (), join_all((*start.all, *columns[0].all))
        return backwards(Elements(items, rest, origins))

    return (
        _walking(rt, [source], turned) if isinstance(source, List) else Iterator(backwards(start))
    )


@models.function("sorted")
def sorted_(rt: Runtime, source: Value, /, *, key: Value = NONE, reverse: Value = FALSE) -> Value:
    return List(ordered(rt, exhaust(rt, source), key, reverse.truth(rt)))


@models.function("sum")
def sum_(rt: Runtime, source: Value, /, start: Value = ZERO) -> Value:
    items, rest, origins = exhaust(rt, source)
    total = start
    for item in items:
        total = operators.binary(rt, "add", total, item)
    if rest is not None:
        total = join(total, operators.binary(rt, "add", total, opaque(rest)))
    return total.tagged(origins)


@models.function("reduce")
def reduce(rt: Runtime, function: Value, source: Value, initial: Value | None = None, /) -> Value:
    items, rest, origins = exhaust(rt, source)
    if initial is None:
        if not items and rest is None:
            return rt.fail("TypeError")
        initial, items = items[0] if items else rest, items[1:]
    # A list is on the heap, so the total takes part in the joins of the loop.
    total = List([initial or NONE])

    def fold(item: Value) -> None:
        total.set_item(rt, ZERO, rt.call(function, total.item(rt, ZERO), item))

    rt.paths.for_each(Elements(items, rest, origins), fold)
    return total.item(rt, ZERO).tagged(origins)


def _extreme(*, largest: bool) -> Model:
    def choose(
        rt: Runtime, first: Value, /, *more: Value, key: Value = NONE, default: Value | None = None
    ) -> Value:
        elements = Elements((first, *more)) if more else exhaust(rt, first)
        if not elements.all:
            return default or rt.fail("ValueError")
        winner = extreme(rt, elements, key, largest=largest)
        return winner if default is None or elements.items else join(winner, default)

    return choose


def _quantifier(*, decisive: bool) -> Model:
    def test(rt: Runtime, source: Value, /) -> Value:
        tests: list[Value] = []
        while _is_stepped(source) and len(tests) < limits.STEPPED_ITEMS:
            if not isinstance(item := pull(rt, source), Value):
                break
            tests.append(item)
            if (truth := item.truth(rt)) is decisive:
                return operators.combine(rt, tests, decisive).tagged(source.origins)
            if truth is None:
                break
        items, rest, origins = glimpse(rt, source)
        tests += items
        # There may be no further item, so one that would decide leaves the answer open.
        if rest is not None and rest.truth(rt) in (decisive, None):
            tests.append(boolean(None, origins_of(rest)))
        return operators.combine(rt, tests, decisive).tagged(origins)

    return test


models.function("min")(_extreme(largest=False))
models.function("max")(_extreme(largest=True))
models.function("any")(_quantifier(decisive=True))
models.function("all")(_quantifier(decisive=False))
