"""Finding the pairs whose evidence does not suffice, or is contradicted."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, combinations, pairwise

from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.repair.remap.pairing.matcher import Couple, Fits, Ground
from tflint_ckpt.repair.remap.pairing.order import Scale, comes_first, feeds
from tflint_ckpt.repair.remap.pairing.parts import Part, fork
from tflint_ckpt.repair.remap.pairing.steps import Words
from tflint_ckpt.restore.wording import some

_FOR_A_TASK = {"head", "classifier"}
"""What stands before one of these words says what was learned, as in `spam_head`."""


def add_doubts(matches: Sequence[Couple], unpaired: Sequence[Part], fits: Fits) -> None:
    derived = [match for match in matches if match.evidence is not Ground.MAP]
    _doubt_swaps(derived, fits)
    _doubt_reordering(matches)
    _doubt_dictionaries(derived, fits)
    labels = [
        {label for match in matches for label in getattr(match, side).labels}
        for side in ("old", "new")
    ]
    learned = [match for match in matches if match.new.is_learned]
    owners = {match.new.owner or match.new for match in learned}
    is_wholesale = len(owners) > 1 and all(map(is_relabelled, learned))
    strays = [part.title for part in unpaired if part.is_learned]
    for match in derived:
        if match.doubt or match.evidence.is_direct:
            continue
        suggested = f"only {_weak(match)} suggests the saved {match.old.title}"
        if strays and (is_relabelled(match) or match.old.names != match.new.names):
            match.doubt = f"{suggested}, and nothing pairs with {some(strays)}"
        elif _has_another_activation(match):
            match.doubt = f"{suggested}, which had another activation"
        elif _may_be_new(match, *labels) and not (is_wholesale or _is_enclosed(match, matches)):
            match.doubt = suggested


def is_relabelled(match: Couple) -> bool:
    """Whether a name or an attribute that the user chose has given way to another."""
    old, new = ((part.owner or part).labels or part.labels for part in (match.old, match.new))
    return bool(old - new and new - old)


def _weak(match: Couple) -> str:
    return match.reason if match.evidence is Ground.ORDER else "its shape"


def _may_be_new(match: Couple, old_labels: set[Words], new_labels: set[Words]) -> bool:
    """A layer's name says what it is for. An attribute seldom does, and is renamed freely."""
    lost, gained = match.old.labels - new_labels, match.new.labels - old_labels
    if lost & {*match.old.names} and (match.new.labels - match.old.labels) & {*match.new.names}:
        return True
    if gained & {*match.new.names} and (match.old.labels - match.new.labels) & {*match.old.names}:
        return True
    return any(_names_another_task(a, b) for a in lost for b in gained)


def _names_another_task(old: Words, new: Words) -> bool:
    was, now = ([word for word in each if word not in _FOR_A_TASK] for each in (old, new))
    is_akin = any(a.startswith(b) or b.startswith(a) for a in was for b in now)
    return bool(_FOR_A_TASK & {*old} & {*new} and was and now) and not is_akin


def _is_enclosed(match: Couple, matches: Sequence[Couple]) -> bool:
    """A new layer would be of no use between two that were trained with the old one."""
    others = [each for each in matches if each is not match]
    return any(_leads_to(o, match) for o in others) and any(_leads_to(match, o) for o in others)


def _leads_to(a: Couple, b: Couple) -> bool:
    """Where the wiring is not known, a layer that is called later and takes its width will do."""
    if (is_wired := feeds(a.new, b.new)) is not None:
        return is_wired
    given = {size for each in a.old.variables for size in (sizes_of(each.shape) or ())[-1:]}
    taken = (sizes_of(b.old.variables[0].shape) or ())[-2:][:1]
    return bool(comes_first(a.new, b.new, Scale.CALLS)) and not given.isdisjoint(taken)


def _has_another_activation(match: Couple) -> bool:
    old, new = (part.outline.config.get("activation") for part in (match.old, match.new))
    are_known = isinstance(old, str) and isinstance(new, str)
    return match.evidence is Ground.ORDER and are_known and len({old, new} - {"swish"}) > 1


