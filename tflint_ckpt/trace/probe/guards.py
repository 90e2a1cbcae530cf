"""Keeping a program from changing the checkpoints on disk, and the files that describe them."""

import functools
import os
import re
import shutil

from .lookups import MANAGEMENT
from .patching import around, disable
from .recorder import text

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Recorder

_CHECKPOINT = re.compile(
    r"^(checkpoint|saved_model\.pb)$|\.(index|meta|data-\d+-of-\d+|ckpt(-\d+)?|h5|hdf5|keras)$"
)
_REMOVERS = ("remove", "unlink", "rename", "replace")


def install(recorder):
    # type: (Recorder) -> None
    scratch = recorder.request["scratch"]
    spared = set()  # type: set[str]

    def spare(original, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        """Scripts often clear their output folder before they train."""
        if kwargs.get("dir_fd") is not None:
            # `rmtree` is at work, in a folder that was found to hold no checkpoint.
            return original(*args, **kwargs)
        named = [kwargs[name] for name in ("path", "src", "dst") if name in kwargs]
        paths = [os.path.abspath(text(path)) for path in list(args[:2]) + named]
        outside = [path for path in paths if not path.startswith(scratch)]
        # The source may be absent only because its save was intercepted.
        unwritten = [path for path in paths[:1] if path in outside and _is_checkpoint(path)]
        held = list(filter(_holds_checkpoint, outside)) + unwritten
        spared.update(held)
        return None if held else original(*args, **kwargs)

    def mkdir(original, path, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        folder = os.path.join(os.path.abspath(text(path)), "")
        cleared = folder.startswith(tuple(os.path.join(each, "") for each in spared))
        if not (cleared and os.path.isdir(folder)):
            original(path, *args, **kwargs)

    def guard(owner, *names):
        # type: (Any, *str) -> None
        for name in names:
            around(owner, name)(spare)

    def log_to_scratch(original, writer, logdir, *args, **kwargs):
        # type: (Any, Any, Any, *Any, **Any) -> None
        """TensorBoard drops a folder's later events when it sees training start again."""
        original(writer, os.path.join(scratch, "events"), *args, **kwargs)

    guard(shutil, "rmtree", "move", "copy", "copy2", "copyfile", "copytree")
    guard(os, *_REMOVERS)
    around(os, "mkdir")(mkdir)
    for name in _REMOVERS + ("mkdir",):
        if hasattr(os, name):
            # Like a built-in, it must not turn into a method where a class keeps it.
            setattr(os, name, functools.partial(getattr(os, name)))
    recorder.on_import("pathlib", _guard_pathlib)
    recorder.on_import(
        "tensorflow.python.lib.io.file_io",
        lambda m: guard(m, "delete_file_v2", "delete_recursively_v2", "rename_v2", "copy_v2"),
    )
    for name in MANAGEMENT:
        recorder.on_import(name, lambda m: disable(m, "update_checkpoint_state_internal"))
    recorder.on_import("tensorflow.python.framework.graph_io", lambda m: disable(m, "write_graph"))
    recorder.on_import(
        "tensorflow.python.summary.writer.event_file_writer",
        lambda module: around(module.EventFileWriter, "__init__")(log_to_scratch),
    )


def _guard_pathlib(module):
    # type: (Any) -> None
    """From Python 3.7 to 3.10, it keeps the functions that `os` had when it was imported."""
    accessor = getattr(module, "_NormalAccessor", object)
    for name in _REMOVERS + ("mkdir",):
        if isinstance(vars(accessor).get(name), type(len)):
            setattr(accessor, name, getattr(os, name))


def _is_checkpoint(path):
    # type: (str) -> bool
    return not os.path.isdir(path) and bool(_CHECKPOINT.search(os.path.basename(path)))


def _holds_checkpoint(path):
    # type: (str) -> bool
    if os.path.isdir(path):
        return any(_CHECKPOINT.search(name) for _, _, names in os.walk(path) for name in names)
    return os.path.lexists(path) and _is_checkpoint(path)
