"""Saving and loading a whole model: its config together with its weights."""

from functools import partial
from typing import NoReturn, cast

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import ConfigRead, Matching, Rejection, Restore
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.imports import ADDONS
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import (
    custom_objects,
    exported,
    locked,
    rejections,
    transfer,
)
from tflint_ckpt.frameworks.keras.saving.custom_objects import ADDONS_PREFIX, CustomObjects
from tflint_ckpt.frameworks.keras.saving.datasets import is_subclassed
from tflint_ckpt.frameworks.keras.saving.deserializing import ModelBuilder
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, UnknownModel
from tflint_ckpt.frameworks.keras.saving.serializing import describe
from tflint_ckpt.frameworks.keras.saving.stored import StoredFile, stored_at
from tflint_ckpt.frameworks.keras.saving.stored_config import OWN, PARTS, UNKNOWN, Json
from tflint_ckpt.frameworks.keras.saving.transfer import (
    ARCHIVE,
    HDF5,
    has_unknown_suffix,
    is_by_path,
)
from tflint_ckpt.frameworks.keras.versions import PACKAGES, in_packages, is_keras_3, need_keras_2
from tflint_ckpt.frameworks.objects.functions import trace_each
from tflint_ckpt.frameworks.objects.graph import Trackable
from tflint_ckpt.frameworks.objects.transfer import restore_object, save_object
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import Halt, Raised, exception_names
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Const, Unknown, Value, is_none, string

models = Models()

_NO_FILE = (*exception_names("FileNotFoundError"), "ValueError")
"""Which of them it is depends on the release and the format."""


@models.function("tf.keras.Model.save", *in_packages("models.save_model", "saving.save_model"))
def save_model(rt: Runtime, model: Value, filepath: Value, *args: Value, **options: Value) -> None:
    native, name = model.unwrap(), filepath.text(rt)
    if not isinstance(native, Model):
        transfer.unverified_save(
            rt, filepath, "it is not known which model is saved", config=UNKNOWN
        )
        return
    locked.try_as_outsider(rt, native.package, disk.resolve(rt, filepath))
    options |= Signature.parse("overwrite include_optimizer save_format signatures").given(args, {})
    old = (each for each in ("signatures", "options", "save_traces") if each in options)
    if removed := transfer.removed_argument(rt, native.package, "save", old):
        transfer.refuse_save(rt, filepath, removed)
        return
    is_unzipped = options.get("zipped", TRUE).truth(rt) is not True and "zipped" in options
    if not (name.endswith((*HDF5, ARCHIVE)) or has_unknown_suffix(name) or is_unzipped):
        need_keras_2(rt, native.package, "saving a model without a suffix", rejections.MODEL_SUFFIX)
    asked = options.get("save_format", NONE)
    writer = Matching.PATH if is_unzipped else _writer(rt, native, name, asked)
    if isinstance(writer, Rejection):
        transfer.refuse_save(rt, filepath, writer)
        return
    compiled = options.get("include_optimizer", TRUE).truth(rt) is not False
    try:
        strict, is_hdf5 = writer is not Matching.OBJECT, writer is Matching.ORDER
        config = describe(rt, native, compiled=compiled, strict=strict, is_hdf5=is_hdf5)
    except Refused as refused:
        transfer.refuse_save(rt, filepath, refused.rejection)
        return
    if writer is Matching.OBJECT:
        _build_compiled(rt, native)
        signatures = options.get("signatures", NONE)
        trace_each(rt, nest.leaves(signatures).items)
        offer = partial(exported.whole, native, rt, signatures, options.get("save_traces", TRUE))
        save_object(rt, native.owner, filepath, config=config, offer=offer)
    else:
        transfer.write(rt, native, filepath, writer, config)


def _build_compiled(rt: Runtime, model: Model) -> None:
    """Keras 2 makes the metrics of a compiled graph before it exports them, trained or not."""
    network = model.network(rt)
    if network is not None and not is_none(model.option("optimizer")):
        model.measure_loss(rt, network.outputs)
        model.compiled_metrics(rt)


def _writer(rt: Runtime, model: Model, name: str, save_format: Value) -> Matching | Rejection:
    asked = save_format.text(rt)
    if model.is_multi_backend(rt):
        return Matching.ORDER
    if model.is_keras_3(rt):
        if name.endswith(HDF5):
            return Matching.ORDER
        return (
            Matching.PATH
            if name.endswith(ARCHIVE) or has_unknown_suffix(name)
            else rejections.MODEL_SUFFIX
        )
    is_archive = name.endswith(ARCHIVE) if is_none(save_format) else asked.startswith("keras")
    if is_archive and is_by_path(rt, ARCHIVE):
        return Matching.PATH
    is_hdf5 = name.endswith((*HDF5, ARCHIVE)) or asked in ("h5", "hdf5")
    if not is_hdf5 and (not is_none(save_format) or rt.has(Behaviour.DEFAULTS_TO_SAVED_MODEL)):
        return Matching.OBJECT
    if is_subclassed(rt, model):
        return rejections.SUBCLASSED_HDF5
    return rejections.UNBUILT_SAVE if model.is_built(rt) is False else Matching.ORDER


