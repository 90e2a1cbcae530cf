"""What containers share, and the sequences. Their methods are in `libraries/builtins/`."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterable
from copy import copy
from typing import Any

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import limits, listings
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    Args,
    Const,
    Elements,
    Essence,
    Kwargs,
    Unknown,
    Value,
    contents,
    join,
    join_all,
    opaque,
    origins_of,
)
from tflint_ckpt.interpreter.walking import ListWalk


class Slice(Value):
    types = ("builtins.slice",)

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.bounds = (start, stop, step)

    def parts(self) -> Iterable[Value]:
        return self.bounds

    def essence(self, rt: Runtime) -> Essence:
        return "slice", *self.bounds

    def plain(self) -> slice:
        return slice(*[bound.plain() for bound in self.bounds])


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
            return str(printable(self))
        except NotKnown:
            return HOLE


def is_too_large(value: Value) -> bool:
    """Whether it is too large to unfold. A few lists that share their items can hold billions."""
    room, pending = limits.NESTED_ITEMS, [value]
    while pending and room >= 0:
        each = pending.pop()
        if type(each) is Const or isinstance(each := each.unwrap(), Const):
            if isinstance(each.value, (str, bytes)):
                room -= len(each.value) // limits.CHARACTERS_PER_STEP
        elif isinstance(each, Container):
            parts = tuple(each.parts())
            room -= len(parts)
            pending += parts
    return room < 0


def printable(value: Value) -> Any:
    """The concrete value, if that prints as the real one does. Raises `NotKnown`."""
    plain = value.plain()
    if isinstance(value.unwrap(), Container):
        for part in contents([value]):
            kind = part.types[0] if part.types and part.unwrap() is part else ""
            if not kind.startswith("builtins.") or kind.endswith("set"):
                raise NotKnown
    return plain


def _is_flat(content: Elements) -> bool:
    return bool(content.items) and all(isinstance(item, Const) for item in content.items)


def _tagged(content: Elements, origins: Origins) -> Elements:
    items = (item.tagged(origins) if isinstance(item, Const) else item for item in content.items)
    return Elements(tuple(items), content.rest, content.origins | origins)


def _unstamped(content: Elements) -> Elements:
    """A model may put one container's content in another, which then has another order or less."""
    return content if type(content) is Elements else Elements(*content)


