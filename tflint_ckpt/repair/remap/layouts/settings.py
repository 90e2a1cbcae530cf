"""The arguments that change what a layer computes from the same weights."""

import math
from collections.abc import Iterator

from tflint_ckpt.repair.remap.layouts import names
from tflint_ckpt.repair.remap.layouts.arrays import sizes
from tflint_ckpt.repair.remap.layouts.parts import LayerPart
from tflint_ckpt.repair.remap.plan import CannotRemap

_SETTINGS = (
    *("activation", "recurrent_activation", "epsilon", "axis", "center", "scale", "invert"),
    *("groups", "strides", "dilation_rate", "padding", "data_format"),
    *("go_backwards", "reset_after", "merge_mode", "mask_zero", "score_mode", "attention_axes"),
)
_SLIM = {"activation": "activation_fn", "strides": "stride", "dilation_rate": "rate"}
_SPELLINGS = {
    "swish": "silu",
    "identity": "linear",
    **dict.fromkeys(("nwc", "nhwc", "ndhwc"), "channels_last"),
    **dict.fromkeys(("ncw", "nchw", "ncdhw"), "channels_first"),
}
_CONTRIB_EPSILONS = {"LayerNorm": 1e-12, "InstanceNorm": 1e-6, "GroupNorm": 1e-6}


def setting(part: LayerPart, name: str) -> object:
    """In one spelling. None if it is not known."""
    config = part.config
    spelled = next((each for each in (name, _SLIM.get(name, "")) if each in config), None)
    if spelled is None:
        return None
    value = config[spelled]
    if isinstance(value, list | tuple):
        value = value[0] if value and all(each == value[0] for each in value) else tuple(value)
    if value is None and name == "activation" and part.family not in names.RECURRENT:
        return "linear"
    if isinstance(value, str):
        word = value.rpartition(".")[2].lower()
        return _SPELLINGS.get(word, word)
    return value if isinstance(value, int | float | tuple) else None


def compare(old: LayerPart, new: LayerPart) -> Iterator[str]:
    """Refuses what is known to change the outputs, and gives a sentence for what may."""
    if old.owner.is_custom or new.owner.is_custom:
        return
    for name in _SETTINGS:
        before, after = setting(old, name), setting(new, name)
        if _agree(before, after) or _is_moot(name, old, new, before, after):
            continue
        difference = f"{new.title} has `{name}={after!r}`, and was saved with `{name}={before!r}`"
        if name == "activation" and "linear" in (before, after):
            yield f"{difference}. The outputs change unless another layer makes up for it."
        else:
            raise CannotRemap(f"{difference}, so its outputs would change; pass the old value")
    scope = old.scopes[-1].partition("_")[0] if old.scopes else ""
    default, epsilon = _CONTRIB_EPSILONS.get(scope), setting(new, "epsilon")
    if default and setting(old, "epsilon") is None and not _agree(default, epsilon or 1e-3):
        yield f"{new.title} needs `epsilon={default}` if it was saved with tf.contrib's default."


def _agree(before: object, after: object) -> bool:
    if isinstance(before, float) and isinstance(after, float):
        # Fused batch norm raises 1e-5 to 1.001e-5.
        return math.isclose(before, after, rel_tol=1e-2)
    return before is None or after is None or before == after


def _is_moot(name: str, old: LayerPart, new: LayerPart, before: object, after: object) -> bool:
    if name in ("axis", "attention_axes"):
        # A built layer of Keras 2 counts its axes from the front.
        return ("-" in str(before)) != ("-" in str(after))
    if name == "padding":
        kernel = old.by_name.get("kernel")
        return kernel is not None and set(sizes(kernel.variable)[:-2]) == {1}
    if name == "go_backwards":
        return bool(new.role)
    # Where both have names, the weights themselves tell.
    return name in ("center", "scale") and "" not in old.by_name
