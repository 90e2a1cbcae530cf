"""Dicts. Their views are lists, as in Python 2, unless Python 3 code gives one a name."""

import ast
from collections.abc import Callable
from copy import copy as shallow_copy
from functools import reduce

from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import Iterator, List, Tuple
from tflint_ckpt.interpreter.heap import union
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.mappings import Dict, Keyed
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, SPREAD, Const, Elements, Value, opaque
from tflint_ckpt.libraries.adapters import BuiltinType, spread_function

models = Models("builtins")
models.define(BuiltinType("builtins.dict", Dict), "dict")

_LONGEST_LIVE = 64
"""A loop reads a live view anew for each item."""
_VIEW_TYPES = tuple(
    f"collections.abc.{name}" for name in ("MappingView", "Collection", "Iterable", "Sized")
)


class _LiveView(List):
    """Of one dict, or of whichever of several it is."""

    def __init__(self, *reads: Callable[[], Elements]) -> None:
        super().__init__()
        self._reads, self.types = reads, _VIEW_TYPES

    @property
    def content(self) -> Elements:
        return reduce(Elements.join, [read() for read in self._reads])

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, _LiveView):
            return None
        reads = union(self._reads, other._reads)
        return _LiveView(*reads) if len(reads) <= limits.OPTIONS else None


def _view(rt: Runtime, self: Dict, show: Callable[[Value, Value], Value]) -> Value:
    def read() -> Elements:
        sure, rest = self.pairs()
        return Elements(tuple(show(*pair) for pair in sure), rest and show(*rest), origins)

    origins, caller = self.origins | self.order(rt), rt.code.callers[0]
    is_named = isinstance(caller.statement, ast.Assign) and caller.statement.value is caller.node
    if rt.code.python != 3:
        return List(read())
    is_walked = isinstance(caller.statement, ast.For) and caller.statement.iter is caller.node
    is_live = is_named or (is_walked and len(self.entries) <= _LONGEST_LIVE)
    view = _LiveView(read) if is_live else List(read())
    view.types = _VIEW_TYPES
    return view


@spread_function(models, "dict.update", "dict.__init__")
def update(rt: Runtime, self: Dict, /, *sources: Value, **named: Value) -> None:
    for source in sources:
        self.update(rt, List(exhaust(rt, source)) if isinstance(source, Iterator) else source)
    if spread := named.pop(SPREAD, None):
        self.entries.put_anywhere(rt.heap, opaque(spread))
    for name, value in named.items():
        self.set_item(rt, Const(name), value)


@models.function("dict.keys", "dict.iterkeys", "dict.viewkeys")
def keys(rt: Runtime, self: Dict, /) -> Value:
    return _view(rt, self, lambda key, _: key)


@models.function("dict.values", "dict.itervalues", "dict.viewvalues")
def values(rt: Runtime, self: Dict, /) -> Value:
    return _view(rt, self, lambda _, value: value)


@models.function("dict.items", "dict.iteritems", "dict.viewitems")
def items(rt: Runtime, self: Dict, /) -> Value:
    return _view(rt, self, lambda key, value: Tuple((key, value)))


@models.function("dict.has_key")
def has_key(rt: Runtime, self: Dict, key: Value, /) -> Value | None:
    return self.contains(rt, key)


@models.function("dict.get")
def get(rt: Runtime, self: Dict, key: Value, /, default: Value = NONE) -> Value | None:
    return self.lookup(rt, key, default)


@models.function("dict.pop")
def pop(rt: Runtime, self: Dict, key: Value, /, default: Value | None = None) -> Value:
    found = self.lookup(rt, key, default) or rt.fail("KeyError")
    self.set_item(rt, key, None)
    return found


@models.function("dict.popitem")
def pop_item(rt: Runtime, self: Dict, /, last: Value | None = None) -> Value:
    if not self.entries:
        return rt.fail("KeyError")
    pair = items(rt, self).item(rt, Const(-1 if last is None or last.plain() else 0))
    self.set_item(rt, pair.item(rt, Const(0)), None)
    return pair


@models.function("dict.setdefault")
def set_default(rt: Runtime, self: Dict, key: Value, /, default: Value = NONE) -> Value:
    found = self.lookup(rt, key, default) or default
    self.set_item(rt, key, found)
    return found


@models.function("dict.clear", "set.clear")
def clear(rt: Runtime, self: Keyed, /) -> None:
    for key in list(self.entries):
        rt.heap.write(self.entries, key, None)


@models.function("dict.copy", "set.copy")
def copy(rt: Runtime, self: Keyed, /) -> Value:
    twin = shallow_copy(self)
    twin.entries = Entries()
    twin.entries.absorb(rt.heap, self.entries)
    return twin


@models.function("dict.fromkeys")
def from_keys(rt: Runtime, names: Value, value: Value = NONE, /) -> Value:
    known, rest, origins = names.elements(rt)
    result = Dict(origins=origins)
    for key in known:
        result.set_item(rt, key, value)
    if rest is not None:
        result.set_item(rt, opaque(rest), value)
    return result
