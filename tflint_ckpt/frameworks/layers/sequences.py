"""Going between a sequence and one of its steps. One step makes all of a loop's variables."""

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value, opaque
from tflint_ckpt.libraries.numpy.array_info import as_dim


def time_axis(rt: Runtime, time_major: Value) -> int | None:
    major = time_major.truth(rt)
    return None if major is None else int(not major)


def without_time(shape: Shape, axis: int | None = 1) -> Shape:
    if shape is None or len(shape) < 2:
        return None
    return (Dim() if axis is None else shape[1 - axis], *shape[2:])


def time_steps(sequence: Value, axis: int | None) -> Dim:
    shape = first_tensor(sequence).shape
    return shape[axis] if shape and len(shape) > 1 and axis is not None else Dim()


def first_tensor(nested: Value) -> Tensor:
    while isinstance(inner := nested.unwrap(), Sequence) and inner.content.items:
        nested = inner.content.items[0]
    return nested if isinstance(nested, Tensor) else Tensor(None, None)


def one_step(rt: Runtime, sequence: Value, axis: int | None = 1) -> Value:
    def step(leaf: Value) -> Value:
        whole = as_tensor(rt, leaf)
        return tensor(rt, without_time(whole.shape, axis), whole.dtype, [leaf])

    return nest.mapped(step, sequence)


def all_steps(rt: Runtime, step: Value, steps: Dim, axis: int | None, *carried: Value) -> Value:
    """The outputs of a loop. A gradient may reach what the loop carries from step to step."""

    def stacked(leaf: Value) -> Value:
        one = as_tensor(rt, leaf)
        shape: Shape = None
        if one.shape:
            batch, *rest = one.shape
            axes = (Dim(), Dim()) if axis is None else (batch, steps) if axis else (steps, batch)
            shape = (*axes, *rest)
        return tensor(rt, shape, one.dtype, [leaf, opaque(*carried)])

    return nest.mapped(stacked, step)


def zero_state(rt: Runtime, state_size: Value, batch: Dim, dtype: str | None) -> Value:
    def zeros(size: Value) -> Value:
        if isinstance(size, TensorShape):
            return tensor(rt, None if size.shape is None else (batch, *size.shape), dtype)
        if isinstance(size, Const) or size.origins:
            return tensor(rt, (batch, as_dim(size)), dtype)
        return opaque(tensor(rt, None, dtype))

    return nest.mapped(zeros, state_size)


def unpack_pair(rt: Runtime, result: Value) -> tuple[Value, Value]:
    """The output and the new state that a cell returns."""
    return result.item(rt, Const(0)), result.item(rt, Const(1))
