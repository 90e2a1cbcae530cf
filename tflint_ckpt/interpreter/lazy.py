"""Iterators that run code, which they do only as far as they are consumed, and only there."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from itertools import chain

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.containers import Iterator, Resume, Sequence
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Elements, Essence, Stamp, Value, join_all


class Stop(Enum):
    """Why there is no next item."""

    END = auto()
    UNCLEAR = auto()
    """There may be one, but it cannot be had without those after it."""


Pulled = Value | Stop


class Lazy(Iterator):
    """The items that are ready, and then those that `step` and `finish` have yet to make.

    To read its `content` is to exhaust it. What may stop early uses `pull` or `glimpse`.
    """

    def __init__(
        self,
        rt: Runtime,
        step: Callable[[], Pulled],
        finish: Callable[[], Elements],
        inputs: Args = (),
        reads: Callable[[], Essence] = tuple,
    ) -> None:
        """`reads` gives what the code that makes the items would read, if it ran at once."""
        super().__init__()
        self._rt, self._step, self._finish, self._inputs = rt, step, finish, inputs
        self._is_open = Cell(True, max)
        self._reads, self._read = reads, Cell(Stamp(), Stamp.join)
        """What it did read, once it is closed."""

    def __repr__(self) -> str:
        return "Lazy()"

    @property
    def ready(self) -> Elements:
        return super().content

    @property
    def is_open(self) -> bool:
        """Whether it may still have code to run."""
        return self._is_open.get()

    @property
    def is_vague(self) -> bool:
        return self.ready.rest is not None or any(each.is_vague for each in self._inputs)

    @property
    def is_in_context(self) -> bool:
        """Whether it yielded inside a `with` block, which then holds for its consumer too."""
        return any(isinstance(each, Lazy) and each.is_in_context for each in self._inputs)

    def essence(self, rt: Runtime) -> Essence:
        """A name that its code reads counts as it is when that runs, not when it was made."""
        return self.identity, *self._late_reads()

    def _late_reads(self) -> Essence:
        if not self.is_open:
            return (self._read.get(),)
        inner = (each._late_reads() for each in self._inputs if isinstance(each, Lazy))
        return *self._reads(), *chain.from_iterable(inner)

    def _stamp(self) -> Stamp:
        return Stamp(identify(self._rt, *self._late_reads()) if self.is_vague else None)

    def _close(self, read: Stamp) -> None:
        self._read.set(self._rt.heap, read)
        self._is_open.set(self._rt.heap, False)

    @property
    def content(self) -> Elements:
        if self.is_open:
            self._close(self._stamp())
            more = self._finish()
            self.replace(self._rt, self.ready.concat(more))
        return self.ready

    @property
    def origins(self) -> Origins:  # type: ignore[override]
        return self.ready.origins.union(*(each.origins for each in self._inputs))

    def parts(self) -> Iterable[Value]:
        return (*self.ready.all, *self._inputs)

    def tagged(self, origins: Origins) -> Value:
        return self

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Sequence):
            return None
        rt = self._rt

        def finish() -> Elements:
            arms = [lambda: Iterator(self.content), lambda: Iterator(other.content)]
            return rt.paths.fork(arms).elements(rt)

        return Lazy(rt, lambda: Stop.UNCLEAR, finish, (self, other))

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return Resume(self) if name in ("__next__", "next", "send") else None

    def step(self) -> Pulled:
        pulled = self._step() if self.is_open else Stop.END
        if pulled is Stop.END and self.is_open:
            self._close(self._stamp())
        return pulled


def pull(rt: Runtime, source: Iterator) -> Pulled:
    """Take the next item."""
    items, rest, origins = _ready(rt, source)
    if items:
        source.replace(rt, Elements(items[1:], rest, origins))
        return items[0]
    if rest is not None:
        return Stop.UNCLEAR
    return source.step() if isinstance(source, Lazy) else Stop.END


def put_back(rt: Runtime, source: Iterator, item: Value) -> None:
    source.replace(rt, Elements((item,)).concat(_ready(rt, source)))


def _ready(rt: Runtime, source: Iterator) -> Elements:
    return source.ready if isinstance(source, Lazy) else source.elements(rt)


def glimpse(rt: Runtime, source: Value) -> Elements:
    """The items, for a consumer that may not take them all, or may take them elsewhere."""
    if not isinstance(source, Lazy) or not source.is_open:
        return source.elements(rt)
    found: list[Elements] = []
    reason = "it is not known how far a generator runs"
    transfers, read = len(rt.findings.transfers), source._stamp()
    with rt.uncertain(reason):
        rt.paths.maybe(lambda: found.append(source.content))
    if source.is_in_context or len(rt.findings.transfers) > transfers:
        rt.gap(reason)
    source._close(read)
    source.replace(rt, found[0] if found else source.ready)
    return source.ready


def abandon(rt: Runtime, source: Iterator) -> Elements:
    """`glimpse`, after which it is not known how many of the items are left."""
    elements = glimpse(rt, source)
    if elements.items:
        source.replace(rt, Elements((), join_all(elements.all), elements.origins))
    return elements


def borrow(rt: Runtime, source: Value) -> Elements:
    """The items, for a consumer that takes any number of them, now or later."""
    if type(source) is Iterator and is_used_up(rt, source):
        return abandon(rt, source)
    return source.elements(rt)


def exhaust(rt: Runtime, source: Value) -> Elements:
    """The items, for a consumer that leaves none."""
    elements = source.elements(rt)
    if is_used_up(rt, source) and isinstance(source, Iterator):
        source.replace(rt, Elements((), elements.rest, elements.origins))
        if source.walk:
            source.walk.end(rt)
    elif isinstance(source, Iterator) and rt.code.python is None:
        # A second pass gives every item in Python 2, and none in Python 3.
        abandon(rt, source)
    return elements


def is_used_up(rt: Runtime, source: Value) -> bool:
    """Whether a pass over it takes its items away. In Python 2, `zip` and the like are lists."""
    return isinstance(source, Iterator) and (source.is_generator or rt.code.python == 3)
