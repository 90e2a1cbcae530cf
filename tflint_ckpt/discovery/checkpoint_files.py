"""Checkpoints that the user names. Nothing here needs a project or a parser, so it loads fast."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints import looks_like_checkpoint, open_checkpoint
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.location import Location
from tflint_ckpt.discovery.files import DiskFiles, relative_path

if TYPE_CHECKING:
    from tflint_ckpt.lock.entries import LockEntry

_LOG = logging.getLogger("tflint_ckpt")
_RUN = re.compile(
    r"\.(py|ipynb|sh)\b(?![/.])|(^|\s)-m|^\w+=\S*\s|^(\S*/)?(i?python[\d.]*|py)(\s|$)"
)
_FUNCTION = re.compile(r"[\w./]+:[^\W\d]\w*(\s|$)")


def is_file_source(source: str) -> bool:
    """Whether a SOURCE names a checkpoint or graph file, as opposed to a run."""
    if _RUN.search(source) and not observed.is_dir(source):
        # The name of a checkpoint, or of a folder above it, may read like a command.
        exists = observed.is_file(source) or observed.is_file(f"{source}.index")
        is_script = source.endswith((".py", ".ipynb", ".sh"))
        return exists and not is_script and looks_like_checkpoint(source)
    if _FUNCTION.match(source) and not looks_like_checkpoint(source):
        return False
    # What is neither is refused as a file, since that reader can say what it is instead.
    return looks_like_checkpoint(source) or not any(map(_is_script, {source, *source.split()[:1]}))


def _is_script(path: str) -> bool:
    if not observed.is_file(path):
        return False
    observed.depend_on(path)
    try:
        with open(path, "rb") as file:
            return file.read(64).startswith((b"#!", b"import ", b"from ", b'"""'))
    except OSError:
        return False


def open_named(path: str | os.PathLike[str], start: Path) -> Checkpoint:
    """Open what a person typed. The result's path is relative to `start`."""
    checkpoint = open_checkpoint(os.fspath(path))
    for note in checkpoint.notes:
        _LOG.warning(note)
    folder, name = os.path.split(os.path.abspath(checkpoint.path))
    return replace(checkpoint, path=relative_path(Path(observed.real_path(folder), name), start))


def is_lock(source: str) -> bool:
    return source.endswith(".lock") and observed.is_file(source)


def open_lock(path: str) -> tuple["LockEntry", ...]:
    from tflint_ckpt.lock.file import parse_lock

    folder, name = os.path.split(observed.real_path(path))
    return parse_lock(DiskFiles(Path(folder)).read(name), path)


def file_listings(path: str) -> tuple[Listing, ...]:
    if is_lock(path):
        return tuple(
            Listing("file", e.runs[0], Location(path), e.inventory) for e in open_lock(path)
        )
    checkpoint = open_named(path, Path.cwd().resolve())
    kind = "graph" if checkpoint.format is Format.GRAPH else "file"
    return (Listing(kind, None, Location(checkpoint.path), checkpoint.inventory),)
