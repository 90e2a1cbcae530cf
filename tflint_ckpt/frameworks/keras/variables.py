"""Keras 3's own variables, and the name scopes that it keeps apart from TensorFlow's."""

from dataclasses import dataclass, field, replace
from functools import reduce

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, VariableValue, create
from tflint_ckpt.frameworks.keras.versions import Configuration, is_keras_3
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models()

_TYPE = "keras.Variable"


@dataclass
class KerasScopes:
    open: list[tuple[Value, Name]] = field(default_factory=list)
    """Each with the layer that opened it."""


def is_keras_variable(value: Value) -> bool:
    return isinstance(value, VariableValue) and _TYPE in value.types


def automatic_name(rt: Runtime, stem: str) -> Name:
    before = default_graph(rt).layer_counts.increment(rt, f"keras 3 {stem}")
    return Name(stem).numbered(before.times, certain=before.certain)


def keras_variable(rt: Runtime, name: Name | None, spec: VariableSpec) -> VariableValue:
    """A variable that is named by its path."""
    own = name or automatic_name(rt, "variable")
    path = reduce(Name.child, [*(label for _, label in rt.state(KerasScopes).open), own])
    variable = create(rt, path, replace(spec, resource=True))
    variable.types = (_TYPE,)
    variable.attributes.update(name=own.value(), path=path.value(), value=variable)
    return variable


@models.function(_TYPE, "tf.keras.Variable", ignores="*args **kwargs")
def variable(
    rt: Runtime,
    initializer: Value,
    shape: Value = NONE,
    dtype: Value = NONE,
    trainable: Value = TRUE,
    *,
    name: Value = NONE,
) -> Value:
    rt.require(Behaviour.IS_KERAS_3, _TYPE)
    if not is_keras_3(rt, "keras"):
        rt.gap("`keras.Variable` needs Keras 3")
        return opaque(initializer)
    initial = as_tensor(rt, initializer)
    inferred = initial.dtype if is_none(shape) else as_dtype(rt.state(Configuration).floatx.get())
    spec = VariableSpec(
        shape=initial.shape if is_none(shape) else as_shape(rt, shape),
        dtype=inferred if is_none(dtype) else as_dtype(dtype),
        trainable=trainable.truth(rt),
    )
    return keras_variable(rt, None if is_none(name) else Name.of(rt, name), spec)
