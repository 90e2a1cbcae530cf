"""Noticing that something which an analysis read has changed.

The server polls, and does not ask the editor to watch: not every editor can, and a checkpoint
often lies outside the workspace.
"""

import os
import stat
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.core.cancellation import stop_if_cancelled
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.roots import REPOSITORY

_CHECKPOINT_PARTS = ("", ".index", "/checkpoint", "/saved_model.pb", "/variables/variables.index")
_OUTDATED = object()
"""The stamp of a path that changed before it could be stamped."""


@dataclass(frozen=True)
class Watch:
    """The state that each path had just before it was first asked for."""

    root: Path
    indirect: set[str] = field(default_factory=set)
    """The files that were ever read through a link, or outside the root."""
    _stamps: dict[str, Hashable] = field(default_factory=dict)

    def add(self, path: str) -> str:
        stop_if_cancelled()
        if path not in self._stamps:
            self._stamps[path] = _stamp(self.root / path)
        return path

    def add_checkpoint(self, name: str) -> str:
        """`name` is a prefix, a file or a folder."""
        for part in _CHECKPOINT_PARTS:
            self.add(name + part)
        return name

    @contextmanager
    def adding_reads(self) -> Iterator[None]:
        """Add each file that is read, and each folder that is listed, straight from the disk."""
        with observed.observing() as observations:
            yield
        for (question, path), answer in observations.answers.items():
            if question in ("content", "entries") and path not in self._stamps:
                self.add(path)
                if not observed.still_hold({(question, path): answer}):
                    self._stamps[path] = _OUTDATED

    def note_if_indirect(self, path: str) -> None:
        if os.path.isabs(path) or real_path(self.root / path) != self.root / path:
            self.indirect.add(path)

    def take_changed(self) -> set[str]:
        """The paths that have changed. They leave the watch until they are added again."""
        changed = {path for path, old in self._stamps.items() if _stamp(self.root / path) != old}
        for path in changed:
            del self._stamps[path]
        return changed


@dataclass(frozen=True)
class WatchedFiles:
    below: Files
    watch: Watch

    @property
    def root(self) -> str:
        return self.below.root

    def read(self, path: str) -> bytes | None:
        data = self.below.read(self.watch.add(path))
        if data is not None:
            self.watch.note_if_indirect(path)
        return data

    def is_file(self, path: str) -> bool:
        return self.below.is_file(self.watch.add(path))

    def is_dir(self, path: str) -> bool:
        return self.below.is_dir(self.watch.add(path))

    def listing(self, path: str) -> tuple[str, ...]:
        return self.below.listing(self.watch.add(path))

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        return self.below.checkpoint(self.watch.add_checkpoint(prefix))

    def newest_checkpoint(self, folder: str) -> str | None:
        return self.below.newest_checkpoint(self.watch.add_checkpoint(folder))


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, it takes a loop of links."""
    return Path(os.path.realpath(path))


def _stamp(path: Path) -> Hashable:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            # A folder's time would also change with each swap file of the editor.
            return frozenset(filter(_is_not_temporary, os.listdir(path)))
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _is_not_temporary(name: str) -> bool:
    if name in (".gitignore", REPOSITORY):
        return True
    return not name.startswith((".", "#")) and not name.endswith("~") and name != "__pycache__"
