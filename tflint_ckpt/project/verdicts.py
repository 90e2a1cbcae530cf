"""The verdict on each restore."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tflint_ckpt.core.bugs import INTERNAL_ERROR, survive
from tflint_ckpt.core.diagnostic import Cause, RestoreResult, Status
from tflint_ckpt.core.events import Caught, Event, Matching, Restore, Train, Transfer
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run, Setting
from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.project.discovery import documented_runs, related
from tflint_ckpt.project.pairing import (
    Counterpart,
    counterparts,
    file_at,
    main_restores,
    resemblance,
    unseen_saver,
    written_near,
)
from tflint_ckpt.project.runner import Runner
from tflint_ckpt.restore.diagnose import diagnose
from tflint_ckpt.restore.discards import discarded
from tflint_ckpt.restore.evidence import Diagnosis, Evidence
from tflint_ckpt.restore.faults import Fault, Kind
from tflint_ckpt.restore.match import Difference, Loader, compare
from tflint_ckpt.restore.omissions import not_restored, unused_weights
from tflint_ckpt.restore.outsiders import empty_vocabulary, left_outside
from tflint_ckpt.restore.paths import (
    Written,
    empty_folder,
    names_a_file,
    near_miss,
    wrong_folder,
    wrong_suffix,
)
from tflint_ckpt.restore.refusals import refused, refused_outright
from tflint_ckpt.restore.swaps import swapped
from tflint_ckpt.restore.timeline import ancestors, descendants
from tflint_ckpt.restore.tracking import (
    left_initial,
    loaded_too_early,
    never_listed,
    out_of_reach,
    unjudged,
)
from tflint_ckpt.restore.wording import some


@dataclass(frozen=True)
class Verdict:
    run: Run
    restore: Restore
    counterpart: Counterpart | None = None
    difference: Difference | None = None
    diagnosis: Diagnosis | None = None
    """Set when the two sides do not fit."""
    doubt: str | None = None
    """Why the failure is not proved."""
    fault: Fault | None = None
    """What else goes wrong, when the two sides fit or never meet."""
    gaps: tuple[Gap, ...] = ()

    @property
    def status(self) -> Status:
        if self.diagnosis or self.fault:
            return Status.FAILED
        return Status.UNVERIFIED if self.gaps else Status.VERIFIED

    @property
    def is_proved(self) -> bool:
        return self.fault.proved if self.fault else bool(self.diagnosis and self.doubt is None)

    @property
    def reason(self) -> str:
        diagnosis = self.fault.diagnosis if self.fault else self.diagnosis
        return diagnosis.reason if diagnosis else ""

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


def verdicts(runner: Runner, run: Run, runs: Sequence[Run]) -> list[Verdict]:
    """One verdict for each line that restores: the worst, when a loop repeats the line."""
    worst: dict[object, Verdict] = {}
    for restore in run.restores:
        earlier = worst.get(restore.location)
        if earlier is None or earlier.status is not Status.FAILED:
            both = filter(None, (earlier, _despite_bugs(runner, restore, run, runs)))
            worst[restore.location] = min(both, key=lambda v: _WORST_FIRST.index(v.status))
    return [_allowing_for_reruns(verdict) for verdict in worst.values()]


def _despite_bugs(runner: Runner, restore: Restore, run: Run, runs: Sequence[Run]) -> Verdict:
    """A run that we failed to finish may hold the save that the restore really reads."""
    try:
        verdict = _judge(runner, restore, run, runs)
    except Exception as error:
        survive(error, restore.location.path)
        return Verdict(run, restore, gaps=(Gap(restore.location, INTERNAL_ERROR),))
    for other in runs:
        if other.stopped and other.stopped.message == INTERNAL_ERROR and related(run, other):
            return Verdict(run, restore, gaps=(other.stopped,))
    return verdict


def _allowing_for_reruns(verdict: Verdict) -> Verdict:
    runs = filter(None, (verdict.run, verdict.counterpart.run if verdict.counterpart else None))
    by_hand = any(run.command.is_run_by_hand for run in runs)
    if not by_hand or not verdict.is_proved:
        return verdict
    fault = verdict.fault and replace(verdict.fault, proved=False)
    doubt = "this holds if the notebook's cells run once each, in order, in one kernel"
    return replace(verdict, fault=fault, doubt=doubt)


def _judge(runner: Runner, restore: Restore, run: Run, runs: Sequence[Run]) -> Verdict:
    project = runner.project
    if fault := refused_outright(restore):
        by_path = fault.diagnosis.cause in (Cause.FORMAT, Cause.PATH)
        doubted = _aftermath(restore, run) or (by_path and _is_guessed(restore, run))
        return Verdict(run, restore, fault=replace(fault, proved=not doubted))
    saves = counterparts(restore, run, runs)
    file = file_at(project, restore.path, run)
    written = any(option.by_path for option in saves)
    if not file and not written and (fault := names_a_file(restore)):
        return Verdict(run, restore, fault=fault)
    if override := project.checkpoint_for(run.command):
        if restore in main_restores(run, override):
            return _against(runner, restore, run, runs, [Counterpart.of_file(override)])
        if restore.tolerant:
            gap = Gap(restore.location, "it reads another checkpoint than the one given")
            return Verdict(run, restore, gaps=(gap,))
    if not file and not written:
        nearby = written_near(project, restore, run, runs)
        if fault := _bad_path(restore, run, nearby) or _finds_nothing(restore, run, saves):
            return Verdict(run, restore, fault=fault)
    groups = [saves] if written or not file else []
    # A save that surely comes first replaces the file.
    if file and not any(option.by_path and _precedes(option, restore, run) for option in saves):
        groups.insert(0, [Counterpart.of_file(file)])
    judged = [_against(runner, restore, run, runs, options) for options in groups]
    return min(
        judged, key=lambda v: (v.status is not Status.FAILED, v.doubt is not None, len(v.gaps))
    )


def _precedes(option: Counterpart, restore: Restore, run: Run) -> bool:
    if option.run is run:
        return option.save in ancestors(restore)
    return not run.command.discovered


def _bad_path(restore: Restore, run: Run, nearby: Written) -> Fault | None:
    # A run that saves may well start from one folder or format, and write to another.
    fault = near_miss(restore, nearby)
    if fault is None and not run.saves:
        fault = wrong_folder(restore, nearby) or wrong_suffix(restore, nearby)
    aftermath = _aftermath(restore, run)
    if fault is None or any(isinstance(event, Restore) for event in aftermath):
        return None
    return replace(fault, proved=fault.proved and not _is_guessed(restore, run) and not aftermath)


def _finds_nothing(restore: Restore, run: Run, alike: Sequence[Counterpart]) -> Fault | None:
    """Named runs are the whole story, so a folder that none of them writes to is empty."""
    folder, name = posixpath.split(restore.path)
    is_search = restore.latest and name == HOLE and HOLE not in folder
    if not is_search or run.command.discovered or restore.matching is not Matching.OBJECT:
        return None
    if run.gaps or any(isinstance(e, Train | Transfer) and e is not restore for e in run.events):
        return None
    saves = [option.save for option in alike if option.save]
    if not saves or any(HOLE in posixpath.dirname(save.path) for save in saves):
        return None
    return empty_folder(restore, saves[-1])


def _is_guessed(restore: Restore, run: Run) -> bool:
    return run.command.discovered and bool(restore.path_origins)


def _aftermath(restore: Restore, run: Run) -> list[Event]:
    """What the program goes on to do after it has caught the restore's error."""
    caught = (e for e in run.events if isinstance(e, Caught) and e.restore is restore)
    return [later for event in caught for later in descendants(run.events, event)]


