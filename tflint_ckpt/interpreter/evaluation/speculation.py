"""Running an arm that is not taken, to learn what it would do. Its effects are undone."""

import ast
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress

from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import Effect
from tflint_ckpt.interpreter.evaluation.exposure import Exposure, exposure_of
from tflint_ckpt.interpreter.evaluation.frames import Jump
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.scopes import Node, locate
from tflint_ckpt.interpreter.signals import Halt, Raised, TooNew
from tflint_ckpt.interpreter.values import Value


def speculate_once(
    rt: RunState, place: Hashable, arm: Arm, origins: Origins, code: Sequence[ast.stmt] = ()
) -> Effect | None:
    """A speculation, or its result in another run of the script. Variables belong to one run.

    `code` is all that the arm runs, where that is known.
    """
    memory, key = rt.context.speculations, (rt.env.newest, place)
    if key in memory:
        return memory[key]
    record = rt.record
    can_afford = record.may_speculate and record.speculation_steps < limits.ALL_SPECULATION_STEPS
    exposure = exposure_of(rt, code=code) if code and record.may_speculate else Exposure.FRAMEWORK
    if exposure is Exposure.FRAMEWORK:
        effect = speculate(rt, arm, origins)
    else:
        effect = speculate(rt, arm, origins, limits.GLANCE_STEPS)
        if effect and effect.is_cut_off:
            effect = Effect() if exposure is Exposure.DATA else None
    if effect and effect.transfers:
        memory[key] = effect._replace(variables=())
    elif can_afford and not (effect and effect.variables):
        memory[key] = effect
    return effect


def place_of(rt: RunState, site: Node | Location) -> Location:
    """A file may be parsed again, so its nodes do not identify a place across runs."""
    return locate(rt.frame.scope.module.path, site) if isinstance(site, ast.AST) else site


def follow(
    rt: RunState, arm: Arm, site: Node | Location, origins: Origins, *, holds: bool
) -> Value | None:
    """Run an arm. If it saves or restores, the script's other runs need not speculate in it.

    They still do where it has further values of its settings to show.
    """
    record, newest = rt.record, rt.env.newest
    count, values = len(record.transfers), _alternatives(rt, origins)
    try:
        return arm()
    finally:
        first = record.transfers[count : count + 1]
        if first and record.may_speculate and _alternatives(rt, origins) == values:
            place = place_of(rt, site), origins, not holds
            restore = record.last_restore if Restore in first else None
            effect = Effect(transfers=frozenset(first), restore=restore)
            rt.context.speculations.setdefault((newest, place), effect)


def _alternatives(rt: RunState, origins: Origins) -> int:
    return sum(len(each.alternatives) for each in map(rt.settings.seen.get, origins) if each)


def speculate_call(rt: RunState, callback: Value, call: Arm) -> Effect | None:
    """What a function would do if unknown code called it. That holds until the model changes."""
    record = rt.record
    if not record.may_speculate or rt.speculating_on is not None:
        return None
    key = callback.key(), len(record.made), len(record.transfers)
    if key not in record.callbacks:
        may_matter = exposure_of(rt, [callback]) is Exposure.FRAMEWORK
        record.callbacks[key] = callback, speculate(rt, call, NO_ORIGINS) if may_matter else None
    return record.callbacks[key][1]


@contextmanager
def collecting(rt: RunState, origins: Origins, effects: list[Effect]) -> Iterator[None]:
    record, control = rt.record, rt.record.control
    made, transfers = len(record.made), len(record.transfers)
    record.control = control | origins
    try:
        yield
    finally:
        record.control = control
        effects.append(Effect(tuple(record.made[made:]), frozenset(record.transfers[transfers:])))


def speculate(
    rt: RunState, arm: Arm, origins: Origins, allowance: int = limits.SPECULATION_STEPS
) -> Effect | None:
    """What `arm` would do, up to its first save or restore. None when that is not clear.

    Meanwhile, every other condition on `origins` counts as unknown.
    """
    record = rt.record
    if not record.may_speculate or rt.speculating_on is not None:
        return None
    outer, count = (record.may_hurry, record.bet), len(record.made)
    record.may_hurry, record.bet, record.made_before_speculation = True, None, count
    effect = _attempt(rt, arm, origins, allowance)
    if record.bet and not _is_conclusive(effect, record.bet.variables - count):
        record.may_hurry = False
        effect = _attempt(rt, arm, origins, allowance)
    record.may_hurry, record.bet = outer
    return effect


def _is_conclusive(effect: Effect | None, exact_variables: int) -> bool:
    """Whether it is all that there is to know, although haste set in after some variables."""
    return effect is not None and bool(effect.transfers or not effect.variables[exact_variables:])


def _attempt(rt: RunState, arm: Arm, origins: Origins, allowance: int) -> Effect | None:
    record = rt.record
    allowance = min(allowance, limits.ALL_SPECULATION_STEPS - record.speculation_steps)
    if allowance <= 0:
        return Effect(is_cut_off=True)
    steps, limit, handlers = rt.steps, rt.step_limit, rt.handlers
    frame, node, statement, parked = rt.frame, rt.frame.node, rt.frame.statement, rt.frame.parked
    made, transfers, gaps = len(record.made), len(record.transfers), len(record.gaps)
    on_yield = frame.on_yield
    rt.speculating_on, rt.step_limit, rt.handlers = origins, steps + allowance, []
    frame.parked, frame.on_yield = [], None
    effects: list[Effect] = []
    clear, record.last_restore = False, None
    cutoff, record.cutoff = record.cutoff, None
    with rt.undone(), collecting(rt, origins, effects), suppress(Halt, Raised, TooNew):
        with suppress(Jump):
            arm()
        clear = len(record.gaps) == gaps
    del record.made[made:], record.gaps[gaps:]
    del record.transfers[transfers:]
    record.speculation_steps += rt.steps - steps
    rt.speculating_on, rt.steps, rt.step_limit, rt.handlers = None, steps, limit, handlers
    frame.node, frame.statement, frame.parked, frame.on_yield = node, statement, parked, on_yield
    effect = effects[0]._replace(restore=record.last_restore)
    met, record.cutoff = record.cutoff, cutoff
    if met and not effect.transfers:
        return Effect(is_cut_off=True)
    return effect if clear or effect.transfers else None
