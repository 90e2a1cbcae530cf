"""Where the newest Keras computes something else from the right weights, since it drops a mask."""

import re
from collections.abc import Iterator

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.repair.remap.pairing import Part
from tflint_ckpt.repair.remap.pairing.order import feeds
from tflint_ckpt.repair.remap.pairing.steps import Link, StepReader
from tflint_ckpt.restore.wording import some

_RECURRENT = re.compile(r"(Simple)?RNN|GRU|LSTM|ConvLSTM\dD|Bidirectional")
_READERS = re.compile(rf"{_RECURRENT.pattern}|GlobalAveragePooling1D|.*Attention")


def lost_masks(old: Outline, new: Outline) -> list[str]:
    """A sentence for the plan, if a layer may get a mask only in the release that saved it."""
    if any(each.keras == 3 for each in old.walk()) or all(each.keras != 3 for each in new.walk()):
        return []
    layers = list(_layers((StepReader(Matching.PATH, old, Matching.PATH).read(new),)))
    sources = [each for each in layers if _makes_mask(each.outline)]
    readers = [each for each in layers if _reads_mask(each.outline)]
    dropping = [
        layer.outline.name or layer.outline.place
        for layer in layers
        if _drops_mask(layer.outline)
        and any(_may_feed(source, layer) for source in sources)
        and any(_may_feed(layer, reader) for reader in readers)
    ]
    note = (
        f"The outputs for padded inputs may change: the newest Keras drops the mask after "
        f"{some(dropping)}, where Keras 2 passed it on. Set `supports_masking = True` on each "
        "before it is called."
    )
    return [note] * bool(dropping)


def _layers(steps: tuple[Link, ...]) -> Iterator[Part]:
    node = steps[-1].node
    yield Part(steps, node)
    if not _RECURRENT.fullmatch(node.kind):
        for step in steps[-1].children:
            yield from _layers((*steps, step))


def _makes_mask(layer: Outline) -> bool:
    return layer.kind == "Masking" or bool(layer.config.get("mask_zero"))


def _reads_mask(layer: Outline) -> bool:
    return layer.is_custom or bool(_READERS.fullmatch(layer.kind))


def _drops_mask(layer: Outline) -> bool:
    gives_steps = any(each.config.get("return_sequences") for each in layer.walk())
    return layer.kind == "TimeDistributed" or bool(_RECURRENT.fullmatch(layer.kind) and gives_steps)


def _may_feed(a: Part, b: Part) -> bool:
    are_apart = a.steps[-1] not in b.steps and b.steps[-1] not in a.steps
    return are_apart and feeds(a, b) is not False
