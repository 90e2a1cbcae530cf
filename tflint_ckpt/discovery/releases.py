"""Which releases a project is checked for: those of its settings, installed, or required."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.environment import Environment, paired
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.specifiers import allowed_range
from tflint_ckpt.core.target import ANY_KERAS, IN_STEP_SINCE, Target, Version, keras_for
from tflint_ckpt.discovery.requirements import required, sets_legacy_keras
from tflint_ckpt.discovery.settings import ProjectSettings

_EXAMPLES = {Product.TENSORFLOW: ("1.15", ">=1.12,<2"), Product.KERAS: ("2.2.4", ">=3.5")}


def environment_of(
    settings: ProjectSettings,
    installed: Mapping[Product, Version],
    files: Files,
    paths: Sequence[str],
) -> Environment:
    asked = required(files, paths)
    given = {product: Target(each, each, "installed") for product, each in installed.items()}
    found = given.get(Product.KERAS) or asked.get("keras", ANY_KERAS)
    if settings.tensorflow_version is not None:
        tensorflow = target_from_setting(settings.tensorflow_version)
        keras = found if found.overlaps(keras_for(tensorflow)) else ANY_KERAS
    elif Product.TENSORFLOW in given:
        tensorflow = given[Product.TENSORFLOW]
        keras = given.get(Product.KERAS, ANY_KERAS)
    else:
        tensorflow = asked.get("tensorflow", Target()).narrow(*asked.get("tf_keras", Target()))
        # Bots raise the pin on TensorFlow past any that can be installed with that on Keras.
        keras = ANY_KERAS if found.high < IN_STEP_SINCE <= tensorflow.low else found
    if settings.keras_version is not None:
        keras = target_from_setting(settings.keras_version, Product.KERAS)
    return replace(paired(tensorflow, keras), legacy_keras=sets_legacy_keras(files, paths))


def target_from_setting(version: str, product: Product = Product.TENSORFLOW) -> Target:
    """The range in `1.15`, `2` or `>=1.12,<2`."""
    setting = f"{product.value.lower()}-version"
    if bounds := allowed_range(product, version.strip()):
        return Target(*bounds, setting)
    one, several = _EXAMPLES[product]
    raise UsageError(
        f"{setting} '{version}' matches no {product.value} from 1.0 on; "
        f"give a version such as {one}, or a range such as '{several}'"
    )