@models.function("tf.keras.Model.export")
def export(rt: Runtime, model: Model, filepath: Value, *args: Value, **options: Value) -> None:
    """The SavedModel holds the weights in one list, and nothing of the model's structure."""
    kind = next(iter(args), options.get("format", NONE))
    if is_none(kind) or kind.text(rt) == "tf_saved_model":
        archive = Trackable()
        archive.attributes["variables"] = List(model.all_weights(rt))
        has_own_inputs = len(args) > 2 or "input_signature" in options
        offer = partial(exported.archive, rt, model, has_own_inputs=has_own_inputs)
        save_object(rt, archive, filepath, offer=offer)


def load_model(
    package: str,
    rt: Runtime,
    filepath: Value,
    objects: Value,
    compiles: Value,
    safe_mode: Value,
    stored: StoredFile | None = None,
) -> Value:
    stored = stored or stored_at(rt, filepath)
    if stored is None and _starts_afresh(rt):
        raise Raised(_NO_FILE, rt.location)
    try:
        if rejection := _refusal(rt, package, filepath, stored):
            raise Refused(rejection)
        if stored is None or not isinstance(stored.config, dict):
            raise UnknownModel("it is not known which model this file holds")
        is_safe = safe_mode.truth(rt) is True and not rt.state(CustomObjects).allows_lambdas
        builder = ModelBuilder(
            rt,
            package,
            refuses_lambdas=is_safe and _has_safe_mode(rt, package, stored.matching),
            is_legacy=stored.matching is Matching.ORDER,
            is_traced=stored.matching is Matching.OBJECT,
            is_predicted=stored.predicted,
        )
        with custom_objects.in_scope(rt, objects):
            if PARTS in stored.config:
                return _by_parts(builder, filepath, stored, compiles.truth(rt))
            with builder.doubting_errors():
                model = builder.model(stored.config)
            wants_training = not builder.skips_compile(model) and compiles.truth(rt)
            training = _training(builder, stored.config, wants_training)
        if not isinstance(native := model.unwrap(), Model):
            raise UnknownModel("it is not known which model `from_config` gives")
        if stored.matching is Matching.PATH and transfer.fills_unbuilt_layer(rt, native, stored):
            raise Refused(rejections.UNBUILT_LAYERS)
        is_empty = native.is_built(rt) is False and not native.all_weights(rt).all
        if builder.is_legacy and is_empty and stored.inventory.variables:
            raise Refused(rejections.SUBCLASSED_LOAD)
    except Refused as refused:
        if stored is None or stored.certain:
            transfer.refuse_load(rt, filepath, refused.rejection)
            return unknown_model(rt)
        return _unverified(rt, filepath, stored, refused.rejection.reason)
    except UnknownModel as lost:
        return _unverified(rt, filepath, stored, str(lost))

    def compile_again() -> None:
        if isinstance(training, dict) and training:
            rt.invoke(model, "compile", _optimizer(builder, training), _loss(training))
            if stored.matching is Matching.PATH or native.is_keras_3(rt):
                rt.invoke(native.option("optimizer"), "build", List(native.split_weights(rt)[0]))

    # Keras 3 builds the optimizer first, and raises when its saved state has other shapes.
    compiles_first = stored.matching is Matching.PATH and native.is_keras_3(rt)
    if compiles_first:
        compile_again()
    fields = {
        "config": stored.config,
        "doubts": tuple(Gap(rt.location, why) for why in dict.fromkeys(builder.doubts)),
        "alteration": next(iter(builder.forgotten), None) if stored.certain else None,
    }
    if stored.matching is Matching.OBJECT:
        if deferral := restore_object(rt, model, filepath).deferral:
            deferral.restore.amend(**fields, deferred=False)
    else:
        transfer.read(rt, native, filepath, stored.matching, builder.assumed, **fields)
    if not compiles_first:
        compile_again()
    return model


def _starts_afresh(rt: Runtime) -> bool:
    """Whether the run is to take the way that the program has for a missing file."""
    is_asked = rt.command.detour is not None and rt.command.detour.is_fresh
    return is_asked and (rt.paths.forked or rt.paths.catches(_NO_FILE))


def _by_parts(
    builder: ModelBuilder, filepath: Value, stored: StoredFile, compiles: bool | None
) -> Value:
    """Load a model of which only the kinds of layers are known."""
    rt = builder.rt
    with rt.findings.without_gaps(), builder.doubting_errors():
        builder.check_parts(stored.config)
    _training(builder, stored.config, compiles)
    doubts = tuple(Gap(rt.location, why) for why in dict.fromkeys(builder.doubts))
    transfer.read_unknown(
        rt, filepath, stored.matching, builder.assumed, config=stored.config, doubts=doubts
    )
    return unknown_model(rt)


