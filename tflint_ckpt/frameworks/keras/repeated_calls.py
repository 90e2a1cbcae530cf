"""A training loop calls its model again and again. A call like an earlier one is not run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.computations import Computation, Operands
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.calls import TrainingFlags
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


def call(rt: Runtime, layer: Value, args: Args, kwargs: Kwargs, run: Callable[[], Value]) -> Value:
    """What `run` gives, which calls a built layer with these arguments."""
    graph = default_graph(rt)
    if is_watching() or not eager.is_eager(rt) or graph.control_inputs:
        return run()
    try:
        operands = Operands([*args, *kwargs.values(), rt.state(TrainingFlags).training[-1]])
    except NotKnown:
        return run()
    if any(nodes.is_symbolic(rt, leaf) for leaf in operands.leaves):
        return run()
    is_traced = bool(rt.state(eager.Eager).tracing)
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
