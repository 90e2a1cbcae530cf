"""Initializers. They matter only where a program calls one to get a tensor."""

from functools import partial

from tflint_ckpt.frameworks.base.dtypes import DType, as_dtype
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Essence, Value, is_none
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models("tf")


class Initializer(Native):
    types = ("tf.keras.initializers.Initializer",)
    dtype: str | None = "float32"

    def essence(self, rt: Runtime) -> Essence:
        """Its values play no part in a key or a shape."""
        return "initializer", self.dtype

    @method("__init__", ignores="**kwargs")
    def configure(self, rt: Runtime, *args: Value, dtype: Value = NONE) -> None:
        given = next((value for value in args if isinstance(value, DType)), dtype)
        if not is_none(given):
            self.dtype = as_dtype(given)

    @method("__call__", ignores="*args **kwargs")
    def sample(self, rt: Runtime, shape: Value, dtype: Value = NONE) -> Value:
        return tensor(rt, as_shape(rt, shape), self.dtype if is_none(dtype) else as_dtype(dtype))


class TensorFlowInitializer(Initializer):
    """Keras 3 takes one, but does not know its class when it loads the model."""

    def __init__(self, class_name: str) -> None:
        super().__init__()
        self.class_name = class_name


_KINDS = """
    constant zeros ones identity orthogonal random_normal random_uniform truncated_normal
    uniform_unit_scaling variance_scaling glorot_normal glorot_uniform he_normal he_uniform
    lecun_normal lecun_uniform normal uniform
""".split()  # noqa: SIM905

models.cls(
    "keras.initializers.Initializer",
    *(
        f"{module}.{spelled}"
        for module in ("initializers", "keras.initializers")
        for kind in _KINDS
        for spelled in (kind, kind.title().replace("_", ""))
    ),
    "contrib.layers.xavier_initializer",
    "contrib.layers.xavier_initializer_conv2d",
    "contrib.layers.variance_scaling_initializer",
)(Initializer)
for _kind in _KINDS:
    _class_name = _kind.title().replace("_", "")
    models.cls(f"{_kind}_initializer")(partial(TensorFlowInitializer, _class_name))

for _name in ("global_variables", "local_variables", "variables", "tables"):
    models.alias(f"tf.{_name}_initializer", f"tf.initializers.{_name}")
