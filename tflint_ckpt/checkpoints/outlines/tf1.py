"""Name-based checkpoints, whose scopes are the owners."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tflint_ckpt.checkpoints.graph import read_graph
from tflint_ckpt.checkpoints.outlines.classes import split_number
from tflint_ckpt.checkpoints.outlines.operations import OpEvidence, Uses, first_uses
from tflint_ckpt.checkpoints.outlines.scopes import Scoped, by_scope
from tflint_ckpt.checkpoints.outlines.slots import keras_optimizer, spellings
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline

_AVERAGE = "ExponentialMovingAverage"
_POWER = re.compile(r"beta[12]_power(_\d+)?")
_CELL = re.compile(r"(lstm|gru|rnn)(_block|_fused)?_?cell", re.IGNORECASE)
_UNROLLING = re.compile(r"((stack_)?bidirectional_rnn|rnn|RNN|multi_rnn_cell|MultiRNNCell)(_\d+)?")
_PLAIN = ("kernel", "weights", "bias", "biases")
_DIRECTIONS = {"fw": "forward_layer", "bw": "backward_layer"}
_LAYER_WEIGHTS = """
    embeddings kernel weights depthwise_kernel depthwise_weights pointwise_kernel pointwise_weights
    recurrent_kernel bias biases gamma beta moving_mean moving_variance
""".split()  # noqa: SIM905


def tf1_outline(checkpoint: Checkpoint) -> Outline:
    made, uses = _from_graph(checkpoint)
    variables = sorted(checkpoint.inventory.variables, key=lambda each: _sequence(each.key, made))
    apart = (Role.SLOT, Role.SHADOW)
    weights = {each.key: each for each in variables if each.role not in apart}
    is_in_graph = made.keys() >= weights.keys()
    if is_in_graph:
        weights = {key: replace(each, serial=made[key]) for key, each in weights.items()}
    root = _unrolled(by_scope("", "", (Scoped(k.split("/"), each) for k, each in weights.items())))
    root = _as_built(root, uses) if is_in_graph else root
    state = _state([each for each in variables if each.role in apart], weights)
    return replace(root, children=(*root.children, *state))


def _from_graph(checkpoint: Checkpoint) -> tuple[dict[str, int], Uses]:
    """When each variable was made, by the order of the graph's nodes, and how it is used."""
    graph, uses = checkpoint, Uses()
    if checkpoint.format is not Format.GRAPH:
        path = f"{checkpoint.path}.meta"
        try:
            graph, uses = read_graph(path), first_uses(path)
        except UsageError:
            return {}, Uses()
    return {each.key: number for number, each in enumerate(graph.inventory.variables)}, uses


def _unrolled(scope: Outline) -> Outline:
    """Marks the scopes that `tf.nn` opens around a cell, which are no names of the user's."""
    scope = replace(scope, children=tuple(map(_unrolled, scope.children)))
    if not any(_CELL.search(each.place) for each in scope.walk() if each.weights):
        return scope
    if stacked := re.fullmatch(r"cell_?(\d{1,9})", scope.name, re.IGNORECASE):
        return replace(scope, name="", attribute=stacked[1])
    if scope.name in _DIRECTIONS:
        return replace(scope, name="", attribute=_DIRECTIONS[scope.name])
    return replace(scope, is_numbered=bool(_UNROLLING.fullmatch(scope.name)))


def _sequence(key: str, made: Mapping[str, int]) -> tuple[object, ...]:
    *scopes, (leaf, number) = map(split_number, key.split("/"))
    rank = _LAYER_WEIGHTS.index(leaf) if leaf in _LAYER_WEIGHTS else len(_LAYER_WEIGHTS)
    return made.get(key, len(made)), scopes, number, rank, leaf


def _as_built(scope: Outline, uses: Uses) -> Outline:
    keys = [each.variable.key for each in scope.weights]
    known = [uses.evidence[key] for key in keys if key in uses.evidence]
    is_layer = len(known) == 1 and all(each.name in _LAYER_WEIGHTS for each in scope.weights)
    use = known[0] if is_layer else OpEvidence("", {})
    is_bare = not scope.children and all(each.name in _PLAIN for each in scope.weights)
    return replace(
        scope,
        kind=use.kind if is_bare and scope.place else "",
        config=use.config,
        weights=tuple(
            each._replace(first_use=uses.positions.get(each.variable.key)) for each in scope.weights
        ),
        order=min((w.variable.serial for each in scope.walk() for w in each.weights), default=None),
        children=tuple(_as_built(child, uses) for child in scope.children),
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
        yield Outline(place=kind, kind=kind, is_optimizer=kind != _AVERAGE, weights=tuple(held))
    if of_keras:
        yield keras_optimizer("training", of_keras, spellings(weights.items()))


def _primary(start: str, weights: Mapping[str, Variable]) -> str:
    """An optimizer that is made inside a scope puts that before the names of its slots."""
    parts = start.split("/")
    if re.match(r"(training(_\d+)?/)?[A-Z]\w+/", start) and start not in weights:
        return ""
    return next((key for n in range(len(parts)) if (key := "/".join(parts[n:])) in weights), "")