def _refusal(
    rt: Runtime, package: str, filepath: Value, stored: StoredFile | None
) -> Rejection | None:
    name = filepath.text(rt)
    if is_none(filepath):
        return rejections.NO_PATH
    if stored and stored.weights_only:
        return rejections.WEIGHTS_ONLY
    found = stored.matching if stored else None
    if name.endswith(HDF5) and found is Matching.PATH:
        return rejections.OTHER_LAYOUT
    if name.endswith(HDF5) or has_unknown_suffix(name) or not is_keras_3(rt, package):
        return None
    if name.endswith(ARCHIVE):
        return rejections.OTHER_LAYOUT if found is Matching.ORDER else None
    # A folder may also hold the unzipped parts of a `.keras` file.
    return rejections.UNREADABLE_MODEL if found in (Matching.OBJECT, Matching.ORDER) else None


def _has_safe_mode(rt: Runtime, package: str, matching: Matching) -> bool:
    """It came to `.h5` files only in the later releases of Keras 3."""
    return matching is Matching.PATH or (
        is_keras_3(rt, package) and rt.has(Behaviour.H5_HAS_SAFE_MODE)
    )


def _training(builder: ModelBuilder, config: Json, compiles: bool | None) -> Json:
    """What the model is compiled with again."""
    training = config.get("compile_config") or config.get("training_config")
    if compiles is False or not isinstance(training, dict):
        return None
    with builder.doubting():
        try:
            builder.check_training(training)
        except Refused as refused:
            if compiles:
                raise
            raise UnknownModel(f"if it compiles, {refused.rejection.message}") from refused
    return training if compiles else None


def _loss(training: Json) -> Value:
    loss = training.get("loss")
    return Const(loss) if isinstance(loss, str) else Unknown(exists=True)


def _optimizer(builder: ModelBuilder, training: Json) -> Value:
    rt, described = builder.rt, training.get("optimizer") or training.get("optimizer_config")
    if not isinstance(described, dict) or not isinstance(described.get("config"), dict):
        return Const(described) if isinstance(described, str) else Unknown(exists=True)
    if OWN in described:
        return Unknown(exists=True)
    name = str(described.get("class_name"))
    is_addons = str(described.get("registered_name") or name).startswith(ADDONS_PREFIX)
    home = ADDONS if is_addons else builder.package
    cls = rt.library.resolve(rt, f"{home}.optimizers.{name.rpartition('>')[2]}")
    arguments = {key: builder.value(each) for key, each in described["config"].items()}
    return cls.call(rt, (), arguments)


def unknown_model(rt: Runtime) -> Value:
    rt.gap("the variables of a loaded Keras model are not known", reach=())
    return Unknown(exists=True, library="keras")


def _unverified(rt: Runtime, filepath: Value, stored: StoredFile | None, why: str) -> Value:
    matching = stored.matching if stored else Matching.PATH
    transfer.unverified_load(rt, filepath, matching, why, lacks_model=stored is None)
    return unknown_model(rt)


def _load_converted(
    rt: Runtime, package: str, given: Json, objects: Value, compiles: Value
) -> NoReturn:
    """The run is only there to tell `remap` what this call makes of a file that it would write."""
    path, config = string(f"{HOLE}{ARCHIVE}"), given[locked.CONVERTED]
    with locked.rebuilding(rt, locked.LOCKED):
        if config is None:
            with custom_objects.in_scope(rt, objects):
                loading = locked.loading_in(rt, package)
            transfer.read_unknown(rt, path, Matching.PATH, (), config=loading)
        else:
            stored = StoredFile(Matching.PATH, Inventory(), config, True, weights_only=False)
            load_model(package, rt, path, objects, compiles, FALSE, stored)
    raise Halt(Gap(rt.location, "the converted model has been loaded"))


def _define(package: str) -> None:
    @models.function(
        f"{package}.models.load_model", f"{package}.saving.load_model", ignores="**kwargs"
    )
    def load(
        rt: Runtime,
        filepath: Value,
        custom_objects: Value = NONE,
        compile: Value = TRUE,
        safe_mode: Value = TRUE,
        *,
        options: Value | None = None,
    ) -> Value:
        if options and (
            removed := transfer.removed_argument(rt, package, "load_model", ["options"])
        ):
            transfer.refuse_load(rt, filepath, removed)
            return unknown_model(rt)
        source = ConfigRead(rt.location, disk.resolve(rt, filepath))
        if (given := rt.disk.past.locked.get(source)) and locked.CONVERTED in cast(
            Json, given.config
        ):
            _load_converted(rt, package, given.config, custom_objects, compile)
        locked.try_locked(rt, package, source.path, custom_objects, compiles=compile.truth(rt))
        earlier = len(rt.findings.events)
        with locked.rebuilding(rt, source):
            model = load_model(package, rt, filepath, custom_objects, compile, safe_mode)
        for event in rt.findings.events[earlier:] if rt.command.outlining else ():
            if isinstance(event, Restore):
                event.amend(builds_model=True)
        locked.note_rebuilt(rt, model, source)
        return model


for _package in PACKAGES:
    _define(_package)
