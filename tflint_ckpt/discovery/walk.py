"""Which files belong to a project."""

import re
from collections.abc import Iterable, Iterator

from pathspec import GitIgnoreSpec, PathSpec

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.discovery.files import DiskFiles, read_text

_INSTALLED = frozenset({"__pycache__", "dist-packages", "node_modules", "site-packages"})
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py")
_WILDCARDS_IN_NAME = 4

_Ignores = tuple[tuple[str, GitIgnoreSpec], ...]
"""The .gitignore files in force, innermost first, each with its folder's prefix."""


def exclusions(patterns: Iterable[str]) -> GitIgnoreSpec:
    """The `exclude` setting, compiled."""
    lines = [re.sub(r"^\./", "/", pattern) for pattern in patterns]
    for line in lines:
        if not _is_valid(line):
            raise UsageError(f"'{line}' is not a valid exclude pattern")
    return GitIgnoreSpec.from_lines(lines)


def walk(files: DiskFiles, excluded: GitIgnoreSpec, named: Iterable[str] = ()) -> tuple[str, ...]:
    """The project's files, sorted. A `named` path counts even if hidden or ignored by git."""
    found: set[str] = set()
    entered: set[str] = set()
    for path in (".", *sorted(named)):
        prefix = "" if path == "." else f"{path}/"
        if files.is_file(path):
            if not excluded.match_file(path) and ".ipynb_checkpoints/" not in path:
                found.add(path)
        elif prefix not in entered:
            found.update(_descend(files, prefix, excluded, entered))
    return tuple(sorted(found))


def _descend(
    files: DiskFiles, start: str, excluded: GitIgnoreSpec, entered: set[str]
) -> Iterator[str]:
    pending: list[tuple[str, _Ignores]] = [(start, ())]
    while pending:
        prefix, ignores = pending.pop()
        entered.add(prefix)
        if lines := read_text(files, f"{prefix}.gitignore").splitlines():
            ignores = ((prefix, GitIgnoreSpec.from_lines(filter(_is_valid, lines))), *ignores)
        for entry in files.entries(prefix):
            # A link leads to something that is walked anyway, or out of the project.
            if is_skipped(entry.name) or entry.is_symlink():
                continue
            path = prefix + entry.name + ("/" if entry.is_dir() else "")
            if excluded.match_file(path) or _is_ignored(path, ignores):
                continue
            if entry.is_file():
                yield path
            elif entry.is_dir() and not _is_environment(files, path):
                pending.append((path, ignores))


def is_skipped(name: str) -> bool:
    return name.startswith(".") or name in _INSTALLED


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, spec in ignores:
        # `GitIgnoreSpec` ranks a file's patterns above a folder's, so `!*/` could not undo `*`.
        patterns = PathSpec(spec.patterns) if path.endswith("/") else spec
        verdict = patterns.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False


def _is_environment(files: DiskFiles, prefix: str) -> bool:
    markers = (prefix + marker for marker in _ENVIRONMENT_MARKERS)
    return any(files.is_file(marker) or files.is_dir(marker) for marker in markers)


def _is_valid(pattern: str) -> bool:
    # Each wildcard multiplies the ways in which a name can fail to match.
    wildcards = [len(re.findall(r"\*+", part)) for part in pattern.split("/")]
    if max(wildcards) > _WILDCARDS_IN_NAME or sum(wildcards) > 2 * _WILDCARDS_IN_NAME:
        return False
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True
