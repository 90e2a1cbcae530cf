"""A whole model, config and all, for a program that calls Keras 3's `load_model`."""

from tflint_ckpt.repair.remap.whole.conversion import WholeConverter, WholeModel
from tflint_ckpt.repair.remap.whole.loading import ModelLoad

__all__ = ["ModelLoad", "WholeConverter", "WholeModel"]
