"""`obtain_input_shape`, with which a project's own networks choose the shape of their images."""

from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import NONE, Args, Const, Kwargs, Value, opaque

_SIGNATURE = "input_shape default_size min_size data_format require_flatten|include_top weights"


def obtain_input_shape(rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
    """It gives back the shape that it is given, unless it raises."""
    given = bind(_SIGNATURE, args, kwargs)

    def default(size: Value) -> Value:
        shapes = {"channels_last": (size, size, Const(3)), "channels_first": (Const(3), size, size)}
        shape = shapes.get(given["data_format"].text(rt))
        return Tuple(shape) if shape else opaque(*given.values())

    return rt.when(
        given["input_shape"],
        lambda: given["input_shape"],
        lambda: rt.when(
            given["require_flatten"], lambda: default(given["default_size"]), lambda: default(NONE)
        ),
    )
