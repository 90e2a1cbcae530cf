"""Verdicts that hold on every version of TensorFlow and Keras that a project may run on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tflint_ckpt.analysis import workers
from tflint_ckpt.analysis.judging.outside_files import verdicts
from tflint_ckpt.analysis.releases import Reading, Releases, allowed_by
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import by_script
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.target import Target, before, covering
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind

ADVICE = "set tensorflow-version or keras-version to be sure"


def newest_verdicts(runner: Runner, runs: Sequence[Run], releases: Releases) -> list[Verdict]:
    is_over, verified = runner.budget.stage(), set[Location]()

    def judge(run: Run) -> list[Verdict]:
        lines = dict.fromkeys(restore.location for restore in run.restores)
        wanted = [at for at in lines if not (at in verified and _is_left_out(runner, run, is_over))]
        found = verdicts(runner, run, wanted, releases.around(run), runs)
        verified.update(each.restore.location for each in found if each.status is Status.VERIFIED)
        return found

    restoring = [run for run in runs if run.restores]
    found = workers.map_jobs("Checking restores", runner.cache, judge, restoring, by_script)
    return [verdict for of_run in found for verdict in of_run]


def reconciled(runner: Runner, newest: Sequence[Verdict], releases: Releases) -> list[Verdict]:
    """The newest version's verdicts, each reconciled with those on the other possible versions."""
    is_over, verified = runner.budget.stage(), set[Location]()

    def read(verdict: Verdict) -> list[Reading]:
        run, at, status = verdict.run, verdict.restore.location, verdict.status
        if status is Status.UNVERIFIED and _is_left_out(runner, run, is_over):
            return [Reading(runner.project.env, verdict)]
        if status is Status.VERIFIED and at in verified and _is_left_out(runner, run, is_over):
            return []
        found = releases.readings(verdict)
        if all(each.verdict.status is Status.VERIFIED for each in found):
            verified.add(at)
        return found

    # The restores in one folder mostly rest on the same saves.
    readings = workers.map_jobs(
        "Trying older versions",
        runner.cache,
        read,
        newest,
        lambda each: each.run.folder,
    )
    found = [_across_versions(each, releases) for each in readings if each]
    # One pin cures all that fails on a fresh install, so one warning stands for it.
    affected = [(verdict, fault) for verdict, fault in found if fault]
    carriers = [pair for pair in affected if _is_spoiled_by(*pair)] or affected[:1]
    failing = {id(verdict) for verdict, _ in carriers}
    return [
        Verdict(each.run, each.restore, each.source, fault=carriers[0][1])
        if id(each) in failing
        else each
        for each, _ in found
    ]


def _is_spoiled_by(verdict: Verdict, fault: Fault) -> bool:
    """A restore of which nothing is proved does not fail for some other save of its run."""
    save = verdict.source.save if verdict.source else None
    is_about_it = fault.location in (verdict.restore.location, save and save.location)
    return is_about_it or verdict.status is Status.VERIFIED


def _is_left_out(runner: Runner, run: Run, is_over: Callable[[], bool]) -> bool:
    """Whether the budget ends before work that cannot decide a further restore. That is noted."""
    if not (run.command.discovered and is_over()):
        return False
    runner.budget.left_out.add(runner.project.script_of(run.command) or run.command.script)
    return True


def _across_versions(found: Sequence[Reading], releases: Releases) -> tuple[Verdict, Fault | None]:
    """The verdict, and what goes wrong only because nothing keeps the newest releases out."""
    sources = (other.source for _, other in found if other.source)
    savers = [(releases.newest(each.run), each.by_path) for each in sources if each.run]
    runs = [found[0].verdict.run, *(run for run, by_path in savers if by_path)]
    bounds = [run.env for run in (runs[0], *(run for run, _ in savers))]
    found = [p for p in found if all(map(p[0].overlaps, bounds))] or found[:1]
    common = _common(found)
    if common.status is Status.FAILED:
        return common, None
    refusal = _refused_by_keras_3(runs)
    fresh = refusal or _fails_on_newest(found)
    is_old = any(not run.env.is_open and not run.env.refusals for run in runs)
    working = [versions for versions, other in found if other.status is not Status.FAILED]
    if fresh is None or is_old or not working:
        return common, None
    failing = "Keras 3" if refusal else spanned(_failing_alike(found[0].verdict, found))
    return common, on_fresh_install(fresh, failing, [allowed_by(each, runs) for each in working])


