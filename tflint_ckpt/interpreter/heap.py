"""Mutable state that can be rewound and joined.

Every write is appended to a tree of changes, so a snapshot is a pointer into that tree. Going to
a snapshot undoes and redoes the changes in between, and joining two snapshots only looks at what
changed since they parted. All links lead towards the present state, so a past that no snapshot
refers to is freed.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from operator import attrgetter, is_
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from tflint_ckpt.core.identity import Identity

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Reads = dict[tuple[int, Hashable], "Table[Any, Any]"]

_get = dict.get
_item = dict.__getitem__

WHOLE = object()
"""The key of a read that depends on all the entries of a table."""


class _Clock(threading.local):
    """Orders the births of tables and snapshots."""

    def __init__(self) -> None:
        self.ticks: Iterator[int] = itertools.count()
        self.reads: Reads | None = None
        """Where reads are noted, inside `watching`."""


_clock = _Clock()
_watches: list[None] = []
"""An item for each `watching` of any thread. It is far quicker to test than `_clock.reads`."""


def tick() -> int:
    """The time, which is negative inside `Heap.preexisting`."""
    return next(_clock.ticks)


def is_watching() -> bool:
    return _clock.reads is not None


@contextmanager
def watching() -> Iterator[Reads]:
    """Collect the tables that are read meanwhile, each under its id and the key."""
    outer, reads = _clock.reads, Reads()
    _clock.reads = reads
    _watches.append(None)
    try:
        yield reads
    finally:
        _watches.pop()
        _clock.reads = outer
        if outer is not None:
            outer.update(reads)


@contextmanager
def unwatched() -> Iterator[None]:
    """For reads that steer nothing."""
    outer, _clock.reads = _clock.reads, None
    try:
        yield
    finally:
        _clock.reads = outer


class Readings:
    """What some reads find at present."""

    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._found = [_look_up(table, key) for (_, key), table in reads.items()]

    @cached_property
    def ids(self) -> set[int]:
        """Those of what they found."""
        return set(map(id, self._found))

    def hold(self, *, roughly: bool = False) -> bool:
        """Whether they still find the same. If so, they count as made again."""
        for ((_, key), table), found in zip(self._reads.items(), self._found, strict=True):
            now = _look_up(table, key)
            if now is found or (key is WHOLE and are_identical(now, found)):
                continue
            pairs = itertools.zip_longest(now, found) if key is WHOLE else [(now, found)]
            if not (roughly and all(a is b or table.is_alike(a, b) for a, b in pairs)):
                return False
        if _clock.reads is not None:
            _clock.reads.update(self._reads)
        return True


def _look_up(table: Table[Any, Any], key: Hashable) -> Any:
    return [*dict.keys(table), *dict.values(table)] if key is WHOLE else _get(table, key)


def are_identical(a: Sequence[object], b: Sequence[object]) -> bool:
    return len(a) == len(b) and all(map(is_, a, b))


def _reads_entry(method: Callable[..., Any]) -> Any:
    def read(table: Table[Any, Any], key: Hashable) -> Any:
        if _watches and (reads := _clock.reads) is not None:
            reads[id(table), key] = table
        return method(table, key)

    return read


def _reads_whole(method: Callable[..., Any]) -> Any:
    def read(table: Table[Any, Any]) -> Any:
        if _watches and (reads := _clock.reads) is not None:
            reads[id(table), WHOLE] = table
        return method(table)

    return read


class Table(dict[K, V]):
    """A dict whose writes go through `Heap.write`. It never stores None, which means absent."""

    __slots__ = ("born",)

    def __init__(self, *initial: Any) -> None:
        if initial:
            dict.__init__(self, *initial)
        self.born = next(_clock.ticks)

    if not TYPE_CHECKING:
        # These keep the types that they have in `dict`.

        def get(self, key, default=None, /):
            if _watches and (reads := _clock.reads) is not None:
                reads[id(self), key] = self
            return _get(self, key, default)

        __getitem__ = _reads_entry(dict.__getitem__)
        __contains__ = _reads_entry(dict.__contains__)
        __iter__ = _reads_whole(dict.__iter__)
        __len__ = _reads_whole(dict.__len__)
        keys = _reads_whole(dict.keys)
        values = _reads_whole(dict.values)
        items = _reads_whole(dict.items)

    def merge(self, a: V | None, b: V | None) -> V | None:
        """The entry that stands for both paths. By default, whichever path has one."""
        return a if b is None else b

    def is_alike(self, a: V | None, b: V | None) -> bool:
        """Whether the same little is known of two entries, as after a join that adds nothing."""
        return False

    def is_exact(self, value: V | None) -> bool:
        """Whether the entry is one that a merge with another would make vaguer."""
        return False

    def lacks_identity(self, entry: V | None) -> bool:
        """This and the next two do for an entry what a value does for itself."""
        return getattr(entry, "lacks_identity", False)

    def essence(self, entry: V | None) -> tuple[Any, ...]:
        return ("absent" if entry is None else entry,)

    def labelled(self, entry: V, identity: Identity) -> V:
        return cast(V, cast(Any, entry).labelled(identity))

    def store(self, key: K, value: V | None) -> None:
        if value is None:
            self.pop(key, None)
        else:
            self[key] = value


class Tally(Table[K, V]):
    """A table that only counts, so that code which is skipped can still be counted."""

    __slots__ = ()

    def again(self, present: V | None, before: V | None, after: V) -> V:
        """The entry after one more run of the code that took it from `before` to `after`."""
        raise NotImplementedError


class _Slot(Table[int, V]):
    """A cell, as the heap sees it. Its entry is never absent, so None is a value like any other."""

    __slots__ = ("join",)

    def __init__(self, cell: Cell[V]) -> None:
        self.join, self.born, self[0] = cell._join, cell._born, cell._value

    def merge(self, a: V | None, b: V | None) -> V | None:
        return self.join(cast(V, a), cast(V, b))

    def store(self, key: int, value: Any) -> None:
        self[key] = value


class Cell(Generic[V]):
    """One mutable value, with the function that joins two of them."""

    __slots__ = ("_born", "_join", "_slot", "_value")

    def __init__(self, value: V, join: Callable[[V, V], V]) -> None:
        self._value = value
        self._join = join
        self._born = next(_clock.ticks)
        self._slot: _Slot[V] | None = None
        """Once there is one, it holds the value."""

    def _table(self) -> _Slot[V]:
        """Most cells are never written or watched, and need none."""
        if self._slot is None:
            self._slot = _Slot(self)
        return self._slot

    def get(self) -> V:
        if _watches and (reads := _clock.reads) is not None:
            slot = self._table()
            reads[id(slot), 0] = slot
        return self._value if self._slot is None else _item(self._slot, 0)

    @property
    def table_id(self) -> int:
        return id(self._table())

    def set(self, heap: Heap, value: V) -> None:
        if self._born < heap.newest:
            heap.write(self._table(), 0, value)
        else:
            self.refine(value)

    def refine(self, value: V) -> None:
        """Put a better description of the same value in its place."""
        if self._slot is None:
            self._value = value
        else:
            self._slot[0] = value


def union(a: tuple[V, ...], b: tuple[V, ...]) -> tuple[V, ...]:
    """The join for a cell that collects things."""
    return tuple(dict.fromkeys((*a, *b)))


_Write = tuple[Table[Any, Any], Hashable, Any, Any]
Labeller = Callable[[Table[Any, Any], Any, Any, Any], Any]
"""Gives an identity to the merge of two entries of a table."""
_Changes = dict[tuple[int, Hashable], tuple[Table[Any, Any], Any]]


class Snapshot:
    """A state of the heap: a neighbour's, plus or less some writes."""

    __slots__ = ("depth", "nearer", "time", "writes")

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.time = next(_clock.ticks)
        self.nearer: Snapshot | None = None
        """Its parent or child on the way to the present state."""
        self.writes: Sequence[_Write] = ()
        """What leads from the shallower of those two to the deeper."""


