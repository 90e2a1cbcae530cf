"""Where a project's code seems to save or restore, and what leads there. It goes by names alone."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tflint_ckpt.core.detour import Callee
from tflint_ckpt.discovery.sources import Sources

_RESTORES = frozenset(
    {"restore", "load_weights", "load_model", "init_from_checkpoint", "saved_model.load"}
)
_SAVES = frozenset({"save", "save_weights", "save_model", "write_out", "ModelCheckpoint"})
_HOLDER = re.compile(r"model|net|saver|restorer|ckpt|checkpoint|manager|keras|coder", re.I)
_EXITS = frozenset({"exit", "quit", "error"})


class Guard(NamedTuple):
    """A condition, and how it has to come out."""

    path: str
    line: int
    holds: bool
    test: ast.expr


class Routine(NamedTuple):
    callee: Callee
    line: int
    parameters: tuple[str, ...]
    required: frozenset[str]


class Mention(NamedTuple):
    """A place where a name is read."""

    path: str
    line: int
    function: Routine | None
    """The outermost one around it."""
    guards: tuple[Guard, ...]
    receiver: ast.expr | None = None
    is_called: bool = False


@dataclass
class _FileIndex:
    path: str
    functions: list[Routine] = field(default_factory=list)
    uses: dict[str, list[Mention]] = field(default_factory=dict)
    exits: dict[int, Guard] = field(default_factory=dict)
    """By the line of a `raise` or `assert`, what it takes to get past it."""

    def read(
        self, body: Sequence[ast.stmt], owner: str, inside: Routine | None, *guards: Guard
    ) -> None:
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not inside:
                self.functions.append(_function(Callee(self.path, owner, node.name), node))
                self.read(node.body, owner, self.functions[-1])
            elif isinstance(node, ast.ClassDef):
                self.read(node.body, node.name, inside, *guards)
            elif isinstance(node, ast.If):
                self._read_part(node.test, owner, inside, guards)
                for arm, holds in ((node.body, True), (node.orelse, False)):
                    self.read(arm, owner, inside, *guards, self._guard(node, holds))
                if _leaves(node.body[-1]):
                    guards += (self._guard(node, False),)
                    self.exits[node.body[-1].lineno] = guards[-1]
            elif isinstance(node, ast.Assert):
                self.exits[node.lineno] = self._guard(node, True)
            else:
                self._read_part(node, owner, inside, guards)

    def _guard(self, node: ast.If | ast.Assert, holds: bool) -> Guard:
        return Guard(self.path, node.lineno, holds, node.test)

    def _read_part(
        self, node: ast.AST, owner: str, inside: Routine | None, guards: tuple[Guard, ...]
    ) -> None:
        read = node.func if isinstance(node, ast.Call) else node
        match read:
            case ast.Name(id=name, ctx=ast.Load()) | ast.Attribute(attr=name, ctx=ast.Load()):
                receiver, line = getattr(read, "value", None), read.lineno
                use = Mention(self.path, line, inside, guards, receiver, read is not node)
                self.uses.setdefault(name, []).append(use)
        for _, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            if children and isinstance(children[0], ast.stmt):
                self.read(children, owner, inside, *guards)
                continue
            for child in children:
                if isinstance(child, ast.AST) and not isinstance(child, ast.expr_context):
                    self._read_part(child, owner, inside, guards)


def _function(callee: Callee, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Routine:
    names = tuple(each.arg for each in node.args.args)
    required = frozenset(names[: len(names) - len(node.args.defaults)])
    return Routine(callee, node.lineno, names, required)


def _leaves(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _EXITS
    return isinstance(node, ast.Return | ast.Raise | ast.Continue)


class CallSites:
    """It parses a file only once that is seen to hold a name that is asked for."""

    def __init__(self, sources: Sources, paths: Sequence[str]) -> None:
        self._sources = sources
        self._texts = {path: sources.code(path) for path in paths}
        self._files: dict[str, _FileIndex] = {}
        code = b"\n".join(self._texts.values())
        self._defined = {name.decode() for name in re.findall(rb"\bdef (\w+)", code)}

    def restores(self) -> list[Mention]:
        return list(self._transfers(_RESTORES))

    def saves(self) -> list[Mention]:
        return list(self._transfers(_SAVES))

    def functions(self, path: str) -> list[Routine]:
        return self._file(path).functions

    def way_past(self, path: str, line: int) -> Guard | None:
        """What keeps the program from raising an exception at a line."""
        return self._file(path).exits.get(line) if path in self._texts else None

    def callers(self, callee: Callee) -> Iterator[Mention]:
        """Those in its own file first. Any other file has to name its module or its class."""
        name = callee.owner if callee.name == "__init__" else callee.name
        module = callee.path.removesuffix("/__init__.py").removesuffix(".py").rpartition("/")[2]
        homes = [each.encode() for each in (module, callee.owner) if each]
        for path in sorted(self._texts, key=lambda path: path != callee.path):
            text = self._texts[path]
            if name.encode() in text and (path == callee.path or any(h in text for h in homes)):
                for use in self._file(path).uses.get(name, ()):
                    if not (use.function and use.function.callee == callee):
                        yield use

    def _transfers(self, names: frozenset[str]) -> Iterator[Mention]:
        for path, text in self._texts.items():
            for name in (name for name in sorted(names) if name.encode() in text):
                uses = self._file(path).uses.get(name.rpartition(".")[2], ())
                yield from (use for use in uses if use.is_called and self._is_library(name, use))

    def _is_library(self, name: str, use: Mention) -> bool:
        """Whether it may be TensorFlow's, and not a wrapper of the project's or `np.save`."""
        if module := name.rpartition(".")[0]:
            return use.receiver is not None and ast.unparse(use.receiver).endswith(module)
        if use.receiver is None:
            imported = rb"keras[\w.]* import [^\n]*\b" + name.encode()
            return re.search(imported, self._texts[use.path]) is not None
        if name != "save" and name not in self._defined:
            return True
        is_wrapped = use.function and re.search("load|restore|save", use.function.callee.name)
        receiver = ast.unparse(use.receiver)
        return bool(
            _HOLDER.search(receiver) or (is_wrapped and receiver.startswith(("self.", "super(")))
        )

    def _file(self, path: str) -> _FileIndex:
        if path not in self._files:
            self._files[path] = _FileIndex(path)
            if module := self._sources.module(path):
                self._files[path].read(module.body, "", None)
        return self._files[path]
