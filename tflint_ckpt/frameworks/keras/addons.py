"""The normalizations of TensorFlow Addons, which Keras later took over."""

from functools import partial

from tflint_ckpt.frameworks.keras.layers import CatalogLayer
from tflint_ckpt.frameworks.layers.elementwise import GROUP_NORM
from tflint_ckpt.interpreter.registry import Models

models = Models("tensorflow_addons.layers")
models.alias(models.prefix, f"{models.prefix}.normalizations")

for _name in ("GroupNormalization", "InstanceNormalization"):
    models.cls(_name)(partial(CatalogLayer, "tf.keras", _name, GROUP_NORM))
