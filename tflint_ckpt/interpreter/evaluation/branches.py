"""Paths that part and rejoin: unknown conditions, jumps and exceptions."""

from collections.abc import Callable, Iterable, Sequence

from tflint_ckpt.core.examples import either
from tflint_ckpt.core.identity import Identity, derive, with_example
from tflint_ckpt.interpreter.evaluation import aliases, labels
from tflint_ckpt.interpreter.evaluation.frames import Handler, Jump, JumpKind, PathEnd
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.signals import Raised
from tflint_ckpt.interpreter.values import NONE, Body, Value, join_all


def attempt(rt: RunState, arm: Arm) -> PathEnd:
    """Run one path to its end, whichever way it ends.

    A signal is kept without its traceback, whose frames would hold it, and the past, in a cycle.
    """
    try:
        value = arm() or NONE
    except Jump as jump:
        return PathEnd(rt.heap.snapshot(), jump.value, jump.with_traceback(None), rt.choices)
    except Raised as raised:
        return PathEnd(rt.heap.snapshot(), NONE, raised.with_traceback(None))
    return PathEnd(rt.heap.snapshot(), value, None, rt.choices)


def fork(rt: RunState, arms: Iterable[Arm], test: Identity | None = None) -> Value:
    """`test` is the identity of what chooses between the arms."""
    start, choices = rt.heap.snapshot(), rt.choices
    outcomes = []
    rt.record.note_fork()
    rt.open_forks += 1
    try:
        for index, arm in enumerate(arms):
            rt.heap.goto(start)
            rt.choices = (*choices, test and with_example(derive(test, index), test.example))
            outcomes.append(attempt(rt, arm))
    finally:
        rt.open_forks -= 1
        rt.choices = choices
    return rejoin(rt, outcomes)


def rejoin(rt: RunState, outcomes: Sequence[PathEnd]) -> Value:
    """Join the paths that go the least far, and park the others. One that raises is dropped."""
    live = [outcome for outcome in outcomes if not isinstance(outcome.signal, Raised)]
    if not live:
        rt.heap.goto(outcomes[-1].state)
        assert outcomes[-1].signal is not None
        raise outcomes[-1].signal
    for state, _, signal, _ in outcomes:
        if isinstance(signal, Raised) and (handler := rt.handler_for(signal.names)):
            handler.entries[signal.location] = state
    nearest = min(map(_distance, live))
    rt.frame.parked += [outcome for outcome in live if _distance(outcome) != nearest]
    value = _join(rt, [outcome for outcome in live if _distance(outcome) == nearest])
    if nearest:
        raise Jump(JumpKind(nearest), value)
    return value


def _distance(outcome: PathEnd) -> int:
    return outcome.signal.kind if isinstance(outcome.signal, Jump) else 0


def _join(rt: RunState, outcomes: Sequence[PathEnd]) -> Value:
    choice = _choice(rt, outcomes)
    labeller = labels.of_join(rt, choice) if choice else None
    rt.heap.join([outcome.state for outcome in outcomes], labeller)
    values = [outcome.value for outcome in outcomes]
    joined = join_all(values)
    joined = labels.label_choice(rt, joined, values, choice) if choice else joined
    if len(values) > 1:
        aliases.note_held(joined, values)
    return joined


def _choice(rt: RunState, outcomes: Sequence[PathEnd]) -> Identity | None:
    """The identity of what decides which of the paths is taken."""
    ways = [
        outcome.choices[len(rt.choices) :] for outcome in outcomes if outcome.choices is not None
    ]
    if len(ways) < max(len(outcomes), 2) or ways.count(()) > 1:
        return None
    choice = derive(*(part for way in ways for part in (len(way), *way)))
    tests = (test.example if test else None for way in ways for test in way)
    return choice and with_example(choice, either(tests))


def jump_target(rt: RunState, kind: JumpKind, arm: Arm) -> Value:
    """Run `arm` as the target of the jumps of one kind, and pick up the paths that they parked."""
    parked = rt.frame.parked
    mark = len(parked)
    signal: Jump | Raised | None = None
    try:
        value = arm() or NONE
    except Jump as jump:
        jump.__traceback__ = None
        value, signal = jump.value, None if jump.kind is kind else jump
    except Raised as raised:
        value, signal = NONE, raised.with_traceback(None)
    if parked and (arrived := [o for o in parked[mark:] if _distance(o) == kind]):
        arrived = [outcome._replace(signal=None) for outcome in arrived]
        parked[mark:] = [outcome for outcome in parked[mark:] if _distance(outcome) != kind]
        return rejoin(rt, [*arrived, PathEnd(rt.heap.snapshot(), value, signal, rt.choices)])
    if signal:
        raise signal
    return value


def try_except(rt: RunState, body: Arm, orelse: Arm, clauses: list[tuple[Handler, Arm]]) -> None:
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


def try_finally(rt: RunState, body: Arm, cleanup: Arm) -> None:
    parked = rt.frame.parked
    mark = len(parked)
    try:
        body()
    except (Jump, Raised):
        _clean_up(rt, parked, mark, cleanup)
        raise
    _clean_up(rt, parked, mark, cleanup)


def _clean_up(rt: RunState, parked: list[PathEnd], mark: int, cleanup: Arm) -> None:
    """Run `cleanup` on the present path, and on those that have jumped out since `mark`."""
    if jumped := parked[mark:]:
        present = rt.heap.snapshot()
        for index, end in enumerate(jumped, mark):
            rt.heap.goto(end.state)
            after = attempt(rt, cleanup)
            is_overruled = isinstance(after.signal, Jump)
            parked[index] = after if is_overruled else end._replace(state=after.state)
        rt.heap.goto(present)
    cleanup()


def unless_raised(rt: RunState, name: str, callee: Value, *args: Value) -> Value | None:
    rt.handlers.append([Handler(frozenset({name}))])
    try:
        return rt.call(callee, *args)
    except Raised as raised:
        if name not in raised.names:
            raise
        return None
    finally:
        rt.handlers.pop()


def enclose(rt: RunState, body: Body, generator: Callable[[Body], None]) -> None:
    frames = list(rt.frames)
    jumps: list[Jump] = []

    def resume(value: Value) -> None:
        inner = rt.frames
        rt.frames, rt.frame = list(frames), frames[-1]
        try:
            body(value)
        except Jump as jump:
            # The generator has to finish first, and must not mistake this for its own return.
            jumps.append(jump.with_traceback(None))
        finally:
            rt.frames, rt.frame = inner, inner[-1]

    generator(resume)
    if jumps:
        raise Jump(jumps[-1].kind, join_all(jump.value for jump in jumps))


def maybe(rt: RunState, arm: Arm) -> Value | None:
    results: list[Value | None] = []
    fork(rt, (lambda: results.append(arm()), lambda: None))
    return results[0] if results else None
