"""Dicts and sets. Their methods are in `libraries/builtins/`."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from typing import Any

from tflint_ckpt.core.identity import Identity, Repeats, outside
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Container, Tuple, is_too_large
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    Args,
    Const,
    Elements,
    Essence,
    Unknown,
    Value,
    boolean,
    join,
    join_all,
    opaque,
    origins_of,
)

_ABSENT = object()
_UNORDERED = outside("a set", repeats=Repeats.IN_ANY_ORDER)


class Keyed(Container):
    """What dicts and sets share."""

    _label: tuple[list[Value], Identity] | None = None
    """The unsure entries at some time, and the identity that they have under this name."""

    def __init__(self, entries: Entries | None = None, origins: Origins = NO_ORIGINS) -> None:
        self.entries = Entries() if entries is None else entries
        self.origins = origins

    def listing(self) -> Iterable[tuple[Value, Value, bool]]:
        """Each key and value as the program reads it, and whether the entry is certain."""
        return self.entries.listing()

    def pairs(self) -> tuple[list[tuple[Value, Value]], tuple[Value, Value] | None]:
        """The entries that are surely there, and one that stands for any others."""
        sure: list[tuple[Value, Value]] = []
        unsure: list[tuple[Value, Value]] = []
        for key, value, certain in self.listing():
            (sure if certain else unsure).append((key, value))
        if not unsure:
            return sure, None
        keys, values = zip(*unsure, strict=True)
        return sure, (join_all(keys), join_all(values))

    def parts(self) -> Iterable[Value]:
        return [value for _, value, _ in self.listing()]

    @property
    def _identity(self) -> Identity | None:
        return self._label[1] if self._label and self._label[0] == self.entries.unsure else None

    def essence(self, rt: Runtime) -> Essence:
        return self.types and self.types[0], *self.entries.parts(self._identity)

    @property
    def is_vague(self) -> bool:
        return self.entries.has(_ABSENT) is None

    @property
    def lacks_identity(self) -> bool:
        is_open = self.is_vague and not self._identity
        return is_open and any(each.lacks_identity for each in self.entries.unsure)

    def labelled(self, identity: Identity) -> Value:
        twin = copy(self)
        twin._label = self.entries.unsure, identity
        return twin

    def note_change(self, rt: Runtime, identity: Identity | None) -> None:
        if self.is_vague:
            self.entries.stamp(rt.heap, identity)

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

    def join_many(self, values: Args) -> Value | None:
        if type(self) not in (Dict, Set) or is_too_large(Tuple(values)):
            return None
        tables = (each.entries for each in values if isinstance(each, Keyed))
        origins = NO_ORIGINS.union(*{each.origins for each in values})
        return type(self)(self.entries.joined(*tables), origins)


class Dict(Keyed):
    types: tuple[str, ...] = ("builtins.dict",)
    keys_are_attributes = False
    computes_entries = False
    """Whether its `listing` differs from what it stores."""
    adopts_class_attributes = False
    """Whether an instance of a subclass gets an entry for each attribute of that class."""
    _overlay: tuple[list[tuple[Value, Value]], Value, list[Value]] | None = None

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

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        name = key.value if isinstance(key, Const) else key if self.keys_are_attributes else _ABSENT
        return self.entries.own(name) if self.entries.has(name) else None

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
        if value is not None and isinstance(key, Unknown):
            self.entries.may_replace(rt.heap, key, value)
        self.entries.put(rt.heap, key, value)

    def update(self, rt: Runtime, source: Value) -> None:
        """Add the entries of a mapping, or the pairs of an iterable."""
        source = source.unwrap()
        if isinstance(source, Dict):
            self.entries.absorb(rt.heap, source.entries)
            for key, value in source.pairs()[0] if source.computes_entries else ():
                self.entries.put(rt.heap, key, value)
            return
        items, rest, _ = source.elements(rt)
        for pair in items:
            self.set_item(rt, pair.item(rt, Const(0)), pair.item(rt, Const(1)))
        if rest is not None:
            is_librarys = isinstance(source, Unknown) and source.library and not self.is_vague
            beneath = self.pairs()[0] if is_librarys else None
            self.entries.put_anywhere(rt.heap, rest.item(rt, Const(1)))
            if beneath is not None:
                self._overlay = beneath, source, self.entries.held()

    def overlay(self) -> tuple[Value, Value] | None:
        """What it was, and a library's mapping, if an update with that is its last change."""
        if self._overlay is None or self._overlay[2] != self.entries.held():
            return None
        return Dict(Entries.from_pairs(self._overlay[0])), self._overlay[1]

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op != "or_" or not isinstance(other, Dict):
            return None
        sides = (other, self) if reflected else (self, other)
        merged = next((copy(s) for s in sides if s.types[0].startswith("collections.")), Dict())
        merged.entries = Entries()
        for source in sides:
            merged.update(rt, source)
        return merged


class Set(Keyed):
    """A set, which maps each member to itself. Strings come in insertion order, and say so."""

    types: tuple[str, ...] = ("builtins.set",)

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

    def key(self) -> Hashable:
        """Only a `frozenset` can be a key."""
        sure, rest = self.pairs()
        if rest is not None:
            raise NotKnown
        return frozenset(key.key() for key, _ in sure)

    def essence(self, rt: Runtime) -> Essence:
        is_ordered = not self.is_vague and all(type(key) is int for key in self.entries)
        return super().essence(rt) if is_ordered else (_UNORDERED, *super().essence(rt))

    def text(self, rt: Runtime) -> str:
        return HOLE

    def elements(self, rt: Runtime) -> Elements:
        items, rest, origins = super().elements(rt)
        numbers = {i.value: i for i in items if isinstance(i, Const) and isinstance(i.value, int)}
        if len(numbers) == len(items):
            # A set that is made from a dict has another size of table, and so another order.
            items = tuple(numbers[number] for number in set(numbers.keys()))
        elif sum(isinstance(item, Const) and type(item.value) is str for item in items) > 1:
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
