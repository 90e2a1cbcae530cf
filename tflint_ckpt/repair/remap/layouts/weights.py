"""Which saved weight of a part is which new one, where their layouts agree."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight
from tflint_ckpt.core.shape import conflict, is_known, sizes_of
from tflint_ckpt.repair.remap.layouts import names
from tflint_ckpt.repair.remap.layouts.arrays import constant, copy_of, reshaped, sizes
from tflint_ckpt.repair.remap.layouts.parts import LayerPart
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy
from tflint_ckpt.restore.wording import some

_FOR_TRAINING = re.compile(r"renorm_.*|moving_stddev|biased|local_step")
"""Batch norm predicts without these."""

Likeness = Callable[[HeldWeight, HeldWeight], bool]


class _Pairs(NamedTuple):
    found: list[tuple[Variable, Variable]]
    unused: list[HeldWeight]
    """Saved, and needed to predict."""
    unfilled: list[HeldWeight]


def same_layout(old: LayerPart, new: LayerPart) -> Iterator[Copy]:
    """A new weight that has no source gets no copy."""
    if _are_listed_alike(old, new):
        yield from _by_position(old, new)
        return
    found, unused, unfilled = _paired(old, new)
    if rivals := [a for a in unused if any(_could_be(new.family, a, b) for b in unfilled)]:
        raise _undecided(each.variable for each in rivals)
    if unused and new.family:
        raise CannotRemap(
            f"{new.title} has no place for the saved {some(e.variable.key for e in unused)}; "
            "build the layer as it was saved"
        )
    for saved, wanted in found:
        if new.family and _broadcast_alike(saved, wanted):
            yield reshaped(wanted, saved, sizes(wanted))
        else:
            yield copy_of(wanted, saved)
    yield from filter(None, (_neutral(old, new, weight) for weight in unfilled))


def have_same_weights(old: LayerPart, new: LayerPart) -> bool:
    """Also where two of the user's weights have new names, and could be either."""
    if _are_listed_alike(old, new):
        return True
    found, unused, unfilled = _paired(old, new)
    unfilled = [weight for weight in unfilled if not _neutral(old, new, weight)]
    if any(
        conflict(a.shape, b.shape) and not (new.family and _broadcast_alike(a, b)) for a, b in found
    ):
        return False
    if not (unused or unfilled):
        return bool(found)
    shapes = [
        Counter(sizes_of(each.variable.shape) for each in side) for side in (unused, unfilled)
    ]
    is_renamed = names.PURPOSES.isdisjoint(map(names.own_name, (*unused, *unfilled)))
    return shapes[0] == shapes[1] and is_renamed and not (old.family or new.family)


def _paired(old: LayerPart, new: LayerPart) -> _Pairs:
    found, saved, wanted = [], list(old.weights), list(new.weights)
    for alike in _likenesses(old, new):
        for source, weight in _only_pairs(saved, wanted, alike):
            saved.remove(source)
            wanted.remove(weight)
            found.append((source.variable, weight.variable))
    needed = [each for each in saved if not _FOR_TRAINING.fullmatch(names.own_name(each))]
    return _Pairs(found, needed, wanted)


def _undecided(saved: Iterable[Variable]) -> CannotRemap:
    return CannotRemap(
        f"only their order tells {some(each.key for each in saved)} apart; "
        "pass --map to say which weight is which"
    )


def _likenesses(old: LayerPart, new: LayerPart) -> Iterator[Likeness]:
    """Surest first."""
    family = new.family

    def same_name(a: HeldWeight, b: HeldWeight) -> bool:
        return names.own_name(a) == names.own_name(b) != ""

    def same_purpose(a: HeldWeight, b: HeldWeight) -> bool:
        ours, theirs = (names.name_in(family, names.own_name(each)) for each in (a, b))
        return ours == theirs != "" and (bool(family) or _same_shape(a, b))

    yield same_name
    yield lambda a, b: bool(names.other_names(a) & names.other_names(b)) and _same_shape(a, b)
    yield same_purpose
    # A hand-written cell has its gates in an order of its own.
    if family not in names.RECURRENT or old.family == family:
        yield lambda a, b: _could_be(family, a, b)


def _same_shape(a: HeldWeight, b: HeldWeight) -> bool:
    return not conflict(a.variable.shape, b.variable.shape)


def _could_be(family: str, saved: HeldWeight, wanted: HeldWeight) -> bool:
    purposes = {names.name_in(family, names.own_name(each)) for each in (saved, wanted)}
    if any(map(_FOR_TRAINING.fullmatch, purposes)):
        return False
    return _same_shape(saved, wanted) and not (len(purposes) == 2 and purposes <= names.PURPOSES)


def _only_pairs(
    saved: list[HeldWeight], wanted: list[HeldWeight], alike: Likeness
) -> list[tuple[HeldWeight, HeldWeight]]:
    pairs = [(a, b) for a in saved for b in wanted if alike(a, b)]
    return [(a, b) for a, b in pairs if sum(a is c or b is d for c, d in pairs) == 1]


def _listed(part: LayerPart) -> list[Variable]:
    return [weight.variable for weight in sorted(part.weights, key=names.position)]


def _are_listed_alike(old: LayerPart, new: LayerPart) -> bool:
    """Whether the file has no names for them, and the same shapes in the same places."""
    if any(map(names.own_name, old.weights)) or len(old.weights) != len(new.weights):
        return False
    pairs = zip(_listed(old), _listed(new), strict=True)
    return bool(old.weights) and not any(conflict(a.shape, b.shape) for a, b in pairs)


def _by_position(old: LayerPart, new: LayerPart) -> Iterator[Copy]:
    saved = _listed(old)
    may_swap = len({sizes(variable) for variable in saved}) < len(saved)
    if may_swap and not all("vars/" in each.key or each.key.endswith(":0") for each in saved):
        raise _undecided(saved)
    caveats = []
    if may_swap and not new.family:
        caveats.append(f"{new.title} is taken to make its weights in the order of the saved ones.")
    if new.family in names.NORMS and len({"gamma", "beta"} & new.by_name.keys()) == 1:
        caveats.append(f"{new.title} is taken to have been saved with its `center` and `scale`.")
    for source, wanted in zip(saved, _listed(new), strict=True):
        yield replace(copy_of(wanted, source), caveats=tuple(caveats))


def _broadcast_alike(saved: Variable, wanted: Variable) -> bool:
    """Whether they differ only as `[1, n]` does from `[n]`."""
    if not (is_known(wanted.shape) and conflict(wanted.shape, saved.shape)):
        return False
    ours, theirs = (1, *sizes(wanted)), (1, *sizes(saved))
    return {*ours[:-1], *theirs[:-1]} == {1} and ours[-1] == theirs[-1]


def _neutral(old: LayerPart, new: LayerPart, weight: HeldWeight) -> Copy | None:
    """slim's batch norm has no gamma by default, and Keras's has."""
    name, mean = names.own_name(weight), old.by_name.get("moving_mean")
    # Only a name-based file has keys that end in the bare name.
    if name == "gamma" and mean and mean.variable.key.endswith("moving_mean"):
        return constant(weight.variable, 1, sizes(mean.variable), "ones, as it was not scaled")
    if name == "count" and new.family == "Normalization":
        return constant(weight.variable, 0, (), "zero, as only `adapt` reads it")
    return None
