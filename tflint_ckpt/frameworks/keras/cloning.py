"""Copies of a model with fresh weights."""

from collections.abc import Callable
from functools import cache

from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.dtypes import dtype_value
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.keras import graphs
from tflint_ckpt.frameworks.keras.inputs import input_like
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasHistory
from tflint_ckpt.frameworks.keras.sequential import Sequential
from tflint_ckpt.frameworks.keras.versions import in_packages
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import FALSE, NONE, Unknown, Value, is_none

models = Models()


def _unknown(rt: Runtime) -> Value:
    rt.gap("the copy of this layer or model is not known")
    return Unknown(exists=True, library="keras")


def _fresh(rt: Runtime, layer: Value) -> Value:
    inner = layer.unwrap()
    if isinstance(inner, Model):
        return clone(rt, inner)
    return inner.fresh_copy(rt) if isinstance(inner, KerasLayer) else _unknown(rt)


def clone(
    rt: Runtime, model: Model, inputs: Value = NONE, renew: Callable[[Value], Value] | None = None
) -> Value:
    """A model with the same structure and names, which is built if the original has a graph."""
    copy_of = cache(renew or (lambda layer: _fresh(rt, layer)))
    network, package, name = model.network(rt), model.package, model.label.value()

    def new_input(old: Value) -> Value:
        node, source = rt.state(KerasHistory).nodes.get(old), as_tensor(rt, old)
        label = rt.getattr(node.layer, "name") if node and is_none(node.inputs) else NONE
        return input_like(rt, package, source.shape, dtype_value(source.dtype), label)

    if network and is_none(inputs):
        inputs = nest.mapped(new_input, network.inputs)
    if isinstance(model, Sequential):
        layers, rest, _ = model.graph_layers()
        if rest is not None:
            return _unknown(rt)
        copies = [*([] if is_none(inputs) else [inputs]), *map(copy_of, layers)]
        return rt.library.call(rt, f"{package}.Sequential", copies, name=name)
    if network is None:
        return model.fresh_copy(rt)
    if not network.complete:
        return _unknown(rt)
    outputs = graphs.replay(rt, network, inputs, copy_of)
    return rt.library.call(rt, f"{package}.Model", inputs, outputs, name=name)


@models.function("tf.keras.utils.multi_gpu_model", ignores="gpus cpu_merge")
def multi_gpu_model(rt: Runtime, model: Value, *, cpu_relocation: Value = FALSE) -> Value:
    """The model becomes one layer of another, between layers that split and join the batch."""
    inner = model.unwrap()
    if not isinstance(inner, Model) or cpu_relocation.truth(rt) is not False:
        return _unknown(rt)
    if (network := inner.network(rt)) is None:
        return _unknown(rt)
    rt.may_raise()

    def share(batch: Value) -> Value:
        whole = Builtin("keras.utils.get_slice", ignoring("**kwargs")(lambda rt, x: x))
        return rt.call(rt.library.call(rt, f"{inner.package}.layers.Lambda", whole), batch)

    outputs = nest.mapped(share, rt.call(model, nest.mapped(share, network.inputs)))
    return rt.library.call(rt, f"{inner.package}.Model", network.inputs, outputs)


@models.function(*in_packages("models.clone_model"))
def clone_model(
    rt: Runtime, model: Value, input_tensors: Value = NONE, clone_function: Value = NONE
) -> Value:
    inner = model.unwrap()
    if not isinstance(inner, Model):
        return _unknown(rt)
    renew = None if is_none(clone_function) else lambda layer: rt.call(clone_function, layer)
    return clone(rt, inner, input_tensors, renew)
