"""An iterator over lists reads them as it goes, and so sees what is done to them meanwhile."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Elements, Value, join_all

Reader = Callable[[], Elements]
"""Gives an iterator's items from some position on, as they would be if it went on at once."""


class _Seen(NamedTuple):
    contents: tuple[Elements, ...] | None
    """Those of the lists. None where paths have seen different ones."""
    total: int
    """How many items those gave, from the first on."""


def _join(a: _Seen | None, b: _Seen | None) -> _Seen | None:
    return a if a == b else _Seen(None, 0)


class ListWalk:
    def __init__(self, rt: Runtime, lists: Sequence[Value], read: Reader, count: int) -> None:
        self.lists, self._read = lists, read
        self._seen = Cell[_Seen | None](_Seen(self._contents(rt), count), _join)

    def _contents(self, rt: Runtime) -> tuple[Elements, ...]:
        return tuple(each.elements(rt) for each in self.lists)

    def end(self, rt: Runtime) -> None:
        """One that has come to its end stays there."""
        self._seen.set(rt.heap, None)

    def update(self, rt: Runtime, left: Elements) -> Elements:
        """The items that are left, given those that were before the lists changed."""
        seen, contents = self._seen.get(), self._contents(rt)
        if seen is None or seen.contents == contents:
            return left
        fresh, taken = self._read(), _taken(seen, left)
        count = max(len(fresh.items), taken or 0)
        self._seen.set(rt.heap, _Seen(contents, count))
        return _after(fresh, taken)

    def reader(self, left: Elements) -> Reader:
        """From the present position on, for another iterator that takes its items."""
        if (seen := self._seen.get()) is None:
            return lambda: left
        taken = _taken(seen, left)
        return lambda: _after(self._read(), taken)


def _taken(seen: _Seen, left: Elements) -> int | None:
    is_untouched = 0 < seen.total == len(left.items)
    is_known = seen.contents is not None and (left.rest is None or is_untouched)
    return seen.total - len(left.items) if is_known else None


def _after(elements: Elements, taken: int | None) -> Elements:
    if taken is None:
        return Elements((), join_all(elements.all) if elements.all else None, elements.origins)
    return Elements(elements.items[taken:], elements.rest, elements.origins)
