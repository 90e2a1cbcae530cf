"""`tf.DType`."""

from functools import cache

from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, boolean
from tflint_ckpt.libraries.numpy import dtypes
from tflint_ckpt.libraries.numpy.arrays import NumpyType

models = Models("tf")

_NAMES = (*dtypes.NAMES, "bfloat16", "string", "resource", "variant")


class DType(dtypes.DataType):
    types = ("tf.DType",)

    def text(self, rt: Runtime) -> str:
        return f"<dtype: '{self.name}'>"

    @attribute("base_dtype", "real_dtype")
    def base(self, rt: Runtime) -> Value:
        return self

    @attribute()
    def as_numpy_dtype(self, rt: Runtime) -> Value:
        return NumpyType(self.name)

    @attribute()
    def is_floating(self, rt: Runtime) -> bool:
        return dtypes.kind(self.name) == "float"

    @attribute()
    def is_integer(self, rt: Runtime) -> bool:
        return dtypes.kind(self.name) == "int"

    @attribute()
    def is_complex(self, rt: Runtime) -> bool:
        return dtypes.kind(self.name) == "complex"

    @attribute()
    def is_bool(self, rt: Runtime) -> bool:
        return self.name == "bool"

    @method()
    def is_compatible_with(self, rt: Runtime, other: Value) -> Value:
        name = as_dtype(other)
        return boolean(None if name is None else name == self.name)


def as_dtype(value: Value) -> str | None:
    """The name, as in `float32`, of a `tf.DType`, numpy dtype or string. None gives None."""
    spelled = value.value if isinstance(value, Const) else getattr(value, "name", None)
    if spelled in ("float", "builtins.float"):
        return "float32"
    return str(spelled) if spelled in _NAMES else dtypes.dtype_named(value)


def dtype_value(dtype: str | None) -> Value:
    """A dtype's name as a `tf.DType`."""
    return Unknown(exists=True) if dtype is None else DType(dtype)


@cache
def has_gradient(dtype: str | None) -> bool:
    """Whether a gradient may flow through a tensor of this type."""
    return dtype != "string" and dtypes.kind(dtype) not in ("bool", "int")


@models.function("as_dtype", "dtypes.as_dtype")
def convert(rt: Runtime, type_value: Value) -> Value:
    return dtype_value(as_dtype(type_value)).tagged(type_value.origins)


for _name, _dtype in {**{n: n for n in _NAMES}, "half": "float16", "double": "float64"}.items():
    models.define(DType(_dtype), _name, f"dtypes.{_name}", f"{_name}_ref")
