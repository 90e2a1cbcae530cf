"""The project's functions and classes that may build a model, and which of them are public."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import module_name
from tflint_ckpt.discovery.sources import is_source

_HAS_WEIGHTS = re.compile(
    r"(?i)\w*(dense|conv(olution)?_?([123]d)\w*|convolution|lstm\w*|gru(_?cell)?|rnn(_?cell)?"
    r"|(batch|layer|group|instance)_?norm\w*|normalization|embedding|attention|prelu)"
    r"|(add_|get_|model_)(weight|variable)|(?-i:Variable)|fully_connected|applications"
    r"|embed_sequence|(?-i:(Res|Mobile|Dense|Efficient|NAS)Net\w*|VGG\d+|Inception\w+|Xception)"
)
"""The words by which libraries make weights."""
_ASIDE = re.compile(
    r"(^|/)((unit_?)?tests?|testing|examples?|docs?|demos?|tutorials?|benchmarks?|notebooks?)/"
    r"|(^|/)(setup|conftest)\.py$"
)
_PRIVATE = re.compile(r"(^|/)_(?!_init__)")
_EXPORTING = re.compile(r"(?i)export|register")
_BOUND = re.compile(rb"(?m)^(?:def |class |from .* import |[ \t]*(?=[A-Z_]+ =))?(\w+)")
_PACKAGING = re.compile(rb"(?m)^\[(project|tool\.poetry|metadata)\]|\bsetup\(")


@dataclass(frozen=True, eq=False)
class TopDefinition:
    """A function or class at the top of a file."""

    path: str
    node: ast.FunctionDef | ast.ClassDef

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def key(self) -> str:
        return f"{self.path}:{self.name}"

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.node)

    @property
    def lines(self) -> range:
        return range(self.node.lineno, (self.node.end_lineno or 0) + 1)


class Definitions:
    """A name stands for all that is so called."""

    def __init__(self, project: Project, paths: Iterable[str]) -> None:
        self._project = project
        modules = ((path, project.sources.module(path)) for path in paths if not is_notebook(path))
        self._bodies = {path: list(_top_level(module.body)) for path, module in modules if module}
        self.by_key = {
            f"{path}:{node.name}": TopDefinition(path, node)
            for path, body in self._bodies.items()
            for node in body
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
        }

    def named(self, name: str) -> list[TopDefinition]:
        return [each for each in self.by_key.values() if each.name == name]

    def binds(self, path: str, name: str) -> bool:
        """Whether the file has it, if only by an import or as another name for something."""
        aliases = (alias for node in self._bodies.get(path, ()) for alias, _ in _aliases(node))
        return f"{path}:{name}" in self.by_key or name in aliases

    @cached_property
    def _users(self) -> dict[str, set[str]]:
        """For each word, the names at the top of a file whose code has it."""
        users = defaultdict(set)
        aliases = (a for body in self._bodies.values() for node in body for a in _aliases(node))
        for name, words in (*aliases, *((each.name, each.words) for each in self.by_key.values())):
            for word in words:
                users[word].add(name)
        return users

    def leading_to(self, words: Iterable[str]) -> set[str]:
        """The words, and the names whose code may come to one of them."""
        found, pending = set(words), list(words)
        while pending:
            new = self._users.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found

    def using(self, paths: Set[str]) -> set[TopDefinition]:
        """Those whose code may come to what one of the files defines, or to its data."""
        project, names = self._project, set[str]()
        for path in paths:
            if is_source(path):
                bound = _BOUND.findall(project.sources.code(path))
                names.update([module_name(path)], (each.decode() for each in bound))
            elif self._is_mentioned(posixpath.basename(path)):
                return set(self.by_key.values())
        reaching = self.leading_to(names)
        found = self.by_key.values()
        return {each for each in found if each.path in paths or not reaching.isdisjoint(each.words)}

    def _is_mentioned(self, name: str) -> bool:
        quoted = re.compile(re.escape(name.encode(errors="replace")) + rb"['\"]")
        texts = map(self._project.sources.code, self._project.source_paths)
        return not name.endswith((".md", ".rst")) and any(map(quoted.search, texts))

    @cached_property
    def models(self) -> list[TopDefinition]:
        """The public ones that may make weights."""
        weighty = self.leading_to([word for word in self._users if _HAS_WEIGHTS.fullmatch(word)])
        found = (each for each in self.by_key.values() if not weighty.isdisjoint(each.words))
        return [each for each in found if self._is_public(each)]

    def _is_public(self, definition: TopDefinition) -> bool:
        path, name = definition.path, definition.name
        if _ASIDE.search(path) or name == "main":
            return False
        if any(_EXPORTING.search(ast.unparse(each)) for each in definition.node.decorator_list):
            return True
        if name in self._exported:
            return True
        listed = _listed(self._bodies[path])
        return not _PRIVATE.search(path) and (name in listed if listed else name[0] != "_")

    @cached_property
    def _exported(self) -> set[str]:
        """The names that a public package imports, itself or with the `*` of a module."""
        found = set[str]()
        for path, body in self._bodies.items():
            if posixpath.basename(path) == "__init__.py" and not _PRIVATE.search(path):
                for node in (node for node in body if isinstance(node, ast.ImportFrom)):
                    for alias in node.names:
                        if alias.name == "*":
                            found.update(self._starred(node.module or ""))
                        elif not (alias.asname or alias.name).startswith("_"):
                            found.add(alias.name)
        return found

    def _starred(self, module: str) -> Iterator[str]:
        for path, body in self._bodies.items():
            if path.endswith(f"/{module.replace('.', '/')}.py") or path[:-3] == module.replace(
                ".", "/"
            ):
                names = (getattr(node, "name", "_") for node in body)
                yield from _listed(body) or (name for name in names if name[0] != "_")

    def is_installed(self, definition: TopDefinition) -> bool:
        """Whether it is in a package that others can install."""
        files, parts = self._project.files, definition.path.split("/")
        folders = ["/".join([*parts[:end], ""]) for end in range(len(parts))]
        described = (
            files.read(folder + name) or b""
            for folder in folders
            for name in ("pyproject.toml", "setup.py", "setup.cfg")
        )
        is_in_package = any(files.is_file(f"{folder}__init__.py") for folder in folders[1:])
        return is_in_package and any(map(_PACKAGING.search, described))

    def calls(self, name: str) -> list[ast.Call]:
        return self._calls.get(name, [])

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        calls = defaultdict(list)
        for statement in (each for body in self._bodies.values() for each in body):
            for node in ast.walk(statement):
                if isinstance(node, ast.Call):
                    calls[_word(node.func)].append(node)
        return calls


def _top_level(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _top_level([*node.body, *node.orelse])
        else:
            yield node


def _word(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def _words(code: ast.AST) -> frozenset[str]:
    return frozenset(filter(None, map(_word, ast.walk(code))))


def _aliases(node: ast.stmt) -> Iterator[tuple[str, frozenset[str]]]:
    """The names that it binds, each with the words that it stands for."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]):
            yield name, _words(node.value)
        case ast.Import() | ast.ImportFrom():
            for each in node.names:
                yield each.asname or each.name, frozenset([each.name.rpartition(".")[2]])


def _listed(body: Sequence[ast.stmt]) -> set[str]:
    """The names in `__all__`."""
    statements = (each for each in body if isinstance(each, ast.Assign | ast.AugAssign))
    parts = (node for each in statements if "__all__" in _words(each) for node in ast.walk(each))
    return {str(node.value) for node in parts if isinstance(node, ast.Constant)}
