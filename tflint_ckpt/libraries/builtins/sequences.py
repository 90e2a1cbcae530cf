"""Lists, tuples, ranges and slices."""

from tflint_ckpt.interpreter import listings, operators
from tflint_ckpt.interpreter.containers import List, Sequence, Slice, Tuple
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    Const,
    Elements,
    Unknown,
    Value,
    join_all,
    origins_of,
)
from tflint_ckpt.libraries.adapters import BuiltinType, integer, spread_function
from tflint_ckpt.libraries.builtins.ordering import ordered, shuffled

models = Models("builtins")
models.define(BuiltinType("builtins.list", List), "list")
models.define(TUPLE := BuiltinType("builtins.tuple", Tuple), "tuple")
models.alias("builtins.range", "builtins.xrange")

_LAST = Const(-1)


@models.function("range")
def range_(rt: Runtime, first: Value, /, *others: Value) -> Value:
    origins = origins_of(first, *others)
    try:
        return Const(range(*map(integer, (first, *others))), origins)
    except NotKnown:
        return List(Elements((), Unknown(exists=True), origins))
    except (TypeError, ValueError) as error:
        return rt.fail(type(error).__name__)


@models.function("slice")
def slice_(rt: Runtime, a: Value, b: Value | None = None, step: Value = NONE, /) -> Value:
    return Slice(NONE, a, step) if b is None else Slice(a, b, step)


@spread_function(models, "list.__init__", "tuple.__init__")
def fill(rt: Runtime, self: Sequence, /, *args: Value, **kwargs: Value) -> None:
    # A tuple that `__new__` has filled ignores the arguments of `__init__`.
    if isinstance(self, Tuple) and self.content.all:
        return
    if source := args[0] if args else kwargs.get(SPREAD):
        self.replace(rt, exhaust(rt, source))


@models.function("list.append")
def append(rt: Runtime, self: Sequence, item: Value, /) -> None:
    self.append(rt, item)


@models.function("list.extend")
def extend(rt: Runtime, self: Sequence, more: Value, /) -> None:
    self.extend(rt, exhaust(rt, more))


@models.function("list.insert")
def insert(rt: Runtime, self: Sequence, index: Value, item: Value, /) -> None:
    items, rest, origins = self.content
    at = index.value if isinstance(index, Const) else None
    if isinstance(at, int) and (rest is None or 0 <= at <= len(items)):
        self.replace(rt, Elements((*items[:at], item, *items[at:]), rest, origins))
    else:
        self.replace(rt, shuffled(Elements((*items, item), rest, origins)))


@models.function("list.pop")
def pop(rt: Runtime, self: Sequence, index: Value = _LAST, /) -> Value:
    item = self.item(rt, index)
    self.set_item(rt, index, None)
    return item


@models.function("list.remove")
def remove(rt: Runtime, self: Sequence, item: Value, /) -> None:
    self.set_item(rt, index_of(rt, self, item), None)


@models.function("list.clear")
def clear(rt: Runtime, self: Sequence, /) -> None:
    self.replace(rt, Elements())


@models.function("list.copy")
def copy(rt: Runtime, self: Sequence, /) -> Value:
    return self.like(self.content)


@models.function("list.reverse")
def reverse(rt: Runtime, self: Sequence, /) -> None:
    self.replace(rt, backwards(self.content))


def backwards(elements: Elements) -> Elements:
    items, rest, origins = elements
    if rest is None:
        return Elements(items[::-1], None, origins)
    return Elements((), listings.backwards(join_all(elements.all)), origins)


@models.function("list.sort")
def sort(rt: Runtime, self: Sequence, /, *, key: Value = NONE, reverse: Value = FALSE) -> None:
    self.replace(rt, ordered(rt, self.content, key, reverse.truth(rt)))


@models.function("list.index", "tuple.index", "range.index")
def index_of(rt: Runtime, self: Value, wanted: Value, /) -> Value:
    items, rest, origins = self.elements(rt)
    origins |= origins_of(wanted)
    if wanted.origins:
        rt.settings.compared(wanted, items)
    for index, item in enumerate(items):
        same = item is wanted or operators.equal(rt, item, wanted)
        if same is not False:
            return Const(index, origins) if same else Unknown(origins, exists=True)
    return Unknown(origins, exists=True) if rest else rt.fail("ValueError")


@models.function("list.count", "tuple.count")
def count(rt: Runtime, self: Sequence, wanted: Value, /) -> Value:
    matches = [operators.equal(rt, item, wanted) for item in self.content.items]
    if self.content.rest or None in matches:
        raise NotKnown
    return Const(matches.count(True), origins_of(self, wanted))


@models.function("list.__getitem__", "tuple.__getitem__", "str.__getitem__", "dict.__getitem__")
def get_item(rt: Runtime, self: Value, key: Value, /) -> Value:
    return self.item(rt, key)


@models.function("list.__setitem__", "dict.__setitem__", "list.__delitem__", "dict.__delitem__")
def set_item(rt: Runtime, self: Value, key: Value, value: Value | None = None, /) -> None:
    self.set_item(rt, key, value)


@models.function(*(f"{kind}.__contains__" for kind in ("list", "tuple", "str", "dict", "set")))
def contains(rt: Runtime, self: Value, member: Value, /) -> Value:
    return operators.contains(rt, self, member)


@models.function("len", *(f"{kind}.__len__" for kind in ("list", "tuple", "str", "dict", "set")))
def length(rt: Runtime, value: Value, /) -> Value:
    return value.length(rt)
