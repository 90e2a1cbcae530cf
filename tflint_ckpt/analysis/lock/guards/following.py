"""Making a locked call on today's code, wherever its definition has gone."""

from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.analysis.lock.guards.names import definitions_of, is_left_out
from tflint_ckpt.analysis.lock.guards.trials import guarded_saves, run_guard
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.guard import Trial
from tflint_ckpt.core.run import Run
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.restore.matching.difference import overlap

_MAX_HEIRS = 4


def todays_run(runner: Runner, entry: LockEntry, entries: Sequence[LockEntry]) -> Run | None:
    """None for a definition that is deleted, which breaks its callers and no checkpoint."""
    project, key, guard = runner.project, entry.runs[0], entry.guard
    path = key.rpartition(":")[0]
    if guard is None or project.runs_are_given or is_left_out(project, key):
        return None
    guard = replace(guard, trial=Trial(by_order=entry.matching is Matching.ORDER))
    found = definitions_of(project)
    if found.binds(path, guard.name) or path in project.sources.unreadable:
        return run_guard(runner, path, guard)
    locked = {each.runs[0] for each in entries}
    unlocked = [each for each in found.models if each.key not in locked]
    moved = [(each.path, guard) for each in unlocked if each.name == guard.name]
    renamed = [(path, replace(guard, name=each.name)) for each in unlocked if each.path == path]
    candidates = moved or renamed
    runs = [run_guard(runner, *each) for each in candidates if len(candidates) <= _MAX_HEIRS]
    heirs = [run for run in runs if _is_heir(run, entry, has_its_name=bool(moved))]
    return heirs[0] if len(heirs) == 1 else None


def _is_heir(run: Run, entry: LockEntry, *, has_its_name: bool) -> bool:
    """It takes the same arguments and has the same keys; under the old name, most of them."""
    old, locked = entry.inventory.by_key.keys(), entry.guard
    if (
        not locked
        or not (guard := run.command.guard)
        or str(replace(guard, name=locked.name)) != str(locked)
    ):
        return False
    keys = (save.inventory.by_key.keys() for save in guarded_saves(run))
    return any(overlap(new, old) >= (0.5 if has_its_name else 1) for new in keys)
