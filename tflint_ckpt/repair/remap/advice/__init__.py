"""The `remap` command, in the help of the findings that it cures."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.lock.checking import LockCheck, LockComparison
from tflint_ckpt.analysis.sides import Side
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Severity
from tflint_ckpt.core.events import Matching, Restore
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.frameworks.keras.saving import rejections
from tflint_ckpt.lock.entries import Basis
from tflint_ckpt.repair.remap.advice import names
from tflint_ckpt.repair.remap.advice.misfit import (
    OLD_MODEL,
    OLD_WEIGHTS,
    Misfit,
    to_convert,
)
from tflint_ckpt.repair.remap.advice.spelling import written_at
from tflint_ckpt.restore.faults.fault import FaultKind
from tflint_ckpt.restore.wording import sorted_keys

if TYPE_CHECKING:
    from tflint_ckpt.repair.remap.advice.rehearsals import Rehearsals

_IN_THE_CODE = (
    Cause.CONFIG,
    Cause.DATA_SHAPE,
    Cause.NOT_BUILT,
    Cause.PATH,
    Cause.REINITIALIZED,
    Cause.SAVER_SCOPE,
    Cause.UNBUILT,
    Cause.UNTRACKED,
)
"""The causes for which a setting or a line has to change, and not the file."""
_OF_THE_FILE = (FaultKind.NOT_RESTORED, FaultKind.REFUSED, FaultKind.SWAPPED, FaultKind.UNUSED)
_CONDITIONS = {
    rejections.UNREADABLE_WEIGHTS.message: OLD_WEIGHTS,
    rejections.UNREADABLE_MODEL.message: OLD_MODEL,
}


@dataclass
class Adviser:
    analysis: Analysis

    def advised(self, diagnostic: Diagnostic) -> Diagnostic:
        """A finding of `check`."""
        if diagnostic.cause is None or diagnostic.severity is Severity.INFO:
            return diagnostic
        if diagnostic.effect:
            return with_advice(diagnostic, self._for_edit(diagnostic))
        verdicts = sorted(self.analysis.verdicts, key=lambda each: not each.is_proved)
        verdict = next((each for each in verdicts if _is_behind(each, diagnostic)), None)
        return with_advice(diagnostic, self.for_failure(verdict) if verdict else None)

    def for_failure(self, verdict: Verdict) -> str | None:
        project, restore, source = self.analysis.project, verdict.restore, verdict.source
        diagnosis = verdict.fault.diagnosis if verdict.fault else verdict.diagnosis
        saved = source and (source.save or source.file)
        if source and saved and saved.matching is restore.matching is Matching.NAME:
            if not (verdict.diagnosis and verdict.difference):
                return None
            if verdict.diagnosis.cause not in names.CURABLE:
                return None
            path = written_at(source.save)
            path = path if source.save else names.if_convertible(project.root, source.label)
            cache = self.analysis.cache
            command = names.command_for_run(project, verdict.run, verdict.difference, path, cache)
            return command and to_convert(command)
        if diagnosis is None or (verdict.fault and verdict.fault.kind not in _OF_THE_FILE):
            return None
        # A config that `load_model` refuses is in the file.
        is_of_config = restore.rejection and restore.loads_model
        if diagnosis.cause in _IN_THE_CODE and not (
            is_of_config and diagnosis.cause is Cause.CONFIG
        ):
            return None
        if source is None and restore.rejection is None:
            return None
        return self.for_misfit(misfit_of(verdict, project))

    def for_misfit(self, misfit: Misfit) -> str | None:
        try:
            return self._rehearsals.advice(misfit)
        except Exception as error:
            handle_bug(error, misfit.transfer.location.path)
            return None

    @cached_property
    def _rehearsals(self) -> "Rehearsals":
        return _rehearsals_of(self.analysis.project)

    def _for_edit(self, diagnostic: Diagnostic) -> str | None:
        """The command converts the first of the checkpoints that the edit breaks."""
        for locked in self.analysis.lock_checks:
            entry, comparison, fault = locked.entry, locked.comparison, locked.fault
            if entry.label != diagnostic.source or entry.guard or not (comparison and fault):
                continue
            if diagnostic.location not in {fault.location, *(c.location for c in locked.culprits)}:
                continue
            if entry.matching is comparison.transfer.matching is Matching.NAME:
                if diagnostic.cause in names.CURABLE and comparison.strictly.fails:
                    return self._for_locked_names(comparison)
            elif locked.load or diagnostic.cause not in _IN_THE_CODE:
                misfit = self._locked_misfit(locked, comparison)
                return self.for_misfit(misfit) if misfit else None
        return None

    def _for_locked_names(self, comparison: LockComparison) -> str | None:
        project, cache = self.analysis.project, self.analysis.cache
        path = None if comparison.entry.basis is Basis.FILE else written_at(comparison.transfer)
        words = partial(
            names.command_for_run, project, comparison.run, comparison.strictly, path, cache
        )
        if command := words():
            return to_convert(command)
        command = words(confirmed=True)
        return command and to_convert(command, ", and confirm the map that it prints")

    def _locked_misfit(self, locked: LockCheck, comparison: LockComparison) -> Misfit | None:
        """A run that reads the checkpoint tells best what the new one must hold."""
        run, transfer, entry = comparison.run, comparison.transfer, locked.entry
        if locked.load:
            reader, call = locked.load
            load = next((each for each in reader.restores if each.rebuilt_from == call), None)
            if load is None:
                return None
            is_lost = locked.fault and "will not find" in locked.fault.message
            condition = "the class was only renamed" * bool(is_lost)
            return Misfit(reader, load, written_at(load), entry=entry, condition=condition)
        if isinstance(transfer, Restore):
            here = (v for v in self.analysis.verdicts if v.restore.location == transfer.location)
            # An object-based restore may take only a part of its file, and so not describe it.
            own = None if transfer.matching is Matching.OBJECT else run
            saver = next((each.saving_run for each in here if each.saving_run), own)
            return Misfit(run, transfer, written_at(transfer), saver, entry=entry)
        misfit = Misfit(run, transfer, written_at(transfer), saver=run, entry=entry)
        for verdict in self.analysis.verdicts:
            save = verdict.source and verdict.source.save
            is_read = save and (save.location, save.path) == (transfer.location, transfer.path)
            if is_read and not verdict.restore.rebuilt_from:
                return replace(misfit, run=verdict.run, transfer=verdict.restore)
        return misfit


def misfit_of(verdict: Verdict, project: Project) -> Misfit:
    run, restore, source = verdict.run, verdict.restore, verdict.source
    if source and source.save:
        return Misfit(run, restore, written_at(source.save), source.run, source.save)
    file = source.file if source else project.checkpoint_for(run.command)
    condition = _CONDITIONS.get(restore.rejection.message, "") if restore.rejection else ""
    return Misfit(run, restore, file.path if file else written_at(restore), condition=condition)


def advise_diff(
    diagnostic: Diagnostic, saved: Side, restored: Side, project: Project | None
) -> Diagnostic:
    if saved.matching is restored.matching is Matching.NAME:
        is_curable = diagnostic.cause in names.CURABLE
        command = names.command_for_sides(saved, restored, project) if is_curable else None
        return with_advice(diagnostic, command and to_convert(command))
    if diagnostic.cause in _IN_THE_CODE or not (project and restored.run and restored.transfer):
        return diagnostic
    path = written_at(saved.transfer) if saved.run else saved.location.path
    misfit = Misfit(restored.run, restored.transfer, path, saved.run, saved.transfer)
    return with_advice(diagnostic, _rehearsals_of(project).advice(misfit))


def with_advice(diagnostic: Diagnostic, advice: str | None) -> Diagnostic:
    if advice is None:
        return diagnostic
    return replace(diagnostic, help=". ".join(filter(None, (diagnostic.help, advice))))


def _is_behind(verdict: Verdict, diagnostic: Diagnostic) -> bool:
    if (fault := verdict.fault) and fault.location == diagnostic.location:
        return fault.message == diagnostic.message
    if not (verdict.diagnosis and verdict.difference):
        return False
    keys = sorted_keys(verdict.difference.failing)
    return (verdict.restore.location, keys) == (diagnostic.location, diagnostic.keys)


def _rehearsals_of(project: Project) -> "Rehearsals":
    # It loads numpy and every planner.
    from tflint_ckpt.repair.remap.advice.rehearsals import Rehearsals

    return Rehearsals(project)
