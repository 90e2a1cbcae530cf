"""Paths that nearly name a checkpoint, and tests that can never find one."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import (
    TEMPORARY,
    Assign,
    NoPath,
    Purpose,
    Restore,
    Save,
    Train,
    Transfer,
)
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, display, may_equal
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind

_FILE_SUFFIX = re.compile(rf"\.(index|meta|data-[\d{HOLE}]+-of-[\d{HOLE}]+)$")
_STEP = re.compile(rf"-[\d{HOLE}]+$")
_FORMAT = re.compile(r"(\.weights\.h5|\.h5|\.hdf5|\.keras|/saved_model\.pb|/variables)$")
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
    if folder.startswith(TEMPORARY) and restore.purpose is Purpose.LOAD:
        diagnosis = Diagnosis(
            Cause.PATH,
            "an Estimator without a model_dir looks in a new, empty folder",
            "pass the model_dir that it was trained in, or a checkpoint_path",
        )
        return Fault(FaultKind.BAD_PATH, restore.location, "no checkpoint is restored", diagnosis)
    for prefix, save in written.items():
        home, shown = posixpath.dirname(prefix), display(prefix)
        stepless = _STEP.sub("", prefix)
        if path == (home or "."):
            if restore.avoids_folder:
                return None
            reason, remedy = f"it is the folder that holds {shown}", f"restore from {_LATEST}"
        elif name == HOLE and posixpath.split(folder) == (home, "checkpoint") and home:
            reason, remedy = f"{folder} is a file, and is searched like a folder", f"pass {home}"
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
        elif slip := _misspelling(path, prefix):
            reason, remedy = f"the checkpoint is {shown}; {slip}", "use one path on both sides"
        elif save and _is_other_step(path, prefix):
            reason, remedy = f"the last step saved is {shown}", f"restore from {_LATEST}"
            return _fault(restore, reason, remedy, save, proved=False)
        else:
            continue
        return _fault(restore, reason, remedy, save)
    return None


def _misspelling(path: str, prefix: str) -> str | None:
    """How two spellings of what is evidently one path differ."""
    wanted, saved = _STEP.sub("", path), _STEP.sub("", prefix)
    if wanted == saved:
        return None
    if _STEP.sub("", path.replace(".ckpt", "")) == _STEP.sub("", prefix.replace(".ckpt", "")):
        return "they differ in .ckpt"
    if saved != prefix and re.fullmatch(rf"{re.escape(saved)}[_.]?\d+", path):
        return "the step is appended with a hyphen"
    folder, name = posixpath.split(path)
    glued = name == HOLE and folder and re.fullmatch(rf"{re.escape(folder)}[A-Za-z][^/]*", prefix)
    if glued or wanted.replace("/", "") == saved.replace("/", ""):
        return "a slash is missing between the folder and the name"
    return None


def wrong_folder(restore: Restore, written: Written) -> Fault | None:
    """A search for the newest checkpoint next to the folder that a save writes."""
    folder, name = posixpath.split(restore.path)
    if name != HOLE or HOLE in folder or not folder:
        return None
    for prefix, save in written.items():
        home = posixpath.dirname(prefix)
        nested = posixpath.dirname(home) == folder or posixpath.dirname(folder) == home != ""
        if save and (nested or _letters(home) == _letters(folder)):
            reason = f"training writes to {home}, and only {folder} itself is searched"
            return _fault(restore, reason, f"pass the folder {home}", save, proved=False)
    return None


def differs_in_format(path: str, other: str) -> bool:
    """Whether two paths are the same but for what tells Keras the format."""
    stem = _FORMAT.sub("", path)
    return path != other and HOLE not in stem and stem == _FORMAT.sub("", other)


def wrong_suffix(restore: Restore, written: Written) -> Fault | None:
    for path, save in written.items():
        if save and differs_in_format(restore.path, path):
            shown = display(path)
            return _fault(restore, f"the model is saved as {shown}", f"load it from {shown}", save)
    return None


def _letters(folder: str) -> str:
    """Equal for folders that differ in case, punctuation or a plural."""
    return re.sub(r"s\b|[-_ ]", "", folder.lower())


def _is_other_step(path: str, prefix: str) -> bool:
    return _STEP.sub("", path) == _STEP.sub("", prefix) and not may_equal(path, prefix)


def _fault(
    restore: Restore, reason: str, remedy: str, save: Location | None = None, *, proved: bool = True
) -> Fault:
    related = (Related(save, "saved here"),) if save else ()
    message = f"there is no checkpoint at {display(restore.path)}"
    diagnosis = Diagnosis(Cause.PATH, reason, remedy, related)
    return Fault(FaultKind.BAD_PATH, restore.location, message, diagnosis, proved=proved)


def empty_folder(restore: Restore, save: Save) -> Fault:
    """A search for the newest checkpoint that gives None, for a model that is saved elsewhere."""
    home = display(posixpath.dirname(save.path)) or "."
    reason = f"training writes to {home}, so latest_checkpoint gives None and nothing is restored"
    return _fault(restore, reason, f"pass the folder {home}", save.location, proved=False)


def restores_from_none(run: Run) -> Iterator[Fault]:
    """Restores from None, in a run that gives its model no values in any other way."""
    if run.gaps or any(isinstance(event, Assign | Train | Transfer) for event in run.events):
        return
    diagnosis = Diagnosis(
        Cause.PATH,
        "the path is None, which TensorFlow takes as a wish to start afresh",
        "pass a checkpoint, and raise an error when there is none",
    )
    for event in run.events:
        if isinstance(event, NoPath):
            yield Fault(FaultKind.BAD_PATH, event.location, "no checkpoint is restored", diagnosis)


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
            yield Fault(FaultKind.BAD_PATH, origin.location, message, diagnosis, proved=True)
