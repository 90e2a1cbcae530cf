"""A model's config without its weights, and the model that is built from one."""

import json
from contextlib import suppress

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import ConfigRead, Matching, Rejection, UnknownModelFile
from tflint_ckpt.core.identity import Repeats
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Load
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import custom_objects, locked, rejections, transfer
from tflint_ckpt.frameworks.keras.saving.custom_objects import CustomObjects
from tflint_ckpt.frameworks.keras.saving.deserializing import ModelBuilder
from tflint_ckpt.frameworks.keras.saving.hdf5 import datasets
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, UnknownModel
from tflint_ckpt.frameworks.keras.saving.serializing import describe, plain_json
from tflint_ckpt.frameworks.keras.saving.stored import stored_at
from tflint_ckpt.frameworks.keras.saving.stored_config import (
    PARTS,
    UNKNOWN,
    WEIGHTS_OF,
    Json,
    Weighed,
    has_lambda,
)
from tflint_ckpt.frameworks.keras.saving.whole_model import unknown_model
from tflint_ckpt.frameworks.keras.versions import (
    PACKAGES,
    in_packages,
    is_keras_3,
    is_multi_backend,
)
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, origins_of, string
from tflint_ckpt.libraries.settings.documents import Blueprint
from tflint_ckpt.libraries.settings.documents import stored_at as document_at
from tflint_ckpt.libraries.stdlib.file_objects import Serialized, config_text

models = Models()

_DESERIALIZERS = (
    "layers.deserialize",
    "saving.deserialize_keras_object",
    "utils.deserialize_keras_object",
    "models.model_from_config",
)
_MODEL_CLASSES = ("Sequential", "Functional", "Model")
_LEAVE_LAYERS = ("summary", "compile")


class RebuiltModel(Unknown):
    """Its graph is not known, but each of its layers came back as it was."""

    def __init__(self, builder: ModelBuilder, original: Weighed) -> None:
        super().__init__(exists=True, library="keras")
        self.intact = Cell(True, min)
        self.source: ConfigRead | None = None
        self._original, self._assumed = original.inventory, tuple(builder.assumed)
        self._reads_only_hdf5 = is_multi_backend(builder.rt, builder.package)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "load_weights" and self.is_intact:
            return Builtin("keras.Model.load_weights", self._load_weights)
        if name in _LEAVE_LAYERS:
            return Unknown(library=self.library, member=name)
        return super().attribute(rt, name)

    def _load_weights(self, rt: Runtime, filepath: Value, *args: Value, **options: Value) -> None:
        name, stored = filepath.text(rt), stored_at(rt, filepath)
        is_hdf5 = name.endswith(transfer.HDF5) and not name.endswith(transfer.WEIGHTS)
        is_hdf5 |= transfer.has_unknown_suffix(name) and bool(
            stored and stored.matching is Matching.ORDER
        )
        is_hdf5 |= self._reads_only_hdf5
        if is_hdf5 and all(each.truth(rt) is False for each in (*args, *options.values())):
            fields = {"described": self._original, "rebuilt_from": self.source}
            transfer.read_unknown(rt, filepath, Matching.ORDER, self._assumed, **fields)
        else:
            why = "the graph of the model that is built from a config is not known"
            transfer.unverified_load(rt, filepath, Matching.ORDER, why)


@models.function("tf.keras.Model.to_json", ignores="**kwargs")
def to_json(rt: Runtime, model: KerasLayer) -> Value:
    config = describe(rt, model, by_parts=_has_nameless_size(rt, model))
    if PARTS in config and isinstance(model, Model):
        inventory = datasets(rt, model, Matching.ORDER).inventory
        config[WEIGHTS_OF] = Weighed(inventory.without(inventory.remote))
    return Serialized(config)


def _has_nameless_size(rt: Runtime, model: KerasLayer) -> bool:
    """Nothing would tie such a size in a model that is built again to the one in the weights."""
    weights = (each for each in model.all_weights(rt).all if isinstance(each, VariableValue))
    shapes = (each.record.shape or () for each in weights if each.record)
    unknown = (dim.identity for shape in shapes for dim in shape if dim.size is None)
    return any(each is None or each.repeats is not Repeats.ALWAYS for each in unknown)


def model_from_json(package: str, rt: Runtime, text: Value, objects: Value) -> Value:
    paths = {origin.name for origin in text.origins if origin.source is Source.DATA}
    rt.disk.sought.update(paths)
    source = ConfigRead(rt.location, min(paths, default=HOLE).replace("*", HOLE))
    locked.try_locked(rt, package, source.path, objects)
    written = [each for path, each in rt.disk.past.documents.items() if path in paths]
    if written and rt.command.discovered and isinstance(text, Const):
        rt.gap("it is not known whether this reads the committed config, or one that a run writes")
    is_saved = bool(written)
    try:
        config = written[-1] if written else json.loads(text.text(rt))
    except (ValueError, RecursionError):
        config = _presumed_config(rt, source.path) if paths else UNKNOWN
        is_saved = bool(paths)
    # What `get_config` gives lacks the name of the model's class.
    config = UNKNOWN if isinstance(config, Blueprint) else config
    with custom_objects.in_scope(rt, objects):
        if isinstance(config, dict) and (rejection := _json_refusal(package, rt, config)):
            transfer.refuse_load(rt, string(source.path), rejection)
    model = _build(package, rt, config, objects)
    if is_saved and isinstance(model, RebuiltModel):
        model.source = source
    elif is_saved:
        locked.note_rebuilt(rt, model, source)
    return model


