"""What a program finds at a checkpoint's path, and what a restore from it may raise."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import (
    STATE_FILE,
    Caught,
    Event,
    Keeper,
    Matching,
    Rejection,
    Restore,
    Save,
)
from tflint_ckpt.core.identity import Premises
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.text import HOLE, same_checkpoint
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.heap import Table
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value, is_none, string

LOAD_ERRORS = ("NotFoundError", "InvalidArgumentError", "OpError", "Exception", "BaseException")
"""The handlers that catch a checkpoint that does not fit."""
_CHARACTER_CLASS = re.compile(r"\[[^/]+\]")
_READ_AS_PATTERN = Rejection(
    Cause.PATH,
    "TensorFlow will not find this checkpoint",
    "it reads the path as a glob pattern, in which square brackets do not match themselves",
    "save to a path without square brackets",
)
_PATH_OBJECT = Rejection(
    Cause.PATH,
    "TensorFlow will refuse this path",
    "it takes a string here, and is given a `pathlib.Path`",
    "pass str(path)",
)


def path_refusal(path: Value) -> Rejection | None:
    """For a function that takes only strings."""
    return _PATH_OBJECT if "pathlib.PurePath" in (path.types or ()) else None


def path_refusal_before(rt: Runtime, behaviour: Behaviour, path: Value) -> Rejection | None:
    refusal = path_refusal(path)
    return refusal if refusal and not rt.has(behaviour) else None


def last_save(rt: Runtime, prefix: str, harmless: Iterable[Matching] = ()) -> Save | None:
    def last(events: Sequence[Event]) -> Save | None:
        saves = (event for event in reversed(events) if isinstance(event, Save))
        return next((save for save in saves if same_checkpoint(save.path, prefix)), None)

    # Its own save hides those of other runs, which are then not asked for.
    return last(rt.findings.events) or last(disk.saves(rt, prefix, harmless))


def on_disk(rt: Runtime, prefix: str) -> Checkpoint | None:
    if HOLE in prefix:
        return None
    seen = not rt.command.discovered or any(
        disk.is_visible(rt, prefix + suffix) for suffix in (".index", "", "/saved_model.pb")
    )
    return rt.files.checkpoint(prefix) if seen else None


def is_written(rt: Runtime, prefix: str) -> bool:
    """Whether the checkpoint is surely there: named by the user, on disk, or saved before."""
    if rt.disk.override() or on_disk(rt, prefix):
        return True
    earlier = () if rt.command.discovered else rt.disk.past.saves
    return any(same_checkpoint(save.path, prefix) for save in earlier)


def state_file_name(rt: Runtime, latest_filename: Value) -> str:
    return STATE_FILE if is_none(latest_filename) else latest_filename.text(rt)


def keeper(rt: Runtime, max_to_keep: Value, every_n_hours: Value) -> Keeper | None:
    if max_to_keep.truth(rt) is False:
        return None
    limit = max_to_keep.value if isinstance(max_to_keep, Const) and is_none(every_n_hours) else None
    return Keeper(rt.location, limit if isinstance(limit, int) else None)


class LatestPrefixes(Table[str, str]):
    """The prefixes that were looked up, each with the name of its state file."""


class FolderPremises(Table[str, Premises]):
    """The same prefixes, each with the premises of its folder."""


def newest_in(rt: Runtime, folder: Value, state_file: str = STATE_FILE) -> Value:
    """The path of a folder's newest checkpoint, given that it has one."""
    path = string(_newest(rt, folder, state_file), folder.origins)
    rt.heap.write(rt.state(LatestPrefixes), disk.resolve(rt, path), state_file)
    if folder.identity:
        rt.heap.write(rt.state(FolderPremises), disk.resolve(rt, path), folder.identity.premises)
    return path


def _newest(rt: Runtime, folder: Value, state_file: str) -> str:
    resolved = disk.resolve(rt, folder)
    inside = posixpath.join(resolved, HOLE).removeprefix("./")
    listed = (
        s for s in reversed(disk.saves(rt, inside)) if s.listed and s.state_file == state_file
    )
    save = next((save for save in listed if same_checkpoint(save.path, inside)), None)
    is_readable = HOLE not in resolved and state_file == STATE_FILE
    stored = rt.files.newest_checkpoint(resolved) if is_readable else None
    is_alternative = save in rt.disk.past.saves and rt.command.discovered
    if stored and (save is None or is_alternative) and on_disk(rt, stored):
        if posixpath.dirname(stored) != ("" if resolved == "." else resolved):
            return disk.absolute(rt, stored)
        name = posixpath.basename(stored)
    else:
        name = posixpath.basename(save.path) if save else HOLE
    return posixpath.join(folder.text(rt), name)


def file_comes_first(rt: Runtime, save: Save | None, override: Checkpoint | None) -> bool:
    """Whether to believe a file rather than the last save to its path."""
    is_own = save is not None and save not in rt.disk.past.saves
    return not is_own and (override is not None or save is None or rt.command.discovered)


def emit_restore(rt: Runtime, misfit: tuple[str, ...] = LOAD_ERRORS, **fields: Any) -> Restore:
    """Record a restore, and enter the handlers of its errors.

    `misfit` are those for a checkpoint that does not fit. For a Saver, an absent one is a
    ValueError.
    """
    before = rt.heap.snapshot()
    fields["state_file"] = rt.state(LatestPrefixes).get(fields["path"])
    if premises := rt.state(FolderPremises).get(fields["path"]):
        fields["path_premises"] = premises
    is_bundle = fields.get("matching", Matching.NAME) in (Matching.NAME, Matching.OBJECT)
    # A relative path is matched from the working folder on, whatever that is called.
    spelled = posixpath.relpath(f"/{fields['path']}", f"/{rt.disk.cwd.get()}")
    if is_bundle and _CHARACTER_CLASS.search(spelled):
        fields["rejection"] = fields.get("rejection") or _READ_AS_PATTERN
    restore = rt.emit(Restore, **fields, in_extra_iteration=rt.paths.repeating)

    def caught() -> None:
        rt.emit(Caught, restore=restore)

    rt.paths.may_have_raised(before, misfit, restore, caught)
    rt.paths.may_have_raised(before, ("ValueError",), restore, lambda: None)
    return restore


def refuse_here(rt: Runtime, exception: str, rejection: Rejection, path: str = HOLE) -> None:
    """A step of loading raises, unless a condition or a handler may be there to prevent that."""
    if not (rt.paths.forked or rt.paths.catches((exception, "Exception", "BaseException"))):
        inventory = Inventory((), (Gap(rt.location, rejection.message),))
        rt.emit(
            Restore, inventory=inventory, matching=Matching.PATH, path=path, rejection=rejection
        )
