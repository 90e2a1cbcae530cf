"""Conditions that depend on settings, and what would happen under other values.

To learn that, the arm that is not taken runs too, *speculatively*: its effects are undone.
"""

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Source
from tflint_ckpt.core.run import Decision
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import Effect
from tflint_ckpt.interpreter.evaluation import branches, schedules
from tflint_ckpt.interpreter.evaluation.frames import Jump
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.scopes import Node, locate
from tflint_ckpt.interpreter.signals import Halt, Raised, TooNew
from tflint_ckpt.interpreter.values import NONE, Value


def decide(
    rt: RunState, test: Value, then: Arm, otherwise: Arm, site: Node | Location | None
) -> Value:
    """Run the arm that `test` selects, or both. It speculates once per `site` and setting."""
    truth, origins = test.truth(rt), test.origins
    rt.settings.tested.update(origins)
    if rt.speculating_on is not None and origins & rt.speculating_on:
        truth = None
    if truth is None:
        then, otherwise = schedules.conditional(rt.record, test, then, otherwise)
    if not origins or rt.speculating_on is not None:
        if truth is None:
            return branches.fork(rt, (then, otherwise))
        return (then if truth else otherwise)() or NONE

    location, effects, unfollowed = rt.location, list[Effect](), False

    def watched(arm: Arm) -> Value:
        nonlocal unfollowed
        gaps = len(rt.record.gaps)
        try:
            with _collecting(rt, origins, effects):
                return arm() or NONE
        finally:
            # An arm that was not followed may well create what the other one does.
            unfollowed |= len(rt.record.gaps) > gaps and not effects[-1].variables

    try:
        if truth is None:
            return branches.fork(rt, (lambda: watched(then), lambda: watched(otherwise)))
        other = None
        if site is not None and (site, origins) not in rt.record.speculated:
            rt.record.speculated.add((site, origins))
            # A file may be parsed again, so its nodes do not identify a place across runs.
            place = locate(rt.frame.scope.module.path, site) if isinstance(site, ast.AST) else site
            other = _speculate_once(
                rt, (place, origins, truth), otherwise if truth else then, origins
            )
        if other and other.is_cut_off:
            rt.record.unexplored.update(origins)
        if other is None or other.is_cut_off:
            with _collecting(rt, origins, []):
                return (then if truth else otherwise)() or NONE
        effects.append(other)
        rt.record.passed_over.update(filter(None, [other.restore]))
        try:
            return watched(then if truth else otherwise)
        finally:
            effects.reverse()
    finally:
        if any(map(any, effects)):
            compared = (
                [effect._replace(variables=()) for effect in effects] if unfollowed else effects
            )
            variables, transfers, *_ = zip(*compared, strict=True)
            rt.record.decisions.append(
                Decision(location, origins, variables, transfers, truth is None)
            )


def _speculate_once(rt: RunState, place: Hashable, arm: Arm, origins: Origins) -> Effect | None:
    """A speculation, or its result in another run of the script. Variables belong to one run."""
    memory, key = rt.context.speculations, (rt.env.newest, place)
    if key in memory:
        return memory[key]
    record = rt.record
    can_afford = record.may_speculate and record.speculation_steps < limits.ALL_SPECULATION_STEPS
    effect = speculate(rt, arm, origins)
    if effect and effect.transfers:
        memory[key] = effect._replace(variables=())
    elif can_afford and not (effect and effect.variables):
        memory[key] = effect
    return effect


@contextmanager
def depending(
    rt: RunState, origins: Origins, affected: Callable[[Effect], Effect] = lambda effect: effect
) -> Iterator[None]:
    """Run a loop whose length, or a call whose callee, depends on settings.

    `affected` narrows what it did to what would change with the settings.
    """
    if not origins or rt.speculating_on is not None:
        yield
        return
    location, effects = rt.location, list[Effect]()
    try:
        with _collecting(rt, origins, effects):
            yield
    finally:
        variables, transfers, *_ = affected(effects[0])
        if variables or transfers:
            rt.record.decisions.append(Decision(location, origins, (variables,), (transfers,)))


def choose(rt: RunState, origins: Origins, arms: Sequence[Arm]) -> Value:
    """Run arms that settings choose between. What all of them create is not affected."""
    effects: list[Effect] = []

    def watched(arm: Arm) -> Value:
        with _collecting(rt, NO_ORIGINS, effects):
            return arm() or NONE

    def affected(effect: Effect) -> Effect:
        made = [{(v.key, sizes_of(v.shape)) for v in each.variables} for each in effects]
        shared = set.intersection(*made) if len(made) > 1 else set()
        rest = (v for v in effect.variables if (v.key, sizes_of(v.shape)) not in shared)
        return effect._replace(variables=tuple(rest))

    # A mode among other settings has mostly just switched dropout on in one of the callees.
    settings = frozenset(origin for origin in origins if origin.source is not Source.MODE)
    with depending(rt, settings or origins, affected):
        return branches.fork(rt, [partial(watched, arm) for arm in arms])


@contextmanager
def _collecting(rt: RunState, origins: Origins, effects: list[Effect]) -> Iterator[None]:
    record, control = rt.record, rt.record.control
    made, transfers = len(record.made), len(record.transfers)
    record.control = control | origins
    try:
        yield
    finally:
        record.control = control
        effects.append(Effect(tuple(record.made[made:]), frozenset(record.transfers[transfers:])))


def speculate(rt: RunState, arm: Arm, origins: Origins) -> Effect | None:
    """What `arm` would do, up to its first save or restore. None when that is not clear.

    Meanwhile, every other condition on `origins` counts as unknown.
    """
    record = rt.record
    allowance = min(
        limits.SPECULATION_STEPS, limits.ALL_SPECULATION_STEPS - record.speculation_steps
    )
    if not record.may_speculate or rt.speculating_on is not None:
        return None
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
    with rt.undone(), _collecting(rt, origins, effects), suppress(Halt, Raised, TooNew):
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
