"""`os.path` and `pathlib`, over paths that may be only partly known."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable
from typing import Literal

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.interpreter import disk, overwrites
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.listings import listed
from tflint_ckpt.interpreter.native import Builtin, Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    TRUE,
    Const,
    Essence,
    Unknown,
    Value,
    boolean,
    origins_of,
    string,
)
from tflint_ckpt.libraries.stdlib import file_objects, os_

models = Models()
models.alias("os.path", "posixpath")


def _text(rt: Runtime, path: Value) -> str:
    return HOLE if isinstance(path, Const) and not isinstance(path.value, str) else path.text(rt)


def _split(path: str) -> tuple[str, str]:
    """A hole at the start may hold folders. Others are taken to be parts of one name."""
    if path.startswith(HOLE) and "/" not in path:
        return HOLE, path
    return posixpath.split(path)


def _splitext(path: str) -> tuple[str, str]:
    stem, extension = posixpath.splitext(path)
    return (stem, HOLE) if not extension and HOLE in _split(path)[1] else (stem, extension)


def _normpath(path: str) -> str:
    return HOLE if HOLE in path.rpartition("..")[0] else posixpath.normpath(path)


def _expanduser(path: str) -> str:
    _, slash, rest = path.partition("/")
    return HOLE + slash + rest if path.startswith("~") else path


def _rewriting(name: str, rewrite: Callable[[str], str | tuple[str, str]]) -> None:
    def model(rt: Runtime, path: Value) -> Value:
        result = rewrite(_text(rt, path))
        if isinstance(result, str):
            return string(result, path.origins)
        return Tuple(string(part, path.origins) for part in result)

    models.function(name)(model)


_rewriting("os.path.split", _split)
_rewriting("os.path.splitext", _splitext)
_rewriting("os.path.dirname", lambda path: _split(path)[0])
_rewriting("os.path.basename", lambda path: _split(path)[1])
_rewriting("os.path.normpath", _normpath)
_rewriting("os.path.expanduser", _expanduser)
_rewriting("os.path.expandvars", lambda path: HOLE if "$" in path else path)
_rewriting("os.fspath", str)


@models.function("os.path.join")
def join(rt: Runtime, first: Value, *rest: Value) -> Value:
    texts = [_text(rt, part) for part in rest]
    return string(posixpath.join(_text(rt, first), *texts), origins_of(first, *rest))


@models.function("os.path.abspath", "os.path.realpath")
def abspath(rt: Runtime, path: Value) -> Value:
    return string(_normpath(_text(rt, join(rt, _base(rt, path), path))), path.origins)


def _base(rt: Runtime, path: Value) -> Value:
    return Const("") if _text(rt, path).startswith(HOLE) else os_.getcwd(rt)


@models.function("os.path.relpath")
def relpath(rt: Runtime, path: Value, start: Value | None = None) -> Value:
    base = abspath(rt, start or Const("."))
    return string(posixpath.relpath(abspath(rt, path).plain(), base.plain()), path.origins)


@models.function("os.path.isabs")
def isabs(rt: Runtime, path: Value) -> Value:
    text = _text(rt, path)
    return boolean(None if text.startswith(HOLE) else text.startswith("/"), path.origins)


def _exists(rt: Runtime, path: Value, kind: Literal["file", "folder", "any"]) -> Value:
    if kind != "folder" and file_objects.was_written(rt, path):
        return TRUE
    text = _text(rt, path)
    is_no_path = text == "" or text.startswith(("http:/", "https:/"))
    return Const(False) if is_no_path else disk.exists(rt, path, kind)


@models.function("os.path.exists", "os.path.lexists")
def exists(rt: Runtime, path: Value) -> Value:
    return _exists(rt, path, "any")


@models.function("os.path.isfile")
def isfile(rt: Runtime, path: Value) -> Value:
    return _exists(rt, path, "file")


@models.function("os.path.isdir")
def isdir(rt: Runtime, path: Value) -> Value:
    return _exists(rt, path, "folder")


@models.cls("pathlib.Path", "pathlib.PosixPath", "pathlib.PurePath", "pathlib.PurePosixPath")
class Path(Native):
    types = ("pathlib.Path", "pathlib.PurePath", "os.PathLike")

    def __init__(self, path: str = ".", origins: Origins = NO_ORIGINS) -> None:
        super().__init__()
        # Unlike `normpath`, pathlib keeps `..`.
        names = [name for name in path.split("/") if name not in ("", ".")]
        self.path = "/" * path.startswith("/") + "/".join(names) or "."
        self.origins = origins

    def essence(self, rt: Runtime) -> Essence:
        return "path", self.identity if HOLE in self.path else self.path

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None and HOLE in self.path

    def labelled(self, identity: Identity) -> Value:
        return self._with_identity(identity)

    @classmethod
    def of(cls, rt: Runtime, path: Value) -> Path:
        return cls(_text(rt, path), path.origins)

    @method("__init__")
    def initialize(self, rt: Runtime, *parts: Value) -> None:
        whole = self.joinpath(rt, *parts)
        self.path, self.origins = whole.path, whole.origins

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        if HOLE in self.path:
            raise NotKnown
        return ("path", self.path)

    def join(self, other: Value) -> Value | None:
        same = isinstance(other, Path) and other.path == self.path
        return self.tagged(other.origins) if same else None

    def text(self, rt: Runtime) -> str:
        return self.path

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op == "truediv":
            return Path.of(rt, join(rt, other, self)) if reflected else self.joinpath(rt, other)
        if op in ("eq", "ne") and isinstance(other, Path):
            same = may_equal(self.path, other.path)
            unsure = same and HOLE in self.path + other.path
            return boolean(None if unsure else same == (op == "eq"), origins_of(self, other))
        return None

    @method()
    def joinpath(self, rt: Runtime, *parts: Value) -> Path:
        return Path.of(rt, join(rt, self, *parts))

    @attribute()
    def parent(self, rt: Runtime) -> Path:
        return Path(_split(self.path)[0], self.origins)

    @attribute()
    def parents(self, rt: Runtime) -> Value:
        if self.path.startswith(HOLE):
            raise NotKnown
        chain = [self]
        while (parent := chain[-1].parent(rt)).path != chain[-1].path:
            chain.append(parent)
        return Tuple(chain[1:])

    @attribute()
    def name(self, rt: Runtime) -> Value:
        return string("" if self.path == "." else _split(self.path)[1], self.origins)

    @attribute()
    def stem(self, rt: Runtime) -> Value:
        return string(_splitext(self.name(rt).text(rt))[0], self.origins)

    @attribute()
    def suffix(self, rt: Runtime) -> Value:
        return string(_splitext(self.path)[1], self.origins)

    @method()
    def with_name(self, rt: Runtime, name: Value) -> Path:
        return self.parent(rt).joinpath(rt, name)

    @method()
    def with_suffix(self, rt: Runtime, suffix: Value) -> Path:
        return Path(_splitext(self.path)[0] + _text(rt, suffix), origins_of(self, suffix))

    @method("resolve", "absolute", ignores="**kwargs")
    def absolute(self, rt: Runtime) -> Path:
        return Path.of(rt, abspath(rt, self))

    @method()
    def expanduser(self, rt: Runtime) -> Path:
        return Path(_expanduser(self.path), self.origins)

    @method("as_posix", "__str__", "__fspath__")
    def as_string(self, rt: Runtime) -> Value:
        return string(self.path, self.origins)

    @method(ignores="*args **kwargs")
    def mkdir(self, rt: Runtime) -> None:
        disk.make_folder(rt, self.as_string(rt))

    @method(ignores="missing_ok")
    def unlink(self, rt: Runtime) -> None:
        disk.change(rt, removed=self)

    @method("symlink_to", "hardlink_to", ignores="*args **kwargs")
    def link(self, rt: Runtime) -> None:
        overwrites.touch(rt, [self.path])
        rt.may_raise()

    @method("link_to", "copy", "copy_into", "move", "move_into", ignores="**kwargs")
    def put_at(self, rt: Runtime, target: Value) -> Value:
        overwrites.touch(rt, [self.path, target.text(rt)])
        rt.may_raise()
        return Unknown(origins_of(self, target))

    @method("rename", "replace")
    def rename(self, rt: Runtime, target: Value) -> Path:
        disk.change(rt, source=self, removed=self, written=target)
        return Path.of(rt, target)

    @method()
    def exists(self, rt: Runtime) -> Value:
        return exists(rt, self)

    @method()
    def is_file(self, rt: Runtime) -> Value:
        return isfile(rt, self)

    @method()
    def is_dir(self, rt: Runtime) -> Value:
        return isdir(rt, self)

    @method("glob", "rglob", "iterdir")
    def glob(self, rt: Runtime, pattern: Value | None = None) -> Value:
        found = os_.glob(rt, self.joinpath(rt, pattern or Const("*"))).content
        return List(found._replace(rest=listed(Path.of(rt, found.rest or Unknown()))))

    @method()
    def open(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        return file_objects.open_file(rt, self, *args, **kwargs)

    @method()
    def read_text(self, rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        return file_objects.open_file(rt, self).read(rt)

    @method()
    def read_bytes(self, rt: Runtime) -> Value:
        return file_objects.open_file(rt, self, Const("rb")).read(rt)

    @method("write_text", "write_bytes")
    def write(self, rt: Runtime, data: Value, *args: Value, **kwargs: Value) -> Value:
        return file_objects.open_file(rt, self, Const("w")).write(rt, data)


models.define(
    Builtin("pathlib.Path.cwd", lambda rt: Path.of(rt, os_.getcwd(rt))), "pathlib.Path.cwd"
)
models.define(Builtin("pathlib.Path.home", lambda rt: Path(HOLE)), "pathlib.Path.home")
