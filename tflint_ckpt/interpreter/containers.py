"""Lists, tuples, dicts, sets and slices. Their methods are in `libraries/builtins/`."""

from __future__ import annotations

import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from typing import Any

from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    Args,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    boolean,
    join,
    join_all,
    opaque,
    origins_of,
)


class Slice(Value):
    types = ("builtins.slice",)

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.bounds = (start, stop, step)

    def parts(self) -> Iterable[Value]:
        return self.bounds

    def plain(self) -> slice:
        return slice(*(bound.plain() for bound in self.bounds))


_MUTABLE = {
    f"{kind.__module__}.{kind.__name__}": kind
    for kind in (list, dict, set, Counter, OrderedDict, defaultdict, deque)
}


class _UnmodelledMethod(Value):
    def __init__(self, receiver: Value) -> None:
        self.receiver = receiver

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        self.receiver.forget(rt)
        return opaque(self.receiver, *args, *kwargs.values())


class Container(Value):
    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return rt.library.method(self, name) or self._unmodelled(rt, name)

    def _unmodelled(self, rt: Runtime, name: str) -> Value | None:
        """A method that the real type has, and that may change the container."""
        if any(callable(getattr(_MUTABLE.get(each), name, None)) for each in self.types or ()):
            return None if hasattr(object, name) else _UnmodelledMethod(self)
        return None

    def truth(self, rt: Runtime) -> bool | None:
        items, rest, _ = self.elements(rt)
        return True if items else False if rest is None else None

    def text(self, rt: Runtime) -> str:
        try:
            return str(self.plain())
        except NotKnown:
            return HOLE


def is_too_large(value: Value) -> bool:
    """Whether it is too large to unfold. A few lists that share their items can hold billions."""
    room, pending = limits.NESTED_ITEMS, [value]
    while pending and room >= 0:
        each = pending.pop().unwrap()
        if isinstance(each, Container):
            parts = tuple(each.parts())
            room -= len(parts)
            pending += parts
        elif isinstance(each, Const) and isinstance(each.value, str | bytes):
            room -= len(each.value) // limits.CHARACTERS_PER_STEP
    return room < 0


def _is_flat(content: Elements) -> bool:
    return bool(content.items) and all(isinstance(item, Const) for item in content.items)


def _tagged(content: Elements, origins: Origins) -> Elements:
    items = (item.tagged(origins) if isinstance(item, Const) else item for item in content.items)
    return Elements(tuple(items), content.rest, content.origins | origins)


