"""The lock that a git revision would have had."""

import logging
from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, TypeVar

from tflint_ckpt.analysis.incomplete_runs import damaged_inputs
from tflint_ckpt.analysis.lock.guards.coverage import Coverage
from tflint_ckpt.analysis.lock.guards.recording import guard_runs
from tflint_ckpt.analysis.lock.locked_runs import run_key, runs_under, script_key
from tflint_ckpt.analysis.lock.recording import guard_entries, with_saves
from tflint_ckpt.analysis.lock.survey import survey_of
from tflint_ckpt.analysis.runner import Runner, cache_of
from tflint_ckpt.cache.runs import CachedRun, RecordingFiles, RunCache
from tflint_ckpt.core.bugs import bug_was_logged
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.revisions import Revision
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.lock.file import parse_lock, render_lock

T = TypeVar("T")


class OldLock(NamedTuple):
    entries: tuple[LockEntry, ...]
    unrecorded: dict[str, str]
    """The runs and files that may have saved more, each with what hides that."""


def old_lock(old: Project, revision: Revision, runs: RunCache) -> OldLock:
    """It is kept by its commit, for as long as the files behind it read the same."""
    answer, commit = Runner(old).answer, revision.commit

    def once(key: Hashable, work: Callable[[Runner], T]) -> T:
        if not (found := kept.lookup(key, answer)):
            files = RecordingFiles(old.files.root, answer, old.files.read)
            sources = Sources(files, old.sources.store, old.sources.parsed)
            with runs.lent() as cache, _without_warnings():
                recorded = work(Runner(replace(old, sources=sources), cache))
            found = CachedRun(recorded, files.answers)
            if not bug_was_logged():
                kept.add(key, found)
        result: T = found.result
        return result

    with cache_of(old, commit) as kept:
        settings = replace(old.settings, against=None, select=None, ignore=(), baseline=None)
        setup = old.paths, old.env, old.import_paths, old.third_party, old.run_checkpoints
        kept.prepare((settings, *setup))
        data, unrecorded, coverage = once(commit, _record)
        changed = frozenset(revision.changed)
        guards, unguarded = once(
            (commit, changed), lambda runner: _guards(runner, coverage, changed)
        )
        kept.evict_unused()
    unrecorded = unrecorded | dict.fromkeys(unguarded, "the budget is spent")
    return OldLock(parse_lock(data) + parse_lock(guards), unrecorded)


def _guards(runner: Runner, coverage: Coverage, changed: Set[str]) -> tuple[bytes, list[str]]:
    project = runner.project
    runs = () if project.runs_are_given else guard_runs(runner, coverage, changed=changed)
    intact = [run for run in runs if not any(damaged_inputs(project, run))]
    return render_lock(list(guard_entries(runner, intact))), runner.budget.unguarded


def _record(runner: Runner) -> tuple[bytes, dict[str, str], Coverage]:
    """The lock as a file, which holds nothing that only one version of the code can explain."""
    project, survey = runner.project, survey_of(runner)
    entries, coverage = with_saves(runner, survey, ())
    keys = {key for entry in entries for key in entry.runs}
    unrecorded = dict.fromkeys(sorted(survey.left_out), "the budget is spent")
    read = {*survey.files.relevant, *(path for run in survey.runs for path in run.inputs)}
    unreadable = project.sources.unreadable
    unrecorded |= {path: str(unreadable[path]) for path in sorted(read.intersection(unreadable))}
    for run in survey.runs:
        if (key := run_key(project, run.command)) not in keys and (why := _hidden_save(run)):
            unrecorded.setdefault(script_key(project, run.command), why)
    # What a file that does not parse would have built is no reason to reject its repair.
    for key in sorted(keys):
        its_runs = runs_under(project, key, survey.runs)
        if gap := next((gap for run in its_runs for gap in damaged_inputs(project, run)), None):
            unrecorded[key] = f"{gap.location}: {gap.message}"
            entries = [entry for entry in entries if key not in entry.runs]
    return render_lock(entries), unrecorded, coverage


def _hidden_save(run: Run) -> str | None:
    gaps = [gap for save in run.saves for gap in save.inventory.gaps]
    gap = gaps[0] if gaps else None if run.restores else run.stopped
    return gap and f"{gap.location}: {gap.message}"


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Nobody can act on what `lock` would say about old code."""
    logger = logging.getLogger("tflint_ckpt")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
