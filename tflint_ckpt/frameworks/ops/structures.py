"""Nested tensors, as datasets, queues and loops hand them to the program."""

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.tensor_shapes import Reshape
from tflint_ckpt.frameworks.base.tensors import Tensor, static, tensor
from tflint_ckpt.frameworks.ops.tensor_arrays import TensorArray
from tflint_ckpt.interpreter.containers import Sequence, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import as_shape


def new_like(rt: Runtime, structure: Value, reshape: Reshape = lambda shape: shape) -> Value:
    """New tensors like the given ones, which no gradient passes."""

    def renew(leaf: Value) -> Value:
        info = static(rt, leaf)
        made = tensor(rt, reshape(info.shape), info.dtype)
        # What is not known may be a structure itself.
        vague = isinstance(leaf, Unknown) and info.shape is None
        return leaf if is_none(leaf) else Unknown(sources=(made,), exists=True) if vague else made

    return nest.mapped(renew, structure)


def derived_from(rt: Runtime, structure: Value, reshape: Reshape = lambda shape: shape) -> Value:
    """New tensors like the given ones, which a gradient does pass."""

    def derive(leaf: Value) -> Value:
        if isinstance(leaf, TensorArray) or is_none(leaf):
            return leaf
        info = static(rt, leaf)
        made = tensor(rt, reshape(info.shape), info.dtype, [leaf])
        return opaque(made) if isinstance(leaf, Unknown) and info.shape is None else made

    return nest.mapped(derive, structure)


def converted(rt: Runtime, value: Value) -> Value:
    """To `tf.data`, tuples and dicts are structure, and a list is one tensor."""

    def convert(leaf: Value) -> Value:
        info = static(rt, leaf)
        return leaf if isinstance(leaf, Unknown) else Tensor(info.shape, info.dtype)

    return nest.mapped(convert, value, kinds=(Tuple, Dict))


def from_specs(rt: Runtime, dtypes: Value, shapes: Value = NONE) -> Value:
    """The tensors that parallel structures of dtypes and shapes describe."""

    def make(dtype: Value, shape: Value) -> Value:
        if isinstance(dtype, Unknown):
            return Unknown()
        sizes = as_shape(rt, shape)
        return Tensor(sizes and tuple(d if d.size != -1 else Dim() for d in sizes), as_dtype(dtype))

    return nest.mapped(make, dtypes, shapes)


def only_or_all(structure: Value) -> Value:
    """Queues, loops and Keras models give a lone tensor without its list."""
    content = structure.content if isinstance(structure, Sequence) else None
    is_lone = content and len(content.all) == len(content.items) == 1
    return content.items[0] if content and is_lone else structure
