"""Judging a run again, with each model that a file from outside may hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.analysis import kinship
from tflint_ckpt.analysis.judging.judge import verdict_at
from tflint_ckpt.analysis.presumptions import Presumption, open_loads, presumptions
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Load, Run
from tflint_ckpt.restore.timeline import ancestors

_ROUNDS = 3
"""A config gives a model, and only then is it seen how that model's weights are loaded."""

Presumed = Mapping[Load, Presumption]


def verdicts(
    runner: Runner,
    run: Run,
    lines: Iterable[Location],
    runs: Sequence[Run],
    everyone: Sequence[Run],
) -> list[Verdict]:
    """One for each of the lines at which it restores. `runs` are those related to the run."""
    found = {at: verdict for at in lines if (verdict := verdict_at(runner, run, at, runs))}
    tried = {at: list[Verdict]() for at, each in found.items() if each.status is Status.UNVERIFIED}
    if not tried or runner.project.checkpoint_for(run.command):
        return list(found.values())
    for variant, presumed in _variants(runner, run, runs, everyone):
        among = [variant if each is run else each for each in runs]
        for at, so_far in tried.items():
            so_far += filter(None, [_judged(runner, variant, at, among, presumed)])
        if all(any(v.status is Status.UNVERIFIED for v in each) for each in tried.values()):
            break
    return [_common(verdict, tried.get(at, [])) for at, verdict in found.items()]


def _variants(
    runner: Runner, run: Run, runs: Sequence[Run], everyone: Sequence[Run]
) -> Iterator[tuple[Run, Presumed]]:
    """The run with the first model for each of its loads, then with the second, and so on."""
    index, most = 0, 1
    while index < most:
        variant, presumed = run, dict[Load, Presumption]()
        for _ in range(_ROUNDS):
            loads = {load: event for load, event in open_loads(variant) if load not in presumed}
            options = {load: presumptions(e, run, runs, everyone) for load, e in loads.items()}
            if not any(options.values()):
                break
            most = max(most, *map(len, options.values()))
            presumed |= {load: each[index % len(each)] for load, each in options.items() if each}
            variant = runner.presuming(run, {load: each[:2] for load, each in presumed.items()})
        if presumed:
            yield variant, presumed
        index += 1


def _judged(
    runner: Runner, variant: Run, location: Location, runs: Sequence[Run], presumed: Presumed
) -> Verdict | None:
    """None where the presumptions play no part."""
    sources = {load: each.source for load, each in presumed.items() if each.source}
    if (verdict := verdict_at(runner, variant, location, runs, sources)) is None:
        return None
    restore = verdict.restore
    own = presumed.get(Load(location, restore.path, restore.path_origins))
    before = {event.location for event in ancestors(restore)} - {location}
    earlier = {load: each for load, each in presumed.items() if load.location in before}
    clauses = [clause for load, each in earlier.items() for clause in _clauses(load, each)]
    if own is None and not clauses:
        return None
    verdict = replace(
        verdict,
        source=verdict.source or (own.source if own else None),
        assumes=(*verdict.assumes, *clauses),
        other_savers=tuple(each.saver for each in earlier.values()),
    )
    if verdict.status is not Status.FAILED:
        return verdict
    is_evident = not clauses and (verdict.source is None or verdict.source.is_evident)
    return _unproved(verdict) if is_evident else _doubted(verdict)


def _clauses(load: Load, presumption: Presumption) -> tuple[str, ...]:
    if isinstance(presumption.content, str):
        writer = presumption.saver.label
        return (f"the model's config at {load.location} was written by `{writer}`",)
    return presumption.source.assumes if presumption.source else ()


def _unproved(verdict: Verdict) -> Verdict:
    """A failure that rests on a presumption is at most a warning."""
    return replace(
        verdict,
        fault=verdict.fault and replace(verdict.fault, proved=False),
        unproved_because=verdict.unproved_because or "it is only assumed which file this is",
    )


def _doubted(failed: Verdict) -> Verdict:
    condition = " and ".join(failed.assumptions)
    gap = Gap(failed.restore.location, f"it fails if {condition}: {failed.reason}")
    return replace(failed, diagnosis=None, unproved_because=None, fault=None, gaps=(gap,))


def _common(original: Verdict, tried: Sequence[Verdict]) -> Verdict:
    """What holds for each of the models."""
    by_status = {status: [each for each in tried if each.status is status] for status in Status}
    if not tried or by_status[Status.UNVERIFIED]:
        return next(iter(by_status[Status.UNVERIFIED]), original)
    if by_status[Status.FAILED]:
        failed = by_status[Status.FAILED][0]
        return _doubted(failed) if by_status[Status.VERIFIED] else failed
    return _for_any_source(tried[0], original.restore, tried)


def _for_any_source(first: Verdict, restore: Restore, verified: Sequence[Verdict]) -> Verdict:
    saves = [each.source.save for each in verified if each.source and each.source.save]
    if first.source is None or not restore.lacks_model or len(saves) < 2:
        return first
    clause = kinship.saved_by(restore, first.run, saves)
    savers = tuple(run for each in verified for run in each.runs[1:])
    return replace(first, source=replace(first.source, assumes=(clause,)), other_savers=savers)
