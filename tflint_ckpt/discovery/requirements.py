"""The versions of TensorFlow and Keras that a project's files ask for.

- `requirements*.txt`, `requirements/*.txt`, `pyproject.toml`, `setup.py`, `setup.cfg`, `Pipfile`,
  `env*.yml`, `conda*.yml`: the range covers them all. What a file includes with `-r` or `-c`
  narrows that file's.
- `poetry.lock`, `uv.lock`, `pdm.lock`, `Pipfile.lock`, `pylock.toml`, `conda-lock.yml`: they narrow
  the range.
- `Dockerfile*`: its `pip install` and `conda install`, or else the tag of `tensorflow/tensorflow`,
  narrow it too.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from string import Template

from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.environment import LEGACY_KERAS, asks_for_legacy_keras
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.specifiers import SPECIFIER, allowed_range
from tflint_ckpt.core.target import Target, covering
from tflint_ckpt.discovery.files import join, read_text

Ranges = dict[str, Target]
"""By package: `tensorflow` for any of its builds, `keras` and `tf_keras`."""

_LONGEST_LINE = 2_000

_FILE = re.compile(
    r"(?:(.*?)/)??(?:requirements/[^/]+\.(?:txt|in)|[^/]*requirements[^/]*\.(?:txt|in)"
    r"|(?P<lock>(?:poetry|uv|pdm|Pipfile)\.lock|conda-lock\.ya?ml|pylock\.toml)"
    r"|(?P<image>(?:docker/)?(?:(?:Docker|Container)file[^/]*|[^/]+\.[Dd]ockerfile))"
    r"|(?:env|conda)[^/]*\.ya?ml|pyproject\.toml|setup\.py|setup\.cfg|Pipfile)"
)
_PACKAGE = (
    r"(?:(?:intel-)?tensorflow(?:[-_](?:gpu|cpu|macos|intel|rocm|aarch64|mkl))?|tf[-_]nightly"
    r"|(?P<legacy>tf[-_]keras)|(?P<keras>keras(?:-gpu)?))(?![\w.-])"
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
_LOCKED = re.compile(
    # In TOML and YAML the version follows the name. Pipfile.lock has an object for each name.
    rf"""(?:^(?:- )?name ?[=:] "?|^\s*"){_PACKAGE}"?(?:\s+|: \{{[^{{}}]*?")"""
    r"""version"? ?[=:] ["']?(?:==)?(?P<range>\d[\w.+]*)""",
    re.IGNORECASE | re.MULTILINE,
)
_INCLUDE = re.compile(r"(?:^|\s)(?:-[rc] *|--(?:requirement|constraint)[ =]+)(?:file:)?([\w./-]+)")
_BASE_IMAGE = re.compile(r"^\s*FROM\s.*\btensorflow/tensorflow:(\d+\.\d+)", re.I | re.MULTILINE)
_VARIABLES = re.compile(r"^\s*(ARG|ENV)\s+(.*)", re.IGNORECASE | re.MULTILINE)
_ASSIGNMENT = re.compile(r"""(\w+)[= ]\s*["']?([^\s"']*)""")
_INSTALL = re.compile(r"\b(?:pip[\d.]*|conda|mamba|micromamba)\s+install\s([^\n&;|]*)")


def required(files: Files, paths: Sequence[str]) -> Ranges:
    """Files such as CPU and GPU are alternatives. An image, and then a lock, choose among them."""
    declared, images, locks = list[Ranges](), list[Ranges](), list[Ranges]()
    for match in _matches(paths):
        path = match[0]
        if match["lock"]:
            locks.append(_ranges(_LOCKED.finditer(read_text(files, path)), path))
        elif match["image"]:
            images.append(_of_image(files, path, match[1] or "."))
        else:
            declared.append(_of_lines(files, path, read_text(files, path).splitlines(), {path}))
    return _narrowed(_any_of(declared), _any_of(locks), _any_of(images))


