"""`os` and `glob`: the environment, the working folder and listings."""

import re

from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.listings import listed
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.operators import identical
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    boolean,
    is_none,
    join,
    join_all,
    options_of,
    origins_of,
    string,
)
from tflint_ckpt.libraries.builtins import dicts
from tflint_ckpt.libraries.stdlib.file_objects import data_origins

models = Models()

for _name, _text in {"sep": "/", "curdir": ".", "pardir": "..", "pathsep": ":"}.items():
    models.define(_text, f"os.{_name}", f"os.path.{_name}")
models.define("\n", "os.linesep")
models.define("posix", "os.name")
models.alias("sys", "os.sys")
models.alias("sys.exit", "os._exit")

_WILDCARD = re.compile(r"[*?]+|\[[^\]]+\]")
_HERE = Const(".")


class Environ(Native):
    """The command's variables, and those that the program sets itself."""

    def __init__(self) -> None:
        super().__init__()
        self.assigned = Entries()
        """A variable that the program has deleted is None."""
        self._origins: dict[str, Origin] = {}

    def given(self, rt: Runtime, name: str) -> str | None:
        """What the command sets."""
        return dict(rt.command.env).get(name)

    @method()
    def get(self, rt: Runtime, key: Value, default: Value = NONE) -> Value:
        name = key.text(rt)
        if HOLE in name:
            return Unknown(key.origins)
        if (assigned := self.assigned.find(name)) is None:
            return self._inherited(rt, name, default)
        value = join_all(default if is_none(each) else each for each in options_of(assigned))
        value = value.tagged(assigned.origins)
        return value if self.assigned.has(name) else join(value, self._inherited(rt, name, default))

    def _inherited(self, rt: Runtime, name: str, default: Value) -> Value:
        text = self.given(rt, name)
        origin = self._origins.setdefault(name, Origin(Source.ENVIRONMENT, name, rt.location))
        if text is not None:
            return rt.settings.read(origin, string(text), given=True)
        return rt.settings.read(origin, default).tagged(origins_of(default))

    def item(self, rt: Runtime, key: Value) -> Value:
        value = self.get(rt, key, Unknown(exists=True))
        if isinstance(value, Unknown):
            rt.may_raise()
        return value

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self.assigned.put(rt.heap, key, value or NONE)

    def forget(self, rt: Runtime) -> tuple[()]:
        self.assigned.put_anywhere(rt.heap, Unknown())
        return ()

    @method()
    def pop(self, rt: Runtime, key: Value, default: Value | None = None) -> Value:
        value = self.get(rt, key, default) if default else self.item(rt, key)
        self.set_item(rt, key, None)
        return value

    @method()
    def update(self, rt: Runtime, /, *sources: Value, **named: Value) -> None:
        changes = Dict()
        dicts.update(rt, changes, *sources, **named)
        self.assigned.absorb(rt.heap, changes.entries)

    @method()
    def clear(self, rt: Runtime) -> None:
        self.forget(rt)

    @method("has_key")
    def contains(self, rt: Runtime, member: Value) -> Value:
        value = self.get(rt, member)
        absent = identical(value, NONE)
        return boolean(None if absent is None else not absent, value.origins)

    @method()
    def setdefault(self, rt: Runtime, key: Value, default: Value) -> Value:
        value = self.get(rt, key, default)
        self.set_item(rt, key, value)
        return value


@models.provider("os.environ")
def environ(rt: Runtime) -> Environ:
    return rt.state(Environ)


@models.function("os.getenv")
def getenv(rt: Runtime, key: Value, default: Value = NONE) -> Value:
    return environ(rt).get(rt, key, default)


@models.function("os.getcwd")
def getcwd(rt: Runtime) -> Value:
    return string(disk.absolute(rt, rt.disk.cwd.get()))


@models.function("os.chdir")
def chdir(rt: Runtime, path: Value) -> None:
    rt.disk.cwd.set(rt.heap, disk.resolve(rt, path))


@models.function("os.makedirs", "os.mkdir")
def make_folder(rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
    if path := next(iter(args), kwargs.get("name") or kwargs.get("path")):
        disk.make_folder(rt, path)


@models.function("os.listdir")
def listdir(rt: Runtime, path: Value = _HERE) -> Value:
    return _listing(rt, disk.resolve(rt, path), HOLE)


@models.function("os.scandir")
def scandir(rt: Runtime, path: Value = _HERE) -> Value:
    names = listdir(rt, path).elements(rt)
    entry, name = Native(), names.all[0]
    entry.attributes.update(name=name, path=rt.library.call(rt, "os.path.join", path, name))
    return List(Elements((), entry, names.origins))


@models.function("os.walk")
def walk(rt: Runtime, top: Value = _HERE, *args: Value, **kwargs: Value) -> Value:
    return listdir(rt, top)


@models.function("glob.glob", "glob.iglob", ignores="**kwargs")
def glob(rt: Runtime, pathname: Value) -> List:
    pattern = _WILDCARD.sub(HOLE, pathname.text(rt))
    return _listing(rt, disk.resolve(rt, pattern), pattern)


def _listing(rt: Runtime, path: str, pattern: str) -> List:
    """A user's data folders hold other files than the repository's, so none is listed."""
    rt.disk.sought.add(path)
    origins = data_origins(rt, path)
    return List(Elements((), listed(string(pattern, origins)), origins))