def _json_refusal(package: str, rt: Runtime, config: Json) -> Rejection | None:
    """What `model_from_json` refuses, although `load_model` takes it from an `.h5` file."""
    name = config.get("class_name")
    is_old = str(config.get("keras_version")).startswith("2") and "module" not in config
    if is_old and name in _MODEL_CLASSES and is_keras_3(rt, package):
        if custom_objects.find(rt, name) is None:
            return rejections.from_keras_2(f"the class `{name}` without its module")
        rt.gap("Keras 3 may not read the JSON of Keras 2")
    if has_lambda(config) and not rt.state(CustomObjects).allows_lambdas:
        is_safe = not is_multi_backend(rt, package) and rt.has(Behaviour.HAS_KERAS_ARCHIVE)
        return rejections.UNSAFE_JSON if is_safe else None
    return None


def _presumed_config(rt: Runtime, path: str) -> Json:
    rt.emit(UnknownModelFile, path=path)
    return rt.disk.past.presumed.get(Load(rt.location, path), UNKNOWN)


def _entry(package: str, rt: Runtime, value: Value) -> Json:
    """A class's name and its config, which may be a file that another run has written."""
    entry = plain_json(rt, value)
    config = value.lookup(rt, Const("config")) if isinstance(value, Dict) else None
    if config is None or (path := _file_of(rt, config)) is None:
        return entry
    if isinstance(config, Unknown):
        rt.disk.sought.add(path)
    stored = document_at(rt, path) or _presumed_config(rt, path)
    if not isinstance(stored, Blueprint):
        return UNKNOWN
    # From a config that has been JSON, Keras 3 leaves a `Sequential` unbuilt.
    readers = {
        "Functional": "Model",
        "Sequential": None if is_keras_3(rt, package) else "Sequential",
    }
    return stored if readers.get(str(stored["class_name"])) == entry["class_name"] else UNKNOWN


def _file_of(rt: Runtime, config: Value) -> str | None:
    """The file whose whole content it is. A committed one is replaced by the next training."""
    if isinstance(config, Unknown):
        return config.parsed_from if config.is_intact else None
    data = plain_json(rt, config)
    if not isinstance(data, dict) or "layers" not in data:
        return None
    files = {
        origin.location.path if origin.source is Source.CONFIG and origin.location else origin.name
        for origin in origins_of(config)
        if origin.source in (Source.CONFIG, Source.DATA)
    }
    for path in sorted(files):
        with suppress(ValueError):
            if json.loads(config_text(rt, path) or "") == data:
                return path
    return None


def _build(package: str, rt: Runtime, config: Json, objects: Value) -> Value:
    builder = ModelBuilder(rt, package)
    with suppress(Refused, UnknownModel), custom_objects.in_scope(rt, objects):
        if isinstance(config, dict) and isinstance(original := config.get(WEIGHTS_OF), Weighed):
            return _by_parts(builder, config, original)
        model = builder.model(config)
        for why in (*builder.doubts, *(each.message for each in builder.forgotten)):
            rt.gap(why)
        return model
    return unknown_model(rt)


def _by_parts(builder: ModelBuilder, config: Json, original: Weighed) -> Value:
    with builder.rt.findings.without_gaps():
        builder.check_parts(config)
    unknown = unknown_model(builder.rt)
    return unknown if builder.doubts else RebuiltModel(builder, original)


@models.function(
    *in_packages(
        "layers.serialize", "saving.serialize_keras_object", "utils.serialize_keras_object"
    ),
    ignores="**kwargs",
)
def serialize(rt: Runtime, obj: Value) -> Value:
    return ModelBuilder(rt, PACKAGES[0]).value(plain_json(rt, obj))


def _define(package: str) -> None:
    @models.function(*(f"{package}.{name}" for name in _DESERIALIZERS), ignores="**kwargs")
    def deserialize(rt: Runtime, config: Value, custom_objects: Value = NONE) -> Value:
        return _build(package, rt, _entry(package, rt, config), custom_objects)

    @models.function(f"{package}.models.model_from_json")
    def from_json(rt: Runtime, json_string: Value, custom_objects: Value = NONE) -> Value:
        return model_from_json(package, rt, json_string, custom_objects)


for _package in PACKAGES:
    _define(_package)
