"""`tf.TensorArray`, in which loops collect their results."""

from __future__ import annotations

from collections.abc import Iterable

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.base.dtypes import dtype_value
from tflint_ckpt.frameworks.base.tensor_shapes import batched, unbatched
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, static, tensor
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value
from tflint_ckpt.libraries.numpy import shapes
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Ops("tf")


class TensorArray(Native):
    """`element` stands for each tensor that it holds."""

    types = ("tf.TensorArray",)

    def __init__(self, element: Tensor) -> None:
        super().__init__()
        self.element = element

    def parts(self) -> Iterable[Value]:
        return (self.element,)

    def join(self, other: Value) -> Value | None:
        both = self.element.join(other.element) if isinstance(other, TensorArray) else None
        return TensorArray(both) if isinstance(both, Tensor) else None

    def holding(self, new: Tensor) -> TensorArray:
        old = self.element
        return TensorArray(Tensor(shapes.merge(old.shape, new.shape), old.dtype, [old, new]))

    def _taken(self, rt: Runtime, shape: Shape) -> Value:
        return tensor(rt, shape, self.element.dtype, [self.element])

    @attribute()
    def dtype(self, rt: Runtime) -> Value:
        return dtype_value(self.element.dtype)

    @method()
    def write(self, rt: Runtime, index: Value, value: Value, name: Value = NONE) -> Value:
        return self.holding(as_tensor(rt, value))

    @method("unstack", "unpack")
    def unstack(self, rt: Runtime, value: Value, name: Value = NONE) -> Value:
        return self.holding(Tensor(unbatched(static(rt, value).shape), None, [value]))

    @method()
    def scatter(self, rt: Runtime, indices: Value, value: Value, name: Value = NONE) -> Value:
        return self.unstack(rt, value)

    @method()
    def read(self, rt: Runtime, index: Value, name: Value = NONE) -> Value:
        return self._taken(rt, self.element.shape)

    @method("stack", "pack", "gather", ignores="*args **kwargs")
    def stack(self, rt: Runtime) -> Value:
        return self._taken(rt, batched(Dim())(self.element.shape))

    @method()
    def concat(self, rt: Runtime, name: Value = NONE) -> Value:
        return self._taken(rt, batched(Dim())(unbatched(self.element.shape)))

    @method()
    def size(self, rt: Runtime, name: Value = NONE) -> Value:
        return tensor(rt, (), "int32")

    @method("identity")
    def itself(self, rt: Runtime) -> Value:
        return self


@models.rule("TensorArray", "dtype size dynamic_size clear_after_read", "TensorArray")
def tensor_array(call: OpCall) -> Result:
    call.claim()
    return TensorArray(Tensor(as_shape(call.rt, call["element_shape"]), call.dtype))
