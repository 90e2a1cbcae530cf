"""Tensors: a shape, a dtype, and the values that they were computed from."""

from __future__ import annotations

from collections.abc import Iterable

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.v1.graph import default_graph
from tflint_ckpt.frameworks.v1.names import Name
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, contents

models = Models("tf")


class Tensor(Native):
    types: tuple[str, ...] = ("tf.Tensor",)
    symbolic = True

    def __init__(self, shape: Shape, dtype: str | None, inputs: Iterable[Value] = ()) -> None:
        super().__init__()
        self.shape = shape
        self.dtype = dtype
        self.inputs = tuple(value for value in contents(inputs) if value.symbolic)
        """What a gradient flows back to. Through an `Unknown`, it only may."""
        self.needs: tuple[Value, ...] = ()
        """What else has to be computed first: control inputs, and inputs without a gradient."""
        self.name: Name | None = None
        """The name of its op, when that is known."""


def tensor(
    rt: Runtime,
    shape: Shape,
    dtype: str | None,
    inputs: Iterable[Value] = (),
    needs: Iterable[Value] = (),
) -> Tensor:
    """A new tensor in the default graph."""
    result = Tensor(shape, dtype, inputs)
    found = contents((*needs, *default_graph(rt).control_inputs))
    result.needs = tuple(value for value in found if value.symbolic)
    return result


def as_tensor(rt: Runtime, value: Value) -> Tensor:
    """What `tf.convert_to_tensor` makes of a tensor, array, number or nested list."""
    return value if isinstance(value, Tensor) else Tensor(None, None, [value])


def as_dim(value: Value) -> Dim:
    """A number, `Dimension` or constant scalar tensor as a size."""
    known = isinstance(value, Const) and isinstance(value.value, int)
    return Dim(value.value if known else None, value.origins)


def as_shape(rt: Runtime, value: Value) -> Shape:
    """A list, `TensorShape` or shape tensor as a shape. None gives an unknown rank."""
    items, rest, _ = value.elements(rt)
    return None if rest else tuple(map(as_dim, items))


def as_dtype(value: Value) -> str | None:
    """The name, as in `float32`, of a `tf.DType`, numpy dtype or string. None gives None."""
    return None


def dim_value(dim: Dim) -> Value:
    """A size as a Python integer."""
    return Unknown(dim.origins) if dim.size is None else Const(dim.size, dim.origins)


def shape_value(shape: Shape) -> Value:
    """A shape as a `TensorShape`."""
    return Unknown()


def dtype_value(dtype: str | None) -> Value:
    """A dtype's name as a `tf.DType`."""
    return Unknown()