def sets_legacy_keras(files: Files, paths: Sequence[str]) -> bool:
    """Whether a Dockerfile switches `tf.keras` to Keras 2."""
    texts = (_instructions(files, match[0]) for match in _matches(paths) if match["image"])
    return any(asks_for_legacy_keras(_variables(text, "ENV").get(LEGACY_KERAS)) for text in texts)


def requirement_files(paths: Sequence[str]) -> Iterator[str]:
    return (match[0] for match in _matches(paths))


def _matches(paths: Sequence[str]) -> Iterator[re.Match[str]]:
    """The files that speak for all the code, unlike that of one example among many."""
    folders = [posixpath.dirname(path) for path in paths if path.endswith(".py")]
    common = PurePosixPath(posixpath.commonpath(folders) if folders else "")
    above = {common, *common.parents}
    for path in paths:
        if (match := _FILE.fullmatch(path)) and PurePosixPath(match[1] or "") in above:
            yield match


def _of_lines(
    files: Files, path: str, lines: Iterable[str], seen: set[str], folder: str | None = None
) -> Ranges:
    """What the lines ask for, within what the files that they include allow."""
    lines = [line[:_LONGEST_LINE].partition("#")[0] for line in lines]
    found = [_ranges((each for line in lines for each in _REQUIREMENT.finditer(line)), path)]
    for name in (name for line in lines for name in _INCLUDE.findall(line)):
        included = join(folder or posixpath.dirname(path) or ".", name.lstrip("/"))
        if included not in seen and files.is_file(included):
            seen.add(included)
            found.append(_of_lines(files, included, read_text(files, included).splitlines(), seen))
    return _narrowed(*found)


def _of_image(files: Files, path: str, context: str) -> Ranges:
    """What a Dockerfile installs replaces what its base image has."""
    text = _instructions(files, path)
    text = Template(text).safe_substitute(_variables(text, "ARG", "ENV"))
    commands = (re.sub(r"(-[rc]|--requirement) +", r"-r", each) for each in _INSTALL.findall(text))
    words = [word for command in commands for word in command.split()]
    installed = _of_lines(files, path, words, {path}, context)
    ranges = (allowed_range(Product.TENSORFLOW, tag) for tag in _BASE_IMAGE.findall(text))
    base = _any_of({"tensorflow": Target(*bounds, path)} for bounds in ranges if bounds)
    return _narrowed(installed, base)


def _instructions(files: Files, path: str) -> str:
    lines = (line for line in read_text(files, path).splitlines() if line.lstrip()[:1] != "#")
    return "\n".join(lines).replace("\\\n", " ")


def _variables(dockerfile: str, *instructions: str) -> dict[str, str]:
    lines = (rest for word, rest in _VARIABLES.findall(dockerfile) if word.upper() in instructions)
    return dict(pair for line in lines for pair in _ASSIGNMENT.findall(line[:_LONGEST_LINE]))


def _ranges(requirements: Iterable[re.Match[str]], path: str) -> Ranges:
    found = []
    for each in requirements:
        name = "keras" if each["keras"] else "tf_keras" if each["legacy"] else "tensorflow"
        product = Product.KERAS if each["keras"] else Product.TENSORFLOW
        if bounds := allowed_range(product, each["range"]):
            found.append({name: Target(*bounds, path)})
    return _any_of(found)


def _any_of(alternatives: Iterable[Ranges]) -> Ranges:
    targets = defaultdict(list)
    for ranges in alternatives:
        for name, target in ranges.items():
            targets[name].append(target)
    return {name: covering(found) for name, found in targets.items()}


def _narrowed(*constraints: Ranges) -> Ranges:
    """Of two that contradict each other, the first holds."""
    found: Ranges = {}
    for ranges in constraints:
        for name, target in ranges.items():
            found[name] = found[name].narrow(*target) if name in found else target
    return found