class Sequence(Container):
    def __init__(self, content: Elements | Iterable[Value] = ()) -> None:
        if not isinstance(content, Elements):
            content = Elements(tuple(content))
        self._cell = Cell(content, Elements.join)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self.content.all}"

    @property
    def content(self) -> Elements:
        return self._cell.get()

    @property
    def origins(self) -> Origins:  # type: ignore[override]
        return self.content.origins

    def like(self, content: Elements) -> Sequence:
        """A new sequence of the same built-in type."""
        return List(content)

    def replace(self, rt: Runtime, content: Elements) -> None:
        self._cell.set(rt.heap, content)

    def extend(self, rt: Runtime, more: Elements) -> None:
        self.replace(rt, self.content.concat(more))

    def append(self, rt: Runtime, value: Value) -> None:
        self.extend(rt, Elements((value,)))

    def parts(self) -> Iterable[Value]:
        return self.content.all

    def plain(self) -> Any:
        if self.content.rest is not None or is_too_large(self):
            raise NotKnown
        return [item.plain() for item in self.content.items]

    def tagged(self, origins: Origins) -> Value:
        if origins <= self.origins or not _is_flat(self.content):
            return self
        return self._view(origins)

    def _view(self, origins: Origins) -> Value:
        return self.like(_tagged(self.content, origins))

    def forget(self, rt: Runtime) -> Iterable[Value]:
        return self.content.all

    def join(self, other: Value) -> Value | None:
        if (
            type(other) is type(self)
            and type(self) in (List, Tuple, Iterator)
            and not is_too_large(self)
        ):
            if self._cell is other._cell:
                return self.tagged(other.origins)
            return self.like(self.content.join(other.content))
        return None

    def elements(self, rt: Runtime) -> Elements:
        return self.content

    def item(self, rt: Runtime, key: Value) -> Value:
        items, rest, own = self.content
        origins = origins_of(key)
        try:
            index = key.plain()
        except NotKnown:
            any_item = join_all(self.content.all).tagged(origins)
            return self.like(Elements((), any_item, origins)) if type(key) is Slice else any_item
        if isinstance(index, slice):
            return self._slice(index, origins)
        if not isinstance(index, int):
            return rt.fail("TypeError")
        if rest is not None and not 0 <= index < len(items):
            return join_all((*items[index:], rest)) if index < 0 else rest
        if not -len(items) <= index < len(items):
            return rt.fail("IndexError")
        if any(origin.source is Source.HASH for origin in own):
            return join_all(items).tagged(origins)
        return items[index].tagged(origins)

    def _slice(self, index: slice, origins: Origins) -> Value:
        items, rest, own = self.content
        if not all(isinstance(b, int | None) for b in (index.start, index.stop, index.step)):
            return opaque(self)
        start, stop, step = index.start or 0, index.stop, index.step or 1
        if rest is None or (stop is not None and 0 <= start <= stop <= len(items) and step > 0):
            return self.like(Elements(items[index.start : stop : step], None, own | origins))
        if stop is None and start >= 0 and step == 1:
            return self.like(Elements(items[start:], rest, own | origins))
        return self.like(Elements((), join_all(self.content.all), own | origins))

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op == "add" and (isinstance(other, Sequence) or type(other) is Unknown):
            left, right = (other, self) if reflected else (self, other)
            return self.like(left.elements(rt).concat(right.elements(rt)))
        if op == "mul" and isinstance(other, Const | Unknown):
            return self._repeat(other)
        return None

    def _repeat(self, count: Value) -> Value:
        items, rest, origins = self.content
        origins |= count.origins
        times = count.value if isinstance(count, Const) else None
        if rest is None and isinstance(times, int) and max(len(items), 1) * times <= limits.ITEMS:
            return self.like(Elements(items * max(times, 0), None, origins))
        return self.like(Elements((), join_all(self.content.all), origins))


class List(Sequence):
    types = ("builtins.list",)
    _stands_for: tuple[List, ...] = ()
    """When it is a join, as `buckets[unknown]` is, the lists that it may really be."""
    _tags = NO_ORIGINS
    _shown = Elements(), Elements()
    """The content when it was last read, without and with the tags."""

    def join(self, other: Value) -> Value | None:
        joined = super().join(other)
        if isinstance(joined, List) and isinstance(other, List):
            joined._stands_for = (self, other)
        return joined

    @property
    def content(self) -> Elements:
        content = self._cell.get()
        if self._tags <= content.origins:
            return content
        if self._shown[0] is not content:
            self._shown = content, _tagged(content, self._tags)
        return self._shown[1]

    def _view(self, origins: Origins) -> Value:
        """The same list, so that a change through either name shows through both."""
        view = copy(self)
        view._tags, view._shown = self._tags | origins, List._shown
        return view

    def forget(self, rt: Runtime) -> Iterable[Value]:
        held = self.content.all
        self.replace(rt, Elements((), opaque(self), origins_of(self)))
        return held

    def replace(self, rt: Runtime, content: Elements) -> None:
        super().replace(rt, content)
        for each in self._originals():
            each._cell.set(rt.heap, each.content.join(content))

    def extend(self, rt: Runtime, more: Elements) -> None:
        if not self._stands_for or not more.all:
            super().extend(rt, more)
            return
        for each in self._originals():
            each._cell.set(rt.heap, each.content.concat(Elements((), join_all(more.all))))
        super().replace(rt, self.content.concat(more))

    def _originals(self) -> Iterable[List]:
        pending, seen = list(self._stands_for), set[int]()
        while pending:
            if id(each := pending.pop()) not in seen:
                seen.add(id(each))
                pending += each._stands_for
                yield each

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        items, rest, origins = self.content
        changed = list(items)
        new = None if value is None else value.elements(rt) if type(key) is Slice else value
        try:
            index = key.plain()
            if rest is not None and not (isinstance(index, int) and 0 <= index < len(items)):
                raise NotKnown
            if new is None:
                del changed[index]
            elif not isinstance(new, Elements):
                changed[index] = new
            elif new.rest is None:
                changed[index] = new.items
            else:
                raise NotKnown
        except NotKnown:
            self._change_anywhere(rt, new)
        except (IndexError, TypeError, ValueError) as error:
            rt.fail(type(error).__name__)
        else:
            self.replace(rt, Elements(tuple(changed), rest, origins))

    def _change_anywhere(self, rt: Runtime, new: Value | Elements | None) -> None:
        """Account for a change at an unknown position."""
        items, rest, origins = self.content
        if isinstance(new, Value):
            joined = tuple(join(item, new) for item in items)
            self.replace(rt, Elements(joined, rest and join(rest, new), origins))
        else:
            members = (*self.content.all, *(new.all if new is not None else ()))
            self.replace(rt, Elements((), join_all(members), origins))


