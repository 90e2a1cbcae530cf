"""Verdicts that a save beyond one of our limits could overturn."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause, Status
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import same_checkpoint
from tflint_ckpt.project.discovery import related
from tflint_ckpt.project.project import Project
from tflint_ckpt.project.verdicts import Verdict
from tflint_ckpt.restore.timeline import ancestors
from tflint_ckpt.syntax import BeyondLimit

_SAVES = re.compile(
    rb"(?<!\bnp)(?<!numpy)\.save(?:_weights|_model)?\b|(?:ckpt|checkpoint)\w*\.write\b"
    rb"|\bsave_model\b|ModelCheckpoint|Supervisor|Estimator|TrainingSession|SaverHook"
    rb"|(?:learning|training)\.train\b"
)


def allowing_for_cutoffs(project: Project, verdict: Verdict, runs: Sequence[Run]) -> Verdict:
    """The verdict, unless the restore may read a save that was never seen."""
    gap = next(_unseen_saves(project, verdict, runs), None) if _rests_on_others(verdict) else None
    if gap is None:
        return verdict
    gap = gap._replace(message=f"its checkpoint may be saved beyond a limit: {gap.message}")
    return replace(verdict, diagnosis=None, doubt=None, fault=None, gaps=(gap,))


def _rests_on_others(verdict: Verdict) -> bool:
    source = verdict.counterpart
    if verdict.status is Status.UNVERIFIED or verdict.restore.rejection:
        return False
    if source is None:
        return bool(verdict.fault and verdict.fault.diagnosis.cause in (Cause.PATH, Cause.FORMAT))
    if source.file:
        return False
    if source.by_path and source.save in ancestors(verdict.restore):
        return False
    # Of the discovered saves to a path, one that fits suffices.
    fits = verdict.status is Status.VERIFIED and source.by_path
    return not (fits and verdict.run.command.discovered)


def _unseen_saves(project: Project, verdict: Verdict, runs: Sequence[Run]) -> Iterator[Gap]:
    run, restore, saver = verdict.run, verdict.restore, verdict.saving_run
    if not run.command.discovered:
        # The last named run that saves a path decides what is there.
        by_path = verdict.counterpart is not None and verdict.counterpart.by_path
        earlier = runs[runs.index(saver) if saver and by_path else 0 : runs.index(run)]
        yield from _cut_savers(project, earlier)
        return
    near = [other for other in runs if related(run, other)]
    unseen = [o for o in near if not any(same_checkpoint(s.path, restore.path) for s in o.saves)]
    yield from _cut_savers(project, unseen)
    inputs = {path for other in near for path in other.inputs}
    yield from (gap for gap, script in project.cutoffs.items() if not script or script in inputs)
    modules = {posixpath.basename(path).removesuffix(".py").encode() for path in run.inputs}
    for path, error in project.unreadable.items():
        if isinstance(error, BeyondLimit) and not project.third_party.owns(path):
            code = project.code(path)
            is_beside = (posixpath.dirname(path) or ".") == run.folder
            is_near = is_beside or any(module in code for module in modules)
            if is_near and (not code or _SAVES.search(code)):
                yield Gap(error.location, f"{path} is not read")


def _cut_savers(project: Project, runs: Sequence[Run]) -> Iterator[Gap]:
    for run in runs:
        if run.cutoff and any(_SAVES.search(project.code(path)) for path in run.inputs):
            yield run.cutoff._replace(message=f"in `{run.label}`, {run.cutoff.message}")
