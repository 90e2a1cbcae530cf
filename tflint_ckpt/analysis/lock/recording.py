"""Turning today's saves, or a released file, into entries."""

import logging
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.incomplete_runs import damaged_inputs
from tflint_ckpt.analysis.lock.checking import closest, locked_runs
from tflint_ckpt.analysis.lock.contracts import contract_of_file, contract_of_save
from tflint_ckpt.analysis.lock.guards.coverage import Coverage
from tflint_ckpt.analysis.lock.guards.recording import damaged_guards, guard_runs
from tflint_ckpt.analysis.lock.guards.trials import guarded_saves
from tflint_ckpt.analysis.lock.locked_runs import (
    given_settings,
    name_of,
    released,
    run_key,
    runs_for,
    saves_of,
)
from tflint_ckpt.analysis.lock.obstacles import obstacle
from tflint_ckpt.analysis.lock.readers import loads_whole, with_refusals
from tflint_ckpt.analysis.lock.redacting import without_secrets
from tflint_ckpt.analysis.lock.survey import Survey, survey_of
from tflint_ckpt.analysis.lock.traced import with_traces
from tflint_ckpt.analysis.lock.traits import traits_to_lock, with_lasting_traits
from tflint_ckpt.analysis.lock.unknowns import without_respelling
from tflint_ckpt.analysis.runner import Runner, cache_of
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.run import Overrides, Run
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.discovery.files import is_within
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.lock.entries import Basis, LockEntry, contents
from tflint_ckpt.lock.unknowns import agreed_by_key, calls_in, unknowns_of
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.wording import count, some

_LOG = logging.getLogger("tflint_ckpt")
_GUARDED_TRAITS = 100
"""More would double the size of a zoo's lock."""


def updated_entries(
    project: Project, old: Sequence[LockEntry], traced: Project | None = None
) -> list[LockEntry]:
    """The entries after `tflint-ckpt lock`. A released file stays until someone deletes it."""
    with cache_of(project) as cache:
        # A later check will not have the file, so the runs are read without it here too.
        runner = Runner(replace(project, checkpoint=None), cache)
        survey = survey_of(runner, is_unlimited=bool(project.checkpoint))
        if project.checkpoint:
            old = [without_secrets(runner, entry) for entry in old]
            entries = _with_file(runner, project.checkpoint, old, survey.runs)
        else:
            entries, coverage = with_saves(runner, survey, [e for e in old if not e.guard])
            entries += _with_guards(runner, coverage, [e for e in old if e.guard])
        cache.evict_unused()
    entries = with_traces(entries, old, _traced_entries(traced) if traced else ())
    if not entries:
        raise UsageError("no run saves a checkpoint that can be recorded; name one with --run")
    return entries


def _traced_entries(project: Project) -> list[LockEntry]:
    """Those of the runs that a check would trace."""
    runner = Runner(project)
    basis = Basis.COMMAND if project.runs_are_given else Basis.RUN
    saves = ((run, save) for run in survey_of(runner).runs for save in saves_of(run))
    return _without_repeats([_entry(runner, run, save, basis) for run, save in saves])


def with_saves(
    runner: Runner, survey: Survey, old: Sequence[LockEntry]
) -> tuple[list[LockEntry], Coverage]:
    project, runs = runner.project, survey.runs_to_record()
    old = [without_secrets(runner, entry) for entry in old]
    _warn_of_unreadable_files(project)
    if survey.left_out:
        _LOG.warning(
            "the budget is spent, so %s may save more than is recorded; name such a run with --run",
            some(sorted(survey.left_out)),
        )
    runs = list(dict.fromkeys([*runs, *_locked_before(survey, old)]))
    kept, obstructed = _entries_to_keep(runner, old, runs)
    basis = Basis.COMMAND if project.runs_are_given else Basis.RUN
    followed = [run for run in runs if run not in obstructed]
    fresh = [*kept, *_entries_of(runner, followed, basis, survey.choices)]
    # A save that is hidden for the moment does not turn its readers into contracts.
    readers = {entry.runs[0] for entry in old if entry.restored}
    fresh += (
        _entry(runner, run, restore, basis)
        for run, restore in released(project, runs)
        if run not in obstructed and (not kept or run_key(project, run.command) in readers)
    )
    covered = {run_key(project, run.command) for run in runs}
    for entry in (entry for entry in old if entry not in kept):
        key = entry.runs[0]
        if entry.basis is Basis.FILE:
            fresh.append(entry)
            _warn_if_broken(runner, entry, runs)
        elif project.runs_are_given:
            fresh += [entry] * (key not in covered)
        elif entry.basis is Basis.COMMAND:
            replayed = runs_for(runner, entry, key, ())
            again = [*_entries_of(runner, replayed, entry.basis, {})]
            if entry.restored:
                again += (
                    _entry(runner, *each, entry.basis) for each in released(project, replayed)
                )
            fresh += (replace(each, settings=entry.settings) for each in again)
    fresh = [with_lasting_traits(without_respelling(entry, old), old) for entry in fresh]
    fresh = [e if e in old else with_refusals(runner, e, runs) for e in _without_repeats(fresh)]
    return fresh, replace(Coverage.of(project, runs), is_partial=bool(kept))


