"""Holding a restore against the files and saves that it may read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from tflint_ckpt.analysis.judging.cutoffs import allowing_for_cutoffs, worth_repeating
from tflint_ckpt.analysis.judging.exports import against_export
from tflint_ckpt.analysis.judging.files import allowing_for_files, may_start_afresh
from tflint_ckpt.analysis.judging.other_faults import bad_path, finds_nothing, other_fault
from tflint_ckpt.analysis.judging.unproved import (
    allowing_for_reruns,
    path_is_guessed,
    why_unproved,
)
from tflint_ckpt.analysis.judging.values import allowing_for_values
from tflint_ckpt.analysis.kinship import is_placeholder, resemblance
from tflint_ckpt.analysis.pairing import (
    CheckpointSource,
    checkpoint_sources,
    committed_namesake,
    file_at,
    is_copied_to,
    main_restores,
    no_save,
    prefer_own_project,
    starts_empty,
    unseen_saver,
    written_near,
)
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import documented_runs, related
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.bugs import INTERNAL_ERROR, handle_bug
from tflint_ckpt.core.diagnostic import Cause, Status
from tflint_ckpt.core.events import TEMPORARY, Purpose, Restore, Train
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Load, Run
from tflint_ckpt.frameworks.keras.saving.stored_config import (
    PARTS,
    WEIGHTS_OF,
    Weighed,
    has_own_code,
)
from tflint_ckpt.restore.causes.diagnose import diagnose
from tflint_ckpt.restore.causes.evidence import Diagnosis, Evidence
from tflint_ckpt.restore.faults.lost_files import delivers
from tflint_ckpt.restore.faults.paths import names_a_file
from tflint_ckpt.restore.faults.refusals import rejected
from tflint_ckpt.restore.faults.tracking import skipped_with_unknown_effect
from tflint_ckpt.restore.matching.difference import Difference, Loader, compare
from tflint_ckpt.restore.matching.gaps import gaps_about, gaps_by_kind, gaps_in_contract
from tflint_ckpt.restore.matching.resuming import RESUMING_ASSUMES, resumes
from tflint_ckpt.restore.matching.sameness import Relation
from tflint_ckpt.restore.timeline import after_catching, ancestors

_WORST_FIRST = (Status.FAILED, Status.UNVERIFIED, Status.VERIFIED)


def verdict_at(
    runner: Runner,
    run: Run,
    location: Location,
    runs: Sequence[Run],
    presumed: Mapping[Load, CheckpointSource] = MappingProxyType({}),
) -> Verdict | None:
    """The worst, when a loop repeats the line. None when the run does not come to it."""
    found = []
    for restore in run.restores:
        if restore.location == location:
            source = presumed.get(Load(location, restore.path, restore.path_origins))
            found.append(_judge_safely(runner, restore, run, runs, source))
            if found[-1].status is Status.FAILED:
                break
    worst = min(found, key=lambda v: _WORST_FIRST.index(v.status), default=None)
    return worst and allowing_for_reruns(worst)


def _judge_safely(
    runner: Runner,
    restore: Restore,
    run: Run,
    runs: Sequence[Run],
    presumed: CheckpointSource | None,
) -> Verdict:
    """A run that we failed to finish may hold the save that the restore really reads."""
    try:
        verdict = _judge(runner, restore, run, runs, presumed)
        if cut := worth_repeating(runner.project, verdict, runs):
            runs = [runner.with_full_budget(other) if other in cut else other for other in runs]
            verdict = _judge(runner, restore, run, runs, presumed)
    except Exception as error:
        handle_bug(error, restore.location.path)
        return Verdict(run, restore, gaps=(Gap(restore.location, INTERNAL_ERROR),))
    for other in runs:
        if other.stopped and other.stopped.message == INTERNAL_ERROR and related(run, other):
            return Verdict(run, restore, gaps=(other.stopped,))
    return allowing_for_cutoffs(runner, verdict, runs)


def _judge(
    runner: Runner,
    restore: Restore,
    run: Run,
    runs: Sequence[Run],
    presumed: CheckpointSource | None,
) -> Verdict:
    project = runner.project
    if fault := rejected(restore):
        by_path = fault.diagnosis.cause in (Cause.FORMAT, Cause.PATH)
        if by_path and is_placeholder(restore, run):
            gap = Gap(restore.location, "the documented path only stands for the user's own")
            return Verdict(run, restore, gaps=(gap,))
        is_unproved = after_catching(restore, run) or (by_path and path_is_guessed(restore, run))
        return Verdict(run, restore, fault=replace(fault, proved=not is_unproved))
    if starts_empty(restore, run) and not project.checkpoint_for(run.command):
        why = "it reads from Hydra's output folder, which is a new one for each run"
        return Verdict(run, restore, gaps=(Gap(restore.location, why),))
    if presumed:
        return _against_intact(runner, restore, run, runs, [presumed])
    saves = prefer_own_project(project, run, checkpoint_sources(restore, run, runs))
    file = file_at(project, restore.path, run)
    if file:
        saves = [each for each in saves if each.save and delivers(each.save, restore)]
    written = any(option.by_path for option in saves)
    if not file and not written and (fault := names_a_file(restore)):
        return Verdict(run, restore, fault=fault)
    if override := project.checkpoint_for(run.command):
        if restore in main_restores(run, override):
            return _against(runner, restore, run, runs, [CheckpointSource.of_file(override)])
        if restore.tolerant:
            gap = Gap(restore.location, "it reads another checkpoint than the one given")
            return Verdict(run, restore, gaps=(gap,))
    if not file and not written and not is_copied_to(restore, run, runs):
        if _is_warm_started(restore, run):
            gap = Gap(restore.location, "its folder is empty, and a warm start gives the values")
            return Verdict(run, restore, gaps=(gap,))
        nearby = written_near(project, restore, run, runs)
        if fault := bad_path(restore, run, nearby) or finds_nothing(restore, run, saves):
            return Verdict(run, restore, fault=fault)
        if namesake := committed_namesake(project, restore, run):
            verdict = _against_assumed(runner, restore, run, runs, [namesake])
            if verdict.status is Status.VERIFIED:
                return verdict
    groups = [saves] if written or not file else []
    # A save that surely comes first replaces the file.
    if file and not any(option.by_path and _precedes(option, restore, run) for option in saves):
        groups.insert(0, [CheckpointSource.of_file(file)])
    judged = [_against_first(runner, restore, run, runs, options) for options in groups]
    return min(
        judged,
        key=lambda v: (v.status is not Status.FAILED, v.unproved_because is not None, len(v.gaps)),
    )


def _is_warm_started(restore: Restore, run: Run) -> bool:
    """An Estimator without a model_dir may predict from `init_from_checkpoint` alone."""
    is_empty = restore.path.startswith(TEMPORARY) and restore.purpose is Purpose.LOAD
    return is_empty and any(other.purpose is Purpose.WARM_START for other in run.restores)


def _precedes(option: CheckpointSource, restore: Restore, run: Run) -> bool:
    if option.run is run:
        return option.save in ancestors(restore)
    return not run.command.discovered


def _against_first(
    runner: Runner,
    restore: Restore,
    run: Run,
    runs: Sequence[Run],
    options: Sequence[CheckpointSource],
) -> Verdict:
    """A run that cannot start without the file gets its first one from another run."""
    verdict = _against_assumed(runner, restore, run, runs, options)
    own = verdict.source
    if verdict.status is not Status.VERIFIED or not (own and own.by_path and own.run is run):
        return verdict
    if own.save is None or own.save in ancestors(restore) or may_start_afresh(restore, run):
        return verdict
    others = [option for option in options if option.run is not run]
    first = _against_assumed(runner, restore, run, runs, others) if others else verdict
    if first.status is not Status.FAILED or first.diagnosis is None:
        return verdict
    is_same_script = first.saving_run and first.saving_run.command.script == run.command.script
    if is_same_script and any(not isinstance(s.value, bool) for s in first.diagnosis.settings):
        # The user may have started that script with these settings too.
        return replace(verdict, assumes=(*verdict.assumes, "it was trained with the same settings"))
    return replace(first, unproved_because="only its own save fits, which comes after this restore")


def _against_assumed(
    runner: Runner,
    restore: Restore,
    run: Run,
    runs: Sequence[Run],
    options: Sequence[CheckpointSource],
) -> Verdict:
    """A save that it is only assumed to read proves no failure, and may be an unrelated one."""
    verdict = _against_intact(runner, restore, run, runs, options)
    source, difference, fault = verdict.source, verdict.difference, verdict.fault
    if source is None or source.by_path or (source.is_evident and not verdict.is_proved):
        return verdict
    if verdict.status is Status.VERIFIED and difference and not difference.skipped:
        return verdict
    alone = _against(runner, restore, run, runs, [])
    if alone.fault or not source.is_evident:
        return alone
    return replace(verdict, fault=fault and replace(fault, proved=False))


def _against_intact(
    runner: Runner,
    restore: Restore,
    run: Run,
    runs: Sequence[Run],
    options: Sequence[CheckpointSource],
) -> Verdict:
    """Of several saves, one that fits and leaves its file suffices."""
    fitting = _against(runner, restore, run, runs, options)
    verdict = allowing_for_values(allowing_for_files(runner.project, fitting, runs))
    for rival in fitting.source.rivals if fitting.source else ():
        is_settled = fitting.status is Status.UNVERIFIED or verdict.status is not fitting.status
        if is_settled or rival.save is None:
            break
        if _against(runner, restore, run, runs, [rival]).status is not fitting.status:
            gap = Gap(rival.save.location, "it is not known whether this save is the last")
            verdict = replace(fitting, diagnosis=None, fault=None, gaps=(gap,))
    others = [option for option in options if option is not fitting.source]
    if others and fitting.status is Status.VERIFIED and verdict.status is not Status.VERIFIED:
        other = _against_intact(runner, restore, run, runs, others)
        return other if other.status is Status.VERIFIED else verdict
    return verdict


def _against(
    runner: Runner,
    restore: Restore,
    run: Run,
    runs: Sequence[Run],
    options: Sequence[CheckpointSource],
) -> Verdict:
    def explain(verdict: Verdict, difference: Difference) -> Diagnosis:
        models = [] if verdict.saving_run else _trainers(runner, run, runs)
        # A misfit with a save that may be unrelated is not reported, so it is worth no search.
        is_unrelated = verdict.source and not (verdict.source.by_path or verdict.source.is_evident)
        again = None if is_unrelated else partial(runner.reinterpret, run, restore)
        return diagnose(Evidence(difference, run, verdict.saving_run, models, again))

    if not options:
        lone = Gap(restore.location, no_save(restore, run))
        verdict = Verdict(run, restore, gaps=restore.inventory.gaps or (lone,))
        return replace(verdict, fault=other_fault(verdict, explain))
    if restore.demands is not None:
        judged = (against_export(restore, run, each) for each in options)
        return max(judged, key=lambda verdict: _WORST_FIRST.index(verdict.status))
    loader = Loader.of(restore)
    if isinstance(restore.config, dict) and PARTS in restore.config:
        nothing = compare(Inventory(), Inventory(), loader)
        found = ((each, gaps_in_contract(each.as_read_by(restore))) for each in options)
        source, gaps = min(found, key=lambda pair: len(pair[1]))
        return Verdict(run, restore, source, nothing, gaps=gaps or restore.doubts)
    if restore.described is not None:
        tried = (_against_original(restore, restore.described, run, each) for each in options)
        return min(tried, key=lambda verdict: len(verdict.gaps))
    compared = [
        (
            option,
            compare(
                restore.inventory,
                option.as_read_by(restore),
                loader,
                _relation(restore, run, option),
            ),
        )
        for option in options
    ]
    compared.sort(key=lambda pair: _rank(restore, *pair))
    ranked = [_with_gaps(Verdict(run, restore, *pair), pair[1]) for pair in compared]
    verdict, difference = ranked[0], compared[0][1]
    if not difference.fails:
        fault = other_fault(verdict, explain)
        alike = (each for each in ranked[1:] if each.difference and not each.difference.fails)
        clean = fault and next((r for r in alike if other_fault(r, explain) is None), None)
        return clean or replace(verdict, fault=fault)
    aftermath = after_catching(restore, run)
    if any(isinstance(event, Train | Restore) for event in aftermath):
        caught = Gap(restore.location, "it would fail, and the program is prepared for that")
        return replace(verdict, gaps=(caught,))
    if not compared[0][0].by_path and (unseen := unseen_saver(runner.project, run, runs)):
        return replace(verdict, gaps=(unseen,))
    diagnosis = explain(verdict, difference)
    unproved_because = "the program catches the error and goes on" if aftermath else None
    return replace(
        verdict,
        diagnosis=diagnosis,
        unproved_because=unproved_because or why_unproved(verdict, diagnosis),
    )


def _against_original(
    restore: Restore, original: Inventory, run: Run, source: CheckpointSource
) -> Verdict:
    """A model that is built from a config takes the weights that its original would."""
    loader, relation = Loader.of(restore), Relation.RUNS if source.run else Relation.NONE
    is_one_model = source.run and _wrote_both(source.run, source.inventory, original)
    relation = Relation.PROCESS if is_one_model else relation
    difference = compare(original, source.as_read_by(restore), loader, relation)
    if is_one_model:
        difference = replace(difference, unmeasured=())
    gaps = gaps_in_contract(original) or _gaps(run, restore, difference)
    if difference.fails:
        gaps = (Gap(restore.location, f"its config is of another model than {source.label}"),)
    nothing = compare(Inventory(), Inventory(), loader)
    assumes = ("one run wrote the config and the weights", *difference.assumes)
    return Verdict(run, restore, source, nothing, gaps=gaps, assumes=() if gaps else assumes)


def _wrote_both(saver: Run, saved: Inventory, original: Inventory) -> bool:
    """Whether it saves the very variables of a model whose config it writes."""
    marks = (document.get(WEIGHTS_OF) for document in saver.documents.values())
    described = (each.inventory.variables for each in marks if isinstance(each, Weighed))
    serials = [[v.serial for v in each.variables] for each in (saved, original)]
    return serials[0] == serials[1] and original.variables in described


def _relation(restore: Restore, run: Run, option: CheckpointSource) -> Relation:
    if option.run is None:
        return Relation.NONE
    if option.run is not run:
        return Relation.RUNS
    is_own = option.by_path and option.save in ancestors(restore)
    return Relation.PROCESS if is_own else Relation.COMMAND


def _trainers(runner: Runner, run: Run, runs: Sequence[Run]) -> list[Run]:
    """The runs that may have written a file, whose settings are worth trying."""
    others = runs if run.command.discovered else (*runs, *documented_runs(runner))
    return [other for other in others if other is not run and other.saves and related(run, other)]


def _rank(restore: Restore, option: CheckpointSource, difference: Difference) -> tuple[float, ...]:
    """The lowest is the save that the restore is most likely meant for."""
    unknowns = len(difference.unsure) + len(difference.open_gaps) + len(difference.unmeasured)
    if option.by_path:
        return difference.fails, len(difference.failing) + len(difference.skipped), unknowns
    # A save that is merely not understood must not hide a failure against a closer one.
    absent = sum(variable.key not in option.inventory.by_key for variable in difference.unsure)
    likeness = resemblance(restore.inventory, option.inventory)
    absent += len(difference.skipped)
    return len(difference.failing) + absent, -likeness, difference.fails, unknowns


def _with_gaps(verdict: Verdict, difference: Difference) -> Verdict:
    run, restore, source = verdict.run, verdict.restore, verdict.source
    gaps = _gaps(run, restore, difference)
    if gaps and source and source.save and resumes(restore, source.save, difference):
        closed = replace(difference, open_gaps=(), unsure=(), unmeasured=())
        return replace(verdict, gaps=_gaps(run, restore, closed), assumes=RESUMING_ASSUMES)
    return replace(verdict, gaps=gaps)


def _gaps(run: Run, restore: Restore, difference: Difference) -> tuple[Gap, ...]:
    # Keras's own layers get their names and sizes back from the file, whatever those are.
    is_rebuilt = isinstance(restore.config, dict) and not has_own_code(restore.config)
    measured = replace(difference, unmeasured=(), unsure=()) if is_rebuilt else difference
    if first := next(filter(None, gaps_by_kind(measured, restore.location)), None):
        return first
    if restore.doubts:
        return restore.doubts
    skipped = skipped_with_unknown_effect(run, restore, difference)
    return gaps_about(skipped, "it skips {}, which other code may fill", restore.location)