class Tuple(Sequence):
    types: tuple[str, ...] = ("builtins.tuple",)

    def like(self, content: Elements) -> Sequence:
        return Tuple(content)

    def key(self) -> Hashable:
        if self.content.rest is not None or is_too_large(self):
            raise NotKnown
        return tuple(item.key() for item in self.content.items)

    def plain(self) -> Any:
        return tuple(super().plain())


class Iterator(Sequence):
    """An iterator whose items are all there. One that still has to make them is `Lazy`."""

    types = ("types.GeneratorType",)
    is_generator = False

    def tagged(self, origins: Origins) -> Value:
        return self

    def like(self, content: Elements) -> Sequence:
        return Iterator(content)

    def truth(self, rt: Runtime) -> bool | None:
        return True


class Keyed(Container):
    """What dicts and sets share."""

    def __init__(self, entries: Entries | None = None, origins: Origins = NO_ORIGINS) -> None:
        self.entries = Entries() if entries is None else entries
        self.origins = origins

    def pairs(self) -> tuple[list[tuple[Value, Value]], tuple[Value, Value] | None]:
        """The entries that are surely there, and one that stands for any others."""
        sure: list[tuple[Value, Value]] = []
        unsure: list[tuple[Value, Value]] = []
        for key, value, certain in self.entries.listing():
            (sure if certain else unsure).append((key, value))
        if not unsure:
            return sure, None
        keys, values = zip(*unsure, strict=True)
        return sure, (join_all(keys), join_all(values))

    def parts(self) -> Iterable[Value]:
        return [value for _, value, _ in self.entries.listing()]

    def elements(self, rt: Runtime) -> Elements:
        sure, rest = self.pairs()
        return Elements(tuple(key for key, _ in sure), rest and rest[0], self.origins)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        held = self.entries.blur(rt.heap)
        self.entries.put(rt.heap, Unknown(), None)
        return held

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        origins = origins_of(member) | self.origins
        try:
            return boolean(self.entries.has(member.key()), origins)
        except NotKnown:
            return boolean(None if self.entries else False, origins)

    def join(self, other: Value) -> Value | None:
        if type(other) is not type(self) or type(self) not in (Dict, Set) or is_too_large(self):
            return None
        return type(self)(self.entries.joined(other.entries), self.origins | other.origins)


