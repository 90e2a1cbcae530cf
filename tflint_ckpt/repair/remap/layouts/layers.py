"""Two paired layers, part by part."""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.core.outline import Outline
from tflint_ckpt.repair.remap.layouts import names, recurrent, settings
from tflint_ckpt.repair.remap.layouts.hard_sigmoid import with_same_gates
from tflint_ckpt.repair.remap.layouts.parts import LayerPart, paired_parts
from tflint_ckpt.repair.remap.layouts.weights import have_same_weights, same_layout
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy


def copies(old: Outline, new: Outline) -> list[Copy]:
    """For the weights of `new`, and those of its sublayers if `is_one_layer(new)`.

    A weight that has no source gets no copy, and nor does one that `is_transient`.
    """
    return [copy for pair in paired_parts(old, new) for copy in _of_part(*pair)]


def may_pair(old: Outline, new: Outline) -> bool:
    """Whether they are of one kind and size. `copies` may still refuse, and says why."""
    try:
        pairs = paired_parts(old, new)
        return bool(pairs) and all(_are_alike(*pair) for pair in pairs)
    except CannotRemap:
        return False


def _are_alike(old: LayerPart, new: LayerPart) -> bool:
    if not _are_related(old, new):
        return False
    if "recurrent_kernel" in new.by_name and new.family and "" not in old.by_name:
        return recurrent.is_same_size(old, new)
    return have_same_weights(old, new)


def _are_related(old: LayerPart, new: LayerPart) -> bool:
    if new.family in names.RECURRENT and (cells := recurrent.cell_family(old)):
        return new.family in cells.split()
    return not (old.family and new.family) or old.family == new.family


def _of_part(old: LayerPart, new: LayerPart) -> Iterator[Copy]:
    if not _are_related(old, new):
        raise CannotRemap(
            f"{new.title} is a {new.family} layer, and the saved {old.title} is a "
            f"{old.family or recurrent.cell_family(old)} layer"
        )
    made = recurrent.converted(old, new)
    made = list(same_layout(old, new)) if made is None else made
    caveats = tuple(settings.compare(old, new))
    for copy in with_same_gates(old, new, made):
        yield replace(copy, caveats=copy.caveats + caveats)
