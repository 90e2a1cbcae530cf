"""What goes wrong with a restore, other than that its two sides do not fit."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tflint_ckpt.analysis.judging.unproved import path_is_guessed, why_unproved
from tflint_ckpt.analysis.pairing import CheckpointSource
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.events import Matching, Restore, Train, Transfer
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.discards import discarded
from tflint_ckpt.restore.faults.early_saves import saved_before_training
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.faults.omissions import not_restored, unused_weights
from tflint_ckpt.restore.faults.outside_root import (
    empty_vocabulary,
    left_outside,
    missing_from_save,
)
from tflint_ckpt.restore.faults.paths import (
    Written,
    empty_folder,
    near_miss,
    wrong_folder,
    wrong_suffix,
)
from tflint_ckpt.restore.faults.refusals import refused
from tflint_ckpt.restore.faults.swaps import swapped
from tflint_ckpt.restore.faults.tracking import (
    altered,
    loaded_too_early,
    out_of_reach,
    skipped_but_used,
)
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.timeline import after_catching


def other_fault(
    verdict: Verdict, explain: Callable[[Verdict, Difference], Diagnosis]
) -> Fault | None:
    """What goes wrong although no key, shape or dtype makes the restore raise."""
    run, restore, other = verdict.run, verdict.restore, verdict.source
    if fault := discarded(run, restore):
        return fault
    if restore.matching is not Matching.NAME:
        return (
            _object_fault(verdict, explain)
            or altered(restore)
            or loaded_too_early(run, restore)
            or out_of_reach(run, restore, verdict.saving_run)
            or empty_vocabulary(run, restore)
            or left_outside(run, restore, other.run if other and other.by_path else None)
            or _saving_fault(verdict)
            or _early_save(verdict)
        )
    if other is None or verdict.difference is None:
        return not_restored(run, restore, None, None, None)
    return (
        not_restored(run, restore, other.inventory, other.save, other.run)
        or swapped(restore, verdict.difference)
        or unused_weights(restore, verdict.difference)
        or _early_save(verdict)
    )


def _saving_fault(verdict: Verdict) -> Fault | None:
    source = verdict.source
    if source is None or source.save is None or source.run is None:
        return None
    return missing_from_save(verdict.run, verdict.restore, source.save, source.run)


def _early_save(verdict: Verdict) -> Fault | None:
    source = verdict.source
    if source is None or source.save is None or source.run is None or not source.by_path:
        return None
    return saved_before_training(verdict.run, source.save, source.run)


def _object_fault(
    verdict: Verdict, explain: Callable[[Verdict, Difference], Diagnosis]
) -> Fault | None:
    run, restore, difference = verdict.run, verdict.restore, verdict.difference
    if difference is None or verdict.source is None:
        return None
    why = partial(explain, verdict, difference.without_skipping())
    fault = refused(restore, difference, why)
    if fault is None:
        return (
            skipped_but_used(run, restore, difference, why)
            or swapped(restore, difference)
            or (
                unused_weights(restore, difference) if restore.matching is Matching.OBJECT else None
            )
        )
    if fault.kind is FaultKind.REFUSED and after_catching(restore, run):
        return None
    return replace(fault, proved=why_unproved(verdict, fault.diagnosis) is None)


def bad_path(restore: Restore, run: Run, nearby: Written) -> Fault | None:
    # A run that saves may well start from one folder or format, and write to another.
    fault = near_miss(restore, nearby)
    if fault is None and not run.saves:
        fault = wrong_folder(restore, nearby) or wrong_suffix(restore, nearby)
    aftermath = after_catching(restore, run)
    if fault is None or any(isinstance(event, Restore) for event in aftermath):
        return None
    return replace(
        fault, proved=fault.proved and not path_is_guessed(restore, run) and not aftermath
    )


def finds_nothing(restore: Restore, run: Run, alike: Sequence[CheckpointSource]) -> Fault | None:
    """Named runs are the whole story, so a folder that none of them writes to is empty."""
    folder, name = posixpath.split(restore.path)
    is_search = restore.state_file and name == HOLE and HOLE not in folder
    if not is_search or run.command.discovered or restore.matching is not Matching.OBJECT:
        return None
    if run.gaps or any(isinstance(e, Train | Transfer) and e is not restore for e in run.events):
        return None
    saves = [option.save for option in alike if option.save]
    if not saves or any(HOLE in posixpath.dirname(save.path) for save in saves):
        return None
    return empty_folder(restore, saves[-1])
