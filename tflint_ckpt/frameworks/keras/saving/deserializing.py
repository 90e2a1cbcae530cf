"""Building a model again from its JSON, by calling the classes that it names."""

from collections.abc import Callable
from dataclasses import dataclass

from tflint_ckpt.core.events import Rejection
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import custom_objects, rejections
from tflint_ckpt.frameworks.keras.saving.hdf5 import is_subclassed
from tflint_ckpt.frameworks.keras.saving.rejections import Refused
from tflint_ckpt.frameworks.keras.saving.serializing import OPERATIONS, OWN, UNKNOWN, Json
from tflint_ckpt.frameworks.keras.saving.wiring import Wiring, input_of, recorded_shape
from tflint_ckpt.frameworks.keras.versions import is_keras_3
from tflint_ckpt.interpreter.containers import Dict, List, Tuple, lift
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.objects import Class
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import ignoring
from tflint_ckpt.interpreter.values import Unknown, Value

_LIBRARIES = ("keras", "tf_keras", "tensorflow")
_NESTED = ("layer", "backward_layer", "cell", "cells", "activation")
"""The arguments that built-in layers deserialize."""
_DROPPED_IN_3: dict[str, Callable[[str, str, bool], bool]] = {
    "batch_input_shape": lambda name, module, is_legacy: (
        module == "keras.layers" and name != "InputLayer" and not is_legacy
    ),
    "time_major": lambda name, *_: name in ("LSTM", "GRU", "SimpleRNN"),
}
"""Whether Keras 3 refuses each, given a layer's class and module, and whether the file is `.h5`."""
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class UnknownModel(Exception):
    """It is not known what Keras builds. The argument says why."""


