"""The diagnostic for a logged error whose variable was found in the code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.commands.why.candidates import Candidate
from tflint_ckpt.commands.why.setting_search import SettingSearch
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Related
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Setting
from tflint_ckpt.core.shape import Shape, conflict, format_shape, shape_origins
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.causes.settings_search import Change
from tflint_ckpt.restore.errors import messages
from tflint_ckpt.restore.errors.log import LoggedError
from tflint_ckpt.restore.errors.symptoms import Symptom
from tflint_ckpt.restore.wording import count, one_per_place, some

_MAX_SHOWN = 4
_MAX_CALLERS = 2
_MAX_SEARCHES = 2
_ADD_CHECKPOINT = "add --checkpoint PATH to compare every key"


def diagnose_candidate(
    analysis: Analysis, candidate: Candidate, errors: Sequence[LoggedError]
) -> Diagnostic:
    error, variables = next(iter(candidate.found.items()))
    searcher = SettingSearch(analysis, candidate)
    # Of variables with one shape, those that a setting can resize are the likeliest.
    variables = sorted(
        variables, key=lambda v: (not _origins_of_mismatch(v, error), not v.is_model_state)
    )
    verdict = candidate.verdict
    if verdict and verdict.diagnosis:
        diagnosis = verdict.diagnosis
    elif error.meaning.symptom is Symptom.SHAPE:
        variables, diagnosis = _diagnose_shape(searcher, error, variables)
    elif error.meaning is messages.ABSENT:
        diagnosis = _diagnose_missing_key(searcher, variables[0])
    else:
        diagnosis = Diagnosis(error.meaning.cause, error.meaning.reason, error.meaning.help)
    variable = variables[0]
    settings = searcher.settings(_origins(variable, error))
    keys = [v.key for found in candidate.found.values() for v in found]
    keys += [each.key for each in errors if each.key and each not in candidate.found]
    if error.meaning is messages.ABSENT:
        logged = (each.key for each in errors)
        subject, keys = some((error.key, *logged), 1), [each.key for each in errors]
    else:
        is_identified = variable.key in error.keys if error.key else len(variables) == 1
        subject = variable.key if is_identified else ""
    restore = candidate.restore
    location = variable.location or (restore.location if restore else None)
    related = (
        *diagnosis.related,
        *(Related(s.origin.location, f"{s.origin.name} is defined here") for s in settings[:3]),
        *(Related(site.location, "called from here") for site in variable.stack[1:][:_MAX_CALLERS]),
        *([Related(restore.location, "restored here")] if restore else []),
    )
    return error.meaning.symptom.diagnostic(
        message=error.summary(subject),
        location=location or Location(candidate.run.command.script),
        keys=tuple(dict.fromkeys(keys)),
        cause=diagnosis.cause,
        reason=diagnosis.reason,
        help=diagnosis.help,
        details=tuple(_details(candidate, variables, settings)),
        related=one_per_place(related),
    )


def _details(
    candidate: Candidate, variables: Sequence[Variable], settings: Sequence[Setting]
) -> Iterator[str]:
    shown = list(dict.fromkeys(v.key for v in variables))
    by_key = {variable.key: variable for variable in reversed(variables)}
    for variable in map(by_key.__getitem__, shown[:_MAX_SHOWN]):
        yield f"{variable.key}   code {format_shape(variable.shape)}   {variable.location or ''}"
    if rest := shown[_MAX_SHOWN:]:
        yield f"and {len(rest)} more that the log may mean"
    if settings:
        yield f"depends on: {_values(settings)}"
    yield f"run: {candidate.run.label}"
    verdict = candidate.verdict
    if verdict and verdict.source and verdict.difference:
        failing = count(len(verdict.difference.failing), "variable")
        yield f"against: {verdict.source.label}"
        yield f"fails in all: {failing}"
        if verdict.unproved_because:
            yield f"not proved: {verdict.unproved_because}"


def _values(settings: Sequence[Setting]) -> str:
    return some((f"{s.origin} = {s.shown}" for s in settings), 8)


def _origins_of_mismatch(variable: Variable, error: LoggedError) -> list[Origin]:
    """The origins of the dimensions in which the two logged shapes differ."""
    wanted, saved = error.shapes
    dims = zip(variable.shape or (), wanted or (), saved or (), strict=False)
    return [origin for dim, a, b in dims if a.size != b.size for origin in sorted(dim.origins)]


def _origins(variable: Variable, error: LoggedError) -> list[Origin]:
    if error.meaning.symptom is Symptom.SHAPE:
        return _origins_of_mismatch(variable, error) or sorted(shape_origins(variable.shape))
    return [*sorted(variable.name_origins), *sorted(variable.control_origins)]


def _as_flags(changes: Sequence[Change]) -> str:
    def spell(change: Change) -> str:
        setting, at = change.setting, change.model.command.location if change.model else None
        name = setting.origin.name
        if change.is_withheld:
            return f"the {name} of {at or (change.model.command if change.model else 'the run')}"
        return (setting.spell(change.public) or f"no {name}") + f" ({at})" * bool(at)

    return " and ".join(map(spell, changes))


def _diagnose_shape(
    searcher: SettingSearch, error: LoggedError, variables: list[Variable]
) -> tuple[list[Variable], Diagnosis]:
    """The variables, with the one that a setting explains first, and why their shape differs."""
    wanted, saved = error.shapes
    kinds = {tuple(_origins_of_mismatch(v, error)): v for v in reversed(variables)}
    distinct = [v for v in variables if v in kinds.values() and _origins_of_mismatch(v, error)]
    for variable in distinct[:_MAX_SEARCHES]:
        if diagnosis := _diagnose_by_setting(searcher, variable, wanted, saved):
            return [variable, *(v for v in variables if v is not variable)], diagnosis
    origins = _origins_of_mismatch(variables[0], error)
    if data := [origin for origin in origins if origin.source is Source.DATA]:
        return variables, Diagnosis(
            Cause.DATA_SHAPE,
            f"the dimension that differs is computed from data: {some(data)}",
            "use the data that it was trained with, or store that size with the checkpoint",
            tuple(Related(origin.location, f"{origin.name} is read here") for origin in data[:2]),
        )
    if settings := searcher.settings(origins):
        return variables, Diagnosis(
            Cause.CONFIG,
            f"the dimension that differs depends on {_values(settings)}",
            f"use the values that it was trained with, or {_ADD_CHECKPOINT}",
        )
    shape = variables[0].shape
    is_known = shape is not None and all(dim.size is not None for dim in shape)
    return variables, Diagnosis(
        Cause.UNKNOWN,
        "no known setting changes this shape, so other code or other data made the checkpoint"
        if is_known
        else "it is not known where this size comes from, so a setting, data or code may differ",
        f"build it with the shape {format_shape(saved)}, or {_ADD_CHECKPOINT}",
    )


def _diagnose_by_setting(
    searcher: SettingSearch, variable: Variable, wanted: Shape, saved: Shape
) -> Diagnosis | None:
    fits_already = not conflict(variable.shape, saved)
    changes = searcher.giving_shape(variable, wanted if fits_already else saved)
    if not changes:
        return None
    values = _values([change.setting for change in changes])
    diagnosis = Diagnosis(
        Cause.CONFIG,
        f"this shape depends on {values}",
        f"use {_as_flags(changes)}, which gives {format_shape(saved)}; the log shows no more of "
        f"the checkpoint, so {_ADD_CHECKPOINT}",
    )
    if not fits_already:
        return diagnosis
    current = [Change(c.setting, c.setting.value, c.setting.public) for c in changes]
    return replace(
        diagnosis,
        reason=f"the run that failed had other settings; {_as_flags(changes)} gives its shape",
        help=f"use {_as_flags(current)}, which gives the checkpoint's shape",
    )


def _diagnose_missing_key(searcher: SettingSearch, variable: Variable) -> Diagnosis:
    analysis, run = searcher.analysis, searcher.candidate.run
    checkpoint = analysis.project.checkpoint_for(run.command)
    if checkpoint and variable.key in checkpoint.inventory.by_key:
        return Diagnosis(
            Cause.PATH,
            f"{checkpoint.path} has this key, so the run that failed read another checkpoint",
            "check the path in the log, and the `checkpoint` file in that folder",
        )
    if variable.role is Role.SLOT:
        return Diagnosis(
            Cause.OPTIMIZER_STATE,
            "this is optimizer state, and the checkpoint was saved with another optimizer or none",
            "use the optimizer that saved it, or leave its slots out of the Saver",
        )
    if variable.role is Role.SHADOW:
        return Diagnosis(
            Cause.EMA,
            "this is a moving average, and the checkpoint was saved without it",
            "restore the weights themselves, or train with the moving average switched on",
        )
    settings = searcher.settings(sorted(variable.name_origins | variable.control_origins))
    change = searcher.dropping_key(variable, settings)
    saves = [(other, save) for other in analysis.runs for save in other.saves]
    writer = next((other for other, save in saves if variable.key in save.inventory.by_key), None)
    if writer:
        reason = (
            f"{writer.command.name or writer.command.script} saves this key, so the checkpoint "
            "comes from other code or other settings, or holds only a part of the model"
        )
    else:
        reason = "this line creates the key, and no save that was found in the project has it"
    if change is None:
        remedy = f"use a checkpoint that this model saved, or {_ADD_CHECKPOINT}"
    else:
        remedy = f"with {_as_flags([change])} the code does not ask for it; {_ADD_CHECKPOINT}"
    return Diagnosis(Cause.UNKNOWN, reason, remedy)
