"""Defining and running the program's functions."""

import ast
from functools import partial

from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source, names_a_mode
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.evaluation import branches, tables
from tflint_ckpt.interpreter.evaluation.frames import Frame, JumpKind
from tflint_ckpt.interpreter.evaluation.generators import Generator
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Definition, Function, is_generator
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.scopes import Scope
from tflint_ckpt.interpreter.values import (
    SPREAD,
    Args,
    Body,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    contents,
    is_none,
    opaque,
)


def define(rt: RunState, node: Definition) -> Function:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    optional = positional[len(positional) - len(arguments.defaults) :] + arguments.kwonlyargs
    defaults = zip(optional, (*arguments.defaults, *arguments.kw_defaults), strict=True)
    values = {parameter.arg: rt.evaluate(default) for parameter, default in defaults if default}
    return Function(node, rt.frame.scope, values, partial(_call, rt))


def _call(
    rt: RunState, function: Function, args: Args, kwargs: Kwargs, on_yield: Body | None
) -> Value:
    """Late in a run, a long computation on tensors may be left to a summary of an earlier one."""
    record = rt.record
    if function.node in record.computations and not on_yield and rt.effort >= limits.EXACT_EFFORT:
        run = partial(_run, rt, function, args, kwargs, None)
        return rt.library.compute(rt, function, args, kwargs, run)
    steps, requests, work = rt.steps, record.requests, record.work
    value = _run(rt, function, args, kwargs, on_yield)
    if (
        rt.steps - steps >= limits.LONG_COMPUTATION
        and (requests, work) == (record.requests, record.work)
        and _has_tensors([value])
        and _has_tensors([*args, *kwargs.values()])
    ):
        record.computations.add(function.node)
    return value


def _has_tensors(values: Args) -> bool:
    return any(part.symbolic for part in contents(values))


def _run(
    rt: RunState, function: Function, args: Args, kwargs: Kwargs, on_yield: Body | None
) -> Value:
    # Recursion that an unknown condition has to end would never end.
    running = [frame for frame in rt.frames if frame.definition is function.node]
    spent = len(rt.frames) > limits.CALL_DEPTH
    if len(running) > limits.SHALLOW_RECURSION:
        rt.record.deep_calls += 1
        spent |= rt.record.deep_calls > limits.DEEP_CALLS
    if spent or (running and sum(frame.forks < rt.open_forks for frame in running) > 1):
        result = opaque(*args, *kwargs.values())
        gap = Gap(rt.location, f"the recursion of `{function.name}` is not followed")
        # Without a counter or the like, deeper calls do only what the outer ones are seen to.
        counts = any(isinstance(a, Const) and not is_none(a) for a in (*args, *kwargs.values()))
        if spent:
            rt.gap(rt.cut_off(gap).message)
        elif result.symbolic and counts:
            rt.gap(gap.message)
        elif result.symbolic:
            running[0].unfollowed = gap
        return result
    scope = function.closure.child()
    if not _bind(rt, function, scope, args, kwargs):
        return rt.fail("TypeError", f"the arguments do not fit `{function.name}`")
    receiver = args[0] if args else None
    frame = Frame(scope, None, None, function.node, receiver, on_yield, forks=rt.open_forks)
    rt.record.entered.add(function.location)
    if rt.speculating_on is None:
        rt.record.visited.add((function.location.path, function.location.line, True))
    if on_yield is None and is_generator(function.node) and isinstance(function.node.body, list):
        return Generator(rt, frame, function.node.body, (*args, *kwargs.values()))
    if not (args or kwargs) and (table := tables.recall(rt, function, define)):
        return table
    requests = rt.record.requests
    with rt.running(frame):
        if isinstance(function.node, ast.Lambda):
            value = rt.evaluate(function.node.body)
        else:
            value = branches.jump_target(
                rt, JumpKind.RETURN, partial(rt.execute, function.node.body)
            )
    if frame.unfollowed and rt.record.requests > requests:
        rt.gap(frame.unfollowed.message, frame.unfollowed.location)
    return value


def _bind(rt: RunState, function: Function, scope: Scope, args: Args, kwargs: Kwargs) -> bool:
    arguments = function.node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    if len(args) > len(positional) and not arguments.vararg:
        return False
    named = dict(kwargs)
    spread = named.pop(SPREAD, None)
    defaults = function.defaults
    if assigned := function.attributes.own("__defaults__"):
        names = [parameter.arg for parameter in reversed(positional)]
        items, rest, _ = Elements() if is_none(assigned) else assigned.elements(rt)
        values = [opaque(assigned)] * len(names) if rest else items[::-1]
        defaults = {**defaults, **dict(zip(names, values, strict=False))}
    given = min(len(args), len(positional))
    for index, parameter in enumerate((*positional, *arguments.kwonlyargs)):
        name = parameter.arg
        if index < given:
            value: Value | None = args[index]
        else:
            value = named.pop(name, None) or spread or defaults.get(name)
        if value is None:
            return False
        scope.names[name] = _mark_mode(scope.module.path, parameter, value)
    if arguments.vararg:
        surplus = Elements(tuple(args[len(positional) :]), spread)
        scope.names[arguments.vararg.arg] = Tuple(surplus)
    if arguments.kwarg:
        scope.names[arguments.kwarg.arg] = keywords = Dict.of(named)
        if spread:
            keywords.set_item(rt, Unknown(), spread)
    return bool(arguments.kwarg) or not named


def _mark_mode(path: str, parameter: ast.arg, value: Value) -> Value:
    text = value.value if isinstance(value, Const) else None
    if not names_a_mode(parameter.arg, text) or not isinstance(value, (Const, Unknown)):
        return value
    if any(origin.source is Source.MODE for origin in value.origins):
        return value
    where = Location.point(path, parameter.lineno, parameter.col_offset + 1)
    return value.tagged(frozenset({Origin(Source.MODE, parameter.arg, where)}))