class Sequence(Container):
    _label: tuple[Elements, Elements] | None = None
    """A content, and the same with the identity that it has under this name."""

    def __init__(self, content: Elements | Iterable[Value] = ()) -> None:
        if type(content) is not Elements:
            content = (
                _unstamped(content) if isinstance(content, Elements) else Elements((*content,))
            )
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
        self._cell.set(rt.heap, _unstamped(content))

    def extend(self, rt: Runtime, more: Elements) -> None:
        self.replace(rt, self.content.concat(more))

    @property
    def _labelled_content(self) -> Elements:
        content = self._cell.get()
        return self._label[1] if self._label and self._label[0] is content else content

    def essence(self, rt: Runtime) -> Essence:
        return self.types and self.types[0], self._labelled_content

    def stamp(self, rt: Runtime) -> object:
        """The identity of a vague one's content, which changes to its items leave as it is."""
        return self._labelled_content.essence(rt)[0]

    @property
    def is_vague(self) -> bool:
        return self._cell.get().rest is not None

    @property
    def lacks_identity(self) -> bool:
        return self._labelled_content.lacks_identity

    def labelled(self, identity: Identity) -> Value:
        content = self._cell.get()
        if content.rest is None:
            # The items stay what they are, so no path needs to have this undone.
            self._cell.refine(content.labelled(identity))
            return self
        # The list may stand for many, as the `rest` of another does.
        twin = copy(self)
        twin._label = content, content.labelled(identity)
        return twin

    def note_change(self, rt: Runtime, identity: Identity | None) -> None:
        if (content := self._cell.get()).rest is not None:
            self._cell.set(rt.heap, content.labelled(identity) if identity else Elements(*content))

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        items = self._cell.get().items
        index = key.value if isinstance(key, Const) else None
        return items[index] if type(index) is int and 0 <= index < len(items) else None

    def append(self, rt: Runtime, value: Value) -> None:
        self.extend(rt, Elements((value,)))

    def parts(self) -> Iterable[Value]:
        return self.content.all

    def plain(self) -> Any:
        items, rest, _ = self.content
        if rest is not None or is_too_large(self):
            raise NotKnown
        return [item.plain() for item in items]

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

    def join_many(self, values: Args) -> Value | None:
        cells = {id(each._cell) for each in values if isinstance(each, Sequence)}
        rows = [each.content for each in values if isinstance(each, Sequence)]
        if type(self) not in (List, Tuple) or len(cells) == 1 or is_too_large(Tuple(values)):
            return None
        columns = tuple(map(join_all, zip(*(row.items for row in rows), strict=False)))
        tail = [item for row in rows for item in row.all[len(columns) :]]
        origins = NO_ORIGINS.union(*{row.origins for row in rows})
        return self.like(Elements(columns, join_all(tail) if tail else None, origins))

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
            found = join_all((*items[index:], rest)) if index < 0 else rest
            return found.tagged(listings.picked(rt, rest, index))
        if not -len(items) <= index < len(items):
            return rt.fail("IndexError")
        if own and any(origin.source is Source.HASH for origin in own):
            return join_all(items).tagged(origins)
        return items[index].tagged(origins)

    def _slice(self, index: slice, origins: Origins) -> Value:
        items, rest, own = self.content
        if not all(b is None or isinstance(b, int) for b in (index.start, index.stop, index.step)):
            return opaque(self)
        start, stop, step = index.start or 0, index.stop, index.step or 1
        if rest is None or (stop is not None and 0 <= start <= stop <= len(items) and step > 0):
            return self.like(Elements(items[index.start : stop : step], None, own | origins))
        if stop is None and start >= 0 and step == 1:
            return self.like(Elements(items[start:], rest, own | origins))
        each = join_all(self.content.all)
        return self.like(
            Elements((), listings.backwards(each) if step < 0 else each, own | origins)
        )

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op == "add" and (isinstance(other, Sequence) or type(other) is Unknown):
            if {type(self), type(other)} == {List, Tuple}:
                rt.fail("TypeError")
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
    types: tuple[str, ...] = ("builtins.list",)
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

    def join_many(self, values: Args) -> Value | None:
        if isinstance(joined := super().join_many(values), List):
            joined._stands_for = tuple(each for each in values if isinstance(each, List))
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
        for each in self._originals() if self._stands_for else ():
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

    def labelled(self, identity: Identity) -> Value:
        """It may stand for many, as the `rest` of a list does, and so stays as it is."""
        if self.is_vague:
            return super().labelled(identity)
        twin = copy(self)
        twin._cell = Cell(self._cell.get().labelled(identity), Elements.join)
        return twin

    def key(self) -> Hashable:
        if self.content.rest is not None or is_too_large(self):
            raise NotKnown
        return tuple(item.key() for item in self.content.items)

    def plain(self) -> Any:
        return tuple(super().plain())

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        rt.fail("TypeError")


class Iterator(Sequence):
    """An iterator whose items are all there. One that still has to make them is `Lazy`."""

    types = ("types.GeneratorType",)
    is_generator = False
    is_explicit = False
    """Whether `iter` made it, as programs do to share it between consumers."""
    is_of_library = False
    """It is of a library's own class, as that of a dataset is, and may have any method."""
    walk: ListWalk | None = None
    """For one over lists, which may change before it is consumed."""

    def tagged(self, origins: Origins) -> Value:
        return self

    def like(self, content: Elements) -> Sequence:
        return Iterator(content)

    def essence(self, rt: Runtime) -> Essence:
        """It keeps its identity as it is consumed, so that what consumed it can have one."""
        return self.identity, *(self.walk.lists if self.walk else ())

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None and self.is_vague

    def labelled(self, identity: Identity) -> Value:
        self.identity = identity
        return self

    def note_change(self, rt: Runtime, identity: Identity | None) -> None:
        self.identity = None

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        return None

    def elements(self, rt: Runtime) -> Elements:
        content = self.content
        if self.walk and (fresh := self.walk.update(rt, content)) is not content:
            self.replace(rt, fresh)
        return self.content

    def truth(self, rt: Runtime) -> bool | None:
        return True

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        is_next = name == "next" and (self.is_of_library or rt.code.python != 3)
        if is_next or name == "__next__" or (name == "get_next" and self.is_of_library):
            return Resume(self)
        return opaque(self) if self.is_of_library else super().attribute(rt, name)


class Resume(Value):
    """A method that takes the next item. What is sent arrives as an unknown value."""

    def __init__(self, source: Iterator) -> None:
        self.source = source

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.library.call(rt, "builtins.next", self.source)
