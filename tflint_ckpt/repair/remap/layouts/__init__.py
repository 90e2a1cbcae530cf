"""How the weights of a new layer are made from those of the saved layer that it is paired with."""

from tflint_ckpt.repair.remap.layouts.fresh import fresh_copy, is_transient
from tflint_ckpt.repair.remap.layouts.layers import copies, may_pair
from tflint_ckpt.repair.remap.layouts.optimizers import optimizer_copies
from tflint_ckpt.repair.remap.layouts.parts import is_one_layer, is_unbuilt
from tflint_ckpt.repair.remap.layouts.vocabularies import changed_vocabularies

__all__ = [
    "changed_vocabularies",
    "copies",
    "fresh_copy",
    "is_one_layer",
    "is_transient",
    "is_unbuilt",
    "may_pair",
    "optimizer_copies",
]
