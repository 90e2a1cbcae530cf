"""Whether the step that a restore names is among those that are saved, and kept."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Related
from tflint_ckpt.core.events import Matching, Restore, Save
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.restore.faults.lost_files import Loss, absent, deleted_by
from tflint_ckpt.restore.timeline import ancestors


class SavedFile(NamedTuple):
    path: str
    """One with a hole stands for any number of files."""
    is_sure: bool
    save: Save


def step_losses(restore: Restore, runs: Sequence[Sequence[Save]]) -> Iterator[Loss]:
    """For a path without holes. `runs` has, run by run, the saves that may come before it."""
    by_run = [list(saved_files(saves)) for saves in runs]
    files = list(chain.from_iterable(by_run))
    named = [file for file in files if may_equal(file.path, restore.path)]
    if sure := [file for file in named if file.is_sure and file.path == restore.path]:
        # A manager takes over the checkpoints that it finds, and a Saver knows only its own.
        own = next(each for each in by_run if sure[-1] in each)
        is_managed = sure[-1].save.matching is Matching.OBJECT
        yield from _rotated_out(restore, sure[-1], files if is_managed else own)
    elif named:
        yield Gap(named[-1].save.location, f"it is not known whether this saves {restore.path}")
    else:
        *_, save = (each for each in chain(*runs) if may_equal(each.path, restore.path))
        paths = [file.path for file in files if file.save.location == save.location]
        reason = "that step is never saved" + "".join(f"; the last is {p}" for p in paths[-1:])
        remedy = "restore a step that is saved"
        yield absent(restore, reason, remedy, Related(save.location, "saved here"))


def saved_files(saves: Sequence[Save]) -> Iterator[SavedFile]:
    """What the saves of one run write, in order."""
    counts: dict[Location | None, int | None] = {}
    summarized = set()
    for save in saves:
        schedule = save.schedule
        # A loop may be summarized in several rounds, each of which stands for all of its steps.
        key = (schedule.counter, save.location, save.path) if schedule else save
        if key in summarized or (save.obstacle and save.obstacle.is_sure):
            continue
        summarized.add(key)
        is_complete = schedule is None or schedule.is_short
        if save.is_counted:
            first = counts.get(save.saver, _first_count(save))
            steps = schedule.due_steps() if schedule else {0: True}
            is_complete &= (save.is_sure or schedule is not None) and all(steps.values())
            last = None if first is None or not is_complete else first + len(steps)
            if first is not None and last is not None:
                head = save.path.removesuffix(HOLE)
                yield from (SavedFile(f"{head}{n + 1}", True, save) for n in range(first, last))
            elif first == 0:
                yield SavedFile(save.path.removesuffix(HOLE) + "1", True, save)
            counts[save.saver] = None if save.repeats else last
            is_complete = counts[save.saver] is not None and not _restores_before(save)
        elif schedule and schedule.path:
            for step, is_sure in schedule.due_steps().items():
                yield SavedFile(schedule.path.at(step) or save.path, is_sure, save)
        else:
            is_complete = False
        if not is_complete:
            yield SavedFile(save.path, HOLE not in save.path, save)


def _restores_before(save: Save) -> list[Restore]:
    return [event for event in ancestors(save) if isinstance(event, Restore)]


def _first_count(save: Save) -> int | None:
    """A restore sets the count, but one that looks for the latest finds none the first time."""
    return 0 if all(restore.state_file for restore in _restores_before(save)) else None


def _rotated_out(restore: Restore, wanted: SavedFile, files: list[SavedFile]) -> Iterator[Loss]:
    keeper = wanted.save.keeper
    if keeper is None:
        return
    kept = [file for file in files if file.save.keeper == keeper]
    later = kept[kept.index(wanted) + 1 :]
    # Two saves in one loop take turns, in an order that is not followed.
    counter = wanted.save.schedule and wanted.save.schedule.counter
    turns = {f.save for f in kept if f.save.schedule and f.save.schedule.counter is counter}
    is_ordered = len(turns) < 2
    sure = {
        file.path
        for file in later
        if file.is_sure and (file.save.is_sure or file.save.schedule)
        if is_ordered or file.save is wanted.save
    }
    # A numbered save also has a file with a hole, for the number that a resumed run gives it.
    numbered = {file.save for file in kept if HOLE not in file.path}
    possible = {f for f in later if HOLE not in f.path or f.save not in numbered}
    if keeper.limit and len(sure) >= keeper.limit:
        yield deleted_by(restore, keeper)
    elif not is_ordered or len(possible) >= (keeper.limit or 1) or any(map(is_many, later)):
        yield Gap(keeper.location, f"max_to_keep may have deleted {restore.path}")


def is_many(file: SavedFile) -> bool:
    return HOLE in file.path and bool(file.save.repeats or file.save.schedule)