def _refused_by_keras_3(runs: Sequence[Run]) -> Fault | None:
    for run in runs:
        for location, rejection in run.env.refusals:
            if any(save.location == location for save in run.saves):
                diagnosis = Diagnosis(rejection.cause, rejection.reason, rejection.help)
                return Fault(FaultKind.REFUSED, location, rejection.message, diagnosis)
    return None


def _fails_on_newest(found: Sequence[tuple[Environment, Verdict]]) -> Fault | None:
    versions, newest = found[0]
    if not versions.is_open or all(other.status is not Status.VERIFIED for _, other in found):
        return None
    if newest.diagnosis and newest.is_proved:
        message = "the checkpoint will not fit the model"
        return Fault(FaultKind.REFUSED, newest.restore.location, message, newest.diagnosis)
    return newest.fault


def on_fresh_install(fault: Fault, failing: str, working: Sequence[Environment]) -> Fault:
    remedy = f"pin releases that do not fail so ({spanned(working)}); or {fault.diagnosis.help}"
    return replace(
        fault,
        message=f"on a fresh install ({failing}), {fault.message}",
        diagnosis=replace(fault.diagnosis, help=remedy),
        proved=False,
    )


def spanned(ranges: Iterable[Environment]) -> str:
    """Ranges that are given newest first, in words. Those that adjoin are joined."""
    spans: list[Environment] = []
    for each in ranges:
        if spans and _adjoin(each.keras, spans[-1].keras):
            newer = spans[-1]
            if _adjoin(each.tensorflow, newer.tensorflow):
                tensorflow = covering([each.tensorflow, newer.tensorflow])
                spans[-1] = Environment(tensorflow, covering([each.keras, newer.keras]))
                continue
        spans.append(each)
    return ", and ".join(map(str, reversed(spans)))


def _adjoin(older: Target, newer: Target) -> bool:
    return before(newer.low) <= older.high


def _common(found: Sequence[tuple[Environment, Verdict]]) -> Verdict:
    """What holds on all these versions."""
    by_status = {status: [pair for pair in found if pair[1].status is status] for status in Status}
    failed, unverified = by_status[Status.FAILED], by_status[Status.UNVERIFIED]
    if not failed:
        first = (unverified or found)[0][1]
        if not unverified or not by_status[Status.VERIFIED]:
            return first
        location, why = first.gaps[0]
        gap = Gap(location, f"{why}, on {spanned(each for each, _ in unverified)} only; {ADVICE}")
        return replace(first, gaps=(gap, *first.gaps[1:]))
    # That a loader is gone from some versions says less than how it fails on the others.
    _, worst = min(failed, key=lambda pair: (_is_refused(pair[1]), pair[1].is_proved))
    alike = _failing_alike(worst, found)
    if len(failed) == len(found):
        return worst if len(alike) == len(found) else _only_on(worst, alike)
    span = spanned(each for each, _ in failed)
    is_silent = worst.fault is not None and not worst.fault.proved
    if by_status[Status.VERIFIED] or _is_refused(worst) or is_silent:
        why = f"it is seen to fail on {span} only: {worst.reason}; {ADVICE}"
        gap = Gap(worst.restore.location, why)
        return replace(worst, diagnosis=None, unproved_because=None, fault=None, gaps=(gap,))
    if worst.fault:
        worst = _only_on(replace(worst, fault=replace(worst.fault, proved=False)), alike)
    return replace(worst, unproved_because=f"it is only shown for {span}; {ADVICE}")


def _failing_alike(
    verdict: Verdict, found: Sequence[tuple[Environment, Verdict]]
) -> list[Environment]:
    """The versions on which it gives the same finding, although keys may be spelled otherwise."""

    def finding(each: Verdict) -> object:
        if each.fault:
            return each.fault.kind, each.fault.location, each.fault.diagnosis.cause
        return each.diagnosis and each.diagnosis.cause

    return [versions for versions, other in found if finding(other) == finding(verdict)]


def _only_on(verdict: Verdict, versions: Sequence[Environment]) -> Verdict:
    """The failed verdict, saying which releases it is about."""
    on = f"on {spanned(versions)}, "
    if fault := verdict.fault:
        return replace(verdict, fault=replace(fault, message=on + fault.message))
    diagnosis = verdict.diagnosis and replace(verdict.diagnosis, reason=on + verdict.reason)
    return replace(verdict, diagnosis=diagnosis)


def _is_refused(verdict: Verdict) -> bool:
    return bool(
        verdict.restore.rejection and verdict.fault and verdict.fault.kind is FaultKind.REFUSED
    )
