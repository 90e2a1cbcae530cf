"""`Input`, where a functional model starts, and the base class of layers."""

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.arguments import read_arguments
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.layer import KerasLayer, define
from tflint_ckpt.frameworks.keras.versions import PACKAGES, Configuration
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import BASE
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Kwargs, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

models = Models()

_INPUT_LAYER = LayerKind(
    "input_shape batch_size dtype input_tensor sparse shape batch_shape ragged optional"
)
_INPUT = """
    shape|input_shape batch_size name dtype sparse tensor ragged type_spec
    batch_shape|batch_input_shape optional
"""


def _first(given: Kwargs, *names: str) -> Value:
    return next((given[name] for name in names if not is_none(given.get(name, NONE))), NONE)


def described_shape(rt: Runtime, given: Kwargs) -> Shape:
    if not is_none(whole := _first(given, "batch_shape", "batch_input_shape")):
        return as_shape(rt, whole)
    sample, batch = _first(given, "shape", "input_shape"), _first(given, "batch_size")
    if isinstance(sample, Const) and isinstance(sample.value, int):
        sample = Tuple([sample])
    dims = None if is_none(sample) else as_shape(rt, sample)
    return None if dims is None else (Dim() if is_none(batch) else as_dim(batch), *dims)


class InputLayer(KerasLayer):
    def set_name(self, rt: Runtime, name: Value) -> None:
        if name.truth(rt) is False and not self.is_keras_3(rt):
            before = default_graph(rt).layer_counts.increment(rt, "input")
            name = Name("input").numbered(before.times + 1, certain=before.certain).value()
        super().set_name(rt, name)
        output = self.arguments["input_tensor"]
        if is_none(output):
            dtype = _first(self.arguments, "dtype")
            dtype = rt.state(Configuration).floatx.get() if is_none(dtype) else dtype
            output = tensor(rt, described_shape(rt, self.arguments), as_dtype(dtype))
        elif not output.symbolic:
            output = opaque(tensor(rt, None, None))
        nodes.register(rt, nodes.KerasNode(self.owner, outputs=output))
        self.attributes.update(input=output, output=output, built=TRUE)


def new_input(rt: Runtime, package: str, **arguments: Value) -> Value:
    layer = InputLayer(package, "InputLayer", _INPUT_LAYER)
    layer.initialize(rt, **arguments)
    return layer.option("output")


def input_like(rt: Runtime, package: str, shape: Shape, dtype: Value, name: Value = NONE) -> Value:
    return new_input(rt, package, batch_shape=TensorShape(shape), dtype=dtype, name=name)


def declared_input(rt: Runtime, layer: KerasLayer) -> Kwargs | None:
    """The input that a layer's own arguments describe, as the first of a `Sequential` may."""
    given, is_embedding = dict(layer.arguments), layer.class_name == "Embedding"
    if is_none(_first(given, "input_shape", "batch_input_shape")):
        if is_embedding and not layer.is_keras_3(rt):
            given["input_shape"] = Tuple([_first(given, "input_length")])
        elif not is_embedding and not is_none(width := _first(given, "input_dim")):
            recurrent = "input_length" in given
            given["input_shape"] = Tuple([given["input_length"], width] if recurrent else [width])
        else:
            return None
    return {"batch_shape": TensorShape(described_shape(rt, given)), "dtype": _first(given, "dtype")}


@models.function("tf.keras.utils.get_source_inputs")
def get_source_inputs(rt: Runtime, tensor: Value) -> Value:
    history = rt.state(nodes.KerasHistory).nodes
    found, seen, pending = [], set(), [tensor]
    while pending:
        if (value := pending.pop()) not in seen:
            seen.add(value)
            node = history.get(value)
            if node and isinstance(node.layer, InputLayer):
                found.append(value)
            else:
                pending += reversed(node.sources if node else nodes.operands(value))
    return List(found or [tensor])


def _input_function(package: str) -> Builtin:
    def make_input(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        given = read_arguments(rt, f"{package}.Input", _INPUT, args, kwargs)
        given["input_tensor"] = given.pop("tensor")
        del given["type_spec"]
        return new_input(rt, package, **given)

    return Builtin(f"{package}.Input", make_input)


define(models, KerasLayer, BASE, "Layer")
define(models, InputLayer, _INPUT_LAYER, "InputLayer")
for _package in PACKAGES:
    models.define(_input_function(_package), f"{_package}.layers.Input", f"{_package}.Input")
    models.alias(f"{_package}.layers.Layer", f"{_package}.Layer")
