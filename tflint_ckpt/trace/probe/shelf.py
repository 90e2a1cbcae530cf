"""What the traced runs would have saved, kept in a scratch folder for them to look up."""

import hashlib
import json
import os

from .recorder import text

MYPY = False
if MYPY:
    from typing import Any

PRETENDED = "traced.ckpt-0"
"""The name of a checkpoint that is only said to exist. Programs parse the step out of it."""


class Shelf(object):
    def __init__(self, folder):
        # type: (str) -> None
        self._folder = folder

    def put(self, prefix, listing):
        # type: (Any, dict[str, Any]) -> None
        """`listing` gives each key's shape and dtype."""
        self._write(prefix, ".listing", listing)
        self._write(os.path.dirname(text(prefix)), ".latest", os.path.basename(text(prefix)))

    def listing(self, prefix):
        # type: (Any) -> Any
        return self._read(prefix, ".listing")

    def latest(self, folder):
        # type: (Any) -> str | None
        name = self._read(folder, ".latest")
        return os.path.join(text(folder), str(name)) if name else None

    def mark(self, path):
        # type: (Any) -> None
        """Note a file that would have been written, and whose contents are not kept."""
        self._write(path, ".mark", True)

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
