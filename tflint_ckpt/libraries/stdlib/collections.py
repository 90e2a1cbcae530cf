"""The dicts and the queue of `collections`."""

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import List, Slice
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.journal import Journalled
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
    join_all,
    opaque,
)
from tflint_ckpt.libraries.adapters import ONE, ZERO, BuiltinType, integer, spread_function
from tflint_ckpt.libraries.builtins import dicts, sequences
from tflint_ckpt.libraries.builtins.ordering import ordered, shuffled

models = Models("collections")


def _ordered_dict() -> Value:
    """Every dict keeps its order, so only the type differs."""
    result = Dict()
    result.types = ("collections.OrderedDict", *Dict.types)
    return result


@models.function("OrderedDict.move_to_end")
def move_to_end(rt: Runtime, self: Dict, key: Value, last: Value = TRUE) -> None:
    others = [other for other in self.elements(rt).items if other.key() != key.key()]
    for moved in [key] if last.plain() else others:
        self.set_item(rt, moved, dicts.pop(rt, self, moved))


@spread_function(models, "abc.MutableMapping.update")
def update_by_item(rt: Runtime, self: Value, /, *sources: Value, **named: Value) -> None:
    """Unlike `dict.update`, it goes through a subclass's `__setitem__`."""
    changes = Dict()
    dicts.update(rt, changes, *sources, **named)
    rt.paths.for_each(
        changes.elements(rt), lambda key: self.set_item(rt, key, changes.item(rt, key))
    )


class DefaultDict(Dict, Journalled):
    types = ("collections.defaultdict", *Dict.types)
    factory: Value = NONE

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if name == "default_factory":
            self.factory = value or NONE

    def item(self, rt: Runtime, key: Value) -> Value:
        present = operators.contains(rt, self, key).truth(rt)
        if present or is_none(self.factory):
            return super().item(rt, key)
        return dicts.set_default(rt, self, key, rt.call(self.factory))


@spread_function(models, "defaultdict.__init__")
def fill_default(
    rt: Runtime, self: DefaultDict, factory: Value = NONE, /, *args: Value, **kwargs: Value
) -> None:
    self.factory = factory
    dicts.update(rt, self, *args, **kwargs)


class Counter(Dict):
    types = ("collections.Counter", *Dict.types)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        """It is a multiset to its operators."""
        return opaque(self, other)

    def item(self, rt: Runtime, key: Value) -> Value:
        return self.lookup(rt, key, ZERO) or ZERO


@models.function("Counter.update", "Counter.__init__")
def tally(rt: Runtime, self: Counter, source: Value = NONE, /, **named: Value) -> None:
    def add(key: Value, amount: Value) -> None:
        self.set_item(rt, key, operators.binary(rt, "add", self.item(rt, key), amount))

    if isinstance(source.unwrap(), Dict):
        rt.paths.for_each(source.elements(rt), lambda key: add(key, source.item(rt, key)))
    elif not is_none(source):
        rt.paths.for_each(source.elements(rt), lambda key: add(key, ONE))
    for name, amount in named.items():
        add(Const(name), amount)


@models.function("Counter.subtract", ignores="*args **kwargs")
def subtract(rt: Runtime, self: Counter, /) -> None:
    self.entries.put_anywhere(rt.heap, Unknown(exists=True))


@models.function("Counter.most_common")
def most_common(rt: Runtime, self: Counter, n: Value = NONE) -> Value:
    amount = Builtin("operator.itemgetter", lambda rt, pair: pair.item(rt, ONE))
    ranking = ordered(rt, dicts.items(rt, self).elements(rt), amount, reverse=True)
    return List(ranking).item(rt, Slice(NONE, n, NONE))


class Deque(List):
    types = ("collections.deque",)
    limit: Value = NONE

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "maxlen":
            return self.limit
        if shared := rt.library.find(rt, f"builtins.list.{name}"):
            return rt.library.method(self, name) or Bound(shared, self)
        return super().attribute(rt, name)

    def replace(self, rt: Runtime, content: Elements) -> None:
        super().replace(rt, self.trimmed(content))

    def trimmed(self, content: Elements) -> Elements:
        items, rest, origins = content
        if is_none(self.limit) or not content.all:
            return content
        if rest is None and isinstance(self.limit, Const) and isinstance(self.limit.value, int):
            return Elements(items[max(len(items) - self.limit.value, 0) :], None, origins)
        return Elements((), join_all(content.all), origins)


@models.function("deque.__init__")
def fill_deque(rt: Runtime, self: Deque, iterable: Value = NONE, maxlen: Value = NONE) -> None:
    self.limit = maxlen
    self.replace(rt, Elements() if is_none(iterable) else exhaust(rt, iterable))


@models.function("deque.copy")
def copy_deque(rt: Runtime, self: Deque, /) -> Value:
    twin = Deque(self.content)
    twin.limit = self.limit
    return twin


@models.function("deque.appendleft")
def append_left(rt: Runtime, self: Deque, item: Value, /) -> None:
    extend_left(rt, self, List([item]))


@models.function("deque.extendleft")
def extend_left(rt: Runtime, self: Deque, more: Value, /) -> None:
    mirrored = sequences.backwards(self.content).concat(more.elements(rt))
    self.replace(rt, sequences.backwards(self.trimmed(mirrored)))


@models.function("deque.popleft")
def pop_left(rt: Runtime, self: Deque, /) -> Value:
    return sequences.pop(rt, self, ZERO)


@models.function("deque.rotate")
def rotate(rt: Runtime, self: Deque, steps: Value = ONE, /) -> None:
    items, rest, origins = self.content
    if rest is None and isinstance(steps, Const):
        cut = -integer(steps) % max(len(items), 1)
        self.replace(rt, Elements(items[cut:] + items[:cut], None, origins))
    else:
        self.replace(rt, shuffled(self.content))


for _name, _make in {
    "OrderedDict": _ordered_dict,
    "defaultdict": DefaultDict,
    "Counter": Counter,
    "deque": Deque,
}.items():
    models.define(BuiltinType(f"collections.{_name}", _make), _name)
models.alias("builtins.dict.fromkeys", "collections.OrderedDict.fromkeys")
