"""Code that only computes need not run again, while all that it has read stays the same."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Restore, Use
from tflint_ckpt.core.inventory import Block, Gap, Hides
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.evaluation.frames import Handler
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.heap import Readings, Table, Tally, are_identical, watching
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.values import Value


@dataclass
class _Observation:
    rt: RunState
    began: int
    location: Location
    circumstances: tuple[object, ...]
    readings: Readings
    gaps: list[Gap]
    blocks: list[Block]
    """Their numbers count from the first of those gaps."""
    raises: list[tuple[int, object]]
    """The handlers that it may enter, by their position, each with the cause."""
    steps: int
    unknown_calls: int

    def has_read(self, value: Value) -> bool:
        return id(value) in self.readings.ids

    def _holds(self, *, roughly: bool = False) -> bool:
        is_blamed = any(gap.location == self.location for gap in self.gaps)
        is_in_place = self.rt.location == self.location or not is_blamed
        return is_in_place and self.readings.hold(roughly=roughly)

    def _account(self) -> None:
        rt = self.rt
        # Loops measure their work in steps, and must end where they otherwise would.
        rt.steps += self.steps
        rt.record.unknown_calls += self.unknown_calls
        for position, cause in self.raises:
            _handlers(rt)[position].entries[cause] = rt.heap.snapshot()


@dataclass
class _Exact(_Observation):
    """It changed nothing, and the path had all of its gaps already."""

    attributes: Sequence[object]
    """Reads of journalled attributes are not seen, so all of them count as read."""

    def repeat(self, *, has_same_operands: bool = True) -> bool:
        rt = self.rt
        if not (
            self.circumstances == _circumstances(rt)
            and are_identical(self.attributes, rt.journal.attributes(self.began))
            and self._holds()
        ):
            return False
        rt.record.pass_again(self.gaps, self.blocks)
        self._account()
        return True


@dataclass
class _Rough(_Observation):
    """It may also have counted, and have added gaps and premises to the path."""

    counts: list[tuple[Tally[Any, Any], Hashable, Any, Any]]
    assumed: frozenset[Behaviour]
    """The releases only narrow, and a run starts again if one of these is refuted."""
    premises: list[str]
    applied: set[object]
    """The histories of the unknown objects that had been called by its end."""
    was_speculating: bool

    def repeat(self, *, has_same_operands: bool = True) -> bool:
        rt, record = self.rt, self.rt.record
        if not (
            self.circumstances == _caught(rt)
            and self.assumed <= record.assumed
            and (rt.speculating_on is not None or not self.was_speculating)
            and self.applied <= _applied(rt)
            and self._holds(roughly=True)
        ):
            return False
        for table, key, before, after in self.counts:
            rt.heap.write(table, key, table.again(table.get(key), before, after))
        for premise in self.premises:
            record.presume(premise)
        blocks = {block.number: block for block in self.blocks}
        first = {block.gap: block for block in reversed(record.blocks)} if self.gaps else {}
        for number, gap in enumerate(self.gaps, 1):
            own = blocks.get(number)
            identity = own.identity if own and has_same_operands else None
            identity = identity and identify(rt, "again", identity, *rt.library.surroundings(rt))
            block = own or first.get(gap) or Block(gap, number, Hides.ANYTHING)
            record.add_gap(gap, block.hides, identity, reach=(), graph=block.graph)
        self._account()
        return True


def observe(
    rt: RunState, code: Callable[[], Value], *, roughly: bool = False
) -> tuple[Value, _Exact | _Rough | None]:
    record, start = rt.record, rt.heap.snapshot()
    surroundings = _caught if roughly else _circumstances
    circumstances, achievements = surroundings(rt), _achievements(rt)
    gaps, events, decisions = len(record.gaps), len(record.events), len(record.decisions)
    steps, calls, premises = rt.steps, record.unknown_calls, record.premises.get()
    logs = record.logs(roughly=roughly)

    def is_older_state(table: Table[Any, Any]) -> bool:
        is_older = table.born < start.time and id(table) not in logs
        return is_older and not (roughly and isinstance(table, Tally))

    with watching() as reads:
        result = code()
    if (
        (circumstances, achievements) != (surroundings(rt), _achievements(rt))
        or (len(record.decisions) > decisions and not roughly)
        or not all(isinstance(event, Use) for event in record.events[events:])
    ):
        return result, None
    changes = [change for change in rt.heap.changes_since(start) if change[0].born < start.time]
    if any(
        is_older_state(table) and not (roughly and table.is_alike(old, new))
        for table, _, old, new in changes
    ):
        return result, None
    blocks = record.blocks if len(record.gaps) > gaps else ()
    seen = _Observation(
        rt,
        start.time,
        rt.location,
        circumstances,
        Readings({read: table for read, table in reads.items() if is_older_state(table)}),
        gaps=record.gaps[gaps:],
        blocks=[b._replace(number=b.number - gaps) for b in blocks if b.number > gaps],
        raises=[
            (position, cause)
            for position, handler in enumerate(_handlers(rt))
            for cause, state in handler.entries.items()
            if state.time > start.time
        ],
        steps=rt.steps - steps,
        unknown_calls=record.unknown_calls - calls,
    )
    if not roughly:
        return result, _Exact(**vars(seen), attributes=rt.journal.attributes(start.time))
    return result, _Rough(
        **vars(seen),
        counts=[(t, key, old, new) for t, key, old, new in changes if isinstance(t, Tally)],
        assumed=frozenset(record.assumed),
        premises=[each for each in record.premises.get() if each not in premises],
        applied=_applied(rt) if seen.unknown_calls or seen.gaps else set(),
        was_speculating=rt.speculating_on is not None,
    )


def _applied(rt: RunState) -> set[object]:
    return {history for history, _ in rt.record.applied.get()}


def _caught(rt: RunState) -> tuple[object, ...]:
    return tuple(handler.names for handler in _handlers(rt))


def _circumstances(rt: RunState) -> tuple[object, ...]:
    """What steers code, apart from the heap."""
    transfers = rt.record.transfers
    return (
        rt.env,
        frozenset(rt.record.assumed),
        _caught(rt),
        rt.speculating_on,
        rt.record.course,
        bool(transfers),
        sum(issubclass(kind, Restore) for kind in transfers),
    )


def _achievements(rt: RunState) -> tuple[object, ...]:
    """What code may add to a run, and a repetition would not."""
    record = rt.record
    return record.requests, record.work, record.cutoff, len(rt.frame.parked)


def _handlers(rt: RunState) -> list[Handler]:
    return [handler for statement in rt.handlers for handler in statement]
