"""Whether the loading program finds the classes and functions that a config names."""

from dataclasses import dataclass

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.frameworks.base.imports import ADDONS
from tflint_ckpt.frameworks.keras.optimizer_slots import ADDONS_ALGORITHMS
from tflint_ckpt.frameworks.keras.saving import custom_objects, rejections
from tflint_ckpt.frameworks.keras.saving.constructors import check_constructor
from tflint_ckpt.frameworks.keras.saving.part_names import SHORT_NAMES, is_built_in
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, UnknownModel
from tflint_ckpt.frameworks.keras.saving.stored_config import (
    CODE,
    OPAQUE,
    OWN,
    UNKNOWN,
    Json,
    is_object,
    objects_in,
)
from tflint_ckpt.frameworks.keras.versions import is_keras_3, is_multi_backend
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.native import NativeClass
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports
from tflint_ckpt.interpreter.values import Value

_KERAS = ("keras", "tf_keras", "tensorflow.python.keras")
_LAMBDA = "<lambda>"


@dataclass
class PartFinder:
    """Its checks raise `Refused` for what fails, and `UnknownModel` for what may."""

    rt: Runtime
    package: str
    refuses_lambdas: bool = False
    is_traced: bool = False
    """A SavedModel also stores traces, which stand in for a class that cannot be called."""
    is_legacy: bool = False
    """It comes from an `.h5` file."""

    @property
    def is_keras_3(self) -> bool:
        return is_keras_3(self.rt, self.package)

    def find(self, entry: Json, *, is_layer: bool = False) -> Value | None:
        """The custom object that it names, or None for what may be Keras's own."""
        name = _name(entry)
        if found := custom_objects.find(self.rt, name):
            return found
        if name.startswith(custom_objects.ADDONS_PREFIX) and OWN not in entry:
            raise UnknownModel(f"`{name}` lacks an import of `{ADDONS}`, or is not modelled")
        if not (_is_own(entry, name) or self._is_registered_by_project(entry, name)):
            return None
        if self._may_import(entry) and not (is_layer and self.is_legacy):
            raise UnknownModel(f"Keras finds `{name}` only if it can import its module")
        raise self._unregistered(name)

    def _is_registered_by_project(self, entry: Json, name: str) -> bool:
        """A real file tells by a class's module that no library will register it."""
        module = entry.get("module")
        if ">" not in name or not isinstance(module, str) or _is_kerass(entry):
            return False
        return self.is_keras_3 and (module == "__main__" or self.rt.code.has_module(module))

    def _may_import(self, entry: Json) -> bool:
        if entry["class_name"] == "function" or entry.get("module") in (None, "__main__"):
            return False
        return self.is_keras_3 and not self.rt.has(Behaviour.IMPORTS_NO_MODULES)

    def _unregistered(self, name: str) -> Exception:
        """Code that was not followed may have registered it."""
        is_near = custom_objects.find(self.rt, name.rpartition(">")[2]) is not None
        if self.is_traced or is_near or self.rt.findings.path_gaps:
            return UnknownModel(f"it is not known what Keras builds for `{name}`")
        return Refused(rejections.unregistered(name.rpartition(">")[2]))

    # Objects other than layers

    def check_part(self, data: Json) -> None:
        """An object, a function or a name, or a structure of them."""
        if data == OPAQUE:
            raise UnknownModel("the model holds an object that Keras may not be able to store")
        if isinstance(data, str):
            self._check_name(data)
        elif is_object(data) and data["class_name"] in ("function", "__lambda__"):
            self._check_function(data)
        elif is_object(data):
            self._check_object(data)
        elif isinstance(data, dict) and data.get("class_name") == "__tuple__":
            self.check_part(data["items"] if "items" in data else data["config"]["value"])
        elif isinstance(data, dict | list) and data != UNKNOWN:
            for each in data.values() if isinstance(data, dict) else data:
                self.check_part(each)

    def _takes_tensorflows(self) -> bool:
        """Whether Keras takes its own function or class of the same name instead."""
        return not (self.is_keras_3 and self.rt.has(Behaviour.TELLS_TENSORFLOW_APART))

    def _check_name(self, name: str) -> None:
        is_known = is_built_in(name, 3 if self.is_keras_3 else 2)
        if not is_known and not custom_objects.find(self.rt, name):
            raise UnknownModel(f"it is not known whether Keras finds `{name}`")

    def _check_function(self, entry: Json) -> None:
        if _is_lambda(entry) and (self.is_keras_3 or not self.is_legacy):
            self._check_code(entry)
        elif _is_tensorflows(entry) and self._takes_tensorflows():
            self._check_name(entry["config"])
        elif self.find(entry) is None and not _is_kerass(entry):
            self._check_name(_name(entry))

    def _check_object(self, entry: Json) -> None:
        name, config = _name(entry), entry.get("config", UNKNOWN)
        if _is_tensorflows(entry) and self._takes_tensorflows():
            return
        is_archive_2 = not self.is_keras_3 and not self.is_legacy
        if is_archive_2 and _is_own(entry, name) and not custom_objects.find(self.rt, name):
            raise UnknownModel(f"Keras 2 may or may not import `{name}` by itself")
        cls = self.find(entry)
        if cls is None and not _is_kerass(entry):
            self._check_name(entry["class_name"])
        elif cls is not None and not _is_tensorflows(entry) and not _is_addons_algorithm(cls, name):
            if not isinstance(cls, Class) or config == UNKNOWN or cls.lookup("from_config"):
                raise UnknownModel(f"it is not known whether `{name}` accepts its config")
            check_constructor(cls, set(config))
        if name.endswith("Wrapper") and isinstance(config.get("fn"), str):
            # Keras 2 wraps the function of a metric, and stores only its name.
            self._check_name(config["fn"])
        for inner in objects_in(config):
            self.check_part(inner)

    def check_layer_part(self, data: Json) -> None:
        self.check_part(data)
        if self.is_keras_3 or not is_object(data) or OWN not in data or _is_tensorflows(data):
            return
        if data["class_name"] == "function" and (_is_lambda(data) or self._garbles_functions()):
            raise UnknownModel(f"Keras 2 may not read `{data['config']}` back into a layer")

    def check_function_argument(self, entry: Json) -> None:
        """Any other function that a built-in layer is given, such as `standardize`."""
        if self.is_legacy or not self.is_keras_3:
            raise UnknownModel(f"Keras may not read `{entry['config']}` back into a layer")
        self.check_part(entry)

    def _garbles_functions(self) -> bool:
        """The releases with both formats write a function to `.h5` as they do to the other."""
        return self.is_legacy and self.rt.has(Behaviour.HAS_WEIGHTS_H5)

    def check_training(self, training: Json) -> None:
        scores = [training.get(key) for key in ("loss", "metrics", "weighted_metrics")]
        if self.is_legacy and self.is_keras_3:
            self._check_short_names(training.get("loss"))
            self._check_legacy_scores(scores)
        else:
            if self.is_traced:
                self._check_untraced([training.get("loss"), training.get("metrics")])
            self.check_part(scores)
        optimizer = training.get("optimizer") or training.get("optimizer_config")
        self.check_part(optimizer)
        if self.is_legacy and not self.is_keras_3 and is_object(optimizer):
            for schedule in objects_in(optimizer.get("config")):
                # Keras 2 stores it without its package.
                self._check_name(schedule["class_name"])

    def _check_untraced(self, scores: Json) -> None:
        """A SavedModel has no trace that could stand in for the function of a loss or a metric."""
        for entry in objects_in(scores):
            if entry["class_name"] == "function" and not _is_lambda(entry):
                PartFinder(self.rt, self.package).find(entry)

    def _check_short_names(self, loss: Json) -> None:
        several = loss.values() if isinstance(loss, dict) and not is_object(loss) else None
        for name in several or (loss if isinstance(loss, list) else [loss]):
            is_short = isinstance(name, str) and name.lower() in SHORT_NAMES
            is_lost = is_short and custom_objects.find(self.rt, name) is None
            if is_lost and not self.rt.has(Behaviour.READS_SHORT_NAMES):
                raise Refused(rejections.short_name(name))

    def _check_legacy_scores(self, data: Json) -> None:
        """An `.h5` file has only a function's name, which the newest Keras 3 looks up late."""
        if isinstance(data, list) or (isinstance(data, dict) and "class_name" not in data):
            for each in data.values() if isinstance(data, dict) else data:
                self._check_legacy_scores(each)
        elif is_object(data) and data["class_name"] == "function" and OWN in data:
            self._check_name(_name(data))
        else:
            self.check_part(data)

    # Code that is stored

    def check_lambda(self, config: Json) -> None:
        """The functions of a `Lambda` layer. Keras 2 stores the code of a `def` too."""
        for key in ("function", "output_shape", "mask"):
            entry = config.get(key)
            if config.get(f"{key}_type") == "lambda":
                self._check_code({})
            elif not is_object(entry):
                if key == "function":
                    raise UnknownModel("the function of a Lambda layer is not known")
            elif self.is_keras_3 or entry == OPAQUE:
                self.check_part(entry)
            elif CODE in entry:
                self._check_code(entry)
            else:
                raise UnknownModel("Keras 2 may not store a library's function in a Lambda layer")
        self.check_part(list(objects_in(config.get("arguments"))))

    def _check_code(self, entry: Json) -> None:
        if self.refuses_lambdas:
            raise Refused(rejections.UNSAFE_LAMBDA)
        if not (code := entry.get(CODE)):
            raise UnknownModel("it is not known which names the stored code of a lambda needs")
        for name in code["globals"]:
            sees = self._sees(name, entry["module"])
            if sees is False and code["surely"] and not self.is_traced:
                raise Refused(rejections.lost_global(name, is_keras_3=self.is_keras_3))
            if not sees:
                raise UnknownModel(f"the stored code of a lambda may not find `{name}`")

    def _sees(self, name: str, module: str) -> bool | None:
        """Keras 2 lends stored code its own globals, the custom objects and a loaded module's."""
        rt = self.rt
        if self.is_keras_3:
            return False
        if name == "np" or custom_objects.find(rt, name):
            return True
        if is_multi_backend(rt, self.package):
            return name == "K" or None
        loaded = (each for _, each in rt.state(Imports).modules.items() if each.name == module)
        if any(each.scope.find(name) or each.starred(rt, name) for each in loaded):
            return True
        if name == "tf":
            return rt.has(Behaviour.LAMBDA_SEES_TF) or None
        # Which of its modules Keras has imported there differs with the release.
        return None if name in _KERASS_GLOBALS or rt.findings.path_gaps else False


