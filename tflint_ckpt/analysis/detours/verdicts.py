"""Verdicts that rest on a run which no command gives."""

from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.analysis.agenda import lines_of
from tflint_ckpt.analysis.detours.configs import under_config_files
from tflint_ckpt.analysis.detours.fresh_starts import fresh_starts
from tflint_ckpt.analysis.detours.mirrors import with_flags_of_training
from tflint_ckpt.analysis.detours.round_trips import with_round_trips
from tflint_ckpt.analysis.detours.search import find_detours, find_resumption
from tflint_ckpt.analysis.judging.outside_files import verdicts
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import RelatedRuns, rerun_with_files
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import reconciled
from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.detour import Assumptions, Detour
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.events import Purpose
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.call_sites import CallSites
from tflint_ckpt.discovery.reach import CodeMap
from tflint_ckpt.discovery.scripts import RelevantFiles


def with_detours(
    runner: Runner,
    files: RelevantFiles,
    code: CodeMap,
    runs: Sequence[Run],
    judged: Sequence[Verdict],
) -> list[Verdict]:
    """A detour is heard only where the other runs have nothing to say."""
    try:
        sites = CallSites(runner.project.sources, files.relevant)
        judged = with_flags_of_training(runner, runs, judged)
        judged = _with_resumptions(runner, sites, runs, _with_detours(runner, sites, runs, judged))
        return with_round_trips(runner, files, code, sites, judged)
    except Exception as error:
        handle_bug(error, ".")
        return list(judged)


def _with_resumptions(
    runner: Runner, sites: CallSites, runs: Sequence[Run], judged: list[Verdict]
) -> list[Verdict]:
    """A restore that is open for the runs that reach it may still serve training to resume."""
    decided = {each.restore.location for each in judged if each.status is not Status.UNVERIFIED}
    compared = {each.restore.location for each in judged if _may_resume(each)}
    found, is_over = list[Verdict](), runner.budget.stage()
    for at in sorted(compared - decided):
        if not is_over() and (run := find_resumption(runner, sites, runs, at)) and run.saves:
            own = reconciled(
                runner, verdicts(runner, run, [at], [run], [run]), Releases(runner, [run])
            )
            found += (each for each in map(_qualified, own) if each.status is Status.VERIFIED)
            # A save that fails does so whether or not the run resumes.
            saves = {save.location for save in run.saves}
            found += (v for v in own if v.fault and not v.is_proved and v.fault.location in saves)
    return [*judged, *found]


def _may_resume(verdict: Verdict) -> bool:
    """A model that is not known may be like no save, although it is the one that is trained."""
    restore = verdict.restore
    is_obscure = bool(restore.inventory.gaps) and restore.purpose is not Purpose.WARM_START
    return bool(verdict.saving_run) or (is_obscure and verdict.source is None)


def _with_detours(
    runner: Runner, sites: CallSites, runs: Sequence[Run], judged: Sequence[Verdict]
) -> list[Verdict]:
    decided = {each.restore.location for each in judged if each.status is not Status.UNVERIFIED}
    seen = {line for run in runs for line in lines_of(run)}
    unseen = {each.path for each in sites.restores() if (each.path, each.line) not in seen}
    wanting = [each.run for each in judged if each.restore.location not in decided]
    wanting += (run for run in runs if not run.restores and not unseen.isdisjoint(run.inputs))
    configured = under_config_files(runner, runs, wanting)
    trials = [*configured.values()]
    trials += fresh_starts(runner, [*trials, *runs]) if wanting else ()
    found = [*find_detours(runner, sites, [*runs, *trials]), *trials]
    if not found:
        return list(judged)
    related_to = RelatedRuns([*runs, *found])
    detours = {run: rerun_with_files(runner, run, related_to(run)) for run in found}
    everyone = [*runs, *detours.values()]
    releases = Releases(runner, everyone)

    def verdict(run: Run, at: Location) -> Verdict | None:
        newest = verdicts(runner, run, [at], releases.around(run), everyone)
        return next(map(_qualified, reconciled(runner, newest, releases)), None)

    def improved(old: Verdict) -> Verdict:
        run, at = releases.newest(old.run), old.restore.location
        savers = (other.command.detour for other in releases.around(run) if other.saves)
        has_new_save = any(
            each and (each.config or each.is_fresh or not old.source) for each in savers
        )
        if at in decided or not (has_new_save or run in configured):
            return old
        # The config that is tried may be meant for training, and keep this run from its restore.
        new = verdict(detours[configured[run]], at) if run in configured else None
        new = new or verdict(run, at)
        if new is None or new.status is Status.UNVERIFIED:
            return old
        decided.add(at)
        return new

    reached = {each.restore.location for each in judged}
    further = (
        verdict(run, at)
        for run in detours.values()
        for at in sorted({restore.location for restore in run.restores} - reached)
    )
    return [*map(improved, judged), *filter(None, further)]


def _qualified(verdict: Verdict) -> Verdict:
    """With what it assumes. A failure is a warning if the code shows it, and else no finding."""
    restore, source = verdict.restore, verdict.source
    sides = [verdict.run.assumptions.get(restore.location, Assumptions())]
    if source and source.run and source.save:
        sides.append(source.run.assumptions.get(source.save.location, Assumptions()))
    clauses = tuple(dict.fromkeys(clause for side in sides for clause in side.clauses))
    verdict = replace(verdict, assumes=tuple(dict.fromkeys((*clauses, *verdict.assumes))))
    condition = " and ".join(clauses) or "its command is changed"
    has_model = (
        restore.inventory.variables or restore.inventory.seals or restore.config or restore.demands
    )
    if verdict.status is Status.VERIFIED and not has_model:
        why = "no run reaches it with a model"
    elif verdict.status is not Status.FAILED:
        return verdict
    elif verdict.diagnosis and verdict.is_proved and not any(side.is_invented for side in sides):
        return replace(verdict, unproved_because=f"this holds if {condition}")
    elif {run.command.detour for run in verdict.runs} - {None} == {Detour(is_fresh=True)}:
        fault = verdict.fault and replace(verdict.fault, proved=False)
        because = verdict.unproved_because or f"this holds if {condition}"
        return replace(verdict, fault=fault, unproved_because=because)
    else:
        why = f"no run shows how it is used, and it may fail if {condition}"
    gaps = (Gap(restore.location, why),)
    return replace(verdict, diagnosis=None, unproved_because=None, fault=None, gaps=gaps)
