"""Which saved weight of a part is which new one, where their layouts agree."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight
from tflint_ckpt.core.shape import conflict, is_known
from tflint_ckpt.repair.remap.layouts import names
from tflint_ckpt.repair.remap.layouts.arrays import constant, copy_of, reshaped, sizes
from tflint_ckpt.repair.remap.layouts.parts import Part
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy
from tflint_ckpt.restore.wording import some

_FOR_TRAINING = re.compile(r"renorm_.*|moving_stddev|biased|local_step")
"""Batch norm predicts without these."""

Likeness = Callable[[HeldWeight, HeldWeight], bool]


def same_layout(old: Part, new: Part) -> Iterator[Copy]:
    """A new weight that has no source gets no copy."""
    is_plain = bool(new.owner.kind) and not new.owner.is_custom
    if not any(map(names.own_name, old.weights)) and _are_listed_alike(old, new):
        yield from _by_position(old, new)
        return
    saved, wanted = list(old.weights), list(new.weights)
    for alike in _likenesses(old, new):
        for source, weight in _only_pairs(saved, wanted, alike):
            saved.remove(source)
            wanted.remove(weight)
            yield _fitted(weight.variable, source.variable, may_reshape=is_plain)
    rivals = [s for s in saved if any(_could_be(new.family, s, each) for each in wanted)]
    if rivals:
        raise CannotRemap(
            f"only their order tells {some(each.variable.key for each in rivals)} apart; "
            "pass --map to say which weight is which"
        )
    lost = [each for each in saved if not _FOR_TRAINING.fullmatch(names.own_name(each))]
    if lost and is_plain and new.family:
        raise CannotRemap(
            f"{new.title} has no place for the saved {some(e.variable.key for e in lost)}; "
            "build the layer as it was saved"
        )
    yield from _neutral(old, new, wanted)


def _likenesses(old: Part, new: Part) -> Iterator[Likeness]:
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
    return _same_shape(saved, wanted) and not (len(purposes) == 2 and purposes <= names.PURPOSES)


def _only_pairs(
    saved: list[HeldWeight], wanted: list[HeldWeight], alike: Likeness
) -> list[tuple[HeldWeight, HeldWeight]]:
    pairs = [(a, b) for a in saved for b in wanted if alike(a, b)]
    return [(a, b) for a, b in pairs if sum(a is c or b is d for c, d in pairs) == 1]


def _listed(part: Part) -> list[Variable]:
    """Keras's files number the trainable weights first, whatever the order of their making."""

    def position(variable: Variable) -> int:
        found = re.search(r"(?:^|/)vars/(\d+)$", variable.key)
        return int(found[1]) if found else 0

    return sorted((weight.variable for weight in part.weights), key=position)


def _are_listed_alike(old: Part, new: Part) -> bool:
    saved, wanted = _listed(old), _listed(new)
    return len(saved) == len(wanted) and not any(
        conflict(a.shape, b.shape) for a, b in zip(saved, wanted, strict=True)
    )


def _by_position(old: Part, new: Part) -> Iterator[Copy]:
    saved = _listed(old)
    shapes = [sizes(variable) for variable in saved]
    may_swap = len(set(shapes)) < len(shapes)
    is_keras = all("vars/" in each.key or each.key.endswith(":0") for each in saved)
    if may_swap and not is_keras:
        raise CannotRemap(
            f"only their order tells {some(each.key for each in saved)} apart; "
            "pass --map to say which weight is which"
        )
    is_open = may_swap and not new.family
    caveat = f"{new.title} is taken to make its weights in the order in which they were saved."
    for source, wanted in zip(saved, _listed(new), strict=True):
        yield replace(copy_of(wanted, source), caveats=(caveat,) * is_open)


def _fitted(wanted: Variable, saved: Variable, *, may_reshape: bool) -> Copy:
    """A vector that was saved as `[1, n]`, or is wanted so, broadcasts alike."""
    if may_reshape and is_known(wanted.shape) and conflict(wanted.shape, saved.shape):
        ours, theirs = sizes(wanted), sizes(saved)
        if {*ours[:-1], *theirs[:-1]} <= {1} and (ours or (1,))[-1] == (theirs or (1,))[-1]:
            return reshaped(wanted, saved, ours)
    return copy_of(wanted, saved)


def _neutral(old: Part, new: Part, wanted: list[HeldWeight]) -> Iterator[Copy]:
    """slim's batch norm has no gamma by default, and Keras's has."""
    mean = old.by_name.get("moving_mean")
    # Only a name-based file has keys that end in the bare name.
    is_slim = mean is not None and mean.variable.key.endswith("moving_mean")
    for weight in wanted:
        name = names.name_in(new.family, names.own_name(weight))
        if mean and is_slim and name == "gamma":
            yield constant(weight.variable, 1, sizes(mean.variable), "ones: it was not scaled")
        elif new.family == "Normalization" and name == "count":
            yield constant(weight.variable, 0, (), "zero: only `adapt` reads it")
