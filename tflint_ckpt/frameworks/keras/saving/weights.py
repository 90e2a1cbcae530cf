"""`save_weights` and `load_weights`: which format each Keras picks, and what it refuses."""

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Matching, Rejection
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import locked, rejections, transfer
from tflint_ckpt.frameworks.keras.saving.outlined import wanted_matching
from tflint_ckpt.frameworks.keras.saving.stored import StoredFile, stored_at
from tflint_ckpt.frameworks.keras.saving.transfer import (
    ARCHIVE,
    HDF5,
    WEIGHTS,
    has_unknown_suffix,
    is_by_path,
    may_end_in,
)
from tflint_ckpt.frameworks.keras.versions import need_keras_2
from tflint_ckpt.frameworks.objects.graph import ObjectGraph
from tflint_ckpt.frameworks.objects.transfer import RestoreStatus, restore_object, save_object
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Value, is_none

models = Models("tf.keras.Model")

_TF_FORMATS = ("tf", "tensorflow")


@models.function(ignores="*args")
def save_weights(
    rt: Runtime,
    model: Model,
    filepath: Value,
    overwrite: Value = TRUE,
    save_format: Value = NONE,
    **options: Value,
) -> None:
    name = filepath.text(rt)
    is_sharded = "max_shard_size" in options
    if not (may_end_in(name, WEIGHTS) or is_sharded):
        api = "save_weights without .weights.h5"
        need_keras_2(rt, model.package, api, rejections.WEIGHTS_SUFFIX)
    writer = _writer(rt, model, name, save_format)
    if is_sharded:
        rt.gap("sharded weights are not modelled")
        writer = Matching.PATH
    if isinstance(writer, Rejection):
        transfer.refuse_save(rt, filepath, writer)
    elif writer is Matching.OBJECT:
        save_object(rt, model.owner, filepath)
    else:
        transfer.write(rt, model, filepath, writer)


def _writer(rt: Runtime, model: Model, name: str, save_format: Value) -> Matching | Rejection:
    if model.is_multi_backend(rt):
        return Matching.ORDER
    if model.is_keras_3(rt):
        if not may_end_in(name, WEIGHTS):
            return rejections.WEIGHTS_SUFFIX
        return rejections.UNBUILT_SAVE if _fails_unbuilt(rt, model) else Matching.PATH
    if name.endswith(WEIGHTS) and is_by_path(rt, name):
        return Matching.PATH
    if model.is_built(rt) is False and model.class_name == "Sequential":
        return rejections.UNBUILT_SAVE
    looks_hdf5, asked = name.endswith((*HDF5, ARCHIVE)), save_format.text(rt).lower()
    if asked in _TF_FORMATS:
        return rejections.SAVE_FORMAT if looks_hdf5 else Matching.OBJECT
    return Matching.ORDER if looks_hdf5 or not is_none(save_format) else Matching.OBJECT


def _fails_unbuilt(rt: Runtime, model: Model) -> bool:
    """Keras 3.7 began to refuse an unbuilt model. Before, it took the weights that existed."""
    return model.is_built(rt) is False and rt.has(Behaviour.REFUSES_UNBUILT_SAVE)


@models.function()
def load_weights(
    rt: Runtime, model: Model, filepath: Value, *args: Value, **options: Value
) -> Value:
    if args:
        # `by_name` came first until the two swapped places.
        is_swapped = not model.is_multi_backend(rt) and rt.has(Behaviour.SKIP_MISMATCH_IS_FIRST)
        names = "skip_mismatch by_name" if is_swapped else "by_name skip_mismatch"
        options |= Signature.parse(names).given(args, {})
    if rt.command.outlining:
        return _load_outlined(rt, model, filepath, options.get("by_name", NONE))
    if is_none(filepath):
        transfer.refuse_load(rt, filepath, rejections.NO_PATH)
        return NONE
    # Which formats are harmless shows only once the reader is known.
    stored = stored_at(rt, filepath, Matching)
    reader = _reader(rt, model, filepath.text(rt), stored)
    by_name, skip = options.get("by_name", NONE), options.get("skip_mismatch", FALSE)
    named, skips = by_name.truth(rt), skip.truth(rt)
    if reader is Matching.OBJECT and named and has_unknown_suffix(filepath.text(rt)):
        # The suffix is not known, and only an `.h5` file can be meant.
        reader = Matching.ORDER
    stored_at(rt, filepath, _harmless(rt, model, reader, named))
    if not isinstance(reader, Rejection):
        reader = (
            _refusal(rt, model, reader, by_name, skips) or _wrong_layout(reader, stored) or reader
        )
    if (
        reader is Matching.PATH
        and skips is False
        and transfer.fills_unbuilt_layer(rt, model, stored)
    ):
        reader = rejections.UNBUILT_LOAD
    if reader is Matching.OBJECT and _is_bare(rt, model, stored):
        reader = rejections.UNBUILT_LOAD
    if reader is Matching.OBJECT and _is_unread_folder(rt, stored):
        reader = rejections.FOLDER
    is_by_name = reader is Matching.ORDER and named and not skips and model.is_keras_3(rt)
    if is_by_name and not rt.has(Behaviour.LOADS_BY_NAME):
        # It raises if the file has a group for the model's own weights, as its own files do.
        if stored and stored.predicted and stored.certain:
            reader = rejections.EARLY_BY_NAME
        else:
            named = None
    if isinstance(reader, Rejection):
        transfer.refuse_load(rt, filepath, reader)
    elif reader is Matching.OBJECT:
        with locked.rebuilding(rt, locked.config_of(rt, model)):
            return restore_object(rt, model.owner, filepath, nontrivial=True)
    elif None in (named, skips) or options.keys() & {"objects_to_skip", "reshape"}:
        transfer.unverified_load(rt, filepath, reader, "it is not known how these weights match")
    else:
        matching = Matching.LAYER_NAME if named and reader is Matching.ORDER else reader
        is_ignored = model.is_multi_backend(rt) and not named
        fields = {"skip_mismatch": bool(skips and not is_ignored)}
        transfer.read(
            rt, model, filepath, matching, (), **fields, rebuilt_from=locked.config_of(rt, model)
        )
    return NONE


