"""Building a model again from its JSON, by calling the classes that it names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tflint_ckpt.core.events import Rejection
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.keras.functional_subclasses import stores_graph
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import constructors, custom_objects, rejections
from tflint_ckpt.frameworks.keras.saving.carried_arguments import code_of
from tflint_ckpt.frameworks.keras.saving.datasets import is_subclassed
from tflint_ckpt.frameworks.keras.saving.parts import PartFinder
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, UnknownModel
from tflint_ckpt.frameworks.keras.saving.serializing import plain_json
from tflint_ckpt.frameworks.keras.saving.stored_config import (
    ARRAY,
    CLASS,
    HAS_EACH,
    LEFT_OUT,
    LIBRARY,
    ON_TRUST,
    OPAQUE,
    OPERATIONS,
    PARTS,
    STATE,
    UNKNOWN,
    Json,
    has_own_code,
    identity_in,
    is_object,
    is_part,
    objects_in,
    unknowns_in,
)
from tflint_ckpt.frameworks.keras.saving.wiring import Wiring, input_of, recorded_shape
from tflint_ckpt.frameworks.keras.versions import is_keras_3
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import Unknown, Value

_NESTED = ("layer", "backward_layer", "cell", "cells", "activation")
"""The arguments that built-in layers deserialize."""
_RECURRENT = "LSTM GRU SimpleRNN RNN ConvLSTM1D ConvLSTM2D ConvLSTM3D"
_UNGROUPED = """
    DepthwiseConv1D DepthwiseConv2D SeparableConv1D SeparableConv2D Conv1DTranspose Conv2DTranspose
    Conv3DTranspose
