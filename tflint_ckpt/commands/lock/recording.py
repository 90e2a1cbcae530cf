"""Turning today's saves, or a released file, into entries."""

import logging
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.analysis import find_runs
from tflint_ckpt.analysis.lock.checking import closest
from tflint_ckpt.analysis.lock.marks import marks_to_lock
from tflint_ckpt.analysis.lock.sources import (
    given_settings,
    name_of,
    run_key,
    runs_for,
    saves_of,
)
from tflint_ckpt.analysis.obstacles import damaged_inputs
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.commands.lock.obstacles import obstacle
from tflint_ckpt.commands.lock.redacting import without_secrets
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Restore, Save
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.discovery.files import is_within
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import survey
from tflint_ckpt.lock.entries import Basis, Entry, contents
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.wording import some

_LOG = logging.getLogger("tflint_ckpt")


def relocked(project: Project, old: Sequence[Entry]) -> list[Entry]:
    """The entries after `tflint-ckpt lock`. A released file stays until someone deletes it."""
    # A later check will not have the file, so the runs are read without it here too.
    runner = Runner(replace(project, checkpoint=None))
    runs = find_runs(runner, survey(project))
    old = [without_secrets(runner, entry) for entry in old]
    if project.checkpoint:
        return _with_file(runner, project.checkpoint, old, runs)

    _report_unread(project)
    kept, obstructed = _kept(runner, old, runs)
    basis = Basis.COMMAND if project.runs_are_given else Basis.RUN
    followed = (run for run in runs if run not in obstructed)
    fresh = [*kept, *(entry for run in followed for entry in _of_run(project, run, basis))]
    covered = {run_key(project, run.command) for run in runs}
    for entry in (entry for entry in old if entry not in kept):
        key = entry.runs[0]
        if entry.basis is Basis.FILE:
            fresh.append(entry)
            _report_broken(runner, entry, runs)
        elif project.runs_are_given:
            fresh += [entry] * (key not in covered)
        elif entry.basis is Basis.COMMAND:
            replayed = runs_for(runner, entry, key, ())
            again = (each for run in replayed for each in _of_run(project, run, entry.basis))
            fresh += (replace(each, settings=entry.settings) for each in again)
    if not fresh:
        raise UsageError("no run saves a checkpoint that can be recorded; name one with --run")
    return _without_repeats(fresh)


def _kept(
    runner: Runner, old: Sequence[Entry], runs: Sequence[Run]
) -> tuple[list[Entry], set[Run]]:
    """The entries that cannot be recomputed, and their runs. A script's entries stay together."""
    saved = [entry for entry in old if entry.basis is not Basis.FILE]
    gaps: dict[str, Gap] = {}
    obstructed: set[Run] = set()
    for entry in saved:
        its_runs = runs_for(runner, entry, entry.runs[0], runs)
        if gap := obstacle(runner.project, entry, its_runs):
            gaps.setdefault(entry.runs[0], gap)
            obstructed.update(its_runs)
    kept = [entry for entry in saved if entry.runs[0] in gaps]
    for entry in kept:
        _report_kept(entry, gaps[entry.runs[0]])
    return kept, obstructed


def _with_file(
    runner: Runner, file: Checkpoint, old: Sequence[Entry], runs: Sequence[Run]
) -> list[Entry]:
    project = runner.project
    name = file.path if is_within(file.path, ".") else posixpath.basename(file.path)
    entry = Entry(
        basis=Basis.FILE, runs=(), checkpoint=name, matching=file.matching, inventory=file.inventory
    )
    replaced = [each for each in old if _is_replaced(each, entry, file)]
    for before in replaced:
        readers = (run for key in before.runs for run in runs_for(runner, before, key, runs))
        if gap := next((gap for run in readers for gap in damaged_inputs(project, run)), None):
            _report_kept(before, gap)
            return list(old)
    return [
        *(each for each in old if each not in replaced),
        _with_readers(project, entry, file, runs),
    ]


