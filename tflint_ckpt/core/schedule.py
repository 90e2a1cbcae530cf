"""At which steps of a loop a save happens, and under which names."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tflint_ckpt.core.origin import NO_ORIGINS, Origins

MOST_STEPS = 200_000
"""How many steps of a loop are tried, one by one."""
_FUNCTIONS: dict[str, Callable[..., Any]] = {**vars(operator), "format": format}


@dataclass(eq=False)
class LoopCounter:
    """The steps of a loop that are not followed one by one."""

    steps: range
    origins: Origins = NO_ORIGINS
    """The settings that its steps, or the tests on them, depend on."""
    may_stop: bool = True
    """The loop may be left before its last step."""
    spellings: list[tuple[str, "Formula"]] = field(default_factory=list)
    """The texts with one hole that were made from it, oldest first."""


@dataclass(frozen=True, eq=False)
class Formula:
    """A value that follows from a loop's counter."""

    counter: LoopCounter
    op: str = "step"
    """`step`, `unknown`, `and`, `or`, `format`, or a name in `operator`."""
    operands: tuple[Any, ...] = ()
    """Formulas and constants. None is a value that is not known."""

    @property
    def size(self) -> int:
        return 1 + sum(each.size for each in self.operands if isinstance(each, Formula))

    def at(self, step: int) -> Any:
        """None when it is not known."""
        if not self.operands:
            return step if self.op == "step" else None
        values = [each.at(step) if isinstance(each, Formula) else each for each in self.operands]
        if self.op in ("and", "or"):
            decisive = (v for v in values if v is not None and bool(v) == (self.op == "or"))
            return next(decisive, None if None in values else values[-1])
        try:
            return None if None in values else _FUNCTIONS[self.op](*values)
        except (ArithmeticError, TypeError, ValueError):
            return None


@dataclass(frozen=True)
class SaveSchedule:
    counter: LoopCounter
    conditions: tuple[Formula, ...] = ()
    """What holds whenever it saves."""
    path: Formula | None = None

    def is_due(self, step: int) -> bool | None:
        is_sure = True
        for condition in self.conditions:
            value = condition.at(step) if condition.counter is self.counter else None
            if value is not None and not value:
                return False
            is_sure &= value is not None
        return is_sure or None

    @property
    def is_short(self) -> bool:
        return not self.counter.steps[MOST_STEPS:]

    @property
    def is_never_due(self) -> bool:
        return self.is_short and all(self.is_due(step) is False for step in self.counter.steps)

    @cached_property
    def is_surely_due(self) -> bool:
        return not self.counter.may_stop and any(map(self.is_due, self.counter.steps[:MOST_STEPS]))

    def due_steps(self) -> dict[int, bool]:
        """The first steps at which it may save, each with whether it surely does."""
        due = ((step, self.is_due(step)) for step in self.counter.steps[:MOST_STEPS])
        is_whole = not self.counter.may_stop
        return {step: bool(is_due) and is_whole for step, is_due in due if is_due is not False}
