"""Whether a saved part can fill a new one, whatever they are called."""

import re
from collections.abc import Callable, Hashable
from functools import cache

from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.shape import conflict, sizes_of
from tflint_ckpt.repair.remap import layouts
from tflint_ckpt.repair.remap.keys import LIBRARY_LEAVES
from tflint_ckpt.repair.remap.pairing.parts import Part, is_library_layer
from tflint_ckpt.repair.remap.pairing.steps import modern_name
from tflint_ckpt.repair.remap.plan import CannotRemap

_PLAIN = re.compile(r"Dense|Conv\dD(Transpose)?|Embedding|(Batch|Layer)Normalization|PReLU")
"""Their weights lie as those of the same layer do when it is written by hand."""


def remembering(fits: Callable[[Outline, Outline], bool]) -> Callable[[Outline, Outline], bool]:
    """A large model has few layers that are built differently."""
    builds, answers = dict[Hashable, int](), dict[tuple[int, int], bool]()

    @cache
    def number(layer: Outline) -> int:
        return builds.setdefault(_build(layer), len(builds))

    def remembered(old: Outline, new: Outline) -> bool:
        if (pair := (number(old), number(new))) not in answers:
            answers[pair] = fits(old, new)
        return answers[pair]

    return remembered


def _build(layer: Outline) -> Hashable:
    weights = tuple(
        (each.name, sizes_of(each.variable.shape), each.variable.dtype, _cell(each.variable.key))
        for each in layer.weights
    )
    config = repr({name: value for name, value in layer.config.items() if name != "name"})
    inner = tuple((child.attribute, child.name, _build(child)) for child in layer.children)
    return layer.kind, layer.is_custom, config, weights, inner


def _cell(key: str) -> tuple[str, ...]:
    """A key may be all that tells the kind of a recurrent cell."""
    return tuple(re.findall("lstm|gru|rnn|cell", key.lower()))


def fills(old: Outline, new: Outline) -> bool:
    """Whether each has a use for all of the other. One that a setting rules out still counts."""
    if not layouts.may_pair(old, new):
        return False
    try:
        copies = layouts.copies(old, new)
    except CannotRemap:
        # The user's own weights may yet be told apart one by one.
        return is_library_layer(new)
    used = {source.key for copy in copies for source in copy.sources}
    inner = (weight for child in old.children for each in child.walk() for weight in each.weights)
    return all(weight.variable.key in used for weight in inner if weight.variable.is_model_state)


def may_split(part: Part) -> bool:
    """Whether its weights mean the same one by one."""
    layer = part.outline
    is_plain = not is_library_layer(layer) or bool(_PLAIN.fullmatch(layer.kind))
    return is_plain and not layer.children and not _cell_weights(part)


def _cell_weights(part: Part) -> bool:
    """A hand-written cell has its gates in an order of its own."""
    return not part.outline.kind and any(
        re.search(r"(lstm|gru|rnn)_?cell", each.key, re.IGNORECASE) for each in part.variables
    )


def weight_fits(old: Part, new: Part) -> bool:
    (saved,), (wanted,) = old.weights, new.weights
    if conflict(saved.variable.shape, wanted.variable.shape):
        return False
    names = {modern_name(saved.name), modern_name(wanted.name)}
    kinds = {
        p.owner.outline.kind for p in (old, new) if p.owner and is_library_layer(p.owner.outline)
    }
    are_whole = {"int" in (each.variable.dtype or "") for each in (saved, wanted)}
    is_other_use = len(names) == 2 and names <= LIBRARY_LEAVES
    # A step counter must not pass for a scalar weight.
    is_counter = len(are_whole) == 2 and old.labels.isdisjoint(new.labels)
    return len(kinds) < 2 and not is_other_use and not is_counter
