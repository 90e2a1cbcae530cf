"""Verdicts that hold on every version of TensorFlow that a project may run on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.analysis import workers
from tflint_ckpt.analysis.judging.judge import verdicts
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import Circles, repeated
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.target import Target, before
from tflint_ckpt.restore.faults.fault import FaultKind

ADVICE = "set tensorflow-version to be sure"


@dataclass(frozen=True)
class Reading:
    """A project's runs on a range of versions, over which they all behave alike."""

    versions: Target
    runs: Sequence[Run]
    verdicts: Sequence[Verdict]

    def run(self, like: Run) -> Run | None:
        return self._runs.get(like.key)

    def verdict(self, like: Verdict) -> Verdict | None:
        return self._verdicts.get((like.run.key, like.restore.location))

    @cached_property
    def _runs(self) -> dict[object, Run]:
        return {run.key: run for run in reversed(self.runs)}

    @cached_property
    def _verdicts(self) -> dict[object, Verdict]:
        return {(v.run.key, v.restore.location): v for v in reversed(self.verdicts)}


def readings(runner: Runner, runs: Sequence[Run]) -> Iterator[Reading]:
    """The newest first. There is only one unless a run had to assume a version."""
    judged = runs
    while True:
        target = runner.project.target
        assumed = {version for run in runs if run.saves or run.restores for version in run.assumed}
        # A trace shows what the installed version does.
        low = target.low if runner.project.trace else max(assumed, default=target.low)
        yield Reading(target._replace(low=low), runs, _judged(runner, judged, runs))
        if low == target.low:
            return
        runner = runner.up_to(before(low))
        newer, runs = set(runs), repeated(runner, runs)
        changed_near = Circles([run for run in runs if run not in newer])
        judged = [run for run in runs if changed_near(run)]


def _judged(runner: Runner, judged: Sequence[Run], runs: Sequence[Run]) -> list[Verdict]:
    circle = Circles(runs)

    def judge(run: Run) -> list[Verdict]:
        return verdicts(runner, run, circle(run) if run.command.discovered else runs)

    restoring = [run for run in judged if run.restores]
    found = workers.each("Checking restores", runner.project.memory, judge, restoring)
    return [verdict for of_run in found for verdict in of_run]


def throughout(verdict: Verdict, readings: Sequence[Reading]) -> Verdict:
    """The newest reading's verdict, reconciled with those on the other possible versions."""
    found = [(each.versions, other) for each in readings if (other := each.verdict(verdict))]
    sources = (other.counterpart for _, other in found)
    savers = (readings[0].run(each.run) for each in sources if each and each.run and each.by_path)
    targets = [run.target for run in (verdict.run, *savers) if run]
    found = [pair for pair in found if all(map(pair[0].overlaps, targets))] or found[:1]
    by_status = {status: [pair for pair in found if pair[1].status is status] for status in Status}
    failed, unverified = by_status[Status.FAILED], by_status[Status.UNVERIFIED]
    if not failed:
        return (unverified or found)[0][1]
    # That a loader is gone from some versions says less than how it fails on the others.
    _, worst = min(failed, key=lambda pair: (_is_refused(pair[1]), pair[1].is_proved))
    if len(failed) == len(found):
        return worst
    span = Target(min(each.low for each, _ in failed), max(each.high for each, _ in failed))
    is_silent = worst.fault is not None and not worst.fault.proved
    if by_status[Status.VERIFIED] or _is_refused(worst) or is_silent:
        why = worst.reason
        gap = Gap(
            verdict.restore.location,
            f"it is seen to fail on TensorFlow {span} only: {why}; {ADVICE}",
        )
        return replace(worst, diagnosis=None, doubt=None, fault=None, gaps=(gap,))
    fault = worst.fault and replace(worst.fault, proved=False)
    return replace(worst, fault=fault, doubt=f"it is only shown for TensorFlow {span}; {ADVICE}")


def _is_refused(verdict: Verdict) -> bool:
    return bool(
        verdict.restore.rejection and verdict.fault and verdict.fault.kind is FaultKind.REFUSED
    )


def older_runs(run: Run, readings: Sequence[Reading]) -> list[Run]:
    """The same run on the other versions that its APIs allow."""
    others = (each.run(run) for each in readings[1:] if each.versions.overlaps(run.target))
    return [other for other in others if other and other is not run]
