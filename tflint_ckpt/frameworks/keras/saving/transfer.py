"""The events of Keras's saves and loads, once the format is chosen."""

from collections.abc import Iterable
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Matching, Rejection, Restore, Save
from tflint_ckpt.core.inventory import Gap, Hides, Inventory
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.checkpoints import emit_restore
from tflint_ckpt.frameworks.base.variables import variables_in
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import rejections
from tflint_ckpt.frameworks.keras.saving.datasets import is_subclassed
from tflint_ckpt.frameworks.keras.saving.hdf5 import datasets, repeats_name
from tflint_ckpt.frameworks.keras.saving.outlined import follow_growth, outline_of_model
from tflint_ckpt.frameworks.keras.saving.stored import StoredFile, stored_at
from tflint_ckpt.frameworks.keras.saving.stored_config import is_opaque
from tflint_ckpt.frameworks.keras.versions import is_keras_3, need_keras_2
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

HDF5 = (".h5", ".hdf5")
WEIGHTS = ".weights.h5"
ARCHIVE = ".keras"
_ERRORS = ("ValueError", "Exception", "BaseException")
_BY_PATH = {WEIGHTS: Behaviour.HAS_WEIGHTS_H5, ARCHIVE: Behaviour.HAS_KERAS_ARCHIVE}
"""Without its behaviour, each is one more suffix for a plain `.h5` file."""


def may_end_in(name: str, *suffixes: str) -> bool:
    _, hole, tail = name.rpartition(HOLE)
    return name.endswith(suffixes) or (bool(hole) and any(s.endswith(tail) for s in suffixes))


def has_unknown_suffix(name: str) -> bool:
    """Whether the suffix of a file's name is not known."""
    return may_end_in(name, *HDF5, ARCHIVE) and not name.endswith((*HDF5, ARCHIVE))


def is_by_path(rt: Runtime, name: str) -> bool:
    """Whether Keras 2 gives a file of this name the layout of Keras 3."""
    return any(name.endswith(end) and rt.has(behaviour) for end, behaviour in _BY_PATH.items())


def _rule_out_early_layout(rt: Runtime, model: Model, stored: StoredFile) -> None:
    """A real file with a graph's layers under `layers` is for 2.15 or later."""
    if stored.matching is not Matching.PATH or stored.predicted or is_subclassed(rt, model):
        return
    if any(variable.key.startswith("layers/") for variable in stored.inventory.variables):
        rt.require(Behaviour.SAVES_UNDER_LAYERS, "the layout of a file loaded")


def write(
    rt: Runtime, model: Model, filepath: Value, matching: Matching, config: object = None
) -> None:
    eager.fill_deferred_if_grown(rt)
    found = datasets(rt, model, matching)
    if matching is Matching.ORDER and found.gaps and repeats_name(rt, model):
        refuse_save(rt, filepath, rejections.NAME_TWICE)
        return
    if is_opaque(config):
        found.gaps.append(Gap(rt.location, "Keras may refuse to store a part of this model"))
    rt.emit(
        Save,
        **disk.path_fields(rt, filepath),
        inventory=found.inventory,
        omitted=found.omitted,
        matching=matching,
        listed=False,
        config=config,
        outline=outline_of_model(rt, model, matching) if rt.command.outlining else None,
    )
    rt.findings.note_work()


def fills_unbuilt_layer(rt: Runtime, model: Model, stored: StoredFile | None) -> bool:
    """Keras raises when the file has weights for a layer that has none yet."""
    if stored is None or not stored.certain or rt.command.outlining:
        return False
    if model.is_keras_3(rt) and not model.has_uncalled_layers(rt):
        return False
    found = datasets(rt, model, Matching.PATH)
    filled = {variable.layer for variable in stored.inventory.variables if variable.certain}
    if found.inventory.gaps or filled.isdisjoint(found.unbuilt):
        return False
    # The earlier releases of Keras 3 pass over some unbuilt layers in silence.
    if model.is_keras_3(rt) and not rt.has(Behaviour.REFUSES_UNBUILT_LAYERS):
        rt.gap(
            "a layer is not built, which not every release of Keras 3 accepts", hides=Hides.FAILURE
        )
        return False
    return True


