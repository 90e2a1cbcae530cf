"""A model as the JSON that Keras stores with it, in the dialect of Keras 3.

It is plain data, because another run reads it. `UNKNOWN` stands for whatever is not known.
"""

from dataclasses import dataclass, field
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.keras.graphs import LayerGraph
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasNode, flatten
from tflint_ckpt.frameworks.keras.optimizers import Generation, KerasOptimizer
from tflint_ckpt.frameworks.keras.saving.custom_objects import registered_name
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, without_config
from tflint_ckpt.interpreter.containers import Dict, Sequence, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value
from tflint_ckpt.libraries.numpy.array_info import as_shape
from tflint_ckpt.libraries.settings.documents import MAX_DEPTH

Json = Any

UNKNOWN = {"class_name": "__unknown__"}
TENSOR = "__keras_tensor__"
OPERATIONS = ("Operation", "TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
OWN = "user_defined"
"""Marks a class or function that is surely the program's own, and no library's."""


def describe(
    rt: Runtime, layer: KerasLayer, *, compiled: bool = False, strict: bool = False
) -> Json:
    """`strict` raises `Refused` for a class that has no config."""
    with rt.findings.without_gaps():
        writer = _ConfigWriter(rt, strict)
        entry = writer.layer(layer) | {"keras_version": "3" if layer.is_keras_3(rt) else "2"}
        return entry | writer.training(layer) if compiled else entry


def plain_json(rt: Runtime, value: Value) -> Json:
    # What `get_config` does can leave a value unknown, but creates no variable.
    with rt.findings.without_gaps():
        return _ConfigWriter(rt).value(value)


def _lacks_config(rt: Runtime, layer: KerasLayer) -> bool:
    """Newer releases record the constructor's arguments by themselves, if those are plain."""
    init = layer.user_method("__init__")
    if init is None or layer.user_method("get_config") or layer.is_multi_backend(rt):
        return False
    if isinstance(layer, Model):
        required = set(init.parameters[1:]).difference(init.defaults)
        return bool(required) and layer.is_keras_3(rt) and rt.has(Behaviour.MODEL_NEEDS_GET_CONFIG)
    if layer.class_name != "Layer":
        return False
    if not rt.has(Behaviour.RECORDS_ARGUMENTS):
        has_own = set(init.parameters[1:]) - {"name", "trainable", "dtype"}
        return bool(has_own) and rt.has(Behaviour.NEEDS_GET_CONFIG)
    objects = flatten(Dict.of(layer.own_arguments))
    return any(isinstance(each.unwrap(), KerasLayer) for each in objects)


def _sizes(shape: Shape) -> Json:
    return None if shape is None else [dim.size for dim in shape]


@dataclass
class _ConfigWriter:
    rt: Runtime
    strict: bool = False
    histories: dict[int, list[object]] = field(default_factory=dict)
    """For each tensor of a graph: its layer's entry, which call made it, and which output it is."""

    def layer(self, layer: KerasLayer, depth: int = 0) -> dict[str, Json]:
        rt, owner = self.rt, layer.owner
        entry: dict[str, Json] = {"class_name": layer.class_name, "config": UNKNOWN}
        if isinstance(owner, Instance):
            entry |= self._own(owner.cls) | {"class_name": owner.cls.name}
        if layer.class_name in OPERATIONS:
            entry["class_name"] = "Operation"
        elif layer.uncertainty or depth > MAX_DEPTH:
            return entry
        elif isinstance(layer, Model) and layer.class_name == "Sequential":
            return entry if OWN in entry else entry | {"config": self._sequential(layer, depth)}
        elif isinstance(layer, Model) and (network := layer.network(rt)):
            config = self._functional(layer, network, depth)
            return entry if OWN in entry else {"class_name": "Functional", "config": config}
        elif self.strict and _lacks_config(rt, layer):
            raise Refused(without_config(layer.type_name))
        elif config := rt.paths.unless_raised("Exception", rt.getattr(owner, "get_config")):
            entry["config"] = self.value(config, depth)
        if layer.built_for is not None:
            entry["build_config"] = {"input_shape": self.value(layer.built_for, depth)}
        return entry

    def _own(self, value: Value) -> dict[str, Json]:
        return {"registered_name": registered_name(self.rt, value), OWN: True}

    def _named(self, model: Model) -> dict[str, Json]:
        name, trainable = model.label.value(), model.option("trainable")
        return {"name": self.value(name), "trainable": self.value(trainable)}

    def _sequential(self, model: Model, depth: int) -> Json:
        network, listed = model.network(self.rt), model.layer_list(self.rt)
        layers = [each.unwrap() for each in listed.items]
        if listed.rest is not None or not all(isinstance(each, KerasLayer) for each in layers):
            return UNKNOWN
        entries = [
            self.layer(each, depth + 1)
            for each in layers
            if isinstance(each, KerasLayer) and each.class_name != "InputLayer"
        ]
        if len({id(each) for each in layers}) < len(layers):
            return UNKNOWN
        first = [self._input(each) for each in flatten(network.inputs)] if network else []
        built = {"build_input_shape": self.value(model.built_for)} if model.built_for else {}
        return self._named(model) | {"layers": first[:1] + entries} | built

    def _input(self, tensor: Value, name: Json = None) -> dict[str, Json]:
        if not isinstance(tensor, Tensor):
            return dict(UNKNOWN)
        config = {"batch_shape": _sizes(tensor.shape), "dtype": tensor.dtype, "name": name}
        return {"class_name": "InputLayer", "config": config}

    def _functional(self, model: Model, network: LayerGraph, depth: int) -> Json:
        if not (network.complete and network.ordered):
            return UNKNOWN
        graph = _ConfigWriter(self.rt)
        calls: dict[KerasLayer, list[KerasNode]] = {}
        entries: list[Json] = []
        for tensor in flatten(network.inputs):
            graph.histories[id(tensor)] = [str(len(entries)), 0, 0]
            entries.append(self._input(tensor, "input") | {"name": str(len(entries))})
        for node in network.nodes:
            if not isinstance(layer := node.layer.unwrap(), KerasLayer):
                return UNKNOWN
            if layer.class_name != "InputLayer":
                calls.setdefault(layer, []).append(node)
        for number, nodes in enumerate(calls.values(), len(entries)):
            for index, node in enumerate(nodes):
                for place, tensor in enumerate(flatten(node.outputs)):
                    for alias in (tensor, *(tensor.sources if isinstance(tensor, Unknown) else ())):
                        graph.histories.setdefault(id(alias), [str(number), index, place])
        for layer, nodes in calls.items():
            inbound = [graph._call(node) for node in nodes]
            links = {"name": str(len(entries)), "inbound_nodes": inbound}
            entries.append(self.layer(layer, depth + 1) | links)
        return self._named(model) | {
            "layers": entries,
            "input_layers": graph.value(model.option("input")),
            "output_layers": graph.value(model.option("output")),
        }

    def _call(self, node: KerasNode) -> Json:
        return {
            "args": [self.value(each) for each in (node.inputs, *node.args)],
            "kwargs": {name: self.value(each) for name, each in node.kwargs.items()},
        }

    def training(self, model: KerasLayer) -> dict[str, Json]:
        optimizer = model.option("optimizer").unwrap()
        if not isinstance(optimizer, KerasOptimizer):
            return {}
        prefix = "legacy." if optimizer.generation is Generation.LEGACY else ""
        described: Json = {
            "class_name": prefix + optimizer.class_name,
            "config": self.value(Dict.of(optimizer.arguments)),
        }
        return {
            "compile_config": {
                "optimizer": UNKNOWN if isinstance(optimizer.owner, Instance) else described,
                "loss": self.value(model.option("loss")),
            }
        }

    def value(self, value: Value, depth: int = 0) -> Json:
        inner = value.unwrap()
        if depth > MAX_DEPTH:
            return UNKNOWN
        if isinstance(inner, Const) and isinstance(inner.value, str | int | float | None):
            return inner.value
        if isinstance(inner, KerasLayer):
            return self.layer(inner, depth + 1)
        if history := self.histories.get(id(inner)):
            known = as_tensor(self.rt, inner)
            config = {"shape": _sizes(known.shape), "dtype": known.dtype, "keras_history": history}
            return {"class_name": TENSOR, "config": config}
        if isinstance(inner, TensorShape):
            return _sizes(as_shape(self.rt, inner)) or UNKNOWN
        if isinstance(inner, Function):
            return {"class_name": "function", "config": inner.name} | self._own(inner)
        if isinstance(inner, Sequence) and inner.content.rest is None:
            items = [self.value(item, depth + 1) for item in inner.content.items]
            return {"class_name": "__tuple__", "items": items} if type(inner) is Tuple else items
        if isinstance(inner, Dict):
            sure, rest = inner.pairs()
            if rest is None and all(isinstance(key, Const) for key, _ in sure):
                return {key.text(self.rt): self.value(item, depth + 1) for key, item in sure}
        return ("tf.DType" in (inner.types or ()) and as_dtype(inner)) or UNKNOWN
