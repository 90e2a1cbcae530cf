"""An `.h5` file has a shared layer's weights once for each of the top layers that hold it."""

from collections import defaultdict
from dataclasses import replace

from tflint_ckpt.checkpoints.values import open_values
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.repair.remap.holdings import holdings_of, variables_of


def without_repeats(
    old: Outline, new: Outline, checkpoint: Checkpoint, *, reads_values: bool
) -> Outline:
    """Equal names and values may also be a clone's, so the new code must have no room for both."""
    was, now = (holdings_of(each).model for each in (old, new))
    has_room = len(variables_of(was)) <= len(variables_of(now))
    if has_room or checkpoint.matching is not Matching.ORDER:
        return old
    namesakes = defaultdict[object, list[list[str]]](list)
    for node in (each for each in was.walk() if each.weights):
        variables = [weight.variable for weight in node.weights]
        label = tuple((each.name, each.shape) for each in variables)
        namesakes[label].append([each.key for each in variables])
    repeats = [(first, keys) for first, *others in namesakes.values() for keys in others]
    if repeats and reads_values:
        with open_values(checkpoint) as read:
            repeats = [
                (first, keys)
                for first, keys in repeats
                if all((read(a) == read(b)).all() for a, b in zip(first, keys, strict=True))
            ]
    return _without(old, {key for _, keys in repeats for key in keys})


def _without(node: Outline, keys: set[str]) -> Outline:
    return replace(
        node,
        weights=tuple(each for each in node.weights if each.variable.key not in keys),
        children=tuple(_without(child, keys) for child in node.children),
    )
