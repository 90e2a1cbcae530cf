"""What keeps a run from showing all of its variables, and so from replacing a stored entry."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from tflint_ckpt import frameworks, libraries
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.core.text import HOLE, display, has_conflict
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.requirements import requirement_files
from tflint_ckpt.discovery.shell.snippets import reader_for
from tflint_ckpt.libraries.inert import INERT

_BARE_IMPORT = re.compile(r"(?:import ([\w.]+)|from ([\w.]+) import \*)\s*(?:#.*)?")
_LIBRARIES = {name.partition(".")[0] for name in (*libraries.INDEX, *frameworks.INDEX, *INERT)}


def damaged_inputs(project: Project, run: Run) -> Iterator[Gap]:
    """The files behind a run that cannot be read, do not parse, or hold a merge conflict."""
    script = _stem(project.script_of(run.command) or run.command.script)
    around = (
        path
        for path, text in _conflicted_surroundings(project).items()
        if not reader_for(path) or script.encode(errors="replace") in text
    )
    for path in sorted({*run.inputs, *around}):
        if gap := damage(project, path):
            yield gap


@lru_cache(maxsize=1)
def _conflicted_surroundings(project: Project) -> dict[str, bytes]:
    """The launch scripts, READMEs and requirements that have merge conflicts."""
    paths = [*filter(reader_for, project.paths), *requirement_files(project.paths)]
    texts = ((path, project.files.read(path)) for path in paths)
    return {path: text for path, text in texts if text and has_conflict(text)}


def missing_imports(project: Project, run: Run) -> Iterator[Gap]:
    """Unknown modules that are imported for their effect alone, so that no call leaves a gap."""
    for path in sorted(path for path in run.inputs if path.endswith(".py")):
        lines = project.lines(path)
        for number, line in enumerate(lines, 1):
            if not (found := _BARE_IMPORT.fullmatch(line)):
                continue
            name = found[1] or found[2]
            parts = name.split(".")
            is_found = parts[0] in _LIBRARIES or parts[-1] in map(_stem, run.inputs)
            if not (is_found or (found[1] and any(f"{name}." in each for each in lines))):
                yield Gap(Location.point(path, number), f"the module `{name}` is not found")


def damage(project: Project, path: str) -> Gap | None:
    if project.third_party.owns(path):
        return None
    if error := project.unreadable.get(path):
        return Gap(error.location, error.message)
    if has_conflict(project.files.read(path) or b""):
        return Gap(Location(path), "it has merge conflicts")
    return None


def unknown_part(variable: Variable) -> Gap | None:
    """Such as a size from a config file that does not parse."""
    key, location = display(variable.key), variable.location or Location(".")
    if not variable.certain or HOLE in variable.key:
        return Gap(location, f"it is not certain that it has {key}")
    if not is_known(variable.shape):
        return Gap(location, f"the shape of {key} is not known")
    if variable.dtype is None:
        return Gap(location, f"the dtype of {key} is not known")
    return None


def may_read(project: Project, run: Run) -> Callable[[str], bool]:
    """Whether a file is named in a run's code or in what that names, which may not even parse."""
    words, seen, pending = set[str](), set[str](), {*run.inputs}
    while pending:
        seen |= pending
        code = b" ".join(map(project.code, pending.intersection(project.sources)))
        words.update(re.findall(r"tf(?:\.\w+)+|\w+", code.decode(errors="replace")))
        pending = {path for path in project.sources if _stem(path) in words} - seen
    return lambda path: path in seen or path in run.sought or _stem(path) in words


def _stem(path: str) -> str:
    return posixpath.basename(posixpath.splitext(path)[0].removesuffix("/__init__"))
