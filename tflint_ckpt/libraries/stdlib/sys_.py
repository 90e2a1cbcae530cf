"""`sys`, as Python 2.7 or a recent Python 3 on Linux shows it."""

from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports
from tflint_ckpt.interpreter.values import NONE, Unknown, Value
from tflint_ckpt.libraries.builtins.execution import exit_program
from tflint_ckpt.libraries.stdlib.argv import Argv, argv

models = Models("sys")

_VERSION_FIELDS = ("major", "minor", "micro", "releaselevel", "serial")


class _Sys(External):
    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if value is not None and name in ("argv", "path"):
            content = value.content if isinstance(value, Argv) else value.elements(rt)
            (argv(rt) if name == "argv" else rt.state(Imports).search_path).replace(rt, content)


class _VersionInfo(Tuple):
    def attribute(self, rt: Runtime, name: str) -> Value | None:
        fields = dict(zip(_VERSION_FIELDS, self.content.items, strict=True))
        return fields.get(name) or super().attribute(rt, name)


class _Modules(Native):
    types = ("builtins.dict",)

    def item(self, rt: Runtime, key: Value) -> Value:
        name = key.text(rt)
        if isinstance(key, Unknown):
            return Unknown()
        imports = rt.state(Imports)
        loaded = (module for module in imports.modules.values() if module.name == name)
        return imports.substitutes.own(name) or next(loaded, None) or rt.library.resolve(rt, name)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        if isinstance(key, Unknown):
            return
        imports, name = rt.state(Imports), key.text(rt)
        rt.heap.write(imports.substitutes, name, value)
        for path, module in list(imports.modules.items()):
            if value is None and module.name == name:
                rt.heap.write(imports.modules, path, None)

    @method()
    def pop(self, rt: Runtime, name: Value, default: Value = NONE) -> Value:
        module = self.item(rt, name)
        self.set_item(rt, name, None)
        return module

    @method()
    def get(self, rt: Runtime, name: Value, default: Value = NONE) -> Value:
        return self.item(rt, name)


models.define(_Sys("sys", modelled=True, inert=True), "")
models.define("linux", "platform")
models.define(2**63 - 1, "maxsize", "maxint")
models.provider("argv")(argv)
models.function("exit")(lambda rt, status=NONE: exit_program(rt))


def _version(rt: Runtime) -> tuple[int, int, int]:
    return (2, 7, 18) if rt.code.python == 2 else (3, 10, 0)


@models.provider("version")
def version(rt: Runtime) -> str:
    return ".".join(map(str, _version(rt)))


@models.provider("version_info")
def version_info(rt: Runtime) -> Value:
    return _VersionInfo(map(lift, (*_version(rt), "final", 0)))


@models.provider("path")
def search_path(rt: Runtime) -> Value:
    return rt.state(Imports).search_path


@models.provider("modules")
def modules(rt: Runtime) -> Value:
    return rt.state(_Modules)