"""
_DROPPED_IN_3 = {
    **dict.fromkeys(_RECURRENT.split(), "time_major"),
    **dict.fromkeys(_UNGROUPED.split(), "groups"),
    **dict.fromkeys((f"SpatialDropout{rank}D" for rank in (1, 2, 3)), "trainable"),
    "Discretization": "trainable",
    "MultiHeadAttention": "query_shape",
}
"""What Keras 2 writes into the config of a class, and Keras 3 refuses."""
_CHANGED_IN_3 = ("Attention", "Lambda", "ThresholdedReLU", "RandomHeight", "RandomWidth")
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


@dataclass
class ModelBuilder(PartFinder):
    is_predicted: bool = False
    """The config is worked out from the source of a save."""
    from_keras_2: bool = False
    forgotten: list[Rejection] = field(default_factory=list)
    """The arguments that come back with other values, in silence."""
    doubts: list[str] = field(default_factory=list)
    """Why the model may not be the saved one, although its weights are known."""
    assumed: dict[str, None] = field(default_factory=dict)
    """What is taken on trust, each a clause that can follow "if"."""

    def model(self, entry: Json) -> Value:
        """Raises `Refused` or `UnknownModel`."""
        try:
            self.from_keras_2 = str(entry.get("keras_version")).startswith("2")
            model = self.layer(entry)
            native = model.unwrap()
            # Neither an `.h5` file nor a config by hand has an input to build a subclass for.
            lacks_input = self.is_legacy or entry.keys() == {"class_name", "config"}
            stays = lacks_input and isinstance(native, Model) and is_subclassed(self.rt, native)
            stays = stays or (self._builds_itself(model) and bool(entry.get("build_config")))
            if isinstance(native, Model) and not native.is_built(self.rt) and not stays:
                self._build(model, entry)
        except _MALFORMED as error:
            raise UnknownModel("the model's config is not understood") from error
        return model

    def skips_compile(self, model: Value) -> bool:
        """From a `.keras` file, Keras 3 does not call a `compile` of the program's. It warns."""
        native = model.unwrap()
        if not isinstance(native, Model) or self.is_legacy or not self.is_keras_3:
            return False
        return bool(native.user_method("compile")) and not native.user_method("compile_from_config")

    def check_parts(self, model: Json) -> None:
        """However they are connected, the file has the weights for layers that come back alike."""
        self.from_keras_2 = str(model.get("keras_version")).startswith("2")
        try:
            with self.doubting():
                self._trust_libraries([entry for entry in model[PARTS] if LIBRARY in entry])
            for entry in (entry for entry in model[PARTS] if LIBRARY not in entry):
                if _is_operation(entry):
                    self._operation(entry)
                elif ON_TRUST in entry:
                    with self.doubting():
                        self._trust(entry)
                else:
                    self._check_alike(entry, self.layer(entry))
        except Refused as refused:
            if model[HAS_EACH]:
                raise
            raise UnknownModel(refused.rejection.reason) from refused
        except _MALFORMED as error:
            raise UnknownModel("the model's config is not understood") from error
        self.doubts += (each.message for each in self.forgotten)

    def _check_alike(self, entry: Json, made: Value) -> None:
        name, config = entry["class_name"], entry["config"]
        if config.get("trainable") is False and self.is_keras_3 and not self.is_legacy:
            raise UnknownModel("the optimizer's state may be for layers that were frozen since")
        if CLASS not in entry:
            # An initializer and its like are found like a loss, and decide no weight's shape.
            shaping = {
                k: v for k, v in config.items() if k.endswith("activation") or not is_part(k)
            }
            if has_own_code(entry | {"config": shaping}):
                raise UnknownModel(f"it is not known whether `{name}` comes back as it was")
            return
        cls, again = identify(self.rt, self._class(entry)), plain_json(self.rt, made)["config"]
        is_same = cls is not None and cls == identity_in(entry[CLASS]) and not cls.premises
        if not is_same or has_own_code(list(config.values())):
            raise UnknownModel(f"it is not known whether both runs have the same `{name}`")
        for key in config.keys() - {"name", "trainable", "dtype"}:
            before = list(unknowns_in(config[key]))
            if None in before or before != list(unknowns_in(again.get(key))):
                raise UnknownModel(f"`{name}` may come back with another value of `{key}`")

    def _trust_libraries(self, entries: list[Json]) -> None:
        """The custom objects have the library's own table, or else each of its classes."""
        libraries = sorted({entry[LIBRARY] for entry in entries})
        whole = [each for each in libraries if custom_objects.set_aside_table(self.rt, each)]
        for entry in entries:
            library, name = entry[LIBRARY], entry["class_name"]
            found = custom_objects.find(self.rt, name.rpartition(".")[2])
            if library in whole:
                clause = (
                    f"the custom objects of `{library}` bring its layers back, and change no others"
                )
            elif isinstance(found, External) and found.name == name:
                clause = f"`{name}` comes back as it was"
            else:
                raise UnknownModel(f"it is not known whether Keras finds `{name or library}`")
            self.assumed[clause] = None

    def _trust(self, entry: Json) -> None:
        cls, name = self._class(entry), entry["class_name"]
        if not isinstance(cls, Class) or code_of(cls) != identity_in(entry[ON_TRUST]):
            raise UnknownModel(f"it is not known whether both runs have the same `{name}`")
        self.assumed[f"`{name}`, whose base class is not modelled, comes back as it was"] = None

    def _build(self, model: Value, entry: Json) -> None:
        """Keras calls a model on the shape that it was first called on."""
        stored = (entry.get("build_config") or {}).get("input_shape")
        stored = stored or entry["config"].get("build_input_shape")
        if not stored or stored == UNKNOWN:
            raise UnknownModel("it is not known which input the model was built for")
        self.rt.invoke(model, "build_from_config", Dict.of({"input_shape": self.value(stored)}))

    def _builds_itself(self, layer: Value) -> bool:
        """Only a `.keras` file has the config for a `build_from_config` of the program's."""
        native = layer.unwrap()
        is_own = isinstance(native, KerasLayer) and native.user_method("build_from_config")
        return bool(is_own) and not self.is_legacy

    def _build_from_config(self, layer: Value, entry: Json) -> None:
        stored, rt = entry.get("build_config"), self.rt
        if stored in (UNKNOWN, OPAQUE):
            raise UnknownModel(f"the build config of `{entry['class_name']}` is not known")
        if stored and not (self.is_keras_3 and rt.getattr(layer, "built").truth(rt)):
            rt.invoke(layer, "build_from_config", self.value(stored))

    def _library(self, name: str) -> Value:
        return self.rt.library.resolve(self.rt, f"{self.package}.{name}")

    def layer(self, entry: Json) -> Value:
        name, config = entry["class_name"], entry.get("config", UNKNOWN)
        self._check_dialect(entry)
        cls = self._class(entry)
        if config in (UNKNOWN, OPAQUE):
            raise UnknownModel(f"the config of `{name}` is not known")
        if isinstance(cls, Class):
            made = self._custom(cls, entry)
            if self._builds_itself(made):
                self._build_from_config(made, entry)
            return made
        if name == "Sequential":
            return self._sequential(config)
        if name in ("Functional", "Model"):
            return self._functional(config)
        if name == "Lambda":
            return self._lambda(config)
        blank = cls.make() if isinstance(cls, NativeClass) else None
        if not isinstance(blank, KerasLayer):
            raise UnknownModel(f"the layer `{name}` is not modelled")
        return cls.call(self.rt, (), self._arguments(blank, config))

    def _check_dialect(self, entry: Json) -> None:
        if not (self.from_keras_2 and is_keras_3(self.rt, self.package)):
            return
        name, module = entry["class_name"], entry.get("module") or ""
        if name in OPERATIONS:
            raise Refused(rejections.from_keras_2("TensorFlow ops as layers"))
        if module.startswith("keras.src.engine."):
            raise Refused(rejections.from_keras_2(f"the module {module}"))
        config = entry["config"]
        is_layer = module == "keras.layers" and name != "InputLayer"
        if is_layer and "batch_input_shape" in config and not self.is_legacy:
            raise Refused(rejections.from_keras_2(f"the argument `batch_input_shape` of {name}"))
        # A config that is worked out from source lacks the arguments that have their defaults.
        argument = _DROPPED_IN_3.get(name)
        if argument and (argument in config or self.is_predicted):
            raise Refused(rejections.from_keras_2(f"the argument `{argument}` of {name}"))
        if name in _CHANGED_IN_3:
            raise UnknownModel(f"Keras 3 may not read Keras 2's config of `{name}`")

    def _class(self, entry: Json) -> Value:
        found = self.find(entry, is_layer=True)
        if found is not None and not isinstance(found, Class | NativeClass):
            raise UnknownModel(f"it is not known which class `{entry['class_name']}` is")
        return found or self._library(f"layers.{entry['class_name']}")

    @contextmanager
    def doubting(self) -> Iterator[None]:
        """For a check that has no bearing on the weights, so that those are still compared."""
        try:
            yield
        except UnknownModel as doubt:
            self.doubts.append(str(doubt))
        except _MALFORMED:
            self.doubts.append("the model's config is not understood")

    def _custom(self, cls: Class, entry: Json) -> Value:
        config, left_out = entry["config"], entry.get(LEFT_OUT, {})
        if self.is_traced:
            raise UnknownModel(f"Keras may revive `{cls.name}` from its traces")
        if "input_layers" in config and self.is_keras_3 and stores_graph(cls):
            return self._functional(config, cls)
        arguments = {name: self.value(each) for name, each in config.items()}
        if "dtype" in config:
            arguments["dtype"] = self.value(_policy_name(config["dtype"]))
        if cls.lookup("from_config"):
            made = self.rt.invoke(cls, "from_config", Dict.of(arguments))
            self._doubt_objects(cls, config)
        elif any(objects_in(list(config.values()))):
            self._refuse_serialized_layers(cls, config)
            raise UnknownModel(
                f"the config of `{cls.name}` holds objects that it does not deserialize"
            )
        else:
            constructors.check_constructor(cls, set(arguments))
            made = self._construct(cls, config, arguments)
        if isinstance(layer := made.unwrap(), KerasLayer):
            if isinstance(layer, Model) and layer.is_functional(self.rt) and self.is_keras_3:
                constructors.check_graph_arguments(self.rt, layer, config)
            else:
                constructors.check_base_arguments(layer, config)
            now = {
                n: plain_json(self.rt, v) for n, v in layer.own_arguments.items() if n in left_out
            }
            with self.doubting():
                self.forgotten += filter(None, [constructors.forgotten(layer, left_out, now)])
                constructors.check_round_trip(layer, config, plain_json(self.rt, made)["config"])
            self.forgotten += filter(None, [constructors.altered(layer, entry.get(STATE, {}))])
        for name in () if self.is_predicted else constructors.defaulted(cls, config):
            self.assumed[f"`{cls.name}` was made with the default of `{name}`"] = None
        return made

    def _construct(self, cls: Class, config: Json, arguments: dict[str, Value]) -> Value:
        with self.rt.findings.presuming() as clauses:
            made = cls.call(self.rt, (), arguments)
        if clauses and (read := constructors.read_from_dict(cls, config)):
            again = Builtin(cls.name, lambda rt: cls.call(rt, (), arguments))
            if self.rt.paths.unless_raised("AttributeError", again) is None:
                raise Refused(rejections.left_as_dict(cls.name, *read))
        return made

    @contextmanager
    def doubting_errors(self) -> Iterator[None]:
        """Elsewhere a line that seems to raise is assumed not to. For a load, that is the point."""
        with self.rt.findings.presuming() as clauses:
            yield
        for place, found, error in (each.partition(" raises no ") for each in clauses):
            if found:
                self.doubts.append(f"{place} may raise {error} when the model is built again")

    def _refuse_serialized_layers(self, cls: Class, config: Json) -> None:
        for name, each in config.items() if self.is_keras_3 and not self.is_legacy else ():
            if _is_layer(each) and constructors.is_called_as_given(cls, name):
                raise Refused(rejections.left_serialized(cls.name, name))

    def _doubt_objects(self, cls: Class, config: Json) -> None:
        """What a `from_config` does with layers is followed, unlike what it does with the rest."""
        for entry in objects_in(list(config.values())):
            inner = entry.get("config")
            if not (isinstance(inner, dict) and "trainable" in inner):
                self.doubts.append(f"it is not known whether `{cls.name}` gets its objects back")

    def _arguments(self, blank: KerasLayer, config: Json) -> dict[str, Value]:
        """A config also has the defaults of arguments that have no model."""
        known = blank.signature.keywords
        for name, each in config.items():
            if is_part(name) and not _is_layer(each):
                with self.doubting():
                    self.check_layer_part(each)
            elif is_object(each) and each["class_name"] == "function":
                with self.doubting():
                    self.check_function_argument(each)
        config = config | {"dtype": _policy_name(config.get("dtype"))}
        return {
            name: self._nested(each) if name in _NESTED else self.value(each)
            for name, each in config.items()
            if (name in known or each not in (None, False)) and name != "weights"
        }

    def _nested(self, data: Json) -> Value:
        if isinstance(data, list):
            return List(map(self._nested, data))
        if not is_object(data):
            return self.value(data)
        if data["class_name"] == "function":
            return custom_objects.find(self.rt, str(data.get("registered_name"))) or Unknown(
                exists=True
            )
        return self.layer(data) if _is_layer(data) else Unknown(exists=True)

    def _lambda(self, config: Json) -> Value:
        """Its code is not followed. The layers after it record the shape that it gives."""
        with self.doubting():
            self.check_lambda(config)
        model = ignoring("**kwargs")(lambda rt, x: tensor(rt, None, None, [x]))
        blind = Builtin("keras.layers.Lambda", model)
        name = self.value(config.get("name"))
        return self.rt.call(self._library("layers.Lambda"), blind, name=name)

    def _sequential(self, config: Json) -> Value:
        rt = self.rt
        # Before Keras 2.2.3 the config is just the list.
        config = {"layers": config} if isinstance(config, list) else config
        model = rt.call(self._library("Sequential"), name=self.value(config.get("name")))
        native = model.unwrap()
        for entry in config["layers"]:
            if entry["class_name"] == "InputLayer":
                rt.invoke(model, "add", input_of(rt, self.package, entry["config"]))
                continue
            if isinstance(native, KerasLayer) and isinstance(
                last := native.option("output"), Tensor
            ):
                last.shape = last.shape or recorded_shape(entry)
            rt.invoke(model, "add", self.layer(entry))
        return self._freeze(model, config)

    def _functional(self, config: Json, cls: Class | None = None) -> Value:
        wiring = Wiring(self.rt, self.value)
        for entry in config["layers"]:
            if entry["class_name"] == "InputLayer":
                wiring.add_input(entry, input_of(self.rt, self.package, entry["config"]))
            elif _is_operation(entry):
                wiring.add(entry, self._operation(entry))
            else:
                wiring.add(entry, self.layer(entry))
        if not wiring.connect():
            raise UnknownModel("the graph in the model's config is not understood")
        ends = {f"{end}s": wiring.ends(config[f"{end}_layers"]) for end in ("input", "output")}
        name = self.value(config.get("name"))
        return self._freeze(self.rt.call(cls or self._library("Model"), **ends, name=name), config)

    def _operation(self, entry: Json) -> Value | None:
        """Keras 2 records which function it is, where Keras 3 records the shapes."""
        self._check_dialect(entry)
        if self.is_legacy and is_keras_3(self.rt, self.package):
            raise UnknownModel("Keras 3 may not read back the ops of a model from an .h5 file")
        name = entry["config"].get("function", "") if entry["class_name"] == "TFOpLambda" else ""
        return self.rt.library.find(self.rt, f"tf.{name.removeprefix('__operators__.')}")

    def _freeze(self, model: Value, config: Json) -> Value:
        """Its layers have configs of their own, so this does not pass on to them."""
        if config.get("trainable") is False and isinstance(native := model.unwrap(), Model):
            self.rt.heap.write(native.attributes, "trainable", lift(False))
        return model

    def value(self, data: Json) -> Value:
        if isinstance(data, list):
            return List(map(self.value, data))
        if not isinstance(data, dict):
            return lift(data)
        if data in (UNKNOWN, OPAQUE, ARRAY):
            identity = identity_in(data)
            return Unknown().labelled(identity) if identity else Unknown()
        if data.get("class_name") == "__tuple__":
            items = data["items"] if "items" in data else data["config"]["value"]
            return Tuple(map(self.value, items))
        return Dict.of({name: self.value(each) for name, each in data.items()})


def _is_layer(data: Json) -> bool:
    config = data.get("config") if is_object(data) else None
    return isinstance(config, dict) and (config == UNKNOWN or "name" in config)


def _is_operation(entry: Json) -> bool:
    return entry["class_name"] in OPERATIONS or ".ops." in (entry.get("module") or "")


def _policy_name(dtype: Json) -> Json:
    is_policy = isinstance(dtype, dict) and "config" in dtype
    return dtype["config"]["name"] if is_policy else dtype
