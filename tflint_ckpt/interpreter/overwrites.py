"""The checkpoints that code without a model may replace."""

import posixpath
import re
from collections.abc import Iterable

from tflint_ckpt.core.events import FileChange
from tflint_ckpt.core.text import HOLE, may_hold
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Unknown, Value, contents

_FILE_MODULES = re.compile(r"(os|shutil|pathlib|distutils|subprocess|tf(\.io)?\.gfile)\.(?!path\.)")
_WRITERS = re.compile(
    r"download|retrieve|extract(all|_?archive)?$|unpack_|unzip|untar|sync$|get_file$|_to$"
    r"|^(copy|move|rename|remove|delete|(sym|un|hard)?link)(_?(file|tree|dir))?$"
)
_READERS = re.compile(
    r"^(l?stat|access|walk|fspath|fs(en|de)code|ch(mod|own)|utime|putenv|disk_usage|make_archive)$"
    r"|^(is|get|list|log|read|load|print|add|from|upload|convert)(?!_file$)|relative_to"
    r"|^(info|debug|warn|warning|error|join|format|exists|append)$|(?<!down)load"
)
_OPENERS = frozenset({"open", "file", "zipfile", "tarfile", "gzipfile", "fileio", "memmap"})
_TRANSFERS = frozenset({"save", "save_weights", "save_model", "restore", "load_weights"})
_SUFFIXES = (".h5", ".hdf5", ".keras", ".index")


def note_call(rt: Runtime, name: str, args: Args, kwargs: Kwargs, *, is_foreign: bool) -> None:
    """`is_foreign` says that nothing is known of the callee's package."""
    values = contents((*args, *kwargs.values()))
    verb = name.rpartition(".")[2].lower()
    if transfer := next(filter(None, map(_transfer_name, values)), None):
        rt.gap(f"`{name or 'a call'}` may call `{transfer}`, which is not followed")
        if transfer.startswith("save"):
            touch(rt, _texts(rt, values))
    elif verb in _OPENERS and not name.startswith("os."):
        mode = kwargs.get("mode", args[1] if len(args) > 1 else Const("r")).text(rt)
        if not mode.startswith("r") or "+" in mode:
            touch(rt, _texts(rt, values))
    elif _READERS.search(verb):
        return
    elif _WRITERS.search(verb) or _FILE_MODULES.match(name):
        is_here = verb == "extractall" and not args and "path" not in kwargs
        touch(rt, ["."] if is_here else _texts(rt, values))
    elif is_foreign or verb == "dump":
        # Loggers and the like are given the checkpoint's folder for files of their own.
        touch(rt, _texts(rt, values), folders=False)


def touch(rt: Runtime, texts: Iterable[str], *, folders: bool = True) -> None:
    """Record that the content of these paths is not known, if they may be a checkpoint's."""
    paths = dict.fromkeys(disk.resolve(rt, text) for text in texts if text[:1] not in ("", HOLE))
    for path in paths:
        files = (file for save in disk.saves(rt, path) for file in save.files)
        held = (file for file in files if folders or file.count("/") == path.count("/"))
        if posixpath.basename(path).endswith(_SUFFIXES) or any(may_hold(path, f) for f in held):
            rt.emit(FileChange, touched=path)


def _texts(rt: Runtime, values: Iterable[Value]) -> list[str]:
    return [value.text(rt) for value in values if _may_be_path(value)]


def _may_be_path(value: Value) -> bool:
    if isinstance(value, Const):
        return isinstance(value.value, str)
    return isinstance(value, Unknown) or "os.PathLike" in (value.types or ())


def _transfer_name(value: Value) -> str | None:
    """The name of a library's function or method that saves or restores."""
    function = value.function if isinstance(value, Bound) else value
    name = function.name.rpartition(".")[2] if isinstance(function, Builtin) else None
    return name if name in _TRANSFERS else None
