"""`_linear`, the private dense layer that cells and the legacy decoders share."""

from contextlib import nullcontext

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import output_tensor
from tflint_ckpt.frameworks.layers.sequences import first_tensor
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import TRUE, Value
from tflint_ckpt.libraries.numpy.array_info import as_dim

models = Models("tf")

OLD_NAMES = "the names in RNN cells before TensorFlow 1.2 are not modelled"


def width(rt: Runtime, value: Value) -> Dim:
    """The last dimension of a tensor, or the sum of those in a structure."""
    items, rest, _ = nest.leaves(value)
    shapes = [as_tensor(rt, item).shape for item in items]
    if rest is not None or not shapes:
        return Dim()
    first, *others = (shape[-1] if shape else Dim() for shape in shapes)
    return sum(others, first)


def weight(rt: Runtime, name: str, like: Value, *shape: Dim) -> Value:
    return shared_variable(rt, name, VariableSpec(shape=shape, dtype=first_tensor(like).dtype))


def vector(rt: Runtime, size: Dim, source: Value, *variables: Value) -> Tensor:
    """A batch of vectors that is computed from `source` and the variables."""
    x = first_tensor(source)
    return output_tensor(rt, (x.shape[0] if x.shape else Dim(), size), x.dtype, source, variables)


def project(rt: Runtime, inputs: Value, units: Dim, bias: Value = TRUE) -> Value:
    with (
        nullcontext() if rt.env.may_have(Behaviour.NAMES_CELL_KERNELS) else rt.uncertain(OLD_NAMES)
    ):
        kernel = weight(rt, "kernel", inputs, width(rt, inputs), units)
        offset = rt.when(bias, lambda: weight(rt, "bias", inputs, units))
    return vector(rt, units, inputs, kernel, offset)


@models.function("contrib.rnn._linear", "nn.rnn_cell._linear", ignores="*args **kwargs")
def linear(rt: Runtime, args: Value, output_size: Value, bias: Value) -> Value:
    return project(rt, args, as_dim(output_size), bias)
