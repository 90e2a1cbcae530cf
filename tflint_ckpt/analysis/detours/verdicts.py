"""Verdicts that rest on a run which no command gives."""

from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.analysis.detours.search import find_detours
from tflint_ckpt.analysis.judging.judge import verdict_at
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import RelatedRuns, rerun_with_files
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import reconciled
from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.detour import Assumptions
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.scripts import RelevantFiles


def with_detours(
    runner: Runner, files: RelevantFiles, runs: Sequence[Run], judged: Sequence[Verdict]
) -> list[Verdict]:
    """A detour is heard only where the other runs have nothing to say."""
    detours = _detours(runner, files, runs)
    if not detours:
        return list(judged)
    saved_near = RelatedRuns([run for run in detours if run.saves])
    lacking = [each for each in judged if _lacks_a_save(each) and saved_near(each.run)]
    reached = {each.restore.location for each in judged}
    releases = Releases(runner, [*runs, *detours])
    places = [(releases.newest(each.run), each.restore.location) for each in lacking]
    for run in detours:
        places += ((run, at) for at in sorted({each.location for each in run.restores} - reached))
    newest = (verdict_at(runner, run, at, releases.around(run)) for run, at in places)
    found = list(map(_qualified, reconciled(runner, list(filter(None, newest)), releases)))
    served = {id(old): new for old, new in zip(lacking, found, strict=False) if new.source}
    return [*(served.get(id(each), each) for each in judged), *found[len(lacking) :]]


def _detours(runner: Runner, files: RelevantFiles, runs: Sequence[Run]) -> list[Run]:
    try:
        found = find_detours(runner, files, runs)
    except Exception as error:
        handle_bug(error, ".")
        return []
    related_to = RelatedRuns([*runs, *found])
    return [rerun_with_files(runner, run, related_to(run)) for run in found]


def _lacks_a_save(verdict: Verdict) -> bool:
    return verdict.status is Status.UNVERIFIED and verdict.source is None


def _qualified(verdict: Verdict) -> Verdict:
    """With what it assumes. A failure is a warning if the code shows it, and else no finding."""
    restore, source = verdict.restore, verdict.source
    sides = [verdict.run.assumptions.get(restore.location, Assumptions())]
    if source and source.run and source.save:
        sides.append(source.run.assumptions.get(source.save.location, Assumptions()))
    clauses = tuple(dict.fromkeys(clause for side in sides for clause in side.clauses))
    verdict = replace(verdict, assumes=tuple(dict.fromkeys((*clauses, *verdict.assumes))))
    condition = " and ".join(clauses) or "its command is changed"
    if verdict.status is Status.VERIFIED and not restore.inventory.variables:
        why = "no run reaches it with a model"
    elif verdict.status is not Status.FAILED:
        return verdict
    elif verdict.diagnosis and verdict.is_proved and not any(side.is_invented for side in sides):
        return replace(verdict, unproved_because=f"this holds if {condition}")
    else:
        why = f"no run shows how it is used, and it may fail if {condition}"
    gaps = (Gap(restore.location, why),)
    return replace(verdict, diagnosis=None, unproved_because=None, fault=None, gaps=gaps)
