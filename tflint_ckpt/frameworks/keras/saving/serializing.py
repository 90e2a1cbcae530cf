"""A model as the JSON that Keras stores with it, in the dialect of Keras 3.

It is plain data, because another run reads it. `stored_config.py` has the marks in it.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.shape import OPEN, Dim, Shape
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras.built_in import BuiltInLayer
from tflint_ckpt.frameworks.keras.configs import base_config
from tflint_ckpt.frameworks.keras.functional_subclasses import stores_graph
from tflint_ckpt.frameworks.keras.graphs import LayerGraph
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.nodes import KerasNode, flatten
from tflint_ckpt.frameworks.keras.optimizers import Generation, KerasOptimizer
from tflint_ckpt.frameworks.keras.saving.carried_arguments import carries_its_arguments, code_of
from tflint_ckpt.frameworks.keras.saving.constructors import (
    attributes_read,
    attributes_surely_read,
    plain_state,
)
from tflint_ckpt.frameworks.keras.saving.contents import Foreign, Part, is_foreign, possible_layers
from tflint_ckpt.frameworks.keras.saving.custom_objects import addons_name, find, registered_name
from tflint_ckpt.frameworks.keras.saving.rejections import (
    Refused,
    UnknownModel,
    unstorable,
    without_config,
)
from tflint_ckpt.frameworks.keras.saving.stored_code import needs
from tflint_ckpt.frameworks.keras.saving.stored_config import (
    ARRAY,
    CLASS,
    CODE,
    HAS_EACH,
    LEFT_OUT,
    LIBRARY,
    ON_TRUST,
    OPAQUE,
    OPERATIONS,
    OWN,
    PARTS,
    STATE,
    TENSOR,
    UNKNOWN,
    Json,
    is_opaque,
    is_part,
    objects_in,
    unknown,
)
from tflint_ckpt.frameworks.keras.versions import PACKAGES
from tflint_ckpt.frameworks.ops.initializers import TensorFlowInitializer
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Sequence, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, is_none
from tflint_ckpt.libraries.numpy.array_info import Shaped, as_shape
from tflint_ckpt.libraries.settings.documents import MAX_DEPTH

_KERAS_MODULES = ("tf.activations", "tf.ops", "tf.losses", "tf.metrics", "tf.initializers")
_DATA = (Sequence, Dict, Const, TensorShape)
_NEED_CONFIG = ("LearningRateSchedule", "Regularizer")
_HAVE_EMPTY_CONFIG = ("Initializer", "Constraint")


def describe(
    rt: Runtime,
    layer: KerasLayer,
    *,
    compiled: bool = False,
    strict: bool = False,
    is_hdf5: bool = False,
    by_parts: bool = False,
) -> Json:
    """`strict` raises `Refused` for a class that has no config."""
    with rt.findings.without_gaps():
        writer = _ConfigWriter(rt, strict, is_hdf5=is_hdf5)
        entry = writer.layer(layer) | {"keras_version": "3" if layer.is_keras_3(rt) else "2"}
        if (writer.is_vague or writer.has_foreign or by_parts) and isinstance(layer, Model):
            with suppress(Refused, UnknownModel):
                entry[PARTS] = _ConfigWriter(rt, strict, is_loose=True).parts(layer)
                entry[HAS_EACH] = not writer.is_vague
        writer.names_methods = is_hdf5 and not layer.is_keras_3(rt)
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
    return any(isinstance(each.unwrap(), KerasLayer) or _is_array(each) for each in objects)


def _is_array(value: Value) -> bool:
    return isinstance(value, Shaped) and bool(value.shape)


def _reads_missing_attribute(rt: Runtime, layer: KerasLayer) -> bool:
    method, owner = layer.user_method("get_config"), layer.owner
    if (
        method is None
        or layer.class_name not in ("Layer", "Model")
        or not isinstance(owner, Instance)
    ):
        return False
    names = (name for name in attributes_read(method) if not name.startswith("_"))
    return any(not (owner.cls.lookup(name) or layer.member(rt, name)) for name in names)


def _surely_missing_attribute(rt: Runtime, layer: KerasLayer) -> str | None:
    owner = layer.owner
    names = attributes_surely_read(owner.cls, "get_config") if isinstance(owner, Instance) else ()
    return min((name for name in names if rt.library.surface.lacks(rt, owner, name)), default=None)


def _is_bare(instance: Instance) -> bool:
    """Whether it is nothing that Keras could write: no container, enum or function."""
    bases = (base for cls in instance.cls.mro for base in cls.bases)
    is_plain = instance.native is None and all(isinstance(base, Class) for base in bases)
    return is_plain and not (instance.cls.lookup("__call__") or instance.attributes.own("value"))


def _any_method(cls: Value) -> Function | None:
    members = cls.attributes.values() if isinstance(cls, Class) else ()
    return next((each for each in members if isinstance(each, Function)), None)


def _from_library(value: Value) -> Json:
    """A function or an object that a library has made."""
    if isinstance(value, TensorFlowInitializer):
        return {"class_name": value.class_name, "config": {}, "module": "tensorflow", OWN: True}
    if isinstance(value, Unknown) and not isinstance(value, External):
        choices = (each for each in value.options if not isinstance(each, Const | Sequence))
        is_plain = not value.library and all(_from_library(each) == UNKNOWN for each in choices)
        return unknown(value.identity) if is_plain else OPAQUE
    module, _, name = str(getattr(value, "name", "")).rpartition(".")
    is_kerass = isinstance(value, Native) and "keras." in "".join(value.types or ())
    if is_kerass or module.endswith("keras.regularizers") or isinstance(value, _DATA):
        return UNKNOWN
    if module.startswith(PACKAGES) or module in _KERAS_MODULES:
        return {"class_name": "function", "config": name, "module": "keras"}
    if module in ("tf", "tf.nn", "tf.math"):
        entry = {"class_name": "function", "config": name, "registered_name": name}
        return entry | {"module": "tensorflow", OWN: True}
    return OPAQUE


def _sizes(shape: Shape) -> Json:
    return None if shape is None else list(map(_size, shape))


def _size(dim: Dim) -> Json:
    is_identified = dim.size is None and dim.identity not in (None, OPEN)
    return unknown(dim.identity) if is_identified else dim.size


@dataclass
class _ConfigWriter:
    rt: Runtime
    strict: bool = False
    histories: dict[int, list[object]] = field(default_factory=dict)
    """For each tensor of a graph: its layer's entry, which call made it, and which output it is."""
    is_loose: bool = False
    """It also describes the layers that only may exist."""
    is_vague: bool = False
    """It has met a layer or a graph that it could not describe."""
    has_foreign: bool = False
    """It has met a layer that has no model."""
    names_methods: bool = False
    """Keras 2's `.h5` file has a loss or a metric that is a method by its name."""

    is_hdf5: bool = False

    def _vague(self) -> Json:
        self.is_vague = True
        return UNKNOWN

    def parts(self, model: Model) -> list[Json]:
        return [self._part(each) for each in possible_layers(self.rt, model)]

    def _part(self, part: Part) -> Json:
        if isinstance(part, Foreign):
            return {"class_name": part.class_name, "config": UNKNOWN, LIBRARY: part.library}
        if isinstance(part, Instance):
            return self._on_trust(part)
        if isinstance(part.owner, Instance):
            return self.layer(part) | {CLASS: unknown(identify(self.rt, part.owner.cls))}
        return self.layer(part)

    def _on_trust(self, layer: Instance) -> dict[str, Json]:
        held = (leaf for each in layer.attributes.values() for leaf in flatten(each))
        has_objects = any(isinstance(each, Function | Instance) for each in held)
        if has_objects or not carries_its_arguments(layer.cls):
            raise UnknownModel(f"the config of `{layer.cls.name}` may lack an argument")
        entry = {
            "class_name": layer.cls.name,
            "config": UNKNOWN,
            ON_TRUST: unknown(code_of(layer.cls)),
        }
        return entry | self._own(layer.cls)

    def layer(self, layer: KerasLayer, depth: int = 0) -> dict[str, Json]:
        rt, owner = self.rt, layer.owner
        entry: dict[str, Json] = {
            "class_name": addons_name(layer) or layer.class_name,
            "config": UNKNOWN,
        }
        if isinstance(owner, Instance):
            entry |= self._own(owner.cls) | {"class_name": owner.cls.name}
        if layer.class_name in OPERATIONS:
            entry["class_name"] = "Operation"
        elif (layer.uncertainty and not self.is_loose) or depth > MAX_DEPTH:
            return entry | {"config": self._vague()}
        elif isinstance(layer, Model) and layer.class_name == "Sequential":
            return entry if OWN in entry else entry | {"config": self._sequential(layer, depth)}
        elif isinstance(layer, Model) and (network := layer.network(rt)):
            if not isinstance(owner, Instance):
                config = self._functional(layer, network, depth)
                return {"class_name": "Functional", "config": config}
            if not layer.is_keras_3(rt):
                return entry
            if stores_graph(owner.cls):
                return entry | {"config": self._functional(layer, network, depth)}
            return entry | self._configured(layer, depth)
        elif self.strict and _lacks_config(rt, layer):
            raise Refused(without_config(layer.type_name))
        else:
            entry |= self._configured(layer, depth)
        if layer.user_method("get_build_config") and layer.user_method("build_from_config"):
            entry["build_config"] = self.value(rt.invoke(layer.owner, "get_build_config"), depth)
        elif layer.built_for is not None:
            entry["build_config"] = {"input_shape": self.value(layer.built_for, depth)}
        return entry

    def _configured(self, layer: KerasLayer, depth: int) -> dict[str, Json]:
        if _reads_missing_attribute(self.rt, layer):
            if self.strict and (name := _surely_missing_attribute(self.rt, layer)):
                why = f"its get_config reads the attribute `{name}`, which nothing has set"
                raise Refused(unstorable(layer.type_name, why))
            return {"config": OPAQUE}
        config = self._config(layer.owner, layer.type_name, depth)
        if not isinstance(config, dict) or config in (UNKNOWN, OPAQUE):
            return {"config": config}
        if not isinstance(layer.owner, Instance):
            named = {key: self._by_name(each) for key, each in config.items() if is_part(key)}
            return {"config": config | named}
        left_out = {
            name: UNKNOWN if is_opaque(data := plain_json(self.rt, each)) else data
            for name, each in layer.own_arguments.items()
            if name not in config
        }
        return {"config": config, LEFT_OUT: left_out, STATE: plain_state(layer)}

    def _config(self, owner: Value, name: str, depth: int) -> Json:
        if isinstance(owner, BuiltInLayer) and "get_config" not in owner.attributes:
            entries = base_config(self.rt, owner).items()
            return {key: self.value(each, depth + 1) for key, each in entries}
        config = self.rt.paths.unless_raised("Exception", self.rt.getattr(owner, "get_config"))
        if config is None and self.strict:
            raise Refused(unstorable(name, "its get_config raises"))
        if config is None:
            return UNKNOWN
        layer = owner.unwrap()
        has_variable = any(isinstance(each, VariableValue) for each in flatten(config))
        if has_variable and isinstance(layer, KerasLayer) and layer.user_method("get_config"):
            # Keras 3 writes its value to a `.keras` file, and hands the constructor a dict for it.
            if self.strict and (self.is_hdf5 or not layer.is_keras_3(self.rt)):
                raise Refused(unstorable(name, "its config holds a variable"))
            return OPAQUE
        return self.value(config, depth)

    def _by_name(self, data: Json) -> Json:
        """A layer holds the custom object that a name stood for when it was made."""
        found = find(self.rt, data) if isinstance(data, str) else None
        return self.value(found) if isinstance(found, Function | Instance) else data

    def _own(self, value: Value) -> dict[str, Json]:
        method = value if isinstance(value, Function) else _any_method(value)
        module = method.closure.module.name if method else "?"
        return {"registered_name": registered_name(self.rt, value), "module": module, OWN: True}

    def _function(self, function: Function, depth: int) -> Json:
        code, stored = needs(function)
        entry = {"class_name": "function", "config": function.name} | self._own(function)
        if any(not isinstance(each, Const | Sequence | Dict | Unknown) for each in stored):
            return entry
        values = [_ConfigWriter(self.rt).value(each, depth + 1) for each in stored]
        return entry if any(objects_in(values)) else entry | {CODE: code}

    def _object(self, instance: Instance, depth: int) -> Json:
        """Of the program's own class, and no layer."""
        cls, native = instance.cls, instance.native
        bases = {getattr(base, "name", "").rpartition(".")[2] for base in cls.foreign}
        if isinstance(native, KerasOptimizer):
            config = UNKNOWN
        elif cls.lookup("get_config") or bases == {"Loss"}:
            config = self._config(instance, cls.name, depth)
        elif len(bases) == 1 and bases.issubset(_HAVE_EMPTY_CONFIG):
            config = {}
        elif self.strict and (bases.issubset(_NEED_CONFIG) if bases else _is_bare(instance)):
            raise Refused(unstorable(cls.name, "it has no get_config"))
        else:
            return OPAQUE
        return {"class_name": cls.name, "config": config} | self._own(cls)

    def _named(self, model: Model) -> dict[str, Json]:
        name, trainable = model.label.value(), model.option("trainable")
        return {"name": self.value(name), "trainable": self.value(trainable)}

    def _sequential(self, model: Model, depth: int) -> Json:
        network, listed = model.network(self.rt), model.layer_list(self.rt)
        layers = [each.unwrap() for each in listed.items]
        if listed.rest is not None or not all(isinstance(each, KerasLayer) for each in layers):
            return self._vague()
        entries = [
            self.layer(each, depth + 1)
            for each in layers
            if isinstance(each, KerasLayer) and each.class_name != "InputLayer"
        ]
        if len({id(each) for each in layers}) < len(layers):
            return self._vague()
        first = [self._input(each) for each in flatten(network.inputs)] if network else []
        built = {"build_input_shape": self.value(model.built_for)} if model.built_for else {}
        return self._named(model) | {"layers": first[:1] + entries} | built

    def _input(self, tensor: Value, name: Json = None) -> dict[str, Json]:
        if not isinstance(tensor, Tensor):
            return dict(self._vague())
        config = {"batch_shape": _sizes(tensor.shape), "dtype": tensor.dtype, "name": name}
        return {"class_name": "InputLayer", "config": config}

    def _functional(self, model: Model, network: LayerGraph, depth: int) -> Json:
        self.has_foreign |= any(is_foreign(node.outputs) for node in network.nodes)
        if not (network.complete and network.ordered):
            return self._vague()
        graph = _ConfigWriter(self.rt)
        calls: dict[KerasLayer, list[KerasNode]] = {}
        entries: list[Json] = []
        for tensor in flatten(network.inputs):
            graph.histories[id(tensor)] = [str(len(entries)), 0, 0]
            entries.append(self._input(tensor, "input") | {"name": str(len(entries))})
        for node in network.nodes:
            if not isinstance(layer := node.layer.unwrap(), KerasLayer):
                return self._vague()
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
        if is_none(optimizer) or not isinstance(model, Model):
            return {}
        if isinstance(optimizer, KerasOptimizer) and not isinstance(optimizer.owner, Instance):
            prefix = "legacy." if optimizer.generation is Generation.LEGACY else ""
            config = self.value(Dict.of(optimizer.arguments))
            name = addons_name(optimizer)
            described = {"class_name": name or prefix + optimizer.class_name, "config": config}
            if name and ("optimizer" in optimizer.arguments or any(objects_in(config))):
                # Which objects in its config Addons reads back differs with the release.
                described = OPAQUE
        else:
            described = self.value(model.option("optimizer"))
        scores = {
            "loss": model.option("loss"),
            "metrics": model.wanted_metrics,
            "weighted_metrics": model.weighted_metrics,
        }
        training = {name: self.value(each) for name, each in scores.items()}
        return {"compile_config": {"optimizer": described} | training}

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
        if isinstance(inner, Bound) and self.names_methods:
            inner = inner.function
        if isinstance(inner, Function):
            return self._function(inner, depth)
        if isinstance(inner, Sequence) and inner.content.rest is None:
            items = [self.value(item, depth + 1) for item in inner.content.items]
            return {"class_name": "__tuple__", "items": items} if type(inner) is Tuple else items
        if isinstance(inner, Dict):
            sure, rest = inner.pairs()
            if rest is None and all(isinstance(key, Const) for key, _ in sure):
                return {key.text(self.rt): self.value(item, depth + 1) for key, item in sure}
        if "tf.DType" in (inner.types or ()):
            return as_dtype(inner) or UNKNOWN
        if self.histories or isinstance(inner, Shaped):
            return ARRAY if _is_array(inner) and not self.histories else UNKNOWN
        if isinstance(value, Instance):
            return self._object(value, depth)
        return _from_library(inner)
