"""A project's files, on disk or in memory."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints import newest_prefix, read_exact
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.core.text import decode_text

MAX_FILE_SIZE = 32 * 2**20


def size_limit(path: str) -> int:
    """Most of a large notebook is pictures, which cost little to skip."""
    return 8 * MAX_FILE_SIZE if is_notebook(path) else MAX_FILE_SIZE


class DiskFiles:
    """Reads regular files under the root, and under the `allowed` paths that the user named.

    Links are resolved first, so a link in a stranger's repository cannot lead outside.
    Checkpoints alone are read wherever they lie, because programs often keep them elsewhere.
    """

    def __init__(self, root: Path, allowed: Iterable[str] = ()) -> None:
        self.root = observed.real_path(root)
        self._bounds = tuple(
            os.path.join(observed.real_path(root / path), "") for path in (".", *allowed)
        )
        self._checkpoints: dict[str, Checkpoint | None] = {}

    def read(self, path: str) -> bytes | None:
        real = self._locate(path)
        # Opening a pipe would block, and a device may never end.
        if real is None or not observed.is_file(real) or observed.size(real) > size_limit(path):
            return None
        try:
            return observed.read(real)
        except OSError:
            return None

    def is_file(self, path: str) -> bool:
        real = self._locate(path)
        return real is not None and observed.is_file(real)

    def is_dir(self, path: str) -> bool:
        real = self._locate(path)
        return real is not None and observed.is_dir(real)

    def listing(self, path: str) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries(path))

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        if prefix not in self._checkpoints:
            found = read_exact(os.path.join(self.root, prefix))
            self._checkpoints[prefix] = found and replace(found, path=self._relative(found.path))
        return self._checkpoints[prefix]

    def newest_checkpoint(self, folder: str) -> str | None:
        prefix = newest_prefix(os.path.join(self.root, folder))
        return None if prefix is None else self._relative(prefix)

    def entries(self, path: str) -> list[os.DirEntry[str]]:
        """A folder's entries by name. They know their kind, which spares a walk a call for each."""
        real = self._locate(path)
        return [] if real is None else observed.entries(real)

    def _relative(self, prefix: str) -> str:
        """A prefix may end in `/`, for files named just `.index`, so it is normalized as a file."""
        return relative_path(f"{prefix}.index", self.root).removesuffix(".index")

    def _locate(self, path: str) -> str | None:
        try:
            real = observed.real_path(os.path.join(self.root, path))
        except (OSError, ValueError):  # A program may compute a path that no system accepts.
            return None
        return real if os.path.join(real, "").startswith(self._bounds) else None


@dataclass(frozen=True)
class Overlay:
    """Some contents held in memory, such as an editor's buffers or the result of a fix."""

    below: Files
    contents: Mapping[str, bytes | None]
    """None hides a file, and a folder that holds nothing else."""

    @property
    def root(self) -> str:
        return self.below.root

    def read(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else self.below.read(path)

    def is_file(self, path: str) -> bool:
        if path in self.contents:
            return self.contents[path] is not None
        return self.below.is_file(path)

    def is_dir(self, path: str) -> bool:
        if posixpath.normpath(path) in self._folders:
            return bool(self.listing(path))
        return path not in self.contents and self.below.is_dir(path)

    def listing(self, path: str) -> tuple[str, ...]:
        held = self._folders.get(posixpath.normpath(path))
        if held is None:
            return self.below.listing(path)
        kept = (n for n in held if self.is_file(join(path, n)) or self.is_dir(join(path, n)))
        return tuple(sorted({*self.below.listing(path)}.difference(held).union(kept)))

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        """In each folder, the names that lead to one of the contents."""
        names = defaultdict(set)
        for path in map(PurePosixPath, self.contents):
            for step in (path, *path.parents[:-1]):
                names[str(step.parent)].add(step.name)
        return dict(names)

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        return self.below.checkpoint(prefix)

    def newest_checkpoint(self, folder: str) -> str | None:
        return self.below.newest_checkpoint(folder)


def read_text(files: Files, path: str) -> str:
    """A document's text with `\\n` line ends; empty when it cannot be read."""
    return document_text(files.read(path) or b"")


def document_text(data: bytes) -> str:
    return decode_text(data).replace("\r\n", "\n").replace("\r", "\n")


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def relative_path(path: str | Path, start: str | Path) -> str:
    """`path` as seen from `start`, with `/`; absolute when it is on another drive."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return Path(path).as_posix()


def is_within(path: str, folder: str) -> bool:
    """Whether one root-relative path is another, or lies below it."""
    if folder == ".":
        return path.partition("/")[0] != ".." and not os.path.isabs(path)
    return path == folder or path.startswith(f"{folder}/")
