"""The tables behind dicts, attributes and variables."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.interpreter.heap import Heap, Table
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Essence, Unknown, Value, join, join_all

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

_OTHERS = object()
"""The key of the value that was stored under keys that are not known."""


class _Maybe(Value):
    """An entry that only some paths have."""

    def __init__(self, value: Value, identity: Identity | None = None) -> None:
        self.value = value
        self.identity = identity

    def essence(self, rt: Runtime) -> Essence:
        return (self.identity,)

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None

    def labelled(self, identity: Identity) -> Value:
        return _Maybe(self.value, identity)


def _bare(value: Value) -> Value:
    return value.value if type(value) is _Maybe else value


def blurred(value: Value) -> Value:
    """A number, a string or the like, which unknown code may have replaced. Objects stay."""
    return Unknown(value.origins) if isinstance(value, Const) else value


class Entries(Table[Hashable, Value]):
    """Values by `Value.key`. An entry may be uncertain, and there may be unknown ones."""

    __slots__ = ("_keys", "_stands_for")

    def __init__(self, *initial: Any) -> None:
        Table.__init__(self, *initial)
        self._keys: dict[Hashable, Value] = {}
        self._stands_for: tuple[Entries, ...] = ()
        """When it is a join, the tables that it may really be."""

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[Value, Value]]) -> Entries:
        entries = cls()
        for key, value in pairs:
            try:
                entries[entries._remember(key)] = value
            except NotKnown:
                entries[_OTHERS] = Unknown()
        return entries

    def _remember(self, key: Value) -> Hashable:
        hashable = key.key()
        # Of equal keys such as 1 and 1.0, a dict keeps the first.
        if hashable not in self or key.types == self._keys.get(hashable, key).types:
            self._keys[hashable] = key
        return hashable

    def merge(self, a: Value | None, b: Value | None) -> Value | None:
        if a is None or b is None:
            only = a or b
            return only and _Maybe(_bare(only))
        if type(a) is _Maybe or type(b) is _Maybe:
            return _Maybe(join(_bare(a), _bare(b)))
        return join(a, b)

    def is_alike(self, a: Value | None, b: Value | None) -> bool:
        if type(a) is _Maybe and type(b) is _Maybe and a.lacks_identity and b.lacks_identity:
            a, b = a.value, b.value
        if type(a) is not Unknown or type(b) is not Unknown:
            return False
        return not (a.options or a.symbolic or a.identity) and vars(a) == vars(b)

    def is_exact(self, value: Value | None) -> bool:
        return isinstance(value, Const) or (type(value) is Unknown and value.identity is not None)

    @property
    def unsure(self) -> list[Value]:
        """The entries that may be absent, or that stand for those under unknown keys."""
        return [value for value in self.values() if type(value) is _Maybe]

    def parts(self, unsure: Identity | None = None) -> Essence:
        """For an identity. `unsure` stands for all the entries that are."""
        found: list[object] = []
        for key, value in self.items():
            found += "others" if key is _OTHERS else self._keys.get(key) or Const(key), value
            if unsure and type(value) is _Maybe:
                found[-1] = unsure
        return found

    def stamp(self, heap: Heap, identity: Identity | None) -> None:
        for key, value in list(self.items()):
            if type(value) is _Maybe:
                heap.write(self, key, _Maybe(value.value, identity))

    def joined(self, *others: Entries) -> Entries:
        result, tables = Entries(), (self, *others)
        # A table that stood for others is itself never the real one.
        real = (each for table in tables for each in table._stands_for or (table,))
        result._stands_for = tuple({id(table): table for table in real}.values())
        columns: dict[Hashable, list[Value]] = {}
        for table in tables:
            result._keys |= table._keys
            for key, value in table.items():
                columns.setdefault(key, []).append(value)
        for key, column in columns.items():
            value = join_all(map(_bare, column))
            is_sure = len(column) == len(tables) and _Maybe not in map(type, column)
            result[key] = value if is_sure else _Maybe(value)
        return result

    def has(self, key: Hashable) -> bool | None:
        value = self.get(key)
        if value is None:
            return None if _OTHERS in self else False
        return None if type(value) is _Maybe else True

    def own(self, key: Hashable) -> Value | None:
        """The value under `key`, leaving aside what was stored under unknown keys."""
        value = self.get(key)
        return value.value if type(value) is _Maybe else value

    def find(self, key: Hashable) -> Value | None:
        return self.own(key) or self.own(_OTHERS)

    def held(self) -> list[Value]:
        return [_bare(value) for value in self.values()]

    def listing(self) -> Iterator[tuple[Value, Value, bool]]:
        """Each key and value, and whether the entry is certain."""
        for key, value in list(self.items()):
            if key is _OTHERS:
                yield Unknown(), _bare(value), False
            elif type(value) is _Maybe:
                yield self._keys.get(key) or Const(key), value.value, False
            else:
                yield self._keys.get(key) or Const(key), value, True

    def put(self, heap: Heap, key: Value, value: Value | None) -> None:
        """Set an entry, or delete it with None."""
        for table in self._stands_for:
            table._may_put(heap, key, value)
        try:
            heap.write(self, self._remember(key), value)
        except NotKnown:
            if value is None:
                for known, old in list(self.items()):
                    heap.write(self, known, self.merge(old, None))
            else:
                heap.write(self, _OTHERS, self.merge(self.get(_OTHERS), value))

    def _may_put(self, heap: Heap, key: Value, value: Value | None) -> None:
        try:
            known = self._remember(key)
        except NotKnown:
            self.put(heap, key, value)
        else:
            merged = self.merge(old := self.get(known), value)
            # A write that changes nothing would still have to be joined at every fork.
            if not (type(old) is type(merged) is Unknown and vars(old) == vars(merged)):
                heap.write(self, known, merged)

    def may_replace(self, heap: Heap, key: Unknown, value: Value) -> None:
        """Account for a write under a key that may be any of the known ones. Objects stay."""
        for known, old in list(self.items()):
            may_be_it = key.pattern == HOLE or (
                type(known) is str and may_equal(known, key.pattern)
            )
            if isinstance(old, Const) and may_be_it:
                heap.write(self, known, self.merge(old, value))

    def confirm(self, heap: Heap, key: Hashable) -> None:
        """Make an entry certain, on a path that has found it."""
        if isinstance(value := self.get(key), _Maybe) and _OTHERS not in self:
            heap.write(self, key, value.value)

    def absorb(self, heap: Heap, other: Entries) -> None:
        """Update from `other`. Its unknown entries may replace any of ours."""
        self._keys |= other._keys
        if (unknown := other.own(_OTHERS)) is not None:
            self.put_anywhere(heap, unknown)
        for key, value in list(other.items()):
            old = self.get(key)
            if isinstance(value, _Maybe) and old is not None:
                heap.write(self, key, self.merge(old, value.value))
            else:
                heap.write(self, key, value)

    def blur(self, heap: Heap) -> list[Value]:
        """Account for unknown code having set any entries. The result is what they held."""
        held = self.held()
        for key, old in list(self.items()):
            if isinstance(_bare(old), Const):
                new = blurred(_bare(old))
                heap.write(self, key, _Maybe(new) if isinstance(old, _Maybe) else new)
        self.put(heap, Unknown(), Unknown())
        return held

    def put_anywhere(self, heap: Heap, value: Value) -> None:
        """Account for `value` having been stored under any keys, old or new."""
        for key, old in list(self.items()):
            heap.write(self, key, self.merge(old, value))
        self.put(heap, Unknown(), value)


class Bindings(Entries):
    """Variables. Reading an unbound one raises, so a path without the binding has no say."""

    __slots__ = ()

    def merge(self, a: Value | None, b: Value | None) -> Value | None:
        return (a or b) if a is None or b is None else join(a, b)