@dataclass
class ModelBuilder:
    rt: Runtime
    package: str
    refuses_lambdas: bool = False
    is_traced: bool = False
    """A SavedModel also stores traces, which stand in for a class that cannot be called."""
    is_legacy: bool = False
    """It comes from an `.h5` file."""
    from_keras_2: bool = False

    def model(self, entry: Json) -> Value:
        """Raises `Refused` or `Lost`."""
        try:
            self.from_keras_2 = str(entry.get("keras_version")).startswith("2")
            model = self.layer(entry)
            native = model.unwrap()
            # An `.h5` file records no input for a subclassed model, which therefore stays unbuilt.
            stays = self.is_legacy and isinstance(native, Model) and is_subclassed(self.rt, native)
            if isinstance(native, Model) and not native.is_built(self.rt) and not stays:
                self._build(model, entry)
        except _MALFORMED as error:
            raise UnknownModel("the model's config is not understood") from error
        return model

    def _build(self, model: Value, entry: Json) -> None:
        """Keras calls a model on the shape that it was first called on."""
        stored = (entry.get("build_config") or {}).get("input_shape")
        stored = stored or entry["config"].get("build_input_shape")
        if not stored or stored == UNKNOWN:
            raise UnknownModel("it is not known which input the model was built for")
        self.rt.invoke(model, "build_from_config", Dict.of({"input_shape": self.value(stored)}))

    def _library(self, name: str) -> Value:
        return self.rt.library.resolve(self.rt, f"{self.package}.{name}")

    def layer(self, entry: Json) -> Value:
        name, config = entry["class_name"], entry.get("config", UNKNOWN)
        self._check_dialect(entry)
        cls = self._class(entry)
        if config == UNKNOWN:
            raise UnknownModel(f"the config of `{name}` is not known")
        if isinstance(cls, Class):
            return self._custom(cls, config)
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
        for argument, applies in _DROPPED_IN_3.items():
            if argument in entry["config"] and applies(name, module, self.is_legacy):
                raise Refused(rejections.from_keras_2(f"the argument `{argument}` of {name}"))

    def _class(self, entry: Json) -> Value:
        name = entry.get("registered_name") or entry["class_name"]
        if found := custom_objects.find(self.rt, name):
            if not isinstance(found, Class | NativeClass):
                raise UnknownModel(f"it is not known which class `{name}` is")
            return found
        if _is_own(entry, name):
            raise self._unregistered(name)
        return self._library(f"layers.{entry['class_name']}")

    def _unregistered(self, name: str) -> Exception:
        """Code that was not followed may have registered it."""
        is_near = custom_objects.find(self.rt, name.rpartition(">")[2]) is not None
        if self.is_traced or is_near or self.rt.findings.path_gaps:
            return UnknownModel(f"it is not known what Keras builds for `{name}`")
        return Refused(rejections.unregistered(name.rpartition(">")[2]))

    def function(self, entry: Json) -> Value:
        name = entry["registered_name"]
        if found := custom_objects.find(self.rt, name):
            return found
        raise self._unregistered(name)

    def _custom(self, cls: Class, config: Json) -> Value:
        if self.is_traced:
            raise UnknownModel(f"Keras may revive `{cls.name}` from its traces")
        arguments = {name: self.value(each) for name, each in config.items()}
        if "dtype" in config:
            arguments["dtype"] = self.value(_policy_name(config["dtype"]))
        if cls.lookup("from_config"):
            return self.rt.invoke(cls, "from_config", Dict.of(arguments))
        if any(map(_holds_object, config.values())):
            raise UnknownModel(
                f"the config of `{cls.name}` holds objects that it does not deserialize"
            )
        if isinstance(init := cls.lookup("__init__"), Function) and (
            rejection := _constructor_mismatch(cls.name, init, set(arguments))
        ):
            raise Refused(rejection)
        return cls.call(self.rt, (), arguments)

    def _arguments(self, blank: KerasLayer, config: Json) -> dict[str, Value]:
        """A config also has the defaults of arguments that have no model."""
        known = blank.signature.keywords
        config = config | {"dtype": _policy_name(config.get("dtype"))}
        return {
            name: self._nested(each) if name in _NESTED else self.value(each)
            for name, each in config.items()
            if (name in known or each not in (None, False)) and name != "weights"
        }

    def _nested(self, data: Json) -> Value:
        if isinstance(data, list):
            return List(map(self._nested, data))
        if not _holds_object(data):
            return self.value(data)
        if data["class_name"] == "function":
            return self.function(data) if OWN in data else Unknown(exists=True)
        return self.layer(data)

    def _lambda(self, config: Json) -> Value:
        """Its code is not followed. The layers after it record the shape that it gives."""
        function = config.get("function")
        is_code = isinstance(function, dict) and (
            function["class_name"] == "__lambda__" or function.get("config") == "<lambda>"
        )
        if is_code and self.refuses_lambdas:
            raise Refused(rejections.UNSAFE_LAMBDA)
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

    def _functional(self, config: Json) -> Value:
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
        ends = (wiring.ends(config[end]) for end in ("input_layers", "output_layers"))
        model = self.rt.call(self._library("Model"), *ends, name=self.value(config.get("name")))
        return self._freeze(model, config)

    def _operation(self, entry: Json) -> Value | None:
        """Keras 2 records which function it is, where Keras 3 records the shapes."""
        self._check_dialect(entry)
        if self.is_legacy and is_keras_3(self.rt, self.package):
            raise UnknownModel("Keras 3 may not read back the ops of a model from an .h5 file")
        name = entry["config"].get("function", "") if entry["class_name"] == "TFOpLambda" else ""
        return self.rt.library.find(self.rt, f"tf.{name.removeprefix('__operators__.')}")

    def _freeze(self, model: Value, config: Json) -> Value:
        """Its layers have configs of their own, so this does not pass on to them."""
        if config.get("trainable") is False and isinstance(model, Model):
            self.rt.heap.write(model.attributes, "trainable", lift(False))
        return model

    def value(self, data: Json) -> Value:
        if isinstance(data, list):
            return List(map(self.value, data))
        if not isinstance(data, dict):
            return lift(data)
        if data == UNKNOWN:
            return Unknown()
        if data.get("class_name") == "__tuple__":
            items = data["items"] if "items" in data else data["config"]["value"]
            return Tuple(map(self.value, items))
        return Dict.of({name: self.value(each) for name, each in data.items()})


def _is_own(entry: Json, name: str) -> bool:
    """A name with a package may also be registered by a library that has no model."""
    module = (entry.get("module") or "").partition(".")[0]
    is_foreign = "module" in entry and not module.startswith(_LIBRARIES)
    return OWN in entry or (is_foreign and ">" not in name and bool(entry.get("registered_name")))


def _is_operation(entry: Json) -> bool:
    return entry["class_name"] in OPERATIONS or ".ops." in (entry.get("module") or "")


def _policy_name(dtype: Json) -> Json:
    is_policy = isinstance(dtype, dict) and dtype != UNKNOWN
    return dtype["config"]["name"] if is_policy else dtype


def _holds_object(data: Json) -> bool:
    if not isinstance(data, dict) or data == UNKNOWN:
        return False
    return data.get("class_name", "__tuple__") not in ("__tuple__", "DTypePolicy", "Policy")


def _constructor_mismatch(name: str, init: Function, given: set[str]) -> Rejection | None:
    taken = init.parameters[1:]
    if missing := [each for each in taken if each not in given and each not in init.defaults]:
        return rejections.unfit_config(name, missing[0], missing=True)
    if not init.node.args.kwarg and (surplus := sorted(given.difference(taken))):
        return rejections.unfit_config(name, surplus[0], missing=False)
    return None