def _doubt_swaps(matches: Sequence[Couple], fits: Fits) -> None:
    """Twins that have changed places may instead have changed names."""
    for a, b in combinations(matches, 2):
        is_ranked = a.evidence is b.evidence is Ground.ORDER and _labels_agree(a, b)
        if (
            not is_ranked
            and fits(a.old, b.new)
            and fits(b.old, a.new)
            and (scale := _swapped_by(a, b))
        ):
            for match, other in ((a, b), (b, a)):
                match.doubt = match.doubt or (
                    f"{match.reason} suggests the saved {match.old.title}, "
                    f"and {scale.value} suggests {other.old.title}"
                )


def _labels_agree(a: Couple, b: Couple) -> bool:
    return a.old.labels == b.old.labels and a.new.labels == b.new.labels


def _known_orders(a: Part, b: Part) -> dict[Scale, bool]:
    return {scale: first for scale in Scale if (first := comes_first(a, b, scale)) is not None}


def _swapped_by(a: Couple, b: Couple) -> Scale | None:
    was, now = _known_orders(a.old, b.old), _known_orders(a.new, b.new)
    inverted = {scale for scale in was.keys() & now.keys() if was[scale] != now[scale]}
    if Scale.POSITION in inverted and feeds(a.new, b.new) != feeds(b.new, a.new):
        return Scale.POSITION
    if Scale.NUMBERS in inverted:
        return Scale.NUMBERS
    # Lines of a constructor may move without consequence, as long as the calls stay.
    is_of_use = now.keys() & {Scale.POSITION, Scale.CALLS}
    is_direct = a.evidence.is_direct and b.evidence.is_direct
    is_wired = Ground.WIRING in (a.evidence, b.evidence)
    if was and now and {*was.values()}.isdisjoint(now.values()) and not is_wired:
        return next(iter(was)) if is_of_use or not is_direct else None
    return None


def _doubt_dictionaries(matches: Sequence[Couple], fits: Fits) -> None:
    """Among a model's `layers`, Keras 2 lists a dictionary by key, and Keras 3 as it was filled."""
    ranked = [m for m in matches if m.evidence is Ground.ORDER or m.doubt]
    ranked = [match for match in ranked if not match.old.outline.name]
    ranked.sort(key=lambda match: [step.node.attribute for step in match.new.steps])
    for a, b in combinations(ranked, 2):
        was, now = fork(a.old, b.old), fork(a.new, b.new)
        if not (was and now and now[0].parent and now[0].parent.node.kind == "dict"):
            continue
        is_counted = all(step.node.place.split("/")[-2:-1] == ["layers"] for step in was)
        is_twin = fits(a.old, b.new) and a.old.attributes == b.old.attributes
        if is_counted and is_twin and comes_first(b.old, a.old, Scale.POSITION):
            a.old, b.old = b.old, a.old
            for match in (a, b):
                match.doubt = "only Keras 2's sorting of a dictionary by key suggests its source"


def _doubt_reordering(matches: Sequence[Couple]) -> None:
    """Where other layers of their kind are made in another order, twins may be too."""
    kinds = defaultdict[str, list[Couple]](list)
    for match in sorted(matches, key=lambda match: match.new.steps[-1].node.order or 0):
        kinds[match.new.outline.kind].append(match)
    for alike in kinds.values():
        moved = [(a.new.title, b.new.title) for a, b in pairwise(alike) if _are_reordered(a, b)]
        for match in alike if moved else ():
            if match.scales == (Scale.CONSTRUCTION,):
                match.doubt = match.doubt or (
                    f"only the order of construction suggests the saved {match.old.title}, "
                    f"and that of {some(chain(moved[0]))} has changed"
                )


def _are_reordered(a: Couple, b: Couple) -> bool:
    sides = ((a.old, b.old), (a.new, b.new))
    return {comes_first(*side, Scale.CONSTRUCTION) for side in sides} == {True, False}
