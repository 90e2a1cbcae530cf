"""Code that only computes need not run again, while all that it has read stays the same."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import is_
from typing import Any

from tflint_ckpt.core.events import Restore, Use
from tflint_ckpt.core.inventory import Block, Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.evaluation.frames import Handler
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.heap import WHOLE, Table, watching
from tflint_ckpt.interpreter.values import Value

_Read = tuple[Table[Any, Any], Hashable, Any]
"""A table, a key, and what was found there."""


@dataclass
class _Observation:
    rt: RunState
    began: int
    location: Location
    circumstances: tuple[object, ...]
    reads: list[_Read]
    attributes: Sequence[object]
    """Reads of journalled attributes are not seen, so all of them count as read."""
    gaps: list[Gap]
    """The path had them all already."""
    blocks: list[Block]
    raises: list[tuple[int, object]]
    """The handlers that it may enter, by their position, each with the cause."""
    steps: int
    unknown_calls: int

    def has_read(self, value: Value) -> bool:
        return any(found is value for _, _, found in self.reads)

    def repeat(self) -> bool:
        if not self._holds():
            return False
        rt = self.rt
        # Loops measure their work in steps, and must end where they otherwise would.
        rt.steps += self.steps
        rt.record.unknown_calls += self.unknown_calls
        rt.record.pass_again(self.gaps, self.blocks)
        for position, cause in self.raises:
            _handlers(rt)[position].entries[cause] = rt.heap.snapshot()
        return True

    def _holds(self) -> bool:
        rt = self.rt
        is_blamed = any(gap.location == self.location for gap in self.gaps)
        return (
            self.circumstances == _circumstances(rt)
            and (rt.location == self.location or not is_blamed)
            and _are_identical(self.attributes, rt.journal.attributes(self.began))
            and all(
                _are_identical(found, _look_up(table, key))
                if key is WHOLE
                else found is dict.get(table, key)
                for table, key, found in self.reads
            )
        )


def observe(rt: RunState, code: Callable[[], Value]) -> tuple[Value, _Observation | None]:
    record, start = rt.record, rt.heap.snapshot()
    circumstances, achievements = _circumstances(rt), _achievements(rt)
    gaps, events = len(record.gaps), len(record.events)
    steps, calls = rt.steps, record.unknown_calls

    def is_older_state(table: Table[Any, Any]) -> bool:
        return table.born < start.time and not record.is_log(table)

    with watching() as reads:
        result = code()
    if (
        (circumstances, achievements) != (_circumstances(rt), _achievements(rt))
        or not all(isinstance(event, Use) for event in record.events[events:])
        or any(is_older_state(table) for table, *_ in rt.heap.changes_since(start))
    ):
        return result, None
    return result, _Observation(
        rt,
        start.time,
        rt.location,
        circumstances,
        reads=[
            (table, key, _look_up(table, key))
            for (_, key), table in reads.items()
            if is_older_state(table)
        ],
        attributes=rt.journal.attributes(start.time),
        gaps=record.gaps[gaps:],
        blocks=[b._replace(number=b.number - gaps) for b in record.blocks if b.number > gaps],
        raises=[
            (position, cause)
            for position, handler in enumerate(_handlers(rt))
            for cause, state in handler.entries.items()
            if state.time > start.time
        ],
        steps=rt.steps - steps,
        unknown_calls=record.unknown_calls - calls,
    )


def _circumstances(rt: RunState) -> tuple[object, ...]:
    """What steers code, apart from the heap."""
    transfers = rt.record.transfers
    return (
        rt.env,
        frozenset(rt.record.assumed),
        rt.speculating_on,
        rt.record.course,
        [handler.names for handler in _handlers(rt)],
        bool(transfers),
        sum(issubclass(kind, Restore) for kind in transfers),
    )


def _achievements(rt: RunState) -> tuple[object, ...]:
    """What code may add to a run, and a repetition would not."""
    record = rt.record
    return record.requests, record.work, record.cutoff, len(record.decisions), len(rt.frame.parked)


def _handlers(rt: RunState) -> list[Handler]:
    return [handler for statement in rt.handlers for handler in statement]


def _look_up(table: Table[Any, Any], key: Hashable) -> Any:
    return [*table, *table.values()] if key is WHOLE else table.get(key)


def _are_identical(a: Sequence[object], b: Sequence[object]) -> bool:
    return len(a) == len(b) and all(map(is_, a, b))
