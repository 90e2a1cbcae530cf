"""Restores that do not get the file which a save was meant to leave."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Event, FileChange, Keeper, Matching, Restore, Save
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.text import HOLE, display, may_equal, may_hold
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind

STATE_REWRITTEN = "it is not known which checkpoint the state file names"

Loss = Fault | Gap
"""A fault where the file is surely lost, and a gap where it may be."""


def delivers(save: Save, restore: Restore) -> bool:
    """Whether a save to the restore's path may be written, and found by it."""
    if save.obstacle and save.obstacle.is_sure:
        return False
    wanted = restore.state_file
    return wanted is None or (save.listed and may_equal(save.state_file, wanted))


def losses(restore: Restore, save: Save, between: Sequence[Event]) -> Iterator[Loss]:
    """`between` has the events that may come after the save and before the restore."""
    changes = [event for event in between if isinstance(event, FileChange)]
    yield from _never_written(restore, save)
    yield from _never_listed(restore, save, changes)
    yield from _changed(restore, save, changes)
    yield from blind_deletions(restore, save, between)


def _fault(restore: Restore, message: str, reason: str, remedy: str, related: Related) -> Fault:
    diagnosis = Diagnosis(Cause.PATH, reason, remedy, (related,))
    weights = tuple(variable for variable in restore.inventory.variables if variable.is_model_state)
    return Fault(FaultKind.BAD_PATH, restore.location, message, diagnosis, weights, proved=True)


def absent(restore: Restore, reason: str, remedy: str, related: Related) -> Fault:
    message = f"there is no checkpoint at {display(restore.path)}"
    return _fault(restore, message, reason, remedy, related)


def _not_found(restore: Restore, reason: str, remedy: str, related: Related) -> Fault:
    message = "this never finds the checkpoint, and so restores nothing"
    return _fault(restore, message, reason, remedy, related)


def _never_written(restore: Restore, save: Save) -> Iterator[Loss]:
    if save.obstacle is None:
        return
    reason, remedy, is_sure = save.obstacle
    if is_sure:
        yield absent(restore, reason, remedy, Related(save.location, "this never saves"))
    else:
        yield Gap(save.location, f"its checkpoint may never be written: {reason}")


def _never_listed(restore: Restore, save: Save, changes: Sequence[FileChange]) -> Iterator[Loss]:
    """`latest_checkpoint` reads a state file, which not every save keeps."""
    wanted = restore.state_file
    if wanted is None:
        return
    state = posixpath.join(posixpath.dirname(restore.path), wanted)
    if rewrite := next((change for change in changes if change.written == state), None):
        yield Gap(rewrite.location, STATE_REWRITTEN)
        return
    if save.listed and HOLE in save.state_file + wanted:
        yield Gap(save.location, "it is not known whether the state file lists this save")
        return
    if save.listed and save.state_file == wanted:
        return
    shown = display(save.path)
    if restore.saver and save.matching not in _UNLISTING:
        yield Gap(restore.location, f"no run saves a checkpoint beside {shown}")
        return
    if save.listed:
        reason = f"{shown} is recorded in the state file `{save.state_file}`, and not in `{wanted}`"
        remedy = "pass the same latest_filename on both sides"
    else:
        writer, remedy = _UNLISTING.get(
            save.matching, ("Keras", "pass the name of the file itself")
        )
        reason = f"{writer} leaves no record of {shown}, so latest_checkpoint gives None"
    yield _not_found(restore, reason, remedy, Related(save.location, "written here"))


_UNLISTING = {
    Matching.NAME: ("write_state=False", "leave it out, or restore from the prefix itself"),
    Matching.OBJECT: (
        "write()",
        "save with save() or a CheckpointManager, or restore from the prefix itself",
    ),
}


def stale_state(restore: Restore, recorded: str, related: Related) -> Fault:
    reason = f"the state file names {display(recorded)}, and the checkpoint is not there"
    remedy = "save with save_relative_paths=True, correct the state file, or pass the prefix itself"
    return _not_found(restore, reason, remedy, related)


def _touches(change: FileChange, file: str) -> bool:
    if change.removed and change.removed[0] != HOLE and may_hold(change.removed, file):
        return True
    # A file of another kind, such as a config, is often copied into the checkpoint's folder.
    suffix = posixpath.splitext(change.source or "")[1]
    if suffix[1:].isalpha() and not may_equal(HOLE + suffix, file):
        return change.written == file
    return change.written not in (None, ".") and may_hold(change.written or "", file)


def _files(restore: Restore, save: Save) -> list[str]:
    """Those that the restore needs."""
    path = save.path if HOLE in restore.path else restore.path
    files = replace(save, path=path).files
    if restore.state_file:
        files.append(posixpath.join(posixpath.dirname(path), restore.state_file))
    return files


def _changed(restore: Restore, save: Save, changes: Sequence[FileChange]) -> Iterator[Loss]:
    for file in _files(restore, save):
        last = next((change for change in reversed(changes) if _touches(change, file)), None)
        if last is None:
            continue
        removed = last.removed
        # An unknown step in the file's name may or may not be the one that is deleted.
        is_named = removed and HOLE not in removed and f"{file}/".startswith(f"{removed}/")
        if is_named and last.is_sure:
            reason = f"{removed} is {'moved' if last.source else 'deleted'} after the save"
            remedy = f"restore from {display(last.written)}" if last.written else "keep it"
            yield absent(restore, reason, remedy, Related(last.location, "it goes here"))
        else:
            yield Gap(last.location, "its checkpoint may be deleted or replaced here")


def blind_deletions(restore: Restore, save: Save, between: Sequence[Event]) -> Iterator[Gap]:
    """Deletions in a folder that is not known, whose path is made of what the checkpoint's is."""
    words = {origin.word for origin in save.path_origins | restore.path_origins}
    path = save.path if HOLE in restore.path else restore.path
    parts = [part for file in _files(restore, save) for part in file.split("/") if part != HOLE]
    for change in between:
        if not isinstance(change, FileChange) or not (change.removed or "").startswith(HOLE):
            continue
        name = posixpath.basename(change.removed or "")
        is_as_unknown = path.startswith(HOLE) and not words and not change.origins
        is_related = is_as_unknown or any(origin.word in words for origin in change.origins)
        if is_related and (name == HOLE or any(may_equal(name, part) for part in parts)):
            yield Gap(change.location, "its checkpoint may be deleted here")


def deleted_by(restore: Restore, keeper: Keeper) -> Fault:
    reason = f"max_to_keep is {keeper.limit}, so later saves delete it"
    remedy = "restore the latest checkpoint, or raise max_to_keep"
    return absent(restore, reason, remedy, Related(keeper.location, "this deletes it"))


def overwritten(restore: Restore, untrained: Save, trained: Save) -> Fault:
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        f"initial values are saved over the trained checkpoint first, at {untrained.location}",
        "restore before that save, or give it another path",
        (
            Related(untrained.location, "initial values are saved here"),
            Related(trained.location, "trained values were saved here"),
        ),
    )
    message = "this restores initial values, and not the trained ones"
    return Fault(FaultKind.DISCARDED, restore.location, message, diagnosis)
