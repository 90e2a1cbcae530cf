"""The steps at which a loop that is summarized reaches a save."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tflint_ckpt.core.events import Obstacle, Save
from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.schedule import Formula, LoopCounter, SaveSchedule
from tflint_ckpt.interpreter import counting
from tflint_ckpt.interpreter.evaluation.frames import Frame
from tflint_ckpt.interpreter.evaluation.record import Record
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.values import Unknown, Value


@contextmanager
def counted(
    record: Record, frame: Frame, steps: range, origins: Origins, *, is_exact: bool = True
) -> Iterator[Callable[[], Value]]:
    """Gives the function that begins an iteration, and returns its counter."""
    counter = LoopCounter(steps, origins)
    outer = record.conditions.get()

    def begin() -> Value:
        record.conditions.set(record.heap, outer)
        step = Unknown(exists=True)
        step.formula = Formula(counter)
        return step

    parked = len(frame.parked)
    record.counters.append(counter)
    try:
        yield begin
        counter.may_stop = len(frame.parked) > parked or not is_exact
    finally:
        record.counters.pop()
    record.conditions.set(record.heap, outer)


def conditional(record: Record, test: Value, then: Arm, otherwise: Arm) -> tuple[Arm, Arm]:
    """The two arms of an unknown test, each of which first notes what holds in it."""
    if not record.counters:
        return then, otherwise
    holds = counting.formula_of(test) or Formula(record.counters[-1], "unknown")

    def enter(condition: Formula, arm: Arm) -> Value | None:
        record.conditions.set(record.heap, record.conditions.get() | {condition})
        return arm()

    fails = Formula(holds.counter, "not_", (holds,))
    return lambda: enter(holds, then), lambda: enter(fails, otherwise)


def save_fields(record: Record, path: str, *, discovered: bool) -> dict[str, Any]:
    """What the running loops tell about a save at this point."""
    conditions = tuple(record.conditions.get())
    schedules = [
        SaveSchedule(c, conditions, counting.path_formula(c, path))
        for c in reversed(record.counters)
    ]
    if never := next((each for each in schedules if each.is_never_due), None):
        return {
            "schedule": never,
            "obstacle": _never_due(record, never.counter, discovered=discovered),
        }
    named = (each for each in schedules if each.path)
    schedule = next(named, schedules[0] if schedules else None)
    return {"schedule": schedule, "repeats": record.summaries > bool(schedule)}


def _never_due(record: Record, counter: LoopCounter, *, discovered: bool) -> Obstacle | None:
    reason = f"the loop ends at {counter.steps[-1]}, before the condition for saving holds"
    is_adjustable = discovered and bool(counter.origins)
    if is_adjustable and any(isinstance(event, Save) for event in record.events):
        return None
    return Obstacle(reason, "save more often, or once more after the loop", not is_adjustable)