_KERASS_GLOBALS = """
    K Layer array_ops backend copy functools generic_utils math_ops nest nn operator ops sys
    tensor_shape textwrap tf_utils warnings activations constraints initializers regularizers
""".split()  # noqa: SIM905


def _name(entry: Json) -> str:
    if entry["class_name"] == "function":
        return str(entry["registered_name"] if OWN in entry else entry["config"])
    return str(entry.get("registered_name") or entry["class_name"])


def _is_addons_algorithm(cls: Value, name: str) -> bool:
    own = name.removeprefix(custom_objects.ADDONS_PREFIX)
    is_addons = isinstance(cls, NativeClass) and cls.name == f"{ADDONS}.optimizers.{own}"
    return is_addons and own in ADDONS_ALGORITHMS


def _is_lambda(entry: Json) -> bool:
    return bool(entry["class_name"] == "__lambda__" or entry.get("config") == _LAMBDA)


def _is_kerass(entry: Json) -> bool:
    return any(f"{entry.get('module')}.".startswith(f"{package}.") for package in _KERAS)


def _is_tensorflows(entry: Json) -> bool:
    return str(entry.get("module")).partition(".")[0] == "tensorflow" and not _is_kerass(entry)


def _is_own(entry: Json, name: str) -> bool:
    """A name with a package may also be registered by a library that has no model."""
    module = (entry.get("module") or "").partition(".")[0]
    is_foreign = "module" in entry and not module.startswith(("keras", "tf_keras", "tensorflow"))
    if module == "builtins" and is_built_in(name, 3):
        return False
    return OWN in entry or (is_foreign and ">" not in name and bool(entry.get("registered_name")))
