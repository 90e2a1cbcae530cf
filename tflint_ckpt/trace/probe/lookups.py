"""Answering a program's questions about checkpoints that do not exist, so that it goes on."""

import importlib
import os
import re

from .patching import around, disable
from .recorder import describe, text
from .saved_index import PRETENDED, SavedIndex

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Recorder

_MANAGEMENT = (
    "tensorflow.python.training.checkpoint_management",
    "tensorflow.python.checkpoint.checkpoint_management",
)
_READERS = (
    "tensorflow.python.pywrap_tensorflow_internal",
    "tensorflow.python.training.py_checkpoint_reader",
)
_PART = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
_HOLE = b"\xef\xbf\xbc".decode("utf-8")


def install(recorder):
    # type: (Recorder) -> None
    lookups = _Lookups(recorder)
    for name in _MANAGEMENT:
        recorder.on_import(name, lookups.patch_management)
    for name in _READERS:
        recorder.on_import(name, lambda m: around(m, "NewCheckpointReader")(lookups.reader))
    recorder.on_import(
        "tensorflow.python.lib.io.file_io", lambda m: around(m, "file_exists_v2")(lookups.exists)
    )
    around(os.path, "exists")(lookups.exists)
    around(os.path, "isfile")(lookups.exists)


class _Lookups(object):
    def __init__(self, recorder):
        # type: (Recorder) -> None
        self._recorder = recorder
        self._saved = SavedIndex(recorder.request["scratch"])
        # An imported graph cannot be made up, so a program is never led towards one.
        self._awaited = [
            item["path"]
            for item in recorder.request["expected"]
            if item["kind"] == "restore" and not item["imported"]
            if item["matching"] in ("name", "object")
        ]

    def patch_management(self, module):
        # type: (Any) -> None
        # Later versions keep the older module, which only borrows the functions.
        if not hasattr(module, "CheckpointState"):
            return
        if not self._recorder.request["confined"]:
            # The state file would name a checkpoint that was not written.
            disable(module, "update_checkpoint_state_internal")

        @around(module, "latest_checkpoint")
        def latest_checkpoint(original, checkpoint_dir, *args, **kwargs):
            # type: (Any, Any, *Any, **Any) -> Any
            return (
                self._saved.latest(checkpoint_dir)
                or original(checkpoint_dir, *args, **kwargs)
                or self._pretend(checkpoint_dir)
            )

        @around(module, "get_checkpoint_state")
        def get_checkpoint_state(original, checkpoint_dir, *args, **kwargs):
            # type: (Any, Any, *Any, **Any) -> Any
            state = original(checkpoint_dir, *args, **kwargs)
            prefix = self._saved.latest(checkpoint_dir) or self._pretend(checkpoint_dir)
            if state is not None or prefix is None or not self._awaited:
                return state
            return module.CheckpointState(
                model_checkpoint_path=prefix, all_model_checkpoint_paths=[prefix]
            )

        @around(module, "checkpoint_exists")
        def checkpoint_exists(original, checkpoint_prefix):
            # type: (Any, Any) -> bool
            return bool(original(checkpoint_prefix)) or self._is_awaited(text(checkpoint_prefix))

    def exists(self, original, path):
        # type: (Any, Any) -> bool
        if original(path):
            return True
        name = text(path)
        if os.path.basename(name) == "checkpoint" and self._recorder.called_by_user():
            return any(os.path.dirname(p) == _folder(name) for p in self._awaited)
        return bool(_PART.search(name)) and self._is_awaited(_PART.sub("", name))

    def reader(self, original, filepattern):
        # type: (Any, Any) -> Any
        prefix, given = text(filepattern), self._recorder.request["checkpoint"]
        listing = self._saved.listing(prefix)
        if listing is not None:
            return _FakeReader(listing)
        if given or any(os.access(prefix + suffix, os.R_OK) for suffix in ("", ".index")):
            return original(given or filepattern)
        if not self._recorder.stack() or not self._is_awaited(prefix):
            return original(filepattern)
        self._recorder.gap("it lists a checkpoint that is absent, and is shown its own variables")
        graph = importlib.import_module("tensorflow.python.framework.ops").get_default_graph()
        return _FakeReader({v.op.name: describe(v) for v in graph.get_collection("variables")})

    def _pretend(self, folder):
        # type: (Any) -> str | None
        prefix = os.path.join(text(folder), PRETENDED)
        wanted = any(_fits(os.path.dirname(path), _folder(prefix)) for path in self._awaited)
        return prefix if wanted else None

    def _is_awaited(self, prefix):
        # type: (str) -> bool
        return (
            os.path.basename(prefix) == PRETENDED
            or self._saved.listing(prefix) is not None
            or any(_fits(path, os.path.abspath(prefix)) for path in self._awaited)
        )


def _folder(path):
    # type: (str) -> str
    return os.path.dirname(os.path.abspath(path))


def _fits(pattern, path):
    # type: (str, str) -> bool
    """Whether a path is one that the source predicts, where parts of that may be unknown."""
    return re.match(".*".join(map(re.escape, pattern.split(_HOLE))) + "$", path) is not None


class _FakeReader(object):
    """Stands in for a `CheckpointReader`, and reads zeros."""

    def __init__(self, listing):
        # type: (dict[str, Any]) -> None
        self._listing = listing

    def has_tensor(self, key):
        # type: (Any) -> bool
        return text(key) in self._listing

    def get_variable_to_shape_map(self):
        # type: () -> dict[str, Any]
        return {key: entry["shape"] for key, entry in self._listing.items()}

    def get_variable_to_dtype_map(self):
        # type: () -> dict[str, Any]
        as_dtype = importlib.import_module("tensorflow.python.framework.dtypes").as_dtype
        return {key: as_dtype(entry["dtype"]) for key, entry in self._listing.items()}

    def get_tensor(self, key):
        # type: (Any) -> Any
        if not self.has_tensor(key):
            errors = importlib.import_module("tensorflow.python.framework.errors_impl")
            raise errors.NotFoundError(None, None, "Key {} not found in checkpoint".format(key))
        entry = self._listing[text(key)]
        return importlib.import_module("numpy").zeros(entry["shape"], entry["dtype"])[()]