def _other_fault(
    verdict: Verdict, explain: Callable[[Verdict, Difference], Diagnosis]
) -> Fault | None:
    """What goes wrong although no key, shape or dtype makes the restore raise."""
    run, restore, other = verdict.run, verdict.restore, verdict.counterpart
    if fault := discarded(run, restore):
        return fault
    if restore.matching is not Matching.NAME:
        return (
            _object_fault(verdict, explain)
            or loaded_too_early(run, restore)
            or out_of_reach(run, restore, other.run if other else None)
            or empty_vocabulary(run, restore)
            or left_outside(run, restore, other.run if other and other.by_path else None)
        )
    if other is None or verdict.difference is None:
        return not_restored(run, restore, None, None, None)
    return (
        not_restored(run, restore, other.inventory, other.save, other.run)
        or swapped(restore, verdict.difference)
        or unused_weights(restore, verdict.difference)
    )


def _object_fault(
    verdict: Verdict, explain: Callable[[Verdict, Difference], Diagnosis]
) -> Fault | None:
    run, restore, difference = verdict.run, verdict.restore, verdict.difference
    if difference is None or verdict.counterpart is None:
        return None
    why = partial(explain, verdict, difference.insisted())
    save = verdict.counterpart.save if verdict.counterpart.by_path else None
    fault = (save and never_listed(restore, save)) or refused(restore, difference, why)
    if fault is None:
        return (
            left_initial(run, restore, difference, why)
            or swapped(restore, difference)
            or (
                unused_weights(restore, difference) if restore.matching is Matching.OBJECT else None
            )
        )
    if fault.kind is Kind.REFUSED and _aftermath(restore, run):
        return None
    return replace(fault, proved=_doubt(verdict, fault.diagnosis) is None)