def _with_guards(runner: Runner, coverage: Coverage, old: Sequence[LockEntry]) -> list[LockEntry]:
    project = runner.project
    if project.runs_are_given:
        return list(old)
    runs = list(guard_runs(runner, coverage, {entry.runs[0] for entry in old}))
    if unguarded := runner.budget.unguarded:
        _LOG.warning(
            "the budget leaves %s unguarded: %s; name those that matter in the setting `guard`",
            count(len(unguarded), "public definition"),
            some(unguarded),
        )
    gaps = dict(damaged_guards(project, runs, old))
    kept = [entry for entry in old if entry.runs[0] in gaps]
    for entry in kept:
        _warn_kept(entry, gaps[entry.runs[0]])
    fresh = guard_entries(runner, [run for run in runs if run.command.name not in gaps])
    return [*kept, *(with_lasting_traits(without_respelling(entry, old), old) for entry in fresh)]


def guard_entries(runner: Runner, runs: Sequence[Run]) -> Iterator[LockEntry]:
    for run in runs:
        for save in guarded_saves(run):
            entry = _entry(runner, run, save, Basis.GUARD)
            traits = entry.traits if len(entry.traits) <= _GUARDED_TRAITS else {}
            yield replace(entry, guard=run.command.guard, traits=traits, settings={})


def _locked_before(survey: Survey, old: Sequence[LockEntry]) -> Iterator[Run]:
    """The runs of the entries, whatever the budget has reached."""
    for entry in (entry for entry in old if entry.basis is Basis.RUN):
        key = entry.runs[0]
        found = locked_runs(survey, entry, key)
        # Where all of a script's commands are read, one that is not among them is given up.
        yield from (run for run in found if survey.has_found(run) or survey.is_cut_short(key))


def _entries_to_keep(
    runner: Runner, old: Sequence[LockEntry], runs: Sequence[Run]
) -> tuple[list[LockEntry], set[Run]]:
    """The entries that cannot be recomputed, and their runs. A script's entries stay together."""
    saved = [e for e in old if e.basis is not Basis.FILE and e.inventory.variables]
    gaps: dict[str, Gap] = {}
    obstructed: set[Run] = set()
    for entry in saved:
        its_runs = runs_for(runner, entry, entry.runs[0], runs)
        if gap := obstacle(runner.project, entry, its_runs):
            gaps.setdefault(entry.runs[0], gap)
            obstructed.update(its_runs)
    kept = [entry for entry in saved if entry.runs[0] in gaps]
    for entry in kept:
        _warn_kept(entry, gaps[entry.runs[0]])
    return kept, obstructed


def _with_file(
    runner: Runner, file: Checkpoint, old: Sequence[LockEntry], runs: Sequence[Run]
) -> list[LockEntry]:
    project = runner.project
    name = file.path if is_within(file.path, ".") else posixpath.basename(file.path)
    entry = LockEntry(
        basis=Basis.FILE, runs=(), checkpoint=name, matching=file.matching, inventory=file.inventory
    )
    entry = replace(entry, contract=contract_of_file(project, file))
    replaced = [each for each in old if _is_replaced(each, entry, file)]
    for before in replaced:
        readers = (run for key in before.runs for run in runs_for(runner, before, key, runs))
        if gap := next((gap for run in readers for gap in damaged_inputs(project, run)), None):
            _warn_kept(before, gap)
            return list(old)
    return [
        *(each for each in old if each not in replaced),
        _with_readers(runner, entry, file, runs),
    ]


def _is_replaced(old: LockEntry, new: LockEntry, file: Checkpoint) -> bool:
    """Files outside the project are known by their last name, which two releases may share."""
    if old.basis is not Basis.FILE or old.checkpoint != new.checkpoint:
        return False
    return file.path == new.checkpoint or contents(old.inventory) == contents(new.inventory)