def _is_replaced(old: Entry, new: Entry, file: Checkpoint) -> bool:
    """Files outside the project are known by their last name, which two releases may share."""
    if old.basis is not Basis.FILE or old.checkpoint != new.checkpoint:
        return False
    return file.path == new.checkpoint or contents(old.inventory) == contents(new.inventory)


def _without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    def content(entry: Entry) -> object:
        return entry.runs, entry.checkpoint, entry.matching, contents(entry.inventory)

    return list({content(entry): entry for entry in reversed(entries)}.values())


def _of_run(project: Project, run: Run, basis: Basis) -> Iterator[Entry]:
    if run.stopped and not run.saves:
        _LOG.warning("`%s` was not followed to its end: %s: %s", run.label, *run.stopped)
    elif not run.saves and not run.restores and not run.command.discovered:
        _LOG.warning("`%s` saves nothing", run.label)
    for save in saves_of(run):
        _report_unknown(run, save)
        if save.inventory.variables:
            yield Entry(
                basis=basis,
                runs=(run_key(project, run.command),),
                checkpoint=name_of(save),
                matching=save.matching,
                inventory=_settled(save.inventory),
                marks=marks_to_lock(project, save.inventory, save.matching),
                settings=given_settings(run, save),
            )


def _settled(inventory: Inventory) -> Inventory:
    """Code that was not followed may have used up automatic numbers."""
    if not inventory.gaps:
        return inventory
    variables = (replace(v, certain=False) if v.auto_names else v for v in inventory.variables)
    return Inventory(tuple(variables), tuple(dict.fromkeys(inventory.gaps)))


def _with_readers(project: Project, entry: Entry, file: Checkpoint, runs: Sequence[Run]) -> Entry:
    name = entry.checkpoint
    trials = [trial for run in runs if (trial := closest(entry, [run]))]
    if not trials:
        raise UsageError(
            f"no run restores or saves a {file.format.value}, so {name} has no code to guard; "
            "name one with --run"
        )
    fitting = [trial for trial in trials if trial.fits and trial.difference.matched]
    fitting = [
        trial for trial in fitting if not trial.difference.without_skipping().fails
    ] or fitting
    readers = [trial for trial in fitting if isinstance(trial.transfer, Restore)] or fitting
    if not readers:
        readers = [max(trials, key=lambda trial: trial.likeness[1:])]
        _LOG.warning("%s does not fit `%s` even now", name, readers[0].run.label)
    keys = sorted({run_key(project, trial.run.command) for trial in readers})
    first = readers[0]
    settings = given_settings(first.run, first.transfer) if project.runs_are_given else {}
    skipped = (v.key for trial in fitting for v in trial.difference.skipped if not follows(v))
    return replace(entry, runs=tuple(keys), settings=settings, skipped=frozenset(skipped))


def _report_unknown(run: Run, save: Save) -> None:
    variables = save.inventory.variables
    where = f"the save at {save.location} in `{run.label}`"
    for gap in save.inventory.gaps:
        _LOG.warning("%s is not fully recorded: %s: %s", where, *gap)
    if unsure := [v.key for v in variables if not v.certain]:
        _LOG.warning("%s is not fully recorded: the keys %s are uncertain", where, some(unsure))
    if unknown := [v.key for v in variables if not is_known(v.shape)]:
        _LOG.warning("%s is not fully recorded: the shape of %s is unknown", where, some(unknown))
    if not variables and not save.inventory.gaps:
        _LOG.warning("%s has no variables to record", where)


def _report_kept(entry: Entry, gap: Gap) -> None:
    advice = "if that is intended, delete its entry and lock again"
    _LOG.warning("kept %s, which cannot be recomputed: %s: %s; %s", entry.label, *gap, advice)


def _report_unread(project: Project) -> None:
    for error in project.unreadable.values():
        _LOG.warning("nothing is recorded from %s", error)


def _report_broken(runner: Runner, entry: Entry, runs: Sequence[Run]) -> None:
    trials = (closest(entry, runs_for(runner, entry, key, runs)) for key in entry.runs)
    if any(trial and not trial.fits for trial in trials):
        _LOG.warning("%s no longer restores; delete its entry to give it up", entry.checkpoint)
