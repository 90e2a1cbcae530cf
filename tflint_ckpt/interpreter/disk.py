"""The file system as a run sees it: the project's files, and what runs have written."""

import posixpath
import re
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from tflint_ckpt.core.events import FileChange, Matching, Save
from tflint_ckpt.core.identity import NO_PREMISES
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Lookup
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value, boolean, is_none, options_of

_CONFIG_FILE = re.compile(r"(config|cfg|conf|yaml|hparams|settings)(_?(path|file))?$")
_OF_A_PREFIX = re.compile(r"\.(index|meta)$")


class Folders(set[str]):
    """The resolved paths of the folders that the run may have made."""


class NewFolders(set[str]):
    """The resolved paths of working folders that are made afresh for each run."""


class PossibleFolders(set[str]):
    """The resolved paths that the run has tested for being a folder or a prefix, with no answer."""


def path_fields(rt: Runtime, path: Value) -> dict[str, Any]:
    """What a save or a restore records of its path."""
    premises = path.identity.premises if path.identity else NO_PREMISES
    resolved, cwd = resolve(rt, path), rt.disk.cwd.get()
    is_inside = resolved.startswith(f"{cwd}/") and not path.text(rt).startswith(HOLE)
    return {
        "path": resolved,
        "path_origins": path.origins,
        "path_premises": premises,
        "in_new_folder": is_inside and cwd in rt.state(NewFolders),
        "avoids_folder": rt.paths.forked and resolved in rt.state(PossibleFolders),
    }


def resolve(rt: Runtime, path: Value | str) -> str:
    """A program's path as one relative to the root. Unknown parts are `HOLE`."""
    text = (path if isinstance(path, str) else path.text(rt)).replace("\\", "/")
    if text.startswith(HOLE):
        return posixpath.normpath(text)
    full = posixpath.normpath(posixpath.join(absolute(rt, rt.disk.cwd.get()), text))
    root = absolute(rt, ".")
    if full == root:
        return "."
    return full.removeprefix(root.rstrip("/") + "/")


def absolute(rt: Runtime, path: str) -> str:
    """The inverse of `resolve`."""
    if path.startswith(HOLE):
        return path
    return posixpath.normpath(posixpath.join(rt.files.root.replace("\\", "/"), path))


def read(rt: Runtime, path: str) -> bytes | None:
    """The content of the file at a resolved path."""
    data = None if HOLE in path else rt.files.read(path)
    (rt.disk.sought if data is None else rt.disk.inputs).add(path)
    return data


def make_folder(rt: Runtime, path: Value) -> None:
    rt.state(Folders).add(resolve(rt, path))
    rt.may_raise()


def change(rt: Runtime, **paths: Value) -> None:
    """Record a `FileChange`. What is written to an unknown folder is taken to be other files."""
    if len(options := options_of(paths.get("removed", NONE))) > 1:
        present = (option for option in options if not is_none(option))
        rt.paths.fork([partial(change, rt, **paths | {"removed": each}) for each in present])
        return
    resolved = {role: resolve(rt, path) for role, path in paths.items()}
    known = {
        role: path
        for role, path in resolved.items()
        if role == "removed" or not path.startswith(HOLE)
    }
    if known:
        rt.emit(FileChange, **known, origins=paths.get("removed", NONE).origins)
    rt.may_raise()


def is_visible(rt: Runtime, path: str) -> bool:
    """Discovered runs skip ignored checkpoints, so that a laptop and CI agree."""
    return rt.disk.file_list.is_committed(path) if rt.command.discovered else rt.files.is_file(path)


def saves(rt: Runtime, path: str, harmless: Iterable[Matching] = ()) -> list[Save]:
    """The saves that may have happened by now, oldest first.

    The caller heeds only those at or below `path`, and none in a format that is `harmless`.
    """
    rt.disk.lookups.add(Lookup(path, frozenset(harmless)))
    return [
        *rt.disk.past.saves,
        *(event for event in rt.findings.events if isinstance(event, Save)),
    ]


def exists(rt: Runtime, path: Value, kind: Literal["file", "folder", "any"] = "any") -> Value:
    """Whether a path exists. What the project lacks may well be on the user's disk."""
    resolved = resolve(rt, path)
    if HOLE not in resolved:
        is_file, is_dir = rt.files.is_file(resolved), rt.files.is_dir(resolved)
        if is_file or is_dir:
            return boolean(kind == "any" or is_file == (kind == "file"))
    rt.disk.sought.add(resolved)
    prefix = _OF_A_PREFIX.sub("", resolved)
    if kind == "folder" or prefix != resolved:
        rt.state(PossibleFolders).add(prefix)
    on_disk = HOLE not in resolved and is_visible(rt, f"{resolved}.index")
    near = () if kind == "folder" else saves(rt, resolved, (Matching.ORDER, Matching.PATH))
    if (on_disk and kind != "folder") or any(_is_prefix(resolved, save) for save in near):
        return boolean(False, frozenset({Origin(Source.GUARD, resolved, rt.location)}))
    if resolved.endswith(HOLE) and _is_config_flag(path):
        # Unlike a checkpoint, it does not appear between one run and the next.
        identity = identify(rt, "exists", kind, path)
        return boolean(None).labelled(identity) if identity else boolean(None)
    return boolean(None)


def _is_config_flag(path: Value) -> bool:
    flags = [origin for origin in path.origins if origin.source is Source.FLAG]
    return bool(flags) and all(_CONFIG_FILE.search(flag.word) for flag in flags)


def _is_prefix(path: str, save: Save) -> bool:
    """A checkpoint's files extend its prefix, so nothing exists under the prefix itself."""
    name = posixpath.basename(save.path)
    if save.path_exists or save.matching not in (Matching.NAME, Matching.OBJECT):
        return False
    if HOLE in path or name.endswith(HOLE):
        return path == save.path and not name.startswith(HOLE)
    return HOLE not in name and may_equal(path, save.path)
