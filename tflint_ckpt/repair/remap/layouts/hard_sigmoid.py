"""Keras 2's `hard_sigmoid(x)` is Keras 3's `hard_sigmoid(1.2 * x)`, and was once a default."""

from dataclasses import replace

from tflint_ckpt.repair.remap.layouts.arrays import (
    Adjusted,
    Array,
    followed_by,
    for_slots,
    gates,
    joined,
)
from tflint_ckpt.repair.remap.layouts.parts import LayerPart
from tflint_ckpt.repair.remap.layouts.recurrent import cell_family, is_cudnn
from tflint_ckpt.repair.remap.layouts.settings import setting
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy

_HARD = "hard_sigmoid"
_UNKNOWN_RELEASE = (
    "The file has no layer names, so Keras 2 is taken to have saved it. If an early Keras 3 did, "
    f"the `{_HARD}` gates of the copy are too steep."
)
_CANDIDATE = 2
"""The one block of an LSTM or a GRU that is no gate."""


def with_same_gates(old: LayerPart, new: LayerPart, copies: list[Copy]) -> list[Copy]:
    if new.owner.keras != 3 or old.owner.keras == 3 or not new.family:
        return copies
    before, after = (setting(part, "recurrent_activation") for part in (old, new))
    if setting(new, "activation") == _HARD:
        raise CannotRemap(
            f"{new.title} has `activation='{_HARD}'`, which is flatter in Keras 3; "
            "pass `lambda x: keras.activations.hard_sigmoid(1.2 * x)`"
        )
    if new.family not in ("LSTM", "GRU", "ConvLSTM"):
        return copies
    if cell_family(old) or is_cudnn(old):
        if after not in (None, "sigmoid"):
            raise CannotRemap(
                f"the gates of the saved {old.title} use `sigmoid`, and those of {new.title} "
                f"`{after}`; remove its `recurrent_activation`"
            )
        return copies
    if after is None and (before == _HARD or (before is None and _was_default(old, new))):
        otherwise = ", or `recurrent_activation='sigmoid'` if it had that" * (before is None)
        raise CannotRemap(
            f"the saved {old.title} has `recurrent_activation='{_HARD}'`"
            f"{' unless it was given another' * (before is None)}, and Keras 3's default is "
            f"'sigmoid'; give {new.title.removesuffix('/cell')} that argument{otherwise}"
        )
    if after != _HARD:
        return copies
    caveats = (_UNKNOWN_RELEASE,) * (old.owner.keras is None)
    return [replace(_steeper(each, new.family), caveats=each.caveats + caveats) for each in copies]


def _was_default(old: LayerPart, new: LayerPart) -> bool:
    """It is for ConvLSTM. For the others it was in the releases that gave a cell no scope."""
    variable = old.weights[0].variable
    # The outermost scope is the layer's, whose name may be anything.
    inner = (variable.name or variable.key).partition("/")[2]
    return new.family == "ConvLSTM" or "cell" not in inner


def _steeper(copy: Copy, family: str) -> Copy:
    def scaled(array: Array) -> Array:
        blocks = enumerate(gates(array, 3 if family == "GRU" else 4))
        return joined(*(block if index == _CANDIDATE else block * 1.2 for index, block in blocks))

    return replace(
        copy,
        make=Adjusted(followed_by(copy.make, scaled), for_slots(copy)),
        shape=copy.variable.shape,
        conversion="gates times 1.2, for Keras 3's flatter hard_sigmoid",
    )
