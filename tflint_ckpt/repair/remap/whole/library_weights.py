"""The weights of one of Keras's own layers, whose config is the same on both sides."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.repair.remap.layouts import copies, names
from tflint_ckpt.repair.remap.layouts.parts import LayerPart, parts_of
from tflint_ckpt.repair.remap.plan import Copy
from tflint_ckpt.repair.remap.whole.entries import Untranslatable
from tflint_ckpt.repair.remap.whole.filing import Leaf, holders

_ORDER = """
    embeddings depthwise_kernel pointwise_kernel kernel recurrent_kernel bias gamma beta moving_mean
    moving_variance mean variance count scale concat_score_weight alpha
""".split()  # noqa: SIM905
"""Every layer of Keras 3 makes those that it has in this order."""


def library_copies(old: Outline, leaf: Leaf) -> Iterator[Copy]:
    saved = defaultdict[str, list[LayerPart]](list)
    for part in parts_of(old):
        saved[part.role].append(part)
    for role, kind, place in holders(leaf.entry, leaf.place):
        if not saved[role]:
            raise Untranslatable("the file lacks some of its weights")
        # A `.keras` file lists a stack's cells by their class, and not in their order.
        end = place.rpartition("/cells/")[2]
        filed = (each for each in saved[role] if each.owner.place.endswith(f"/cells/{end}"))
        part = next(filed, saved[role][0])
        saved[role].remove(part)
        yield from _of_part(part, kind, place)


def _of_part(part: LayerPart, kind: str, place: str) -> Iterator[Copy]:
    ordered = _in_order(part)
    keys = [f"{place}/vars/{index}" for index in range(len(ordered))]
    if not any(each.kind.startswith("CuDNN") for each in part.path):
        for key, (variable, *_) in zip(keys, ordered, strict=True):
            yield Copy(key, variable.dtype, (variable,))
        return
    wanted = (
        HeldWeight(Variable(key, None, each.variable.dtype), each.name)
        for key, each in zip(keys, ordered, strict=True)
    )
    old = replace(part.owner, weights=part.weights, children=())
    yield from copies(old, Outline(place=place, kind=kind, weights=tuple(wanted)))


def _in_order(part: LayerPart) -> list[HeldWeight]:
    """A file that only numbers them has them in that order already."""
    if len(part.weights) == 1 or all("vars/" in each.variable.key for each in part.weights):
        return sorted(part.weights, key=lambda each: each.variable.key)
    # A graph of TensorFlow 1 numbers a variable whose name is taken.
    words = {
        names.usual_name(names.own_name(each).rstrip("0123456789").rstrip("_")): each
        for each in part.weights
    }
    if len(words) < len(part.weights) or not words.keys() <= set(_ORDER):
        raise Untranslatable("the names of its saved weights are not those of its class")
    return [words[word] for word in _ORDER if word in words]
