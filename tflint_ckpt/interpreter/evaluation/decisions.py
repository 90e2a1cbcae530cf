"""Conditions that depend on settings, and what would happen under other values."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from tflint_ckpt.core.identity import with_example
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Source
from tflint_ckpt.core.run import Decision
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.interpreter.context import Effect
from tflint_ckpt.interpreter.evaluation import branches, schedules, sizing
from tflint_ckpt.interpreter.evaluation.speculation import (
    collecting,
    follow,
    place_of,
    speculate_once,
)
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.identities import Exactly, identify
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.scopes import Node
from tflint_ckpt.interpreter.values import NONE, Value


def decide(
    rt: RunState,
    test: Value,
    then: Arm,
    otherwise: Arm,
    site: Node | Location | None,
    sequel: Sequence[ast.stmt] = (),
) -> Value:
    """Run the arm that `test` selects, or both. It speculates once per `site` and setting.

    Both arms of an `if` statement end by running the `sequel`.
    """
    truth, origins = test.truth(rt), test.origins
    rt.settings.tested.update(origins)
    # Which model a position of `sys.argv` selects is told by the variables of the other arm.
    if origins and site is not None and not any(o.is_position for o in origins):
        then = partial(follow, rt, then, site, origins, holds=True)
        otherwise = partial(follow, rt, otherwise, site, origins, holds=False)
    if rt.speculating_on is not None and origins & rt.speculating_on:
        truth = None
    if truth is None:
        then, otherwise = schedules.conditional(rt.record, test, then, otherwise)
    choice = identify(rt, Exactly(), test) if truth is None and rt.speculating_on is None else None
    choice = choice and with_example(choice, sizing.example_of(test))
    if not origins or rt.speculating_on is not None:
        if truth is None:
            return branches.fork(rt, (then, otherwise), choice)
        return (then if truth else otherwise)() or NONE

    location, effects, unfollowed = rt.location, list[Effect](), False

    def watched(arm: Arm) -> Value:
        nonlocal unfollowed
        gaps = len(rt.record.gaps)
        try:
            with collecting(rt, origins, effects):
                return arm() or NONE
        finally:
            # An arm that was not followed may well create what the other one does.
            unfollowed |= len(rt.record.gaps) > gaps and not effects[-1].variables

    try:
        if truth is None:
            return branches.fork(rt, (lambda: watched(then), lambda: watched(otherwise)), choice)
        other = None
        if site is not None and (site, origins) not in rt.record.speculated:
            rt.record.speculated.add((site, origins))
            code = (
                [*(site.orelse if truth else site.body), *sequel]
                if isinstance(site, ast.If)
                else []
            )
            other = speculate_once(
                rt,
                (place_of(rt, site), origins, truth),
                otherwise if truth else then,
                origins,
                code,
            )
        if other and other.is_cut_off:
            rt.record.unexplored.update(origins)
        if other is None or other.is_cut_off:
            with collecting(rt, origins, []):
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
        with collecting(rt, origins, effects):
            yield
    finally:
        variables, transfers, *_ = affected(effects[0])
        if variables or transfers:
            rt.record.decisions.append(Decision(location, origins, (variables,), (transfers,)))


def choose(rt: RunState, origins: Origins, arms: Sequence[Arm]) -> Value:
    """Run arms that settings choose between. What all of them create is not affected."""
    effects: list[Effect] = []

    def watched(arm: Arm) -> Value:
        with collecting(rt, NO_ORIGINS, effects):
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
