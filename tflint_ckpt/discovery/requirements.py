"""The TensorFlow versions that a project asks for."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.target import NEWEST, OLDEST, Target, Version
from tflint_ckpt.discovery.files import read_text

_LAST_TF1: Version = (1, 15)
_UNBOUNDED: Version = (99, 0)
_FIRST_WITH_KERAS_3: Version = (2, 16)
_FIRST_IN_STEP: Version = (2, 6)
"""From here to 2.15, TensorFlow requires the Keras of its own number."""
_LONGEST_LINE = 2_000

_FILE = re.compile(
    r"(?:(.*?)/)??(?:requirements/[^/]+\.(?:txt|in)|[^/]*requirements[^/]*\.(?:txt|in)"
    r"|environment[^/]*\.ya?ml|pyproject\.toml|setup\.py|setup\.cfg|Pipfile)"
)
_PACKAGE = (
    r"(?:(?:intel-)?tensorflow(?:[-_](?:gpu|cpu|macos|intel|rocm|aarch64|mkl))?|tf[-_]nightly"
    r"|(?P<keras>(?:tf[-_])?keras))(?![\w.-])"
)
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
    found = [pair for path in requirement_files(paths) for pair in _requirements(files, path)]
    tensorflow = _covering([target for is_keras, target in found if not is_keras])
    return tensorflow.narrow(*_covering([target for is_keras, target in found if is_keras]))


def _covering(found: Sequence[Target]) -> Target:
    if not found:
        return Target()
    return Target(
        min(target.low for target in found),
        max(target.high for target in found),
        ", ".join(dict.fromkeys(target.source for target in found)),
    )


def requirement_files(paths: Sequence[str]) -> Iterator[str]:
    """Requirement files that speak for all the code, unlike that of one example among many."""
    folders = [posixpath.dirname(path) for path in paths if path.endswith(".py")]
    common = PurePosixPath(posixpath.commonpath(folders) if folders else "")
    above = {common, *common.parents}
    for path in paths:
        if (match := _FILE.fullmatch(path)) and PurePosixPath(match[1] or "") in above:
            yield path


def _requirements(files: Files, path: str) -> Iterator[tuple[bool, Target]]:
    """Whether each requirement is on Keras, and the TensorFlow versions that it allows."""
    for line in read_text(files, path).splitlines():
        for requirement in _REQUIREMENT.finditer(line[:_LONGEST_LINE].partition("#")[0]):
            keras, clauses = requirement["keras"], requirement["range"]
            low, high = (
                _keras_bounds(clauses) if (keras or "").lower() == "keras" else _bounds(clauses)
            )
            if low <= high:
                yield bool(keras), Target(low, high, path)


def _bounds(clauses: str, newest: Version = NEWEST) -> tuple[Version, Version]:
    lows, highs = zip(*map(_clause_bounds, _CLAUSE.finditer(clauses)), strict=True)
    return max(OLDEST, *lows), min(newest, *highs)


def _keras_bounds(clauses: str) -> tuple[Version, Version]:
    """The TensorFlow versions that go with a range of Keras."""
    low, high = _bounds(clauses, _UNBOUNDED)
    first = OLDEST if low < _FIRST_IN_STEP else min(low, _FIRST_WITH_KERAS_3)
    if high >= (3, 0):
        return first, NEWEST
    return first, min(max(high, _before(_FIRST_IN_STEP)), _before(_FIRST_WITH_KERAS_3))


def _clause_bounds(clause: re.Match[str]) -> tuple[Version, Version]:
    """The minor versions that one clause of pip, conda or Poetry allows."""
    operator, major, minor, patch = clause.groups()
    version = int(major), int(minor or 0)
    end_of_major = _LAST_TF1 if version[0] == 1 else (version[0], NEWEST[1])
    if operator == "!=":
        return OLDEST, _UNBOUNDED
    if operator in (">", ">="):
        return version, _UNBOUNDED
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
