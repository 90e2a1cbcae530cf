"""`preprocess_input`, whose operations take places among the layers of a functional model."""

from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.keras.versions import is_keras_3
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import Args, Kwargs, Value, opaque
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo
from tflint_ckpt.libraries.numpy.arrays import Array

_MODES = {
    **dict.fromkeys(("resnet", "resnet50", "vgg16", "vgg19"), "caffe"),
    **dict.fromkeys(("inception_resnet_v2", "inception_v3", "mobilenet", "mobilenet_v2"), "tf"),
    **dict.fromkeys(("nasnet", "resnet_v2", "xception"), "tf"),
    "densenet": "torch",
}
"""The other families preprocess inside the network, and their function does nothing."""
_OPERATIONS = {"tf": (1, 1), "torch": (1, 1, 1), "caffe": (1, 1)}
"""How many operations each mode has at each depth."""
_CAFFE_IN_KERAS_3 = (3, 1, 1)
"""It takes the channels apart and stacks them, where Keras 2 has one slice."""


def preprocess_input(rt: Runtime, package: str, family: str, args: Args, kwargs: Kwargs) -> Value:
    given = bind("x data_format mode='caffe'", args, kwargs)
    images = given["x"]
    mode = given["mode"].text(rt) if family == "imagenet_utils" else _MODES.get(family)
    if mode is None:
        return images
    if isinstance(images, Array):
        is_float = images.dtype is None or "float" in images.dtype
        return Array(ArrayInfo(images.shape, images.dtype if is_float else "float32"))
    if not isinstance(images, Tensor) or mode not in _OPERATIONS:
        return opaque(images)
    is_stacked = mode == "caffe" and is_keras_3(rt, package)
    dtype = "float32" if "int" in (images.dtype or "") else images.dtype
    level = [images]
    for width in _CAFFE_IN_KERAS_3 if is_stacked else _OPERATIONS[mode]:
        level = [tensor(rt, images.shape, dtype, level) for _ in range(width)]
    return level[0]
