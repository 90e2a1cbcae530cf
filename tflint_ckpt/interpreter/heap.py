"""Mutable state that can be rewound and joined.

Every write is appended to a tree of changes, so a snapshot is a pointer into that tree. Going to
a snapshot undoes and redoes the changes in between, and joining two snapshots only looks at what
changed since they parted.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class _Clock(threading.local):
    """Orders the births of tables and snapshots."""

    def __init__(self) -> None:
        self.ticks: Iterator[int] = itertools.count()


_clock = _Clock()


class Table(dict[K, V]):
    """A dict whose writes go through `Heap.write`. It never stores None, which means absent."""

    __slots__ = ("born",)

    def __init__(self, *initial: Any) -> None:
        super().__init__(*initial)
        self.born = next(_clock.ticks)

    def merge(self, a: V | None, b: V | None) -> V | None:
        """The entry that stands for both paths. By default, whichever path has one."""
        return a if b is None else b

    def store(self, key: K, value: V | None) -> None:
        if value is None:
            self.pop(key, None)
        else:
            self[key] = value


class _Slot(Table[int, V]):
    __slots__ = ("join",)
    join: Callable[[V, V], V]

    def merge(self, a: V | None, b: V | None) -> V | None:
        assert a is not None and b is not None
        return self.join(a, b)


class Cell(Generic[V]):
    """One mutable value, with the function that joins two of them."""

    __slots__ = ("_slot",)

    def __init__(self, value: V, join: Callable[[V, V], V]) -> None:
        self._slot: _Slot[V] = _Slot({0: value})
        self._slot.join = join

    def get(self) -> V:
        return self._slot[0]

    def set(self, heap: Heap, value: V) -> None:
        heap.write(self._slot, 0, value)


_Write = tuple[Table[Any, Any], Hashable, Any, Any]
_Changes = dict[tuple[int, Hashable], tuple[Table[Any, Any], Any]]


class Snapshot:
    """A state of the heap: its parent's, plus some writes."""

    __slots__ = ("depth", "parent", "time", "writes")

    def __init__(self, parent: Snapshot | None, writes: list[_Write]) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.writes = writes
        self.time = next(_clock.ticks)


class Heap:
    def __init__(self) -> None:
        self._base = Snapshot(None, [])
        self._writes: list[_Write] = []
        self._newest = self._base.time

    def write(self, table: Table[K, V], key: K, value: V | None) -> None:
        # No snapshot can see a table that is younger than all of them.
        if table.born < self._newest:
            self._writes.append((table, key, table.get(key), value))
        table.store(key, value)

    @contextmanager
    def primordial(self) -> Iterator[None]:
        """Make tables as if they had always existed, for state that is set up on first use."""
        ticks, _clock.ticks = _clock.ticks, itertools.repeat(-1)
        try:
            yield
        finally:
            _clock.ticks = ticks

    def snapshot(self) -> Snapshot:
        self._base = Snapshot(self._base, self._writes)
        self._writes = []
        self._newest = self._base.time
        return self._base

    def goto(self, target: Snapshot) -> None:
        _, undo, redo = _routes(self.snapshot(), target)
        for snapshot in undo:
            for table, key, old, _ in reversed(snapshot.writes):
                table.store(key, old)
        for snapshot in reversed(redo):
            for table, key, _, new in snapshot.writes:
                table.store(key, new)
        self._base = target

    def join(self, snapshots: Sequence[Snapshot]) -> None:
        """Go to a state that stands for all the given ones."""
        *others, last = snapshots
        if not others:
            self.goto(last)
        for other in reversed(others):
            self._join_pair(other, last)
            last = self.snapshot()

    def _join_pair(self, a: Snapshot, b: Snapshot) -> None:
        fork, route_a, route_b = _routes(a, b)
        left, right = _changes(route_a), _changes(route_b)
        self.goto(fork)
        contested = []
        for cell, (table, value) in (left | right).items():
            key = cell[1]
            if table.born > fork.time and not (cell in left and cell in right):
                # Only the path that made the table has a say in it.
                self.write(table, key, value)
                continue
            old = table.get(key)
            ours = left[cell][1] if cell in left else old
            theirs = right[cell][1] if cell in right else old
            contested.append((table, key, ours, theirs))
        for table, key, ours, theirs in contested:
            self.write(table, key, ours if ours is theirs else table.merge(ours, theirs))


def _routes(a: Snapshot, b: Snapshot) -> tuple[Snapshot, list[Snapshot], list[Snapshot]]:
    """The last common ancestor, and the way up to it from each side."""
    route_a, route_b = [], []
    while a is not b:
        if a.depth >= b.depth:
            assert a.parent is not None
            route_a.append(a)
            a = a.parent
        else:
            assert b.parent is not None
            route_b.append(b)
            b = b.parent
    return a, route_a, route_b


def _changes(route: list[Snapshot]) -> _Changes:
    return {
        (id(table), key): (table, new)
        for snapshot in reversed(route)
        for table, key, _, new in snapshot.writes
    }
