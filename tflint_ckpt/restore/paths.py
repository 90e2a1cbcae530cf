"""Paths that nearly name a checkpoint, and tests that can never find one."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, display, may_equal
from tflint_ckpt.restore.diagnose import Diagnosis
from tflint_ckpt.restore.faults import Fault, Kind

_FILE_SUFFIX = re.compile(rf"\.(index|meta|data-[\d{HOLE}]+-of-[\d{HOLE}]+)$")
_STEP = re.compile(rf"-[\d{HOLE}]+$")
_LATEST = "tf.train.latest_checkpoint(FOLDER)"

Written = Mapping[str, Location | None]
"""The prefixes of checkpoints, each with the save that writes it, or None when it is on disk."""


def names_a_file(restore: Restore) -> Fault | None:
    """The path of one of a checkpoint's files, which TensorFlow rejects whatever is on disk."""
    if suffix := _FILE_SUFFIX.search(restore.path):
        prefix = display(restore.path[: suffix.start()])
        reason = f"a checkpoint goes by the prefix of its files, without {display(suffix[0])}"
        return _fault(restore, reason, f"restore from {prefix}")
    return None


def near_miss(restore: Restore, written: Written) -> Fault | None:
    """For a path that nothing writes: a checkpoint that it was evidently meant for."""
    path = restore.path
    folder, name = posixpath.split(path)
    if HOLE in folder or path.startswith(HOLE):
        return None
    for prefix, save in written.items():
        home, shown = posixpath.dirname(prefix), display(prefix)
        stepless = _STEP.sub("", prefix)
        if path == (home or "."):
            reason, remedy = f"it is the folder that holds {shown}", f"restore from {_LATEST}"
        elif (folder, name) == (home, "checkpoint"):
            reason, remedy = f"that file only records the name {shown}", f"restore from {_LATEST}"
        elif path == stepless != prefix:
            reason = f"the checkpoint is {shown}, with the step appended"
            remedy = f"add the step, or restore from {_LATEST}"
        elif HOLE not in prefix and _STEP.sub("", path) == prefix:
            reason, remedy = f"the checkpoint is {shown}, without a step", f"restore from {shown}"
        elif name == HOLE and folder in (prefix, stepless):
            reason = f"{display(folder)} is a checkpoint's prefix, and is searched like a folder"
            remedy = f"pass the folder {home or '.'}"
        elif save and _is_other_step(path, prefix):
            reason, remedy = f"the last step saved is {shown}", f"restore from {_LATEST}"
            return _fault(restore, reason, remedy, save, proved=False)
        else:
            continue
        return _fault(restore, reason, remedy, save)
    return None


def _is_other_step(path: str, prefix: str) -> bool:
    return _STEP.sub("", path) == _STEP.sub("", prefix) and not may_equal(path, prefix)


def _fault(
    restore: Restore, reason: str, remedy: str, save: Location | None = None, *, proved: bool = True
) -> Fault:
    related = (Related(save, "saved here"),) if save else ()
    message = f"there is no checkpoint at {display(restore.path)}"
    diagnosis = Diagnosis(Cause.PATH, reason, remedy, related)
    return Fault(Kind.BAD_PATH, restore.location, message, diagnosis, proved=proved)


def skipping_guards(run: Run) -> Iterator[Fault]:
    """File-exists tests on a prefix, which steer the run away from its restore."""
    for decision in run.decisions:
        restores = [Restore in transfers for transfers in decision.transfers]
        if decision.forked or restores != [False, True]:
            continue
        for origin in sorted(o for o in decision.origins if o.source is Source.GUARD)[:1]:
            prefix = display(origin.name)
            diagnosis = Diagnosis(
                Cause.PATH,
                f"{prefix} is only a prefix; the files are {prefix}.index and {prefix}.data-*",
                "test it with tf.train.checkpoint_exists, or test the .index file",
            )
            message = "this test never finds the checkpoint, so it is never restored"
            yield Fault(Kind.BAD_PATH, origin.location, message, diagnosis, proved=True)
