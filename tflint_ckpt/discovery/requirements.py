"""The TensorFlow versions that a project asks for."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.specifiers import SPECIFIER, tensorflow_range, tensorflow_range_for_keras
from tflint_ckpt.core.target import Target
from tflint_ckpt.discovery.files import read_text

_LONGEST_LINE = 2_000

_FILE = re.compile(
    r"(?:(.*?)/)??(?:requirements/[^/]+\.(?:txt|in)|[^/]*requirements[^/]*\.(?:txt|in)"
    r"|environment[^/]*\.ya?ml|pyproject\.toml|setup\.py|setup\.cfg|Pipfile)"
)
_PACKAGE = (
    r"(?:(?:intel-)?tensorflow(?:[-_](?:gpu|cpu|macos|intel|rocm|aarch64|mkl))?|tf[-_]nightly"
    r"|(?P<keras>(?:tf[-_])?keras))(?![\w.-])"
)
_REQUIREMENT = re.compile(
    # At the start of a line, a YAML item or a string, or after setup.cfg's key.
    rf"""(?:^\s*(?:-\s*)?(?:[\w-]+::|install_requires\s*=\s*)?|["']){_PACKAGE}(?:\[[^\]]*\])?"""
    # Without an operator, "TensorFlow 2" is prose.
    r"(?!\s*\d)"
    # Pipfile and Poetry make the name a key, and the range its value.
    r"""(?:["']?\s*=\s*(?:\{.*?version\s*=\s*)?["'])?"""
    rf"""\s*\(?(?P<range>{SPECIFIER})(?=\s*(?:$|[-"';=)\\]))""",
    re.IGNORECASE,
)


def target_from_setting(version: str) -> Target:
    """The range in `1.15`, `2` or `>=1.12,<2`."""
    if bounds := tensorflow_range(version.strip()):
        return Target(*bounds, "tensorflow-version")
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
            keras = (requirement["keras"] or "").lower()
            to_range = tensorflow_range_for_keras if keras == "keras" else tensorflow_range
            if bounds := to_range(requirement["range"]):
                yield bool(keras), Target(*bounds, path)
