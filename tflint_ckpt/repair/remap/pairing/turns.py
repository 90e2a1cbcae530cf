"""Twins that were paired as they are made, and that are used in another order."""

from collections.abc import Sequence
from functools import cmp_to_key
from itertools import combinations, pairwise

from tflint_ckpt.repair.remap.pairing.order import Scale, feeds
from tflint_ckpt.repair.remap.pairing.parts import Part, fork
from tflint_ckpt.repair.remap.pairing.steps import Link

Pair = tuple[Part, Part]

_OF_MAKING = {Scale.CONSTRUCTION, Scale.CALLS}
_ORDERED_MERGES = ("Concatenate", "Subtract")


def by_use(pairs: Sequence[Pair]) -> list[Pair] | None:
    """The same parts, paired in the order of their use, if both sides tell all of it."""
    old, new = (_in_use(side) for side in zip(*pairs, strict=True))
    return list(zip(old, new, strict=True)) if old and new else None


def out_of_turn(pairs: Sequence[Pair], scales: Sequence[Scale]) -> dict[Part, Part]:
    """Each new part with a twin that it may have changed places with. `pairs` are in order."""
    rivals = dict[Part, Part]()
    for (a, x), (b, y) in combinations(pairs, 2):
        is_as_made = {*scales} <= _OF_MAKING or _are_counted(a, b, x, y)
        was, now = _is_used_first(a, b), _is_used_first(x, y)
        was = True if was is None and is_as_made else was
        if {was, now} == {True, False} or (is_as_made and _is_merged_first(x, y) is False):
            rivals |= {x: y, y: x}
    return rivals


def _are_counted(a: Part, b: Part, x: Part, y: Part) -> bool:
    """Keras's own files may count attributes, in the order of their assignment."""
    old, new = fork(a, b), fork(x, y)
    if not (old and new) or old[0].upstream is not None:
        return False
    return all(step.may_hide_attribute and step.attribute for step in new)


def _in_use(parts: Sequence[Part]) -> list[Part] | None:
    def compare(a: Part, b: Part) -> int:
        return -1 if _is_used_first(a, b) else 1

    ranked = sorted(parts, key=cmp_to_key(compare))
    return ranked if all(_is_used_first(a, b) for a, b in pairwise(ranked)) else None


def _is_used_first(a: Part, b: Part) -> bool | None:
    if (steps := fork(a, b)) is None:
        return None
    if bool(feeds(a, b)) != bool(feeds(b, a)):
        return feeds(a, b)
    ours, theirs = _first_use(a, steps[0]), _first_use(b, steps[1])
    return None if ours is None or theirs is None or ours == theirs else ours < theirs


def _first_use(part: Part, start: Link) -> int | None:
    """The outermost call counts, since the layers of a graph are called as it is made."""
    calls = (step.node.first_call for step in part.steps[part.steps.index(start) :])
    uses = [weight.first_use for weight in part.weights if weight.first_use is not None]
    return next((each for each in calls if each is not None), min(uses, default=None))


def _is_merged_first(a: Part, b: Part) -> bool | None:
    """For parallel branches, whose results first meet in a layer that tells its inputs apart."""
    steps = fork(a, b)
    if not (steps and steps[0].parent) or feeds(a, b) is not False or feeds(b, a):
        return None
    layers = {step.node.place: step for step in steps[0].parent.children}
    places = [step.node.place for step in steps]
    for layer in layers.values():
        if (layer.upstream or set()) >= {*places}:
            inputs = [layers[each] for each in layer.node.inputs or () if each in layers]
            reached = [{each.node.place, *(each.upstream or ())} for each in inputs]
            ours, theirs = ([place in each for each in reached] for place in places)
            return ours >= theirs if layer.node.kind in _ORDERED_MERGES else None
    return None
