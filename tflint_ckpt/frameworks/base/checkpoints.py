"""What a program finds at a checkpoint's path, and what a restore from it may raise."""

import posixpath
from dataclasses import dataclass, field
from typing import Any

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import Caught, Matching, Restore, Save
from tflint_ckpt.core.text import HOLE, same_checkpoint
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, string

LOAD_ERRORS = ("NotFoundError", "InvalidArgumentError", "OpError", "Exception", "BaseException")
"""The handlers that catch a checkpoint that does not fit."""


def last_save(rt: Runtime, prefix: str) -> Save | None:
    saves = [save for save in disk.saves(rt) if same_checkpoint(save.path, prefix)]
    return saves[-1] if saves else None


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


def newest_in(rt: Runtime, folder: Value) -> Value:
    """The path of a folder's newest checkpoint, given that it has one."""
    resolved = disk.resolve(rt, folder)
    inside = posixpath.join(resolved, HOLE).removeprefix("./")
    saves = [
        save
        for save in disk.saves(rt)
        if save.matching in (Matching.NAME, Matching.OBJECT) and same_checkpoint(save.path, inside)
    ]
    # One that is not listed is never found. Naming it lets the restore be blamed for that.
    save = next(reversed([save for save in saves if save.listed] or saves), None)
    stored = None if HOLE in resolved else rt.files.newest_checkpoint(resolved)
    is_alternative = save in rt.disk.past.saves and rt.command.discovered
    if stored and (save is None or is_alternative) and on_disk(rt, stored):
        if posixpath.dirname(stored) != ("" if resolved == "." else resolved):
            return string(disk.absolute(rt, stored), folder.origins)
        name = posixpath.basename(stored)
    else:
        name = posixpath.basename(save.path) if save else HOLE
    return string(posixpath.join(folder.text(rt), name), folder.origins)


@dataclass
class LatestPrefixes:
    """The prefixes that `latest_checkpoint` has given."""

    prefixes: set[str] = field(default_factory=set)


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
    restore = rt.emit(Restore, **fields, in_extra_iteration=rt.paths.repeating)

    def caught() -> None:
        rt.emit(Caught, restore=restore)

    rt.paths.may_have_raised(before, misfit, restore, caught)
    rt.paths.may_have_raised(before, ("ValueError",), restore, lambda: None)
    return restore