def _against(
    runner: Runner, restore: Restore, run: Run, runs: Sequence[Run], options: Sequence[Counterpart]
) -> Verdict:
    def explain(verdict: Verdict, difference: Difference) -> Diagnosis:
        saving_run = verdict.counterpart.run if verdict.counterpart else None
        models = [] if saving_run else _trainers(runner, run, runs)
        again = partial(runner.again, run, restore)
        return diagnose(Evidence(difference, run, saving_run, models, again))

    if not options:
        lone = Gap(restore.location, f"no run saves {display(restore.path)}, or anything like it")
        verdict = Verdict(run, restore, gaps=restore.inventory.gaps or (lone,))
        return replace(verdict, fault=_other_fault(verdict, explain))
    loader = Loader.of(restore)
    compared = [
        (option, compare(restore.inventory, option.as_read_by(restore), loader))
        for option in options
    ]
    compared.sort(key=lambda pair: _rank(restore, *pair))
    ranked = [Verdict(run, restore, *pair, gaps=_gaps(run, restore, pair[1])) for pair in compared]
    verdict, difference = ranked[0], compared[0][1]
    if not difference.fails:
        fault = _other_fault(verdict, explain)
        rivals = (each for each in ranked[1:] if each.difference and not each.difference.fails)
        clean = fault and next((r for r in rivals if _other_fault(r, explain) is None), None)
        return clean or replace(verdict, fault=fault)
    aftermath = _aftermath(restore, run)
    if any(isinstance(event, Train | Restore) for event in aftermath):
        caught = Gap(restore.location, "it would fail, and the program is prepared for that")
        return replace(verdict, gaps=(caught,))
    if not compared[0][0].by_path and (unseen := unseen_saver(runner.project, run, runs)):
        return replace(verdict, gaps=(unseen,))
    diagnosis = explain(verdict, difference)
    doubt = "the program catches the error and goes on" if aftermath else None
    return replace(verdict, diagnosis=diagnosis, doubt=doubt or _doubt(verdict, diagnosis))


def _trainers(runner: Runner, run: Run, runs: Sequence[Run]) -> list[Run]:
    """The runs that may have written a file, whose settings are worth trying."""
    others = runs if run.command.discovered else (*runs, *documented_runs(runner))
    return [other for other in others if other is not run and other.saves and related(run, other)]


def _rank(restore: Restore, option: Counterpart, difference: Difference) -> tuple[float, ...]:
    """The lowest is the save that the restore is most likely meant for."""
    doubts = len(difference.unsure) + len(difference.saved.gaps)
    if option.by_path:
        return difference.fails, len(difference.failing) + len(difference.skipped), doubts
    # A save that is merely not understood must not hide a failure against a closer one.
    absent = sum(variable.key not in option.inventory.by_key for variable in difference.unsure)
    likeness = resemblance(restore.inventory, option.inventory)
    absent += len(difference.skipped)
    return len(difference.failing) + absent, -likeness, difference.fails, doubts


def _gaps(run: Run, restore: Restore, difference: Difference) -> tuple[Gap, ...]:
    def about(variables: Sequence[Variable], what: str) -> tuple[Gap, ...]:
        if not variables:
            return ()
        where = variables[0].location or restore.location
        return (Gap(where, what.format(some(variable.key for variable in variables))),)

    return (
        tuple(dict.fromkeys((*difference.wanted.gaps, *difference.saved.gaps)))
        or about(difference.unsure, "it is not certain that both sides have {}")
        or about(difference.unmeasured, "the shape of {} is not fully known")
        or about(unjudged(run, restore, difference), "it skips {}, which other code may fill")
    )


def _doubt(verdict: Verdict, diagnosis: Diagnosis) -> str | None:
    run, counterpart, difference = verdict.run, verdict.counterpart, verdict.difference
    assert counterpart is not None and difference is not None
    if not counterpart.by_path:
        return "no run is known to write this path, so it is compared with the closest save"
    if verdict.restore.speculative:
        return "this holds once the loop repeats"
    other = counterpart.run
    if not run.command.discovered:
        return None
    if other is None:
        assumed = (s.origin.name for s in diagnosis.settings if _is_assumed(s, run))
        names = some(assumed)
        return f"the value of {names} is only assumed" if names else None
    if run.inputs.isdisjoint(other.inputs) and not difference.matched and not difference.reshaped:
        return "the run that writes this path may be an unrelated program"
    adjustable = (Source.FLAG, Source.ENVIRONMENT)
    if (run.command.location is None) != (other.command.location is None) and any(
        setting.origin.source in adjustable for setting in diagnosis.settings
    ):
        return "only one of the two commands is documented; the other's defaults are assumed"
    return None


def _is_assumed(setting: Setting, run: Run) -> bool:
    """Whether a user may well run it with another value. A committed config file is no guess."""
    if setting.origin.source is Source.CONFIG:
        return False
    return run.command.location is None or not setting.given