def _load_outlined(rt: Runtime, model: Model, filepath: Value, by_name: Value) -> Value:
    """The program's path may still be that of the old file, so the caller's format comes first."""
    wanted, name = rt.command.outlining and rt.command.outlining.matching, filepath.text(rt)
    is_named = wanted in (None, Matching.OBJECT) and name.endswith((*HDF5, ARCHIVE))
    if wanted is Matching.OBJECT and not is_named:
        need_keras_2(rt, model.package, "load_weights from a prefix")
    reader = _reader(rt, model, name, None) if is_named else None
    matching = reader if isinstance(reader, Matching) else wanted_matching(rt, model)
    if matching is Matching.OBJECT:
        return restore_object(rt, model.owner, filepath, nontrivial=True)
    refusal = _refusal(rt, model, matching, by_name, False)
    doubts = (Gap(rt.location, f"{refusal.message}: {refusal.help}"),) if refusal else ()
    if matching is Matching.ORDER and by_name.truth(rt):
        matching = Matching.LAYER_NAME
    transfer.read(rt, model, filepath, matching, doubts=doubts)
    return RestoreStatus(None)


def _reader(
    rt: Runtime, model: Model, name: str, stored: StoredFile | None
) -> Matching | Rejection:
    found = stored.matching if stored else None
    if model.is_multi_backend(rt):
        return Matching.ORDER
    if found is Matching.PATH and may_end_in(name, WEIGHTS, ARCHIVE):
        return Matching.PATH
    if found is Matching.ORDER and has_unknown_suffix(name):
        return Matching.ORDER
    if model.is_keras_3(rt):
        is_hidden = has_unknown_suffix(name) and not (stored and stored.certain)
        if is_hidden or name.endswith((WEIGHTS, ARCHIVE, ".weights.json")):
            return Matching.PATH
        return Matching.ORDER if name.endswith(HDF5) else rejections.UNREADABLE_WEIGHTS
    # Keras 2 looks into a `.keras` file, since that once was a suffix for plain HDF5.
    if is_by_path(rt, name) and not (name.endswith(ARCHIVE) and found is Matching.ORDER):
        return Matching.PATH
    is_hdf5 = name.endswith((*HDF5, ARCHIVE)) or found in (Matching.ORDER, Matching.PATH)
    return Matching.ORDER if is_hdf5 else Matching.OBJECT


def _harmless(
    rt: Runtime, model: Model, reader: Matching | Rejection, named: bool | None
) -> list[Matching]:
    """The formats in which a file is read, or refused, whatever it holds."""
    if isinstance(reader, Rejection):
        return [Matching.OBJECT, Matching.ORDER]
    if reader is Matching.OBJECT:
        looks_inside = bool(model.user_method("build"))
    elif reader is Matching.PATH:
        looks_inside = not model.is_keras_3(rt) or model.has_uncalled_layers(rt)
    else:
        looks_inside = bool(named) and model.is_keras_3(rt)
    return [] if looks_inside else [reader]


def _refusal(
    rt: Runtime, model: Model, reader: Matching, by_name: Value, skips: bool | None
) -> Rejection | None:
    unbuilt, named = model.is_built(rt) is False, by_name.truth(rt)
    lacks_weights = unbuilt and named is False and not model.all_weights(rt).all
    if model.is_multi_backend(rt):
        return None
    if model.is_keras_3(rt):
        # Even `by_name=False` raises.
        if reader is Matching.PATH and named is not None and not is_none(by_name):
            return rejections.BY_NAME
        if reader is Matching.PATH:
            return rejections.UNBUILT_LOAD if _fails_unbuilt(rt, model) else None
        return rejections.UNBUILT_LOAD if lacks_weights else None
    if reader is Matching.PATH:
        return None
    if skips and named is False:
        return rejections.SKIP_MISMATCH
    if reader is Matching.OBJECT:
        return rejections.BY_NAME if named else None
    check = (
        Behaviour.CHECKS_OWN_BUILD if model.user_method("build") else Behaviour.REFUSES_UNBUILT_LOAD
    )
    return rejections.UNBUILT_LOAD if lacks_weights or (unbuilt and rt.has(check)) else None


def _is_unread_folder(rt: Runtime, stored: StoredFile | None) -> bool:
    is_folder = stored and stored.certain and stored.config is not None
    return bool(is_folder) and not rt.has(Behaviour.LOADS_FROM_FOLDER)


def _is_bare(rt: Runtime, model: Model, stored: StoredFile | None) -> bool:
    """Keras 2 raises for a model that holds nothing, because its `build` makes its layers."""
    if stored is None or stored.matching is not Matching.OBJECT or not model.user_method("build"):
        return False
    graph = ObjectGraph(rt, model.owner)
    return len(graph.objects) == 1 and not graph.inventory().gaps


def _wrong_layout(reader: Matching, stored: StoredFile | None) -> Rejection | None:
    """One of the two HDF5 layouts is given to the reader of the other."""
    if stored and stored.certain and {reader, stored.matching} == {Matching.ORDER, Matching.PATH}:
        return rejections.OTHER_LAYOUT
    return None
