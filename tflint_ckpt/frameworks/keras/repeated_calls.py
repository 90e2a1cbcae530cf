"""A training loop calls its model again and again. A call like an earlier one is not run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.computations import Computation, Operands
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.summaries import Sizes, Summary
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.calls import TrainingFlags
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.heap import is_watching
from tflint_ckpt.interpreter.runtime import Observation, Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Args, Kwargs, Value

_KEPT = 16
"""Calls that are remembered for each layer."""


class _Call(NamedTuple):
    arguments: object
    """What is known of them, and of the scopes around the call."""
    observation: Observation
    computation: Computation
    used: set[int]


class _Calls(dict[Value, Sequence[_Call]]):
    """By the layer, the latest first."""


class _RoughCall(NamedTuple):
    arguments: object
    observation: Observation
    summary: Summary
    used: set[int]


class _RoughCalls(dict[Value, Sequence[_RoughCall]]):
    """The same, once the run has taken too much effort to stay exact."""


def call(rt: Runtime, layer: Value, args: Args, kwargs: Kwargs, run: Callable[[], Value]) -> Value:
    """What `run` gives, which calls a built layer or a function of tensors with these arguments."""
    graph = default_graph(rt)
    is_rough = rt.effort >= limits.EXACT_EFFORT
    if (is_watching() and not is_rough) or not eager.is_eager(rt) or graph.control_inputs:
        return run()
    given = [*args, *kwargs.values(), rt.state(TrainingFlags).training[-1]]
    try:
        operands = Sizes(rt, given) if is_rough else Operands(given)
    except NotKnown:
        return run()
    if any(nodes.is_symbolic(rt, leaf) for leaf in operands.leaves):
        return run()
    is_traced = bool(rt.state(eager.Eager).tracing)
    if isinstance(operands, Sizes):
        outline = tuple(kwargs), operands.description, id(graph.layer_counts), is_traced
        return _summarized(rt, layer, outline, operands, run)
    arguments = tuple(kwargs), operands.description, graph.name_scope, is_traced
    calls = rt.state(_Calls)
    for earlier in calls.get(layer, ()):
        if earlier.arguments == arguments and earlier.observation.repeat():
            eager.read(rt, earlier.used)
            return earlier.computation.applied_to(operands)
    with eager.reading(rt) as used:
        result, observation = rt.paths.observe(run)
    if observation and (computation := Computation.of(result, operands, observation)):
        latest = _Call(arguments, observation, computation, used)
        calls[layer] = (latest, *calls.get(layer, ()))[:_KEPT]
    return result


def is_summarizing(rt: Runtime) -> bool:
    """Whether the running code is watched, so that a summary may stand for it later."""
    return is_watching() and rt.effort >= limits.EXACT_EFFORT


def _summarized(
    rt: Runtime, layer: Value, arguments: object, operands: Sizes, run: Callable[[], Value]
) -> Value:
    calls = rt.state(_RoughCalls)
    for earlier in calls.get(layer, ()):
        is_same = earlier.summary.has_identities_of(operands)
        if earlier.arguments == arguments and earlier.observation.repeat(has_same_operands=is_same):
            eager.read(rt, earlier.used)
            return earlier.summary.applied_to(rt, operands)
    with eager.reading(rt) as used:
        result, observation = rt.paths.observe(run, roughly=True)
    if observation:
        with suppress(NotKnown):
            summary = Summary(result, operands, observation, used)
            latest = _RoughCall(arguments, observation, summary, used)
            calls[layer] = (latest, *calls.get(layer, ()))[:_KEPT]
    return result
