"""What `set_weights` refuses."""

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Rejection
from tflint_ckpt.core.shape import conflict, format_shape
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras.tracking import TrackingLayer
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.numpy.array_info import Shaped


def misfit(rt: Runtime, layer: TrackingLayer, given: Value) -> Rejection | None:
    if not isinstance(given, Sequence) or layer.uncertainty or rt.findings.path_gaps:
        return None
    held, offered = layer.all_weights(rt), given.content
    weights = [
        w for w in held.items if isinstance(w, VariableValue) and w.record and w.record.certain
    ]
    if offered.rest is not None or not weights or len(weights) < len(held.all):
        return None
    if len(weights) != len(offered.items):
        return _refusal(f"it is given {len(offered.items)} for the layer's {len(weights)} weights")
    for weight, value in zip(weights, offered.items, strict=True):
        if isinstance(value, Shaped) and conflict(weight.shape, value.shape):
            shapes = format_shape(value.shape), format_shape(weight.shape)
            return _refusal("it is given the shape {} for a weight of {}".format(*shapes))
    return None


def _refusal(reason: str) -> Rejection:
    remedy = "pass an array for each of the layer's weights, in their order and shapes"
    return Rejection(Cause.CONFIG, "set_weights will refuse these values", reason, remedy)