def _without_repeats(entries: Sequence[LockEntry]) -> list[LockEntry]:
    def content(entry: LockEntry) -> object:
        certain = frozenset(each.key for each in entry.inventory.variables if each.certain)
        held = contents(entry.inventory), certain, entry.unknowns.calls
        return entry.runs, entry.checkpoint, entry.matching, *held

    return list({content(entry): entry for entry in reversed(entries)}.values())


def _entries_of(
    runner: Runner, runs: Sequence[Run], basis: Basis, choices: Mapping[Run, Overrides]
) -> Iterator[LockEntry]:
    for run in runs:
        if run.stopped and not run.saves and not run.command.detour:
            _LOG.warning("`%s` was not followed to its end: %s: %s", run.label, *run.stopped)
        elif not run.saves and not run.restores and not run.command.discovered:
            _LOG.warning("`%s` saves nothing", run.label)
        for save in saves_of(run):
            _warn_of_unknowns(run, save)
            if save.inventory.variables or calls_in(save.inventory):
                entry = _entry(runner, run, save, basis)
                yield replace(entry, settings={**entry.settings, **choices.get(run, {})})


def _entry(runner: Runner, run: Run, transfer: Transfer, basis: Basis) -> LockEntry:
    project, inventory = runner.project, transfer.inventory
    return LockEntry(
        basis=basis,
        runs=(run_key(project, run.command),),
        checkpoint=name_of(transfer),
        matching=transfer.matching,
        inventory=_with_uncertain_numbers(inventory),
        restored=isinstance(transfer, Restore),
        traits=traits_to_lock(project.sources, inventory, transfer.matching),
        settings=given_settings(runner, run, transfer),
        contract=contract_of_save(project, run, transfer) if isinstance(transfer, Save) else "",
        unknowns=unknowns_of(inventory),
        size_names=agreed_by_key(
            (variable for variable in inventory.variables if not follows(variable)),
            lambda variable: tuple(map(run.size_names.name_of, variable.shape or ())),
        ),
    )


def _with_uncertain_numbers(inventory: Inventory) -> Inventory:
    """Code that was not followed may have used up automatic numbers."""
    if not inventory.gaps:
        return inventory
    variables = (replace(v, certain=False) if v.auto_names else v for v in inventory.variables)
    return Inventory(tuple(variables), tuple(dict.fromkeys(inventory.gaps)))


def _with_readers(
    runner: Runner, entry: LockEntry, file: Checkpoint, runs: Sequence[Run]
) -> LockEntry:
    project, name = runner.project, entry.checkpoint
    comparisons = [c for run in runs if (c := closest(entry, [run]))]
    loaders = loads_whole(runner, entry, runs)
    if loaders:
        restoring = (c for c in comparisons if isinstance(c.transfer, Restore))
        comparisons = [c for c in restoring if c.fits and c.difference.matched]
        if not comparisons:
            return replace(entry, runs=tuple(sorted(loaders)))
    if not comparisons:
        raise UsageError(
            f"no run restores or saves a {file.format.value}, so {name} has no code to guard; "
            "name one with --run"
        )
    fitting = [c for c in comparisons if c.fits and c.difference.matched]
    fitting = [c for c in fitting if not c.difference.without_skipping().fails] or fitting
    readers = [c for c in fitting if isinstance(c.transfer, Restore)] or fitting
    if not readers:
        readers = [max(comparisons, key=lambda c: c.likeness[1:])]
        _LOG.warning("%s does not fit `%s` even now", name, readers[0].run.label)
    keys = sorted({run_key(project, c.run.command) for c in readers} | loaders)
    first = readers[0]
    settings = given_settings(runner, first.run, first.transfer) if project.runs_are_given else {}
    skipped = (v.key for c in fitting for v in c.difference.skipped if not follows(v))
    return replace(entry, runs=tuple(keys), settings=settings, skipped=frozenset(skipped))


def _warn_of_unknowns(run: Run, save: Save) -> None:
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


def _warn_kept(entry: LockEntry, gap: Gap) -> None:
    advice = "if that is intended, delete its entry and lock again"
    _LOG.warning("kept %s, which cannot be recomputed: %s: %s; %s", entry.label, *gap, advice)


def _warn_of_unreadable_files(project: Project) -> None:
    for error in project.sources.unreadable.values():
        _LOG.warning("nothing is recorded from %s", error)


def _warn_if_broken(runner: Runner, entry: LockEntry, runs: Sequence[Run]) -> None:
    comparisons = (closest(entry, runs_for(runner, entry, key, runs)) for key in entry.runs)
    if any(c and not c.fits for c in comparisons):
        _LOG.warning("%s no longer restores; delete its entry to give it up", entry.checkpoint)
