"""Paths that part and rejoin: unknown conditions, jumps and exceptions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tflint_ckpt.interpreter.frames import PathEnd
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.signals import Jump, JumpKind, Raised
from tflint_ckpt.interpreter.values import NONE, Value, join_all

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

Arm = Callable[[], Value | None]


@dataclass(eq=False)
class Handler:
    """An `except` clause, and the states in which it may be entered."""

    names: frozenset[str]
    entries: dict[object, Snapshot] = field(default_factory=dict)
    """Of the states with one cause, only the latest is kept."""

    def catches(self, names: Iterable[str]) -> bool:
        return not self.names.isdisjoint(names)


def attempt(rt: Runtime, arm: Arm) -> PathEnd:
    """Run one path to its end, whichever way it ends."""
    try:
        value = arm() or NONE
    except Jump as jump:
        return PathEnd(rt.heap.snapshot(), jump.value, jump)
    except Raised as raised:
        return PathEnd(rt.heap.snapshot(), NONE, raised)
    return PathEnd(rt.heap.snapshot(), value)


def fork(rt: Runtime, arms: Iterable[Arm]) -> Value:
    """Run each arm from the present state, and go on from all of them."""
    start = rt.heap.snapshot()
    outcomes = []
    rt.open_forks += 1
    try:
        for arm in arms:
            rt.heap.goto(start)
            outcomes.append(attempt(rt, arm))
    finally:
        rt.open_forks -= 1
    return rejoin(rt, outcomes)


def rejoin(rt: Runtime, outcomes: Sequence[PathEnd]) -> Value:
    """Join the paths that go the least far, and park the others. One that raises is dropped."""
    live = [outcome for outcome in outcomes if not isinstance(outcome.signal, Raised)]
    if not live:
        rt.heap.goto(outcomes[-1].state)
        assert outcomes[-1].signal is not None
        raise outcomes[-1].signal
    for state, _, signal in outcomes:
        if isinstance(signal, Raised) and (handler := rt.handler_for(signal.names)):
            handler.entries[signal.location] = state
    nearest = min(map(_reach, live))
    rt.frame.parked += [outcome for outcome in live if _reach(outcome) != nearest]
    value = _join(rt, [outcome for outcome in live if _reach(outcome) == nearest])
    if nearest:
        raise Jump(JumpKind(nearest), value)
    return value


def _reach(outcome: PathEnd) -> int:
    return outcome.signal.kind if isinstance(outcome.signal, Jump) else 0


def _join(rt: Runtime, outcomes: Sequence[PathEnd]) -> Value:
    rt.heap.join([outcome.state for outcome in outcomes])
    return join_all(outcome.value for outcome in outcomes)


def jump_target(rt: Runtime, kind: JumpKind, arm: Arm) -> Value:
    """Run `arm` as the target of the jumps of one kind, and pick up the paths that they parked."""
    parked = rt.frame.parked
    mark = len(parked)
    signal: Jump | Raised | None = None
    try:
        value = arm() or NONE
    except Jump as jump:
        value, signal = jump.value, None if jump.kind is kind else jump
    except Raised as raised:
        value, signal = NONE, raised
    if parked and (arrived := [PathEnd(*o[:2]) for o in parked[mark:] if _reach(o) == kind]):
        parked[mark:] = [outcome for outcome in parked[mark:] if _reach(outcome) != kind]
        return rejoin(rt, [*arrived, PathEnd(rt.heap.snapshot(), value, signal)])
    if signal:
        raise signal
    return value


def until_return(rt: Runtime, body: list[ast.stmt]) -> Value:
    return jump_target(rt, JumpKind.RETURN, lambda: rt.execute(body))


def try_except(rt: Runtime, body: Arm, orelse: Arm, clauses: list[tuple[Handler, Arm]]) -> None:
    """Run a `try` statement. A clause runs when the body raises, or may raise, what it catches."""

    def guarded() -> None:
        rt.handlers.append([handler for handler, _ in clauses])
        try:
            body()
        finally:
            rt.handlers.pop()

    outcomes = [attempt(rt, guarded)]
    signal = outcomes[0].signal
    if signal is None:
        outcomes = [attempt(rt, orelse)]
    elif isinstance(signal, Raised):
        for handler, _ in clauses:
            if handler.catches(signal.names):
                handler.entries[signal.location] = outcomes.pop().state
                break
    for handler, arm in clauses:
        if handler.entries:
            rt.heap.join(list(handler.entries.values()))
            outcomes.append(attempt(rt, arm))
    rejoin(rt, outcomes)


def finally_(rt: Runtime, body: Arm, cleanup: Arm) -> None:
    try:
        body()
    except (Jump, Raised):
        cleanup()
        raise
    cleanup()


def unless_raised(rt: Runtime, name: str, callee: Value, *args: Value) -> Value | None:
    """The result of a call, or None when it surely raises the named exception."""
    rt.handlers.append([Handler(frozenset({name}))])
    try:
        return rt.call(callee, *args)
    except Raised as raised:
        if name not in raised.names:
            raise
        return None
    finally:
        rt.handlers.pop()


class Suspended:
    """The body of a `with` statement, to be run from inside a generator's `yield`."""

    def __init__(self, rt: Runtime, body: Callable[[Value], None]) -> None:
        self._rt = rt
        self._body = body
        self._frames = list(rt.frames)
        self._jump: Jump | None = None
        self.resumed = False

    def resume(self, value: Value) -> None:
        self.resumed = True
        inner = self._rt.frames
        self._rt.switch_to(list(self._frames))
        try:
            self._body(value)
        except Jump as jump:
            # The generator has to finish first, and must not mistake this for its own return.
            if self._jump is not None:
                jump.value = join_all((self._jump.value, jump.value))
            self._jump = jump
        finally:
            self._rt.switch_to(inner)

    def finish(self) -> None:
        if self._jump is not None:
            raise self._jump


def maybe(rt: Runtime, arm: Arm) -> Value | None:
    """Run something that may not happen. The result is the arm's, unless it never gives one."""
    results: list[Value | None] = []
    fork(rt, (lambda: results.append(arm()), lambda: None))
    return results[0] if results else None
