"""Keras 3's `quantize("int8")`, which swaps a layer's main weight for integers and their scale."""

from typing import NamedTuple

from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, writing_op
from tflint_ckpt.frameworks.keras.building import BuildableLayer
from tflint_ckpt.frameworks.layers.kind import LayerCall
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value

INT8_POLICY = "int8_from_float32"


class QuantizedWeight(NamedTuple):
    name: str
    scale_axis: int


QUANTIZED_WEIGHTS = {
    "Dense": QuantizedWeight("kernel", -1),
    "Embedding": QuantizedWeight("embeddings", 0),
}
_NOT_MODELLED = frozenset({"EinsumDense", "ReversibleEmbedding", "TernaryDense"})
"""The other layers that Keras can quantize. It passes over the rest."""


def is_quantized(layer: BuildableLayer) -> bool:
    policy = layer.option("_dtype")
    is_int8 = isinstance(policy, Const) and policy.value == INT8_POLICY
    return is_int8 and layer.class_name in QUANTIZED_WEIGHTS


def quantize(rt: Runtime, layers: list[BuildableLayer], mode: Value) -> None:
    """Quantize the first of the layers, which holds the others."""
    is_int8 = mode.text(rt) == "int8" and layers[0].is_keras_3(rt)
    if not is_int8 or not all(_is_followed(rt, layer) for layer in layers):
        rt.gap("this quantization is not modelled")
        return
    for layer in layers:
        if layer.class_name in QUANTIZED_WEIGHTS and not is_quantized(layer):
            layer.arguments = layer.arguments | {"dtype": Const(INT8_POLICY)}
            layer.set_attribute(rt, "_dtype", Const(INT8_POLICY))
            swap_weight(rt, layer)


def _is_followed(rt: Runtime, layer: BuildableLayer) -> bool:
    if layer.children().rest is not None or layer.user_method("quantize"):
        return False
    if layer.class_name not in QUANTIZED_WEIGHTS:
        return layer.class_name not in _NOT_MODELLED
    return layer.owner is layer and bool(layer.is_built(rt)) and layer.dtype_name(rt) == "float32"


def swap_weight(rt: Runtime, layer: BuildableLayer) -> None:
    name, axis = QUANTIZED_WEIGHTS[layer.class_name]
    old = rt.getattr(layer, name)
    layer.set_attribute(rt, f"_{name}", None)
    for weights in (layer.learned, layer.fixed):
        kept = tuple(each for each in weights.content.items if each is not old)
        weights.replace(rt, weights.content._replace(items=kept))
    shape = as_tensor(rt, old).shape
    width = LayerCall(rt, {}, (shape,)).size(axis)
    made = []
    for held, size, dtype in ((f"_{name}", shape, "int8"), (f"{name}_scale", (width,), "float32")):
        spec = VariableSpec(shape=size, dtype=dtype, trainable=False, role=Role.WEIGHT)
        made.append(layer.add_state(rt, Name(held.lstrip("_")), spec))
        layer.set_attribute(rt, held, made[-1])
    writing_op(rt, Assign, made, [old])
