"""The TensorFlow versions that a project asks for."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.target import NEWEST, OLDEST, Target, Version
from tflint_ckpt.project.files import read_text

_LAST_TF1: Version = (1, 15)

_FILE = re.compile(
    r"(?:(.*?)/)??(?:requirements/[^/]+\.(?:txt|in)|[^/]*requirements[^/]*\.(?:txt|in)"
    r"|environment[^/]*\.ya?ml|pyproject\.toml|setup\.py|setup\.cfg|Pipfile)"
)
_PACKAGE = r"(?:intel-)?tensorflow(?:[-_](?:gpu|cpu|macos|intel|rocm|aarch64|mkl))?(?![\w.-])"
_CLAUSE = re.compile(r"(===?|[~!<>]=|[<>=^~]|)\s*(\d+)(?:\.(\d+))?(?:\.(\d+))?[\w.*+]*")
_CLAUSES = rf"{_CLAUSE.pattern}(?:\s*,\s*{_CLAUSE.pattern})*"
_REQUIREMENT = re.compile(
    # At the start of a line, a YAML item or a string, or after setup.cfg's key.
    rf"""(?:^\s*(?:-\s*)?(?:[\w-]+::|install_requires\s*=\s*)?|["']){_PACKAGE}(?:\[[^\]]*\])?"""
    # Without an operator, "TensorFlow 2" is prose.
    r"(?!\s*\d)"
    # Pipfile and Poetry make the name a key, and the range its value.
    r"""(?:["']?\s*=\s*(?:\{.*?version\s*=\s*)?["'])?"""
    rf"""\s*\(?(?P<range>{_CLAUSES})(?=\s*(?:$|[-"';=)\\]))""",
    re.IGNORECASE,
)


def target_from_setting(version: str) -> Target:
    """The range in `1.15`, `2` or `>=1.12,<2`."""
    if re.fullmatch(_CLAUSES, version.strip()):
        low, high = _bounds(version)
        if low <= high and not _LAST_TF1 < low < (2, 0):
            return Target(low, high, "tensorflow-version")
    raise UsageError(
        f"tensorflow-version '{version}' matches no TensorFlow from 1.0 on; "
        "give a version such as 1.15, or a range such as '>=1.12,<2'"
    )


def target_from_requirements(files: Files, paths: Sequence[str]) -> Target:
    """The range that covers every requirement, since files such as CPU and GPU are alternatives."""
    found = [target for path in _governing(paths) for target in _requirements(files, path)]
    if not found:
        return Target()
    return Target(
        min(target.low for target in found),
        max(target.high for target in found),
        ", ".join(dict.fromkeys(target.source for target in found)),
    )


def _governing(paths: Sequence[str]) -> Iterator[str]:
    """Requirement files that speak for all the code, unlike that of one example among many."""
    folders = [posixpath.dirname(path) for path in paths if path.endswith(".py")]
    common = PurePosixPath(posixpath.commonpath(folders) if folders else "")
    above = {common, *common.parents}
    for path in paths:
        if (match := _FILE.fullmatch(path)) and PurePosixPath(match[1] or "") in above:
            yield path


def _requirements(files: Files, path: str) -> Iterator[Target]:
    for line in read_text(files, path).splitlines():
        for requirement in _REQUIREMENT.finditer(line.partition("#")[0]):
            low, high = _bounds(requirement["range"])
            if low <= high:
                yield Target(low, high, path)


def _bounds(clauses: str) -> tuple[Version, Version]:
    lows, highs = zip(*map(_clause_bounds, _CLAUSE.finditer(clauses)), strict=True)
    return max(OLDEST, *lows), min(NEWEST, *highs)


def _clause_bounds(clause: re.Match[str]) -> tuple[Version, Version]:
    """The minor versions that one clause of pip, conda or Poetry allows."""
    operator, major, minor, patch = clause.groups()
    version = int(major), int(minor or 0)
    end_of_major = _LAST_TF1 if version[0] == 1 else (version[0], NEWEST[1])
    if operator == "!=":
        return OLDEST, NEWEST
    if operator in (">", ">="):
        return version, NEWEST
    if operator == "<=" or (operator == "<" and int(patch or 0)):
        return OLDEST, version
    if operator == "<":
        return OLDEST, _LAST_TF1 if version == (2, 0) else _before(version)
    if operator == "^" or (operator == "~=" and patch is None):
        return version, end_of_major
    is_whole_major = minor is None and (operator != "==" or "*" in clause[0])
    return version, end_of_major if is_whole_major else version


def _before(version: Version) -> Version:
    major, minor = version
    return (major, minor - 1) if minor else (major - 1, NEWEST[1])
