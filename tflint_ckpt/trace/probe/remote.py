"""Dropping TensorFlow's writes to URLs such as `gs://`, which no overlay covers."""

import os
import tempfile

from .patching import around
from .recorder import is_remote

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Recorder

_CHANGES = {
    "create_dir_v2": "path",
    "recursive_create_dir_v2": "path",
    "delete_file_v2": "path",
    "delete_recursively_v2": "path",
    "rename_v2": "src dst",
    "copy_v2": "- dst",
}
"""The parameters that name what each function changes."""


def install(recorder):
    # type: (Recorder) -> None
    recorder.on_import("tensorflow.python.lib.io.file_io", _patch_gfile)
    recorder.on_import(
        "tensorflow.python.summary.writer.event_file_writer",
        lambda module: around(module.EventFileWriter, "__init__")(
            lambda original, writer, logdir, *args, **kwargs: original(
                writer, _local(logdir), *args, **kwargs
            )
        ),
    )
    recorder.on_import(
        "tensorflow.python.ops.summary_ops_v2",
        lambda module: around(module, "create_file_writer_v2")(
            lambda original, logdir, *args, **kwargs: original(_local(logdir), *args, **kwargs)
        ),
    )


def _patch_gfile(module):
    # type: (Any) -> None
    for function, parameters in _CHANGES.items():
        _skip_if_remote(module, function, parameters.split())

    @around(module.FileIO, "__init__")
    def init(original, file, name, mode, *args, **kwargs):
        # type: (Any, Any, Any, str, *Any, **Any) -> None
        is_dropped = is_remote(name) and mode not in ("r", "rb")
        original(file, os.devnull if is_dropped else name, mode, *args, **kwargs)


def _skip_if_remote(module, function, parameters):
    # type: (Any, str, list[str]) -> None
    @around(module, function)
    def change(original, *args, **kwargs):
        # type: (Any, *Any, **Any) -> None
        given = dict(zip(parameters, args), **kwargs)
        if not any(is_remote(given.get(name)) for name in parameters if name != "-"):
            original(*args, **kwargs)


def _local(folder):
    # type: (Any) -> Any
    return tempfile.mkdtemp() if is_remote(folder) else folder
