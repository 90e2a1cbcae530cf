"""What the traced runs saved, for them to look up, since a save may leave no file."""

import hashlib
import json
import os

from .recorder import text

MYPY = False
if MYPY:
    from typing import Any

PRETENDED = "traced.ckpt-0"
"""The name of a checkpoint that is only said to exist. Programs parse the step out of it."""


class SavedIndex(object):
    def __init__(self, folder):
        # type: (str) -> None
        self._folder = folder

    def put(self, prefix, listing):
        # type: (Any, dict[str, Any]) -> None
        """`listing` gives each key's shape and dtype."""
        self._write(prefix, ".listing", listing)
        self._write(prefix, ".written", _is_on_disk(prefix))
        self._write(os.path.dirname(text(prefix)), ".latest", os.path.basename(text(prefix)))

    def listing(self, prefix):
        # type: (Any) -> Any
        was_deleted = self._read(prefix, ".written") and not _is_on_disk(prefix)
        return None if was_deleted else self._read(prefix, ".listing")

    def latest(self, folder):
        # type: (Any) -> str | None
        name = self._read(folder, ".latest")
        prefix = os.path.join(text(folder), str(name))
        return prefix if name and self.listing(prefix) is not None else None

    def mark(self, path, is_outdated):
        # type: (Any, bool) -> None
        """A file is outdated when a save that would have replaced it was not carried out."""
        self._write(path, ".mark", is_outdated)

    def is_marked(self, path):
        # type: (Any) -> bool
        return bool(self._read(path, ".mark"))

    def place(self, path, suffix=""):
        # type: (Any, str) -> str
        digest = hashlib.sha256(json.dumps(os.path.abspath(text(path))).encode("ascii"))
        return os.path.join(self._folder, digest.hexdigest() + suffix)

    def _write(self, path, suffix, value):
        # type: (Any, str, Any) -> None
        with open(self.place(path, suffix), "w") as file:
            json.dump(value, file)

    def _read(self, path, suffix):
        # type: (Any, str) -> Any
        if not os.access(self.place(path, suffix), os.R_OK):
            return None
        with open(self.place(path, suffix)) as file:
            return json.load(file)


def _is_on_disk(prefix):
    # type: (Any) -> bool
    return os.access(text(prefix) + ".index", os.F_OK)
