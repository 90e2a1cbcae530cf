"""Why a restore does not fit, and what to do about it."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import as_text
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.core.text import display
from tflint_ckpt.restore.causes import copies, naming
from tflint_ckpt.restore.causes.evidence import Diagnosis, Evidence, is_shadow
from tflint_ckpt.restore.causes.settings_search import Change, is_shared, wrong_dims
from tflint_ckpt.restore.wording import count, scopes, some, top_scope


def diagnose(evidence: Evidence) -> Diagnosis:
    for explain in _EXPLANATIONS if evidence.by_name else _OBJECT_EXPLANATIONS:
        if diagnosis := explain(evidence):
            return diagnosis
    return Diagnosis(
        Cause.UNKNOWN,
        "the code and the checkpoint differ in no way that has a known explanation",
        "compare the two sides with `tflint-ckpt variables`",
    )


def _dtype(evidence: Evidence) -> Diagnosis | None:
    difference = evidence.difference
    if difference.missing or difference.reshaped or not difference.retyped:
        return None
    wanted, saved = difference.retyped[0]
    return Diagnosis(
        Cause.DTYPE,
        f"{wanted.key} is {wanted.dtype} here and was saved as {saved.dtype}",
        f"create it with the same dtype on both sides, such as dtype=tf.{wanted.dtype} where it is "
        "saved; a restore never converts",
    )


def _followers_only(evidence: Evidence) -> Diagnosis | None:
    failing = evidence.difference.failing
    if failing and all(map(is_shadow, failing)):
        diagnosis = Diagnosis(
            Cause.EMA,
            "the restore asks for moving averages of the weights, which were not saved",
            "restore the weights themselves, or train with the moving average switched on",
        )
    elif failing and all(v.role is Role.SLOT or is_shadow(v) for v in failing):
        diagnosis = Diagnosis(
            Cause.OPTIMIZER_STATE,
            "only the optimizer's state differs; the model's own variables fit",
            "use the optimizer that saved the checkpoint, or leave its state out of the restore",
        )
    else:
        return None
    if fitting := _config(evidence):
        reason = f"{diagnosis.reason}; {fitting.reason}"
        return replace(fitting, cause=diagnosis.cause, reason=reason)
    return diagnosis


def _config(evidence: Evidence) -> Diagnosis | None:
    changes = evidence.changes
    if not changes:
        return None
    what = "which variables exist depends" if evidence.difference.missing else "these shapes depend"
    values = (f"{c.setting.origin}, which is {c.setting.shown}" for c in changes)
    remedies = " and ".join(map(_remedy, changes))
    return Diagnosis(
        Cause.CONFIG,
        f"{what} on {' and '.join(values)} in this run",
        f"{remedies}; all variables then fit",
        tuple(
            Related(c.setting.origin.location, f"{c.setting.origin.name} is defined here")
            for c in changes
        ),
        tuple(change.setting for change in changes),
    )


def _remedy(change: Change) -> str:
    setting, command = change.setting, change.model.command if change.model else None
    name, source = (
        setting.origin.name,
        f" ({command.location})" if command and command.location else "",
    )
    if change.is_withheld:
        return f"give {name} the value that it has in {command or 'the saving run'}{source}"
    if setting.origin.source is Source.ENVIRONMENT:
        return f"set {name} to {shlex.quote(display(as_text(change.public)))}{source}"
    if setting.origin.source is not Source.FLAG:
        return f"set {name} to {display(as_text(change.public))}{source}"
    spelled = setting.spell(change.public)
    return f"pass {spelled}{source}" if spelled else f"leave out {name}{source}"


def _saver_scope(evidence: Evidence) -> Diagnosis | None:
    saves = evidence.saving_run.saves if evidence.saving_run else []
    save = next((s for s in saves if s.inventory is evidence.difference.saved), None)
    missing = {variable.key for variable in evidence.missing}
    if save is None or not missing or not missing <= {v.key for v in save.omitted}:
        return None
    return Diagnosis(
        Cause.SAVER_SCOPE,
        "the saving run has these variables too, but its Saver leaves them out",
        "make that Saver after the last variable and without var_list, or restore the same subset",
        (Related(save.saver or save.location, "this Saver leaves them out"),),
    )


def _data_shape(evidence: Evidence) -> Diagnosis | None:
    origins = (o for pair in wrong_dims(evidence.difference) for dim in pair for o in dim.origins)
    data = sorted({origin for origin in origins if origin.source is Source.DATA})
    if not data or evidence.difference.missing:
        return None
    if evidence.saving_run and evidence.changes and all(c.model for c in evidence.changes):
        # The saving run's own settings fit. They are the cause, unless they choose the data.
        dims = wrong_dims(evidence.difference)
        if all(_data_names(ours) == _data_names(theirs) for ours, theirs in dims):
            return None
    return Diagnosis(
        Cause.DATA_SHAPE,
        f"a dimension is computed from data: {some(data)}",
        "store that size, or the vocabulary, with the checkpoint and read it back here",
        tuple(Related(origin.location, f"{origin.name} is read here") for origin in data[:2]),
    )


def _data_names(dim: Dim) -> set[str]:
    return {origin.name for origin in dim.origins if origin.source is Source.DATA}


def _involving(evidence: Evidence) -> str:
    differing = (s for s in evidence.suspects if not is_shared(s, evidence.saving_run))
    named = [f"{s.origin} = {s.shown}" for s in differing]
    return f"; the settings involved are {some(named, 6)}" if named else ""


def _other_sizes(evidence: Evidence) -> Diagnosis | None:
    difference = evidence.difference
    if difference.missing:
        return None
    return Diagnosis(
        Cause.CONFIG,
        f"the same layers are built with other sizes{_involving(evidence)}",
        "build the model with the sizes, and for the input size, that it was saved with",
        settings=tuple(evidence.suspects),
    )


def _saved_unbuilt(evidence: Evidence) -> Diagnosis | None:
    if any(variable.is_model_state for variable in evidence.difference.saved.variables):
        return None
    return Diagnosis(
        Cause.UNBUILT,
        "the checkpoint holds no weights, as when it is written before the model's first call",
        "save again after the model has been called, or restore a later checkpoint",
    )


def _other_model(evidence: Evidence) -> Diagnosis:
    difference, missing = evidence.difference, evidence.missing
    shared = [v for v, _ in (*difference.matched, *difference.reshaped) if v.is_model_state]
    spare = [v for v in evidence.spare if v.role is not Role.COUNTER]
    settings = tuple(evidence.suspects)
    if not shared or len(spare) > len(shared):
        return Diagnosis(
            Cause.DIFFERENT_MODEL,
            f"the checkpoint holds another model: it has {scopes(spare) or 'no such variables'} "
            f"where the code has {scopes(missing)}{_involving(evidence)}",
            "restore it with the code and settings that trained it, or use this model's checkpoint",
            settings=settings,
        )
    present = set(map(top_scope, shared))
    if evidence.saving_run is None and present.isdisjoint(map(top_scope, missing)):
        return Diagnosis(
            Cause.PARTIAL_CHECKPOINT,
            f"the checkpoint holds part of the model: it has {scopes(shared)} and lacks "
            f"{scopes(missing)}",
            "use a checkpoint of the whole model; to start training from this one, restore only "
            "what it has and initialize the rest",
        )
    places = some(variable.location for variable in missing if variable.location)
    return Diagnosis(
        Cause.NOT_BUILT,
        f"this run builds {count(len(missing), 'variable')} that the saving side never does"
        f"{f', at {places}' * bool(places)}{_involving(evidence)}",
        "build the same model on both sides, or leave these out of the restore and initialize them",
        settings=settings,
    )


_EXPLANATIONS: tuple[Callable[[Evidence], Diagnosis | None], ...] = (
    _dtype,
    copies.built_twice,
    copies.imported_too,
    copies.second_import,
    _followers_only,
    _data_shape,
    _config,
    _saver_scope,
    copies.second_model,
    naming.api_rename,
    naming.auto_name,
    naming.scope,
    naming.renamed,
    _other_sizes,
    _other_model,
)
"""From the most specific to the least."""

_OBJECT_EXPLANATIONS: tuple[Callable[[Evidence], Diagnosis | None], ...] = (
    _dtype,
    _saved_unbuilt,
    _followers_only,
    _data_shape,
    _config,
    naming.other_keras,
    naming.other_position,
    naming.other_nesting,
    naming.other_attribute,
    _other_sizes,
    _other_model,
)
"""The same, for object-based checkpoints and Keras's files."""
