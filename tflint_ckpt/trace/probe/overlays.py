"""Making up for the two things that an ordinary user's overlay cannot do to a real folder."""

import errno
import functools
import os
import shutil
import sys
import tempfile

from .patching import around
from .recorder import text

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Recorder


def install(recorder):
    # type: (Recorder) -> None
    if not recorder.request["confined"]:
        return
    rename, remove_folder = os.rename, os.rmdir
    emptied = set()  # type: set[str]

    def move(original, src, dst, **kwargs):
        # type: (Any, Any, Any, **Any) -> None
        """A real folder cannot be renamed, and nothing can from one overlay to another."""
        try:
            original(src, dst, **kwargs)
        except OSError as error:
            if error.errno not in (errno.EXDEV, errno.EBUSY) or any(kwargs.values()):
                raise
            source, target = text(src), os.path.abspath(text(dst))
            staging = tempfile.mkdtemp(dir=os.path.dirname(target))
            try:
                _copy(source, os.path.join(staging, "copy"))
                rename(os.path.join(staging, "copy"), target)
            finally:
                shutil.rmtree(staging)
            is_folder = os.path.isdir(source) and not os.path.islink(source)
            (shutil.rmtree if is_folder else os.remove)(source)

    def rmdir(_, path, **kwargs):
        # type: (Any, Any, **Any) -> None
        """A folder with an overlay of its own is a mount point, and can only be emptied."""
        try:
            remove_folder(path, **kwargs)
        except OSError as error:
            if error.errno != errno.EBUSY or any(kwargs.values()) or os.listdir(path):
                raise
            emptied.add(os.path.realpath(text(path)))

    def mkdir(original, path, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        if emptied and os.path.realpath(text(path)) in emptied:
            emptied.remove(os.path.realpath(text(path)))
        else:
            original(path, *args, **kwargs)

    for name, patch in {"rename": move, "replace": move, "rmdir": rmdir, "mkdir": mkdir}.items():
        if hasattr(os, name):
            _replace_builtin(name, patch)
    recorder.on_import("tensorflow.python.lib.io.file_io", _patch_gfile)


def _replace_builtin(name, patch):
    # type: (str, Any) -> None
    # Like a built-in, it must not turn into a method where a class keeps it.
    replacement = functools.partial(patch, getattr(os, name))
    functools.update_wrapper(replacement, getattr(os, name))
    setattr(os, name, replacement)
    # Before Python 3.11, pathlib keeps the functions that `os` had when it was imported.
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
    if sys.version_info >= (3, 6) and hasattr(accessor, name):
        setattr(accessor, name, replacement)


def _copy(source, target):
    # type: (str, str) -> None
    if os.path.islink(source):
        os.symlink(os.readlink(source), target)
    elif os.path.isdir(source):
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)


def _patch_gfile(module):
    # type: (Any) -> None
    """TensorFlow's own functions give the error's number only as a part of its message."""

    def failed_with(error, *codes):
        # type: (Exception, *int) -> bool
        return any(os.strerror(code) in str(error) for code in codes)

    @around(module, "rename_v2")
    def rename(original, src, dst, overwrite=False):
        # type: (Any, Any, Any, bool) -> None
        try:
            original(src, dst, overwrite)
        except module.errors.OpError as error:
            if not failed_with(error, errno.EXDEV, errno.EBUSY):
                raise
            os.rename(src, dst)

    @around(module, "delete_recursively_v2")
    def rmtree(original, path):
        # type: (Any, Any) -> None
        try:
            original(path)
        except module.errors.OpError as error:
            if not failed_with(error, errno.EBUSY):
                raise
            shutil.rmtree(path)