class Heap:
    def __init__(self) -> None:
        self._base = Snapshot(0)
        self._writes: list[_Write] = []
        self._latest: dict[tuple[int, Hashable], int] = {}
        """Where among those an entry was last replaced by a tuple."""
        self.newest = self._base.time
        """The time of the latest snapshot."""
        self.merges = 0
        self.widened = 0
        """Counts the exact entries that joins have made vague."""
        self.after_join: list[Callable[[], None]] = []
        """What merging the entries has put off until the state is whole again."""

    def write(self, table: Table[K, V], key: K, value: V | None) -> None:
        # No snapshot can see a table that is younger than all of them.
        if table.born < self.newest:
            if isinstance(old := _get(table, key), tuple):
                self._note_tuple(table, key, old, value)
            else:
                self._writes.append((table, key, old, value))
        table.store(key, value)

    def _note_tuple(self, table: Table[K, V], key: K, old: object, new: V | None) -> None:
        """A list that grows by one item at a time would leave a copy of each length here."""
        if not isinstance(new, tuple):
            self._latest.pop((id(table), key), None)
        elif (index := self._latest.get((id(table), key))) is None:
            self._latest[id(table), key] = len(self._writes)
        else:
            self._writes[index] = table, key, self._writes[index][2], new
            return
        self._writes.append((table, key, old, new))

    @contextmanager
    def preexisting(self) -> Iterator[None]:
        """Make tables as if they had always existed, for state that is set up on first use."""
        ticks, _clock.ticks = _clock.ticks, itertools.repeat(-1)
        try:
            yield
        finally:
            _clock.ticks = ticks

    def snapshot(self) -> Snapshot:
        parent, self._base = self._base, Snapshot(self._base.depth + 1)
        parent.nearer, parent.writes, self._writes = self._base, self._writes, []
        self._latest, self.newest = {}, self._base.time
        return self._base

    def goto(self, target: Snapshot) -> None:
        self.snapshot()
        *way, here = _path_to_present(target)
        for there in reversed(way):
            if there.depth < here.depth:
                for table, key, old, _ in reversed(there.writes):
                    table.store(key, old)
            else:
                for table, key, _, new in there.writes:
                    table.store(key, new)
            here.nearer, here.writes, here = there, there.writes, there
        target.nearer, target.writes, self._base = None, (), target

    def join(self, snapshots: Sequence[Snapshot], label: Labeller | None = None) -> None:
        """Go to a state that stands for all the given ones."""
        *others, last = snapshots
        if not others:
            self.goto(last)
        for other in reversed(others):
            self._join_pair(other, last, label)
            while self.after_join:
                self.after_join.pop()()
            last = self.snapshot()

    def changes_since(self, start: Snapshot) -> list[_Write]:
        """Each entry that was written since an earlier state, with its old and new value."""
        found: dict[tuple[int, Hashable], _Write] = {}
        for parent, child in itertools.pairwise(_path(start, self.snapshot())):
            for table, key, old, _ in (parent if parent.nearer is child else child).writes:
                found.setdefault((id(table), key), (table, key, old, table.get(key)))
        return [write for write in found.values() if write[2] is not write[3]]

    def _join_pair(self, a: Snapshot, b: Snapshot, label: Labeller | None) -> None:
        path = _path(a, b)
        fork = min(path, key=attrgetter("depth"))
        turn = path.index(fork)
        left, right = _changes(path[turn::-1]), _changes(path[turn:])
        self.goto(fork)
        contested = []
        for cell, (table, value) in (left | right).items():
            key, on_left, on_right = cell[1], left.get(cell), right.get(cell)
            if table.born > fork.time and not (on_left and on_right):
                # Only the path that made the table has a say in it.
                self.write(table, key, value)
                continue
            old = table.get(key)
            ours = on_left[1] if on_left else old
            theirs = on_right[1] if on_right else old
            contested.append((table, key, ours, theirs))
        self.merges += len(contested)
        for table, key, ours, theirs in contested:
            merged = ours
            if ours is not theirs:
                merged = table.merge(ours, theirs)
                if label and table.lacks_identity(merged):
                    merged = label(table, ours, theirs, merged)
                self.widened += table.is_exact(ours) and not table.is_exact(merged)
            self.write(table, key, merged)


def _path_to_present(start: Snapshot) -> list[Snapshot]:
    way = [start]
    while nearer := way[-1].nearer:
        way.append(nearer)
    return way


def _path(a: Snapshot, b: Snapshot) -> list[Snapshot]:
    """The snapshots from one to another, both included."""
    from_a, from_b = _path_to_present(a), _path_to_present(b)
    while from_a and from_b and from_a[-1] is from_b[-1]:
        meeting, _ = from_a.pop(), from_b.pop()
    return [*from_a, meeting, *reversed(from_b)]


def _changes(descent: list[Snapshot]) -> _Changes:
    return {
        (id(table), key): (table, new)
        for parent, child in itertools.pairwise(descent)
        for table, key, _, new in (parent if parent.nearer is child else child).writes
    }