def read(
    rt: Runtime,
    model: Model,
    filepath: Value,
    matching: Matching,
    assumed: Iterable[str] = (),
    **fields: Any,
) -> None:
    if rt.command.outlining:
        _read_outlined(rt, model, filepath, matching, **fields)
        return
    counts_metrics = matching is Matching.ORDER and model.held_metrics()
    if stored := stored_at(rt, filepath, () if counts_metrics else [matching]):
        _rule_out_early_layout(rt, model, stored)
    found = datasets(rt, model, matching)
    has_more = stored is not None and len(stored.inventory.variables) > len(found.variables)
    if has_more and counts_metrics and not rt.has(Behaviour.LOADS_WITHOUT_METRICS):
        found.note_unknown("before TensorFlow 2.5 a model also loads its metrics, so its weights")
    is_bare = "config" not in fields and filepath.text(rt).endswith(WEIGHTS)
    omitted = (*found.omitted, *(found.vocabularies if is_bare else ()))
    if stored and model.is_keras_3(rt):
        found.accept_early_paths(stored.inventory)
    inventory = found.inventory
    if matching is Matching.ORDER:
        inventory = inventory.without(inventory.remote)
    restore = _load(rt, filepath, inventory, matching, omitted=omitted, **fields)
    restore.amend(premises=(*restore.premises, *assumed), doubts=(*restore.doubts, *found.doubts))
    if found.growing:
        eager.defer(rt, eager.Deferred(lambda _: _note_late(rt, model, restore, found.growing)))


def _read_outlined(
    rt: Runtime, model: Model, filepath: Value, matching: Matching, **fields: Any
) -> None:
    """A load that the present contents of its file have no bearing on."""
    inventory = datasets(rt, model, matching).inventory
    outline = outline_of_model(rt, model, matching)
    follow_growth(rt, model, _load(rt, filepath, inventory, matching, outline=outline, **fields))


def read_unknown(
    rt: Runtime, filepath: Value, matching: Matching, assumed: Iterable[str], **fields: Any
) -> None:
    """Fill a model that is built from a config, and whose weights are not known."""
    restore = _load(rt, filepath, Inventory(), matching, **fields)
    restore.amend(premises=(*restore.premises, *assumed))


def _note_late(rt: Runtime, model: Model, restore: Restore, growing: list[KerasLayer]) -> None:
    """Keras does not come back for the weights and layers that a layer makes when it is built."""
    known = {variable.serial for variable in (*restore.inventory.variables, *restore.omitted)}
    weights = (variables_in(List(layer.all_weights(rt))) for layer in growing)
    new = {weight.serial for each in weights for weight in each} - known
    if new:
        late = [v for v in datasets(rt, model, Matching.PATH).variables if v.serial in new]
        missed = restore.missed | {variable.serial for variable in late}
        restore.amend(omitted=(*restore.omitted, *late), missed=missed)


def removed_argument(
    rt: Runtime, package: str, callee: str, given: Iterable[str]
) -> Rejection | None:
    """For the arguments of a call that only Keras 2 takes."""
    for name in given:
        need_keras_2(rt, package, f"the argument `{name}` of {callee}")
        if is_keras_3(rt, package):
            return rejections.removed_argument(callee, name)
    return None


def refuse_save(rt: Runtime, filepath: Value, rejection: Rejection) -> None:
    unverified_save(rt, filepath, rejection.message, rejection=rejection)


def unverified_save(rt: Runtime, filepath: Value, why: str, **fields: Any) -> None:
    matching = Matching.ORDER if filepath.text(rt).endswith(HDF5) else Matching.PATH
    inventory = Inventory((), (Gap(rt.location, why),))
    fields |= disk.path_fields(rt, filepath)
    rt.emit(Save, inventory=inventory, matching=matching, listed=False, **fields)
    rt.findings.note_work()


def refuse_load(rt: Runtime, filepath: Value, rejection: Rejection) -> None:
    inventory = Inventory((), (Gap(rt.location, rejection.message),))
    _load(rt, filepath, inventory, Matching.PATH, rejection=rejection)


def unverified_load(
    rt: Runtime, filepath: Value, matching: Matching, why: str, **fields: Any
) -> None:
    _load(rt, filepath, Inventory((), (Gap(rt.location, why),)), matching, **fields)


def _load(
    rt: Runtime, filepath: Value, inventory: Inventory, matching: Matching, **fields: Any
) -> Restore:
    fields |= disk.path_fields(rt, filepath)
    return emit_restore(rt, _ERRORS, inventory=inventory, matching=matching, **fields)