class Dict(Keyed):
    types: tuple[str, ...] = ("builtins.dict",)
    keys_are_attributes = False

    @classmethod
    def of(cls, values: Mapping[str, Value]) -> Dict:
        return cls(Entries(values))

    def plain(self) -> Any:
        sure, rest = self.pairs()
        if rest is not None or is_too_large(self):
            raise NotKnown
        return {key.key(): value.plain() for key, value in sure}

    def elements(self, rt: Runtime) -> Elements:
        items, rest, origins = super().elements(rt)
        return Elements(items, rest, origins | self.order(rt))

    def order(self, rt: Runtime) -> Origins:
        """What the order of its keys depends on."""
        is_plain = len(self.entries) > 1 and "collections.OrderedDict" not in self.types
        if is_plain and rt.code.python == 2:
            return frozenset({Origin(Source.HASH, "a dict", rt.location)})
        return NO_ORIGINS

    def lookup(self, rt: Runtime, key: Value, default: Value | None = None) -> Value | None:
        """The value under `key`, else `default`."""
        origins = origins_of(key)
        if origins:
            rt.settings.compared(key, self.elements(rt).items)
        try:
            found, present = self.entries.find(key.key()), self.entries.has(key.key())
        except NotKnown:
            found, present = (join_all(self.parts()) if self.entries else None), None
        if found is None or (not present and default is not None):
            found = default if found is None or default is None else join(found, default)
        return found and found.tagged(origins)

    def item(self, rt: Runtime, key: Value) -> Value:
        return self.lookup(rt, key) or rt.fail("KeyError")

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self.entries.put(rt.heap, key, value)

    def update(self, rt: Runtime, source: Value) -> None:
        """Add the entries of a mapping, or the pairs of an iterable."""
        source = source.unwrap()
        if isinstance(source, Dict):
            self.entries.absorb(rt.heap, source.entries)
            return
        items, rest, _ = source.elements(rt)
        for pair in items:
            self.set_item(rt, pair.item(rt, Const(0)), pair.item(rt, Const(1)))
        if rest is not None:
            self.entries.put_anywhere(rt.heap, rest.item(rt, Const(1)))

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op != "or_" or not isinstance(other, Dict):
            return None
        merged = Dict()
        for source in (other, self) if reflected else (self, other):
            merged.update(rt, source)
        return merged


class Set(Keyed):
    """A set, which maps each member to itself. It iterates in insertion order, and says so."""

    types = ("builtins.set",)

    def add(self, rt: Runtime, members: Elements) -> Set:
        for member in members.items:
            self.entries.put(rt.heap, member, member)
        if members.rest is not None:
            self.entries.put(rt.heap, opaque(members.rest), members.rest)
        return self

    def plain(self) -> Any:
        sure, rest = self.pairs()
        if rest is not None:
            raise NotKnown
        return {key.plain() for key, _ in sure}

    def text(self, rt: Runtime) -> str:
        return HOLE

    def elements(self, rt: Runtime) -> Elements:
        items, rest, origins = super().elements(rt)
        if sum(isinstance(item, Const) and type(item.value) is str for item in items) > 1:
            origins |= {Origin(Source.ORDER, "a set", rt.location)}
        return Elements(items, rest, origins)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op not in ("or_", "and_", "sub", "xor") or not isinstance(other, Set):
            return None
        left, right = (other, self) if reflected else (self, other)
        members = left.elements(rt).concat(right.elements(rt))
        if members.rest is not None:
            return Set().add(rt, members if op == "or_" else Elements((), join_all(members.all)))
        keys = getattr(operator, op)(left.entries.keys(), right.entries.keys())
        kept = tuple(member for member in members.items if member.key() in keys)
        return Set(origins=members.origins).add(rt, Elements(kept))


_IMMUTABLE = (int, float, complex, str, bytes, range)


def lift(value: object, origins: Origins = NO_ORIGINS) -> Value:
    """The abstract form of a concrete value, which may hold abstract ones."""
    if isinstance(value, Value):
        return value.tagged(origins)
    if value is None or isinstance(value, _IMMUTABLE):
        return Const(value, origins)
    if isinstance(value, list | tuple):
        items = tuple(lift(item, origins) for item in value[: limits.ITEMS])
        rest = Unknown(origins) if len(value) > limits.ITEMS else None
        return (List if isinstance(value, list) else Tuple)(Elements(items, rest, origins))
    if isinstance(value, dict):
        pairs = ((lift(key), lift(item, origins)) for key, item in value.items())
        return Dict(Entries.from_pairs(pairs), origins)
    if isinstance(value, set | frozenset):
        members = [lift(member, origins) for member in sorted(value, key=repr)]
        return Set(Entries.from_pairs(zip(members, members, strict=True)), origins)
    return Unknown(origins, exists=True)
