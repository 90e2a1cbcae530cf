"""Verdicts that a save beyond one of our limits could overturn."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import related
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Cause, Status
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import same_checkpoint
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.reach import SAVES
from tflint_ckpt.discovery.scripts import imported_words
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.restore.timeline import ancestors
from tflint_ckpt.syntax import BeyondLimit

_MOST_REPEATED = 8


def allowing_for_cutoffs(runner: Runner, verdict: Verdict, runs: Sequence[Run]) -> Verdict:
    """The verdict, unless the restore may read a save that was never seen."""
    gap = next(_unseen_saves(runner, verdict, runs), None) if _rests_on_others(verdict) else None
    if gap is None:
        return verdict
    gap = gap._replace(message=f"its checkpoint may be saved beyond a limit: {gap.message}")
    return replace(verdict, diagnosis=None, unproved_because=None, fault=None, gaps=(gap,))


def worth_repeating(project: Project, verdict: Verdict, runs: Sequence[Run]) -> list[Run]:
    """The discovered runs that stand in the verdict's way, and that a new budget may complete."""
    if not verdict.run.command.discovered or not _rests_on_others(verdict):
        return []
    cut = _cut_savers(project.sources, _cut_off_partners(project, verdict, runs))
    found = [run for run in cut if run.cutoff == run.stopped and run is not verdict.run]
    return found if len(found) <= _MOST_REPEATED else []


def _rests_on_others(verdict: Verdict) -> bool:
    source = verdict.source
    if verdict.status is Status.UNVERIFIED or verdict.restore.rejection:
        return False
    if source is None:
        return bool(verdict.fault and verdict.fault.diagnosis.cause in (Cause.PATH, Cause.FORMAT))
    if source.file:
        return False
    if (source.by_path or not source.assumes) and source.save in ancestors(verdict.restore):
        return False
    # Of the discovered saves to a path, one that fits suffices.
    fits = verdict.status is Status.VERIFIED and source.by_path
    return not (fits and verdict.run.command.discovered)


def _unseen_saves(runner: Runner, verdict: Verdict, runs: Sequence[Run]) -> Iterator[Gap]:
    project, run, saver = runner.project, verdict.run, verdict.saving_run
    if not run.command.discovered:
        # The last named run that saves a path decides what is there.
        by_path = verdict.source is not None and verdict.source.by_path
        earlier = runs[runs.index(saver) if saver and by_path else 0 : runs.index(run)]
        yield from _cutoffs_of(_cut_savers(project.sources, earlier))
        return
    yield from _cutoffs_of(_cut_savers(project.sources, _cut_off_partners(project, verdict, runs)))
    writer = saver if verdict.source and verdict.source.by_path else None
    if verdict.status is Status.FAILED and (left_out := runner.budget.unseen_saver(run, writer)):
        yield left_out
    inputs = {path for other in runs if related(run, other) for path in other.inputs}
    yield from (gap for gap, script in runner.cutoffs.items() if not script or script in inputs)
    modules = {posixpath.basename(path).removesuffix(".py") for path in run.inputs}
    for path, error in project.sources.unreadable.items():
        if isinstance(error, BeyondLimit) and not project.third_party.owns(path):
            code = project.sources.code(path)
            is_beside = (posixpath.dirname(path) or ".") == run.folder
            is_near = is_beside or not modules.isdisjoint(imported_words(code))
            if is_near and (not code or SAVES.search(code)):
                yield Gap(error.location, f"{path} is not read")


def _cut_off_partners(project: Project, verdict: Verdict, runs: Sequence[Run]) -> list[Run]:
    """The related runs that are not seen to save the restore's path."""
    near = [other for other in runs if other.cutoff and related(verdict.run, other)]
    if verdict.status is Status.VERIFIED:
        # A script that is read to its end under a committed config has shown its saves.
        tried = (run for run in runs if run.command.detour and run.command.detour.config)
        shown = {project.script_of(r.command) for r in tried if r.saves and not r.cutoff}
        near = [other for other in near if project.script_of(other.command) not in shown]
    path = verdict.restore.path
    return [run for run in near if not any(same_checkpoint(s.path, path) for s in run.saves)]


def _cut_savers(sources: Sources, runs: Sequence[Run]) -> list[Run]:
    cut = (run for run in runs if run.cutoff)
    return [run for run in cut if any(SAVES.search(sources.code(path)) for path in run.inputs)]


def _cutoffs_of(runs: Sequence[Run]) -> Iterator[Gap]:
    for run in runs:
        if run.cutoff:
            yield run.cutoff._replace(message=f"in `{run.label}`, {run.cutoff.message}")
