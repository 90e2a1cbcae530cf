"""The project's modules, and how an import finds them."""

from __future__ import annotations

import posixpath
from functools import lru_cache
from typing import TYPE_CHECKING

from tflint_ckpt.core.text import HOLE, below
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import Dict, List, lift
from tflint_ckpt.interpreter.frames import Frame, Scope
from tflint_ckpt.interpreter.heap import Table
from tflint_ckpt.interpreter.registry import INERT
from tflint_ckpt.interpreter.values import Const, Unknown, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime


class Module(Value):
    types = ("types.ModuleType",)

    def __init__(self, name: str, path: str, folder: str | None = None) -> None:
        self.name = name
        self.path = path
        self.folder = folder
        """Where its submodules are, when it is a package."""
        self.scope = Scope(self)
        self.stars: list[Value] = []
        """The libraries that it imports with `*`."""
        self.is_third_party = False

    def __repr__(self) -> str:
        return f"Module({self.name})"

    def starred(self, rt: Runtime, name: str) -> Value | None:
        found = [star.attribute(rt, name) for star in reversed(self.stars)]
        found.sort(key=lambda v: (isinstance(v, Unknown), not getattr(v, "library", None)))
        return found[0] if found else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__dict__":
            return Dict(self.scope.names)
        found = self.scope.names.find(name) or rt.importer.submodule(self, name)
        return found or self.starred(rt, name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.scope.names, name, value)


class Importer:
    def __init__(self, rt: Runtime) -> None:
        self.rt = rt
        with rt.heap.preexisting():
            self.modules: Table[str, Module] = Table()
            """By path."""
            self.search_path = List()
            """`sys.path`."""

    def start(self, folder: str) -> None:
        """Set up the search path for a script in `folder`."""
        rt = self.rt
        variable = dict(rt.command.env).get("PYTHONPATH", "")
        extra = [disk.resolve(rt, entry) for entry in variable.split(":") if entry]
        for entry in (folder, *extra, *rt.environment.import_paths):
            self.search_path.append(rt, Const(disk.absolute(rt, entry)))

    def load(self, name: str) -> Value:
        """The module with an absolute dotted name."""
        first, *rest = name.split(".")
        module = self._top_level(first, rest)
        for part in rest:
            module = self.member(module, part, prefer_module=True)
        return module

    def load_relative(self, origin: Module, level: int, name: str | None) -> Value:
        folder = posixpath.dirname(origin.path)
        for _ in range(level - 1):
            folder = posixpath.dirname(folder)
        module: Value = self._package(folder.replace("/", "."), folder or ".")
        for part in name.split(".") if name else ():
            module = self.member(module, part, prefer_module=True)
        return module

    def member(self, module: Value, name: str, *, prefer_module: bool = False) -> Value:
        """What `from module import name` gives."""
        found: Value | None = None
        if prefer_module and isinstance(module, Module):
            found = self.submodule(module, name)
        if found := found or module.attribute(self.rt, name):
            return found
        self.rt.fail("ImportError")
        return Unknown(library=f"{getattr(module, 'name', '')}.{name}".lstrip("."))

    def submodule(self, package: Module, name: str) -> Module | None:
        if package.folder is None:
            return None
        return self._find(package.folder, name, f"{package.name}.{name}".lstrip("."))

    def _top_level(self, name: str, rest: list[str]) -> Value:
        rt = self.rt
        entries = [disk.resolve(rt, entry) for entry in self.search_path.content.items]
        sites = rt.environment.third_party.sites
        folders = [f for f in (*entries, ".") if HOLE not in f and f not in sites]
        installed = rt.library.models(name) or name in INERT
        # Only the script's own folder hides an installed package, and a bare folder never does.
        for folder in folders[:1] if installed else folders:
            module = self._find(folder, name, name) if self._holds(folder, name) else None
            if module and not (installed and module is rt.frame.scope.module):
                return module
        if not installed:
            site = next((site for site in sites if self._holds(site, name)), None)
            admitted = site and rt.environment.third_party.admits(rt.files, _child(site, name))
            if site and admitted and (module := self._find(site, name, name)):
                return module
            bare = [f for f in folders if self._holds(f, "/".join((name, *rest[:1])), bare=True)]
            for folder in bare[:1] or self._only_holder(name):
                if module := self._find(folder, name, name):
                    return module
        return rt.library.resolve(rt, name)

    def _holds(self, folder: str, name: str, *, bare: bool = False) -> bool:
        base, files = _child(folder, name), self.rt.files
        if files.is_file(f"{base}.py") or files.is_file(f"{base}/__init__.py"):
            return True
        return bare and bool(below(self.rt.environment.sources, base))

    def _only_holder(self, name: str) -> list[str]:
        """The folder to import from when the search path fails: a near one, or the only one."""
        holders = _holders(self.rt.environment.sources).get(name, set())
        here = self.rt.frame.scope.module.path
        above = sorted((f for f in holders if here.startswith(f"{f}/") or not f), key=len)
        found = above[-1:] or (list(holders) if len(holders) == 1 else [])
        return [folder or "." for folder in found]

    def _find(self, folder: str, name: str, full_name: str) -> Module | None:
        base, files = _child(folder, name), self.rt.files
        if files.is_file(f"{base}.py") and not files.is_file(f"{base}/__init__.py"):
            return self.modules.get(f"{base}.py") or self.run(Module(full_name, f"{base}.py"))
        return self._package(full_name, base) if files.is_dir(base) else None

    def _package(self, name: str, folder: str) -> Module:
        path = _child(folder, "__init__.py")
        return self.modules.get(path) or self.run(Module(name, path, folder))

    def run(self, module: Module) -> Module:
        """Run a module's top level."""
        rt = self.rt
        rt.heap.write(
            self.modules, "__main__" if module.name == "__main__" else module.path, module
        )
        module.scope.names["__name__"] = lift(module.name)
        module.scope.names["__file__"] = lift(disk.absolute(rt, module.path))
        if not rt.files.is_file(module.path):
            return module
        if module.name != "__main__":
            module.is_third_party = rt.environment.third_party.owns(module.path)
        rt.record.inputs.add(module.path)
        source = rt.environment.parse(module.path)
        if source is None:
            label = module.name if module.is_third_party else module.path
            module.stars.append(Unknown(library=label))
            return module
        with rt.running(Frame(module.scope)):
            rt.execute(source.body)
        return module

    def import_all(self, source: Value, target: Module) -> None:
        """`from source import *`."""
        rt = self.rt
        if not isinstance(source, Module):
            target.stars.append(source)
            return
        target.stars += source.stars
        names = [n for n in source.scope.names if isinstance(n, str) and not n.startswith("_")]
        if exported := source.scope.names.own("__all__"):
            items, rest, _ = exported.elements(rt)
            names = [item.text(rt) for item in items] + (names if rest else [])
        for name in names:
            target.set_attribute(rt, name, source.attribute(rt, name))


@lru_cache(maxsize=1)
def _holders(sources: tuple[str, ...]) -> dict[str, set[str]]:
    """For each name of a module or package, the folders that hold one."""
    found: dict[str, set[str]] = {}
    for path in sources:
        parts = path.removesuffix(".py").split("/")
        for name in parts:
            found.setdefault(name, set()).add("/".join(parts[: parts.index(name)]))
    return found


def _child(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
