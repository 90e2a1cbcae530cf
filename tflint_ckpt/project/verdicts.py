"""The verdict on each restore."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tflint_ckpt.core.diagnostic import RestoreResult, Status
from tflint_ckpt.core.events import Caught, Matching, Restore, Train
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import display
from tflint_ckpt.project.pairing import Counterpart, counterparts, resemblance
from tflint_ckpt.project.runner import Runner
from tflint_ckpt.restore.diagnose import Diagnosis, Evidence, diagnose
from tflint_ckpt.restore.match import Difference, compare
from tflint_ckpt.restore.timeline import descendants
from tflint_ckpt.restore.wording import some


@dataclass(frozen=True)
class Verdict:
    run: Run
    restore: Restore
    counterpart: Counterpart | None = None
    difference: Difference | None = None
    diagnosis: Diagnosis | None = None
    """Set when the restore fails."""
    doubt: str | None = None
    """Why the failure is not proved."""
    gaps: tuple[Gap, ...] = ()

    @property
    def status(self) -> Status:
        if self.diagnosis is not None:
            return Status.FAILED
        return Status.UNVERIFIED if self.gaps else Status.VERIFIED

    @property
    def inputs(self) -> frozenset[str]:
        """The files that it rests on."""
        runs = filter(None, (self.run, self.counterpart.run if self.counterpart else None))
        return frozenset(
            path
            for run in runs
            for path in (*run.inputs, *(at.path for at in [run.command.location] if at))
        )

    @property
    def result(self) -> RestoreResult:
        return RestoreResult(
            location=self.restore.location,
            run=self.run.label,
            against=self.counterpart.label if self.counterpart else None,
            status=self.status,
            gaps=self.gaps,
            inputs=self.inputs,
        )


_WORST_FIRST = (Status.FAILED, Status.UNVERIFIED, Status.VERIFIED)


def verdicts(runner: Runner, runs: Sequence[Run]) -> Iterator[Verdict]:
    """One verdict for each run and line that restores: the worst, when a loop repeats the line."""
    for run in runs:
        worst: dict[object, Verdict] = {}
        for restore in run.restores:
            earlier = worst.get(restore.location)
            if earlier is None or earlier.status is not Status.FAILED:
                both = filter(None, (earlier, _judge(runner, restore, run, runs)))
                worst[restore.location] = min(both, key=lambda v: _WORST_FIRST.index(v.status))
        yield from worst.values()


def _judge(runner: Runner, restore: Restore, run: Run, runs: Sequence[Run]) -> Verdict:
    by_name = restore.matching is Matching.NAME
    options = counterparts(restore, run, runs) if by_name else []
    if not options:
        lone = Gap(restore.location, f"no run saves {display(restore.path)}, or anything like it")
        return Verdict(run, restore, gaps=restore.inventory.gaps or (lone,))
    compared = [(option, compare(restore.inventory, option.inventory)) for option in options]
    counterpart, difference = min(compared, key=lambda pair: _rank(restore, *pair))
    verdict = Verdict(run, restore, counterpart, difference, gaps=_gaps(restore, difference))
    if not difference.fails:
        return verdict
    aftermath = [
        later
        for event in run.events
        if isinstance(event, Caught) and event.restore is restore
        for later in descendants(run.events, event)
    ]
    if any(isinstance(event, Train | Restore) for event in aftermath):
        caught = Gap(restore.location, "it would fail, and the program is prepared for that")
        return replace(verdict, gaps=(caught,))
    documented = [other for other in runs if other is not run and other.saves]
    again = partial(runner.again, run, restore)
    diagnosis = diagnose(Evidence(difference, run, counterpart.run, documented, again))
    doubt = "the program catches the error and goes on" if aftermath else None
    return replace(verdict, diagnosis=diagnosis, doubt=doubt or _doubt(verdict, diagnosis))


def _rank(restore: Restore, option: Counterpart, difference: Difference) -> tuple[float, ...]:
    """The lowest is the save that the restore is most likely meant for."""
    doubts = len(difference.unsure) + len(difference.saved.gaps)
    if option.by_path:
        return difference.fails, len(difference.failing), doubts
    # A save that is merely not understood must not hide a failure against a closer one.
    absent = sum(variable.key not in option.inventory.by_key for variable in difference.unsure)
    likeness = resemblance(restore.inventory, option.inventory)
    return len(difference.failing) + absent, -likeness, difference.fails, doubts


def _gaps(restore: Restore, difference: Difference) -> tuple[Gap, ...]:
    def about(variables: Sequence[Variable], what: str) -> tuple[Gap, ...]:
        if not variables:
            return ()
        where = variables[0].location or restore.location
        return (Gap(where, what.format(some(variable.key for variable in variables))),)

    return (
        tuple(dict.fromkeys((*difference.wanted.gaps, *difference.saved.gaps)))
        or about(difference.unsure, "it is not certain that both sides have {}")
        or about(difference.unmeasured, "the shape of {} is not fully known")
    )


def _doubt(verdict: Verdict, diagnosis: Diagnosis) -> str | None:
    run, counterpart, difference = verdict.run, verdict.counterpart, verdict.difference
    assert counterpart is not None and difference is not None
    if not counterpart.by_path:
        return "no run is known to write this path, so it is compared with the closest save"
    if verdict.restore.speculative:
        return "this holds once the loop repeats"
    other = counterpart.run
    if not run.command.discovered or other is None:
        return None
    if run.inputs.isdisjoint(other.inputs) and not difference.matched and not difference.reshaped:
        return "the run that writes this path may be an unrelated program"
    adjustable = (Source.FLAG, Source.ENVIRONMENT)
    if (run.command.location is None) != (other.command.location is None) and any(
        setting.origin.source in adjustable for setting in diagnosis.settings
    ):
        return "only one of the two commands is documented; the other's defaults are assumed"
    return None
