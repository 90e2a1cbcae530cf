"""Pillow's images, whose mode says how many channels their arrays have."""

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Kwargs, Unknown, Value, origins_of
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, Convertible

models = Models("PIL.Image")

_CHANNELS = {"L": (), "LA": (2,), "RGB": (3,), "HSV": (3,), "YCbCr": (3,), "RGBA": (4,)}
_KEEP_THE_MODE = ("resize", "crop", "rotate", "transpose", "copy")


class Picture(Convertible):
    """Its height and width are not followed."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "putalpha":
            self.array.set(rt.heap, ArrayInfo())
        if name == "convert" or name in _KEEP_THE_MODE:
            return _ImageMethod(self, name)
        return super().attribute(rt, name)


class _ImageMethod(Unknown):
    """A call of it is one of unknown code, but for the mode of its result."""

    def __init__(self, picture: Picture, name: str) -> None:
        super().__init__(picture.origins, member=name)
        self._array = picture.array

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        origins = super().call(rt, args, kwargs).origins
        if self.member in _KEEP_THE_MODE:
            shape = self._array.get().shape
            channels = None if shape is None else shape[2:]
        else:
            mode = next(iter(args), kwargs.get("mode", NONE))
            sizes = _CHANNELS.get(mode.text(rt))
            channels = None if sizes is None else tuple(Dim(size, mode.origins) for size in sizes)
        if channels is None:
            return Picture(ArrayInfo(), origins)
        return Picture(ArrayInfo((*shapes.unknown_dims(2), *channels), "uint8"), origins)


@models.function("open", "fromarray")
def picture(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    rt.may_raise()
    return Picture(ArrayInfo(), origins_of(*args, *kwargs.values()))
