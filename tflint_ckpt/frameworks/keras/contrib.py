"""The instance normalization of keras-contrib, which many image generators use."""

from functools import partial

from tflint_ckpt.frameworks.keras.layers import CatalogLayer
from tflint_ckpt.frameworks.layers.elementwise import CONTRIB_INSTANCE_NORM
from tflint_ckpt.interpreter.registry import Models

models = Models("keras_contrib.layers")
_NAME = "InstanceNormalization"
_MODULES = ("", "normalization.", "normalization.instancenormalization.")

models.cls(*(module + _NAME for module in _MODULES))(
    partial(CatalogLayer, "keras", _NAME, CONTRIB_INSTANCE_NORM)
)
