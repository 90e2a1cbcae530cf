"""Name-based checkpoints, whose scopes are the owners."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tflint_ckpt.checkpoints.graph import read_graph
from tflint_ckpt.checkpoints.outlines.classes import split_number
from tflint_ckpt.checkpoints.outlines.scopes import Scoped, by_scope
from tflint_ckpt.checkpoints.outlines.slots import keras_optimizer, spellings
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline

_AVERAGE = "ExponentialMovingAverage"
_POWER = re.compile(r"beta[12]_power(_\d+)?")
_LAYER_WEIGHTS = """
    embeddings kernel weights depthwise_kernel depthwise_weights pointwise_kernel pointwise_weights
    recurrent_kernel bias biases gamma beta moving_mean moving_variance
""".split()  # noqa: SIM905


def tf1_outline(checkpoint: Checkpoint) -> Outline:
    made = _creation_order(checkpoint)
    variables = sorted(checkpoint.inventory.variables, key=lambda each: _sequence(each.key, made))
    apart = (Role.SLOT, Role.SHADOW)
    weights = {each.key: each for each in variables if each.role not in apart}
    root = by_scope("", "", (Scoped(key.split("/"), each) for key, each in weights.items()))
    if made.keys() >= weights.keys():
        root = _in_order(root, made)
    state = _state([each for each in variables if each.role in apart], weights)
    return replace(root, children=(*root.children, *state))


def _creation_order(checkpoint: Checkpoint) -> dict[str, int]:
    """A graph lists its nodes as they were made."""
    try:
        graph = (
            checkpoint
            if checkpoint.format is Format.GRAPH
            else read_graph(f"{checkpoint.path}.meta")
        )
    except UsageError:
        return {}
    return {each.key: number for number, each in enumerate(graph.inventory.variables)}


def _sequence(key: str, made: Mapping[str, int]) -> tuple[object, ...]:
    *scopes, (leaf, number) = map(split_number, key.split("/"))
    rank = _LAYER_WEIGHTS.index(leaf) if leaf in _LAYER_WEIGHTS else len(_LAYER_WEIGHTS)
    return made.get(key, len(made)), scopes, number, rank, leaf


def _in_order(scope: Outline, made: Mapping[str, int]) -> Outline:
    keys = (weight.variable.key for each in scope.walk() for weight in each.weights)
    return replace(
        scope,
        order=min((made[key] for key in keys), default=None),
        children=tuple(_in_order(child, made) for child in scope.children),
        is_ordered=True,
    )


def _state(variables: list[Variable], weights: Mapping[str, Variable]) -> Iterator[Outline]:
    """An owner for each optimizer, and one for the moving averages."""
    owners: dict[str, list[HeldWeight]] = {}
    of_keras = []
    for variable in variables:
        start, _, leaf = variable.key.rpartition("/")
        stem = split_number(leaf)[0]
        if _POWER.fullmatch(leaf):
            owners.setdefault("Adam", []).append(HeldWeight(variable, leaf))
        elif (primary := _primary(start, weights)) or stem == _AVERAGE:
            kind = "AdamWeightDecay" if stem.startswith("adam_") else stem
            owners.setdefault(kind, []).append(HeldWeight(variable, leaf, primary))
        else:
            of_keras.append((variable.key, variable))
    for kind, held in owners.items():
        yield Outline(place=kind, kind=kind, weights=tuple(held))
    if of_keras:
        yield keras_optimizer("training", of_keras, spellings(weights.items()))


def _primary(start: str, weights: Mapping[str, Variable]) -> str:
    """An optimizer that is made inside a scope puts that before the names of its slots."""
    parts = start.split("/")
    if re.match(r"(training(_\d+)?/)?[A-Z]\w+/", start) and start not in weights:
        return ""
    return next((key for n in range(len(parts)) if (key := "/".join(parts[n:])) in weights), "")
