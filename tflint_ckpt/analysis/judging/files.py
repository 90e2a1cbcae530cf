"""Whether the file that a restore reads is the one that it was compared with.

Where a trainer deletes numbered checkpoints between its saves, a discovered run that is given one
by a setting is verified on the stated assumption that this one is kept.

The file is part of the proof. A restore fails when its state file does not list the save, when
`max_to_keep` or the program deletes or moves the file first, or when `ModelCheckpoint` waits for a
metric that `fit` never logs. It also fails when a loop over a `range` never reaches its save, or
never saves the step or epoch that the restore names. Where that only may be so, or where the path
is one that no run writes, the restore is unverified. A copied or moved folder, or Keras file, is
followed to its new path. A checkpoint that a download, an unpacked archive, a link or a shell
command may replace is unverified. When either of two saves may be the last, the restore has a
verdict only if both give the same. A name that is read from a file, or edited in a way that is not
followed, leaves the restore unverified. A name from `glob` counts as saved once exactly its `.meta`
or `.index` is taken off.

A save under a test that cannot be decided, such as `if loss < best`, is verified "if training got
as far as saving it". A counter that is raised by hand is followed in a `for` loop over a `range`,
and in a `while` loop that it ends.
"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.judging.unproved import path_is_guessed
from tflint_ckpt.analysis.kinship import is_slip, named_alike, open_settings, saved_by
from tflint_ckpt.analysis.pairing import (
    NO_SAVE,
    CheckpointSource,
    file_at,
    is_copied_whole,
    partners,
)
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.checkpoints.state import newest_recorded
from tflint_ckpt.core.diagnostic import Related, Status
from tflint_ckpt.core.events import (
    ANY_LISTED,
    Assign,
    Event,
    FileChange,
    Matching,
    Purpose,
    Restore,
    Save,
    Train,
)
from tflint_ckpt.core.identity import CLOCK
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, display, may_equal, may_hold, same_checkpoint
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.restore.faults.computed_paths import computed_path
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.faults.lost_files import (
    STATE_REWRITTEN,
    Loss,
    blind_deletions,
    delivers,
    losses,
    overwritten,
    stale_state,
)
from tflint_ckpt.restore.faults.named_steps import step_losses
from tflint_ckpt.restore.timeline import after_catching, ancestors, descendants


def allowing_for_files(project: Project, verdict: Verdict, runs: Sequence[Run]) -> Verdict:
    source, restore, run = verdict.source, verdict.restore, verdict.run
    if source is None or (verdict.status is Status.FAILED and not source.by_path):
        return verdict
    if gap := next(_unknown_content(verdict, source, runs), None):
        return replace(verdict, diagnosis=None, fault=None, gaps=(gap,))
    found = list(_losses(project, verdict, source, runs))
    fault = next((loss for loss in found if isinstance(loss, Fault)), None)
    aftermath = after_catching(restore, run)
    if fault and any(isinstance(event, Restore) for event in aftermath):
        found, fault = [Gap(restore.location, "it fails, and the program goes on to another")], None
    if fault and verdict.diagnosis is None:
        return replace(verdict, fault=replace(fault, proved=fault.proved and not aftermath))
    gaps = tuple(loss for loss in found if isinstance(loss, Gap))
    if rewritten := tuple(gap for gap in gaps if gap.message == STATE_REWRITTEN):
        return replace(verdict, diagnosis=None, fault=None, gaps=rewritten)
    if gaps and not verdict.diagnosis and {g.location for g in gaps} <= _rotations(verdict, source):
        kept = f"it is not among the old checkpoints that {gaps[0].location} deletes"
        return replace(verdict, assumes=(*verdict.assumes, kept))
    if gaps and verdict.diagnosis:
        return replace(verdict, unproved_because=verdict.unproved_because or gaps[0].message)
    return replace(verdict, gaps=verdict.gaps or gaps[:1])


def _rotations(verdict: Verdict, source: CheckpointSource) -> set[Location]:
    """Where a trainer deletes numbered checkpoints and goes on saving, as `max_to_keep` does.

    The user then passes a step that is still there.
    """
    restore, run, save, saver = verdict.restore, verdict.run, source.save, source.run
    if save is None or saver is None or saver is run or HOLE not in posixpath.basename(save.path):
        return set()
    if not path_is_guessed(restore, run):
        return set()
    again = (each for each in saver.saves if each.path == save.path)
    earlier = {event for each in again for event in ancestors(each)}
    return {
        change.location
        for change in saver.file_changes
        if change in earlier and HOLE in posixpath.basename(change.removed or "")
    }


def _unknown_content(
    verdict: Verdict, source: CheckpointSource, runs: Sequence[Run]
) -> Iterator[Gap]:
    """Why the restore may read something else altogether, so that no comparison holds."""
    restore, run, save = verdict.restore, verdict.run, source.save
    if save and source.run:
        events = _between(save, source.run, restore, run, runs)
        path = source.path or save.path if HOLE in restore.path else restore.path
        files = [*save.files, *replace(save, path=path).files]
    elif source.label == restore.path:
        before = ancestors(restore)
        events = [change for change in run.file_changes if change in before]
        files = [restore.path, f"{restore.path}.index"]
    else:
        return
    # Any word may name a folder that is not known, and it is assumed which save lies there.
    is_assumed = (
        save
        and restore.path.startswith(HOLE)
        and source.assumes == (saved_by(restore, run, [save]),)
    )
    for event in () if is_assumed else events:
        touched = isinstance(event, FileChange) and event.touched
        if touched and any(may_hold(touched, file) for file in files):
            yield Gap(event.location, "its checkpoint may be replaced here")
    if any(origin.name == ANY_LISTED for origin in restore.path_origins):
        beside = posixpath.join(posixpath.dirname(restore.path), HOLE)
        savers = [source.run or run] if run.command.discovered else [*partners(run, runs), run]
        listed = [s for r in savers for s in r.saves if s.listed and may_equal(s.path, beside)]
        if save is None or any(_layout(other) != _layout(save) for other in listed):
            yield Gap(restore.location, "it is not known which of the folder's checkpoints it is")


def _layout(save: Save) -> dict[str, object]:
    return {key: variable.shape for key, variable in save.inventory.by_key.items()}


def _losses(
    project: Project, verdict: Verdict, source: CheckpointSource, runs: Sequence[Run]
) -> Iterator[Loss]:
    restore, run, save, saver = verdict.restore, verdict.run, source.save, source.run
    if save is None or saver is None:
        yield from _stale_on_disk(project, restore, source)
        return
    # Only a prefix can be spoiled by the way in which it is worked out.
    is_whole = save.files == [save.path] or named_alike(restore.path, save.path)
    if source.by_path or not (run.command.discovered and is_whole and restore.path_origins):
        yield from computed_path(restore, save, saver.saves)
    between = _between(save, saver, restore, run, runs)
    if may_start_afresh(restore, run):
        # What it deletes itself, it means to do without.
        own = {change.location for change in run.file_changes}
        between = [e for e in between if not (isinstance(e, FileChange) and e.location in own)]
    if not source.by_path:
        yield from _other_path(restore, run, save, runs)
        yield from _out_of_reach(restore, run, save, saver)
        if is_slip(restore, run, save, saver) and not is_copied_whole(restore, save, run, runs):
            yield Gap(save.location, f"this saves {display(save.path)}, which is not the path read")
        if may_equal(restore.path, save.path):
            yield from blind_deletions(restore, save, between)
            if save.schedule and save.schedule.path:
                yield from _step_losses(project, verdict, source, runs)
        return
    copy = source.copy
    if copy is not None and copy in between:
        between = between[between.index(copy) + 1 :]
    if copy and copy.removed and restore.state_file and save.listed_absolutely:
        yield stale_state(restore, save.path, Related(copy.location, "it is moved here"))
    cut_short = saver.stopped or saver.cutoff
    found = [*losses(restore, replace(save, path=source.path or save.path), between)]
    if save.schedule and save.obstacle and may_start_afresh(restore, run):
        found = [Gap(save.location, f"it may never be written: {save.obstacle.reason}")]
    for loss in (*found, *_step_losses(project, verdict, source, runs)):
        if cut_short and isinstance(loss, Fault):
            # What was not followed may hold another save.
            yield cut_short
            continue
        # The user may pass another path, or have the file from elsewhere.
        is_guess = isinstance(loss, Fault) and path_is_guessed(restore, run) and save.listed
        yield replace(loss, proved=False) if isinstance(loss, Fault) and is_guess else loss
    if trained := _trained_before(save, saver, restore, run, runs):
        yield overwritten(restore, save, trained)


def _step_losses(
    project: Project, verdict: Verdict, source: CheckpointSource, runs: Sequence[Run]
) -> Iterator[Loss]:
    restore, run, save, saver = verdict.restore, verdict.run, source.save, source.run
    if save is None or saver is None or source.copy or restore.state_file or HOLE in restore.path:
        return
    if HOLE not in save.path and save.keeper is None:
        return
    # The user passes the step that is there.
    if HOLE in save.path and (path_is_guessed(restore, run) or file_at(project, restore.path, run)):
        return
    before = ancestors(restore)
    savers = partners(run, runs)
    if run.command.discovered:
        savers = [] if saver is run else [saver]
    by_run = [*(other.saves for other in savers), [each for each in run.saves if each in before]]
    if not any(save in saves for saves in by_run):
        by_run.append(saver.saves)
    is_adjustable = saver.command.discovered and any(
        each.schedule.counter.origins if each.schedule else each.is_counted and saver.settings
        for each in saver.saves
    )
    for loss in step_losses(restore, by_run):
        if isinstance(loss, Fault) and (is_adjustable or may_start_afresh(restore, run)):
            yield Gap(save.location, f"{restore.path} may not be there: {loss.diagnosis.reason}")
        elif isinstance(loss, Fault) and run.command.discovered and HOLE in save.path:
            # The user may have that step from elsewhere, as a download.
            yield replace(loss, proved=False)
        elif isinstance(loss, Fault) or not (run.command.discovered and source.assumes):
            yield loss


def may_start_afresh(restore: Restore, run: Run) -> bool:
    """Whether the run trains, and restores only what it finds."""
    takes_none = restore.state_file and restore.matching is Matching.OBJECT
    is_optional = restore.purpose is Purpose.RESUME or not restore.is_sure or takes_none
    return bool(is_optional) and any(isinstance(e, Train | Save) for e in run.events)


def _between(
    save: Save, saver: Run, restore: Restore, run: Run, runs: Sequence[Run]
) -> list[Event]:
    """The events that may come after the save and before the restore, in order."""
    before, after = ancestors(restore), descendants(saver.events, save)
    if save in before:
        return [event for event in after if event in before]
    is_ordered = not run.command.discovered and saver in runs
    others = runs[runs.index(saver) + 1 : runs.index(run)] if is_ordered else ()
    meanwhile = (event for other in others for event in other.events)
    return [*after, *meanwhile, *(event for event in run.events if event in before)]


def _stale_on_disk(project: Project, restore: Restore, source: CheckpointSource) -> Iterator[Loss]:
    if restore.state_file is None or source.label != restore.path:
        return
    folder, name = posixpath.split(restore.path)
    state = posixpath.join(folder, restore.state_file)
    recorded = newest_recorded(project.files.read(state) or b"")
    if recorded is None or posixpath.basename(recorded.replace("\\", "/")) != name:
        return
    if project.files.checkpoint(posixpath.normpath(posixpath.join(folder, recorded))) is None:
        # The path may exist on the machine that runs the program.
        fault = stale_state(restore, recorded, Related(Location(state), "it is named here"))
        yield replace(fault, proved=False)


def _other_path(restore: Restore, run: Run, save: Save, runs: Sequence[Run]) -> Iterator[Gap]:
    """A save that merely resembles the restore proves nothing where it surely writes elsewhere."""
    # A file from a folder that is named anew each time is moved by hand.
    is_moved = HOLE in posixpath.dirname(save.path) or posixpath.isabs(restore.path)
    is_adjustable = run.command.discovered and (
        restore.path_origins or save.path_origins or is_moved
    )
    may_be_read = is_adjustable or may_equal(restore.path, save.path) or HOLE in restore.path[:1]
    if not may_be_read and not is_copied_whole(restore, save, run, runs):
        yield Gap(restore.location, f"{NO_SAVE} {display(restore.path)}")
    elif save.obstacle:
        yield Gap(save.location, f"its checkpoint may never be written: {save.obstacle.reason}")


def _out_of_reach(restore: Restore, run: Run, save: Save, saver: Run) -> Iterator[Gap]:
    """Why no path can lead the restore to this save."""
    if not delivers(save, restore):
        yield Gap(save.location, "this leaves no record where the restore looks for one")
    is_fixed = not open_settings(restore, run) and not may_start_afresh(restore, run)
    if is_fixed and CLOCK in restore.path_premises and save not in ancestors(restore):
        yield Gap(restore.location, "its path is made from the time of this run, not of the save")
    later = descendants(saver.events, save)
    changes = [event for event in later if isinstance(event, FileChange)]
    if save in (before := ancestors(restore)):
        changes = [change for change in changes if change in before]
    if any(change.source for change in changes) or may_start_afresh(restore, run):
        return
    for change in changes:
        removed = change.removed if change.is_sure else None
        if removed and HOLE not in removed and any(may_hold(removed, f) for f in save.files):
            yield Gap(change.location, "its checkpoint is deleted here")


def _has_values(save: Save, run: Run) -> bool:
    """Whether its variables may hold anything but their initial values."""
    return bool(run.gaps) or any(isinstance(e, Train | Assign | Restore) for e in ancestors(save))


def _trained_before(
    save: Save, saver: Run, restore: Restore, run: Run, runs: Sequence[Run]
) -> Save | None:
    """The trained checkpoint that a save of initial values replaces."""
    before = ancestors(restore)
    if not save.is_sure or restore.purpose is Purpose.WARM_START or _has_values(save, saver):
        return None
    # A program may keep its initial values, to go back to them after training.
    if save in before and any(isinstance(event, Train) for event in before):
        return None
    # Discovered runs have no order, so only the restoring run's own save surely comes last.
    if saver not in runs or (run.command.discovered and save not in before):
        return None
    earlier = (
        each for other in partners(saver, runs) if other is not saver for each in other.saves
    )
    same = (each for each in earlier if same_checkpoint(each.path, save.path))
    return next((s for s in same if any(isinstance(e, Train) for e in ancestors(s))), None)
