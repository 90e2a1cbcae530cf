"""TensorFlow Addons: the normalizations that Keras later took over, and its plain ops."""

from functools import partial

from tflint_ckpt.frameworks.base.unmodelled import call_unmodelled
from tflint_ckpt.frameworks.keras.layers import CatalogLayer
from tflint_ckpt.frameworks.layers.elementwise import GROUP_NORM
from tflint_ckpt.interpreter.registry import Models

models = Models("tensorflow_addons")
models.alias(f"{models.prefix}.layers", f"{models.prefix}.layers.normalizations")
models.fallback("image", "activations")(call_unmodelled)

for _name in ("GroupNormalization", "InstanceNormalization"):
    models.cls(f"layers.{_name}")(partial(CatalogLayer, "tf.keras", _name, GROUP_NORM))
