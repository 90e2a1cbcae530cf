"""How an import finds the project's modules."""

import ast
import posixpath
import sys
from functools import lru_cache

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.evaluation.frames import Frame
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.scopes import Imports, Module
from tflint_ckpt.interpreter.signals import exception_names
from tflint_ckpt.interpreter.third_party import is_worth_interpreting
from tflint_ckpt.interpreter.values import Const, Unknown, Value

_OFTEN_LOCAL = frozenset({"datasets"})
"""Known packages whose name is common for a project's own, which then comes first."""


class Importer:
    def __init__(self, rt: RunState) -> None:
        self.rt = rt
        imports = rt.state(Imports)
        self.modules, self.search_path = imports.modules, imports.search_path
        self.substitutes = imports.substitutes

    def start(self, folder: str) -> None:
        """Set up the search path for a script in `folder`."""
        rt = self.rt
        variable = dict(rt.command.env).get("PYTHONPATH", "")
        extra = [disk.resolve(rt, entry) for entry in variable.split(":") if entry]
        for entry in (folder, *extra, *rt.context.import_paths):
            self.search_path.append(rt, Const(disk.absolute(rt, entry)))

    def load(self, name: str) -> Value:
        """The module with an absolute dotted name."""
        first, *rest = name.split(".")
        if substitute := self.substitutes.own(name):
            return substitute if self.substitutes.has(name) else Unknown(library=name)
        module = self.load(first) if self.substitutes.own(first) else self._top_level(first, rest)
        if not isinstance(module, Module):
            self.rt.context.library.note_import(self.rt, name, bool(self.rt.handlers))
        for part in rest:
            module = self.member(module, part, prefer_module=True)
        return module

    def load_for(self, here: Module, name: str) -> Value:
        """What `import name` loads. Python 2 looks in the importer's own package first."""
        rt, exists = self.rt, self.rt.files.is_file
        folder = posixpath.dirname(here.path)
        sibling = posixpath.join(folder, name.partition(".")[0])
        paths = {f"{sibling}.py", f"{sibling}/__init__.py"} - {here.path}
        is_old = folder and here.name != "__main__" and rt.python_for("absolute_import") == 2
        if is_old and exists(f"{folder}/__init__.py") and any(map(exists, paths)):
            return self.load_relative(here, 1, name)
        return self.load(name)

    def may_be_missing(self, statement: ast.stmt, name: str, module: Value) -> None:
        """Let the clause that guards an import run too, unless the package is surely there."""
        rt, package = self.rt, name.partition(".")[0]
        handler = rt.handler_for(("ModuleNotFoundError", *exception_names("ImportError")))
        if handler is None or statement not in handler.imports or not isinstance(module, Unknown):
            return
        if package in sys.stdlib_module_names or package in rt.context.library.index:
            return
        if not any(self._holds(site, package) for site in rt.context.third_party.sites):
            handler.entries[statement, name] = rt.heap.snapshot()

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
            found = module.submodule(self.rt, name)
        if found := found or module.attribute(self.rt, name):
            return found
        self.rt.fail("ImportError")
        return Unknown(library=f"{getattr(module, 'name', '')}.{name}".lstrip("."))

    def _top_level(self, name: str, rest: list[str]) -> Value:
        rt = self.rt
        entries = [disk.resolve(rt, entry) for entry in self.search_path.content.items]
        sites = rt.context.third_party.sites
        folders = [f for f in (*entries, ".") if HOLE not in f and f not in sites]
        installed = rt.context.library.knows(name) and name not in _OFTEN_LOCAL
        # Only the script's own folder hides an installed package, and a bare folder never does.
        for folder in folders[:1] if installed else folders:
            module = self.find(folder, name, name) if self._holds(folder, name) else None
            if module and not (installed and module is rt.frame.scope.module):
                return module
        if not installed:
            site = next((site for site in sites if self._holds(site, name)), None)
            if (
                site
                and self._admits(_child(site, name))
                and (module := self.find(site, name, name))
            ):
                return module
            bare = [f for f in folders if self._holds(f, "/".join((name, *rest[:1])), bare=True)]
            for folder in bare[:1] or self._only_holder(name):
                if module := self.find(folder, name, name):
                    return module
        return rt.library.resolve(rt, name)

    def is_in_project(self, name: str) -> bool:
        folders = sorted(self.rt.context.file_list.holders(name.partition(".")[0]))
        return any(self._holds(folder, name.replace(".", "/")) for folder in folders)

    def _admits(self, package: str) -> bool:
        rt, admitted = self.rt, self.rt.context.admitted
        if package not in admitted:
            admitted[package] = is_worth_interpreting(rt.files, package, rt.library.frameworks)
        return admitted[package]

    def _holds(self, folder: str, name: str, *, bare: bool = False) -> bool:
        base, files = _child(folder, name), self.rt.files
        if files.is_file(f"{base}.py") or files.is_file(f"{base}/__init__.py"):
            return True
        return bare and self.rt.context.file_list.has_sources_below(base)

    def _only_holder(self, name: str) -> list[str]:
        """The folder to import from when the search path fails: a near one, or the only one."""
        holders = self.rt.context.file_list.holders(name)
        here = self.rt.frame.scope.module.path
        above = sorted((f for f in holders if here.startswith(f"{f}/") or not f), key=len)
        found = above[-1:] or (list(holders) if len(holders) == 1 else [])
        return [folder or "." for folder in found]

    def find(self, folder: str, name: str, full_name: str) -> Module | None:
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
            module.is_third_party = rt.context.third_party.owns(module.path)
        rt.disk.inputs.add(module.path)
        source = rt.parse(module.path)
        if source is None:
            label = module.name if module.is_third_party else module.path
            module.add_stars(rt, Unknown(library=label))
            return module
        rt.namespaces.append(module.scope)
        with rt.running(Frame(module.scope)):
            rt.execute(source.body)
        return module

    def import_all(self, source: Value, target: Module) -> None:
        """`from source import *`."""
        rt = self.rt
        if not isinstance(source, Module):
            target.add_stars(rt, source)
            return
        target.add_stars(rt, *source.stars.get())
        names = [n for n in source.scope.names if isinstance(n, str) and not n.startswith("_")]
        if exported := source.scope.names.own("__all__"):
            items, rest, _ = exported.elements(rt)
            names = [item.text(rt) for item in items] + (names if rest else [])
        for name in names:
            target.set_attribute(rt, name, source.attribute(rt, name))


@lru_cache(maxsize=4096)
def decisive_imports(node: ast.Try) -> tuple[ast.stmt, ...]:
    """The imports in a `try` statement that does more than bind modules."""
    handling = (statement for clause in node.handlers for statement in clause.body)
    if all(map(_only_binds_modules, (*node.body, *node.orelse, *handling))):
        return ()
    return tuple(each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom))


def _only_binds_modules(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Raise():
            return True
        case ast.Assign(value=ast.Constant(value=None)):
            return True
    return False


def _child(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
