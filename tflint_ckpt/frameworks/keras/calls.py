"""What Keras passes to a layer's own `build` and `call`."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.graph import pushed
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.keras.nodes import flatten
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Const, Kwargs, Unknown, Value, is_none
from tflint_ckpt.libraries.numpy.array_info import dim_value
from tflint_ckpt.libraries.numpy.arrays import Array


@dataclass
class TrainingFlags:
    training: list[Value] = field(default_factory=lambda: [NONE])
    """The argument of each enclosing call, which inner layers inherit."""


def training_mode(rt: Runtime, kwargs: Kwargs) -> AbstractContextManager[Value]:
    stack = rt.state(TrainingFlags).training
    given = kwargs.get("training", NONE)
    return pushed(stack, stack[-1] if is_none(given) else given)


def keywords_for(call: Function, args: Args, kwargs: Kwargs, training: Value) -> Kwargs:
    """Keras fills in `training` and `mask` where `call` takes them."""
    keywords, unfilled = dict(kwargs), call.parameters[len(args) + 2 :]
    if "training" in unfilled:
        keywords["training"] = (
            call.defaults.get("training", NONE) if is_none(training) else training
        )
    elif not call.node.args.kwarg:
        keywords.pop("training", None)
    if "mask" in unfilled and "mask" not in call.defaults:
        keywords.setdefault("mask", Unknown())
    return keywords


def is_built_in(activation: Value) -> bool:
    """Whether it is one of Keras's own, or a name for one. Those all keep the shape."""
    if isinstance(activation, External):
        return activation.name.startswith("tf.keras.activations.")
    if isinstance(activation, Unknown):
        return not activation.library and all(map(is_built_in, activation.options))
    return isinstance(activation, Const)


def converted(rt: Runtime, inputs: Value, dtype: str | None) -> Value:
    """Arrays become tensors, and floats take the layer's dtype."""

    def convert(value: Value) -> Value:
        if not isinstance(value, Array):
            return value
        return Tensor(value.shape, dtype if "float" in (value.dtype or "") else value.dtype)

    if type(inputs) is Tensor or not any(isinstance(leaf, Array) for leaf in flatten(inputs)):
        return inputs
    return nest.mapped(convert, inputs)


def shapes(rt: Runtime, inputs: Value, *, plain: bool) -> Value:
    """The structure of the inputs with their shapes, which are plain tuples in Keras 3."""

    def describe(value: Value) -> Value:
        if is_none(value):
            return value
        shape = as_tensor(rt, value).shape
        if shape is None and (plain or isinstance(value, Unknown)):
            return Unknown(value.origins)
        return Tuple(map(dim_value, shape or ())) if plain else TensorShape(shape)

    if all(isinstance(leaf, Const) for leaf in flatten(inputs)):
        return describe(as_tensor(rt, inputs))
    return nest.mapped(describe, inputs)


def shapes_by_name(
    rt: Runtime, build: Function, call: Function, args: Args, kwargs: Kwargs
) -> dict[str, Value]:
    """Keras 3 gives `build(self, query_shape, value_shape)` the shapes of `query` and `value`."""
    given = dict(zip(call.parameters[1:], args, strict=False)) | dict(kwargs)
    return {
        f"{name}_shape": shapes(rt, value, plain=True)
        for name, value in given.items()
        if f"{name}_shape" in build.parameters and not is_none(value)
    }
