"""Which source files concern TensorFlow, and which of them are run. It parses none of them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.tests import is_test

IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from|import)[ \t]+((?:\\\r?\n|\([^)]*\)|[^\r\n#(])+)", re.M
)
DYNAMIC_IMPORT = re.compile(rb"import_module\(|__import__\(")
_MAIN_GUARD = re.compile(rb"__name__\s*(?:==|in)\s*.?['\"]__main__")
_RELATIVE_PATH = re.compile(rb"""['"](?:\./)?([\w.-]+)(?:/[^'"\s]*|\.\w+)?['"]""")


@dataclass(frozen=True)
class RelevantFiles:
    relevant: tuple[str, ...]
    """The files that import a framework, directly or through others, unit tests aside."""
    scripts: frozenset[str]
    """Those of them that have a main guard, or that nothing imports."""
    tests: tuple[str, ...]
    """The unit tests that import one."""


def relevant_files(project: Project, frameworks: Iterable[str]) -> RelevantFiles:
    texts = {path: project.sources.code(path) for path in project.source_paths}
    for path, text in texts.items():
        if not text and project.files.read(path) is None:
            # Nothing shows that it does not matter, so it is listed as unreadable.
            project.sources.module(path)
    importers: dict[str, set[str]] = defaultdict(set)
    for path, text in texts.items():
        for word in imported_words(text):
            importers[word].add(path)
    imported = {p for p in texts if any(other != p for other in importers[module_name(p)])}
    pending = [path for name in frameworks for path in importers[name]]
    if pending:
        pending += [path for path, text in texts.items() if DYNAMIC_IMPORT.search(text)]
    relevant: set[str] = set()
    while pending:
        if (path := pending.pop()) not in relevant:
            relevant.add(path)
            pending += importers.pop(module_name(path), ())
    kept = [
        path
        for path in sorted(relevant)
        if path in project.requested or not is_test(project.sources, path)
    ]
    scripts = (
        path
        for path in kept
        if _MAIN_GUARD.search(texts[path]) or not (path in imported or path.endswith("__init__.py"))
    )
    return RelevantFiles(tuple(kept), frozenset(scripts), tuple(sorted(relevant.difference(kept))))


def has_main_guard(project: Project, path: str) -> bool:
    return _MAIN_GUARD.search(project.sources.code(path)) is not None


def imported_words(code: bytes) -> list[str]:
    """The names in its import statements."""
    return re.findall(r"\w+", b" ".join(IMPORT.findall(code)).decode("latin-1"))


def module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def working_folder(project: Project, script: str) -> str:
    """The folder that a script is run in: the root, unless its relative paths belong beside it."""
    folder, files = posixpath.dirname(script), project.files
    if not folder or is_notebook(script):
        return folder or "."
    heads = {match[1].decode() for match in _RELATIVE_PATH.finditer(files.read(script) or b"")}
    beside = {name.partition(".")[0] for name in files.listing(folder)} | set(files.listing(folder))
    above = {name.partition(".")[0] for name in files.listing(".")} | set(files.listing("."))
    modules = {name.removesuffix(".py") for name in files.listing(folder) if name.endswith(".py")}
    return folder if ".." in heads or heads & (beside - above - modules) else "."
