"""Objects whose plain attributes are part of the heap, so that no path leaks into another."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar, TypeVar, cast
from weakref import ref

from tflint_ckpt.interpreter.heap import Heap, Table, tick
from tflint_ckpt.interpreter.values import Value, join

T = TypeVar("T")
_J = TypeVar("_J", bound="Journalled")
_Box = tuple[Any]
"""An attribute's value, which unlike a table's entry may be None."""
_ABSENT = object()
_set_plainly = object.__setattr__


class Journalled:
    """A write to one of its attributes is undone with its path, and joined where paths meet.

    A plain object may have a method `either` for that. Without one, two that differ leave a gap.
    """

    __slots__ = ()

    unjournalled: ClassVar[tuple[str, ...]] = ()
    """The caches, what adds up all paths, and what a `with` block sets and then puts back."""
    _born: int

    def __new__(cls: type[_J], *args: Any, **kwargs: Any) -> _J:
        self = super().__new__(cls)
        self.__dict__["_born"] = tick()
        if journal := _active.journal:
            journal.objects.append(ref(self))
        return self

    def __copy__(self: _J) -> _J:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _born=tick())
        if journal := _active.journal:
            journal.objects.append(ref(twin))
        return twin

    def release(self) -> None:
        """Leave its cycles, since the run that made it is over."""

    def is_older_than(self, time: int) -> bool:
        return self._born < time

    def __setattr__(self, name: str, value: object) -> None:
        journal = _active.journal
        if (
            journal is None
            or self._born >= journal.heap.newest
            or name in self.unjournalled
            or tick() < 0
            or isinstance(getattr(type(self), name, None), property)
        ):
            _set_plainly(self, name, value)
        elif vars(self).get(name, _ABSENT) is not value:
            journal.write(self, name, value)


def journalled(kind: type[T]) -> type[T]:
    """The class, or a subclass of it that is journalled."""
    is_ready = issubclass(kind, Journalled | dict | set | list)
    return kind if is_ready else _subclass(cast(Hashable, kind))


@cache
def _subclass(kind: Any) -> Any:
    return type(kind.__name__, (kind, Journalled), {})


class Journal:
    """Sends the writes of one run to its heap."""

    def __init__(self, heap: Heap, on_conflict: Callable[[str], None]) -> None:
        self.heap = heap
        self.on_conflict = on_conflict
        """Told of an attribute that two paths set to values which have no join."""
        self._tables: dict[tuple[int, str], _Attribute] = {}
        self.objects: list[ref[Journalled]] = []
        """Those that the run has made."""

    @contextmanager
    def active(self) -> Iterator[None]:
        outer, _active.journal = _active.journal, self
        try:
            yield
        finally:
            _active.journal = outer

    def write(self, owner: Journalled, name: str, value: object) -> None:
        if (table := self._tables.get((id(owner), name))) is None:
            table = self._tables[id(owner), name] = _Attribute(self, owner, name)
        self.heap.write(table, name, (value,))

    def release(self) -> None:
        self._tables.clear()
        while self.objects:
            if (each := self.objects.pop()()) is not None:
                each.release()

    def attributes(self, born_before: int) -> list[_Box | None]:
        """The present values of the attributes that have ever been written, in older objects."""
        return [dict.get(t, t.name) for t in self._tables.values() if t.born < born_before]


class _Attribute(Table[str, _Box]):
    """One attribute, as the heap sees it."""

    def __init__(self, journal: Journal, owner: Journalled, name: str) -> None:
        self.journal, self.owner, self.name, self.born = journal, owner, name, owner._born
        if name in vars(owner):
            self[name] = (vars(owner)[name],)

    def store(self, key: str, value: _Box | None) -> None:
        super().store(key, value)
        if value is None:
            vars(self.owner).pop(key, None)
        else:
            vars(self.owner)[key] = value[0]

    def merge(self, a: _Box | None, b: _Box | None) -> _Box | None:
        default = getattr(type(self.owner), self.name, None)
        ours, theirs = (default if box is None else box[0] for box in (a, b))
        # As with a variable of the program, a path that has not set it yet has no say.
        if ours is None or theirs is None:
            return b if ours is None else a
        if isinstance(ours, Value) and isinstance(theirs, Value):
            return (join(ours, theirs),)
        if isinstance(ours, frozenset) and isinstance(theirs, frozenset):
            return (ours | theirs,)
        if hasattr(ours, "either"):
            return (ours.either(theirs),)
        if ours != theirs:
            kind = type(self.owner).__name__.strip("_")
            self.journal.on_conflict(f"the {self.name.strip('_')} of a `{kind}`")
        return a or b


class _Active(threading.local):
    journal: Journal | None = None


_active = _Active()
