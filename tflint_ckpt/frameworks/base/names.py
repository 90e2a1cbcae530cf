"""Names in a graph, and the counters that make them unique."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from tflint_ckpt.core.identity import Identity, derive, with_example
from tflint_ckpt.core.inventory import AutoName, Naming
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.heap import Tally
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Essence, Stamp, Unknown, Value


class Name(NamedTuple):
    """A name, and what is known about how it came to be."""

    text: str = ""
    certain: bool = True
    origins: Origins = NO_ORIGINS
    automatic: tuple[AutoName, ...] = ()

    @classmethod
    def of(cls, rt: Runtime, value: Value | str) -> Name:
        if type(value) is Const and type(value.value) is str and HOLE not in value.value:
            return cls(value.value, True, value.origins)
        if isinstance(value, NameText):
            return value.name._replace(origins=value.origins)
        if isinstance(value, str):
            return cls(value, HOLE not in value)
        text = value.text(rt)
        if HOLE in text:
            rt.note_step(value, is_name=True)
        return cls(text, HOLE not in text, value.origins)

    def either(self, other: Name) -> Name:
        """The name on two paths that meet."""
        origins = self.origins | other.origins
        if self.text != other.text:
            return Name(HOLE, certain=False, origins=origins)
        return self._replace(certain=self.certain and other.certain, origins=origins)

    def child(self, other: Name) -> Name:
        if self == _TOP:
            return other
        return Name(
            f"{self.text}/{other.text}" if self.text else other.text,
            self.certain and other.certain,
            self.origins | other.origins,
            self.automatic + other.automatic,
        )

    def numbered(self, number: int, *, certain: bool) -> Name:
        if certain and not number:
            return self
        text = f"{self.text}_{number}" if number else self.text
        return Name(text, self.certain and certain, self.origins, self.automatic)

    def as_automatic(self, rt: Runtime, naming: Naming, parameter: str = "name") -> Name:
        """This name, noting that the library chose its last part at the present call."""
        third_party = rt.code.is_third_party
        chosen = AutoName(naming, self.text.rpartition("/")[2], rt.location, third_party, parameter)
        return self._replace(automatic=(*self.automatic, chosen))

    def value(self, suffix: str = "") -> Value:
        """The string that the program sees."""
        if self.certain:
            return NameText(self._replace(text=self.text + suffix))
        head = self.text if HOLE in self.text else self.text.rstrip("_0123456789") + HOLE
        return Unknown(self.origins, pattern=head + suffix, exists=True)


_TOP = Name()


class NameText(Const):
    """A string that keeps its history when the program uses it as a name again."""

    def __init__(self, name: Name) -> None:
        super().__init__(name.text, name.origins)
        self.name = name


class Count(NamedTuple):
    times: int = 0
    certain: bool = True
    guard: Identity | None = None
    """What decides a count that is not certain."""

    @property
    def lacks_identity(self) -> bool:
        return not self.certain and self.guard is None

    def essence(self, rt: Runtime) -> Essence:
        return self.times, "certain" if self.certain else self.guard

    def labelled(self, identity: Identity) -> Count:
        return self._replace(guard=identity)


_UNUSED = Count()


class _Doubts(Tally[str, Stamp]):
    """By a name without its number: the uncertain counts that such names were made from."""

    __slots__ = ()

    def merge(self, a: Stamp | None, b: Stamp | None) -> Stamp | None:
        return a if a == b else Stamp(None)

    def again(self, present: Stamp | None, before: Stamp | None, after: Stamp) -> Stamp:
        return Stamp(None)


@lru_cache(maxsize=4096)
def _stem(name: str) -> str:
    return re.sub(r"(_\d+)+$", "", name.rpartition("/")[2].lower())


def guard_of(rt: Runtime, name: Name) -> Identity | None:
    """What decides the numbers in a name that is not certain."""
    doubts = rt.state(_Doubts)
    found = [doubts[stem].identity for stem in map(_stem, name.text.split("/")) if stem in doubts]
    return with_example(derive(*found), None) if found and HOLE not in name.text else None


class Counts(Tally[str, Count]):
    __slots__ = ()

    def merge(self, a: Count | None, b: Count | None) -> Count | None:
        a, b = a or Count(), b or Count()
        return a if a == b else Count(max(a.times, b.times), False)

    def again(self, present: Count | None, before: Count | None, after: Count) -> Count:
        present, before = present or Count(), before or Count()
        return Count(present.times + after.times - before.times, present.certain and after.certain)

    def __missing__(self, key: str) -> Count:
        return _UNUSED

    def increment(self, rt: Runtime, key: str) -> Count:
        """Count one more use, and return the count before it."""
        before = self.get(key, _UNUSED)
        rt.heap.write(self, key, Count(before.times + 1, before.certain, before.guard))
        if not before.certain:
            doubts = rt.state(_Doubts)
            earlier = doubts.get(_stem(key), Stamp()).identity
            rt.heap.write(doubts, _stem(key), Stamp(derive(earlier, before.times, before.guard)))
        return before

    def first_free(self, base: str, start: int = 1) -> Count:
        """The lowest number from `start` on that has not been used as a suffix of `base`."""
        number, certain = start, True
        while (count := self.get(f"{base}_{number}", _UNUSED)).times:
            number, certain = number + 1, certain and count.certain
        return Count(number, certain)


_Replaced = dict[str, Count | None]


class ScopeCounts(Counts):
    """How often each variable scope has been opened. No use of it looks at all the scopes."""

    __slots__ = ("_below", "_taken", "_undoing")

    def __init__(self) -> None:
        super().__init__()
        self._below: dict[str, set[str]] = defaultdict(set)
        """For each scope, those that have been inside it on any path."""
        self._taken: dict[str, int] = {}
        """For a name, a number below which all its suffixes are surely in use."""
        self._undoing: dict[int, _Replaced] = {}
        """For each scope that is reentered, the counts that have been replaced since it began."""

    def store(self, key: str, value: Count | None) -> None:
        for before in self._undoing.values():
            before.setdefault(key, dict.get(self, key))
        if not (value and value.times and value.certain):
            self._taken.pop(key.rpartition("_")[0], None)
        outer = key
        while "/" in outer and key not in self._below[outer := outer.rpartition("/")[0]]:
            self._below[outer].add(key)
        super().store(key, value)

    def first_free(self, base: str, start: int = 1) -> Count:
        free = super().first_free(base, self._taken.get(base, 1) if start == 1 else start)
        if free.certain and start == 1:
            self._taken[base] = free.times
        return free

    def enter(self, rt: Runtime, name: str, *, again: bool) -> _Replaced | None:
        """Count a scope. The result is for `leave`."""
        self.increment(rt, name)
        if not again:
            return None
        replaced: _Replaced = {}
        self._undoing[id(replaced)] = replaced
        return replaced

    def leave(self, rt: Runtime, name: str, replaced: _Replaced | None) -> None:
        """That frees the numbers inside it. Leaving a reentered one undoes all counting."""
        if replaced is None:
            replaced = dict.fromkeys(sorted(self._below.get(name, ())))
        else:
            del self._undoing[id(replaced)]
        for key, count in replaced.items():
            if self.get(key) != count:
                rt.heap.write(self, key, count)
