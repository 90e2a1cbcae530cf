"""Which major version of Python a run is written for.

The version of a run comes from the nearest evidence: `python2` or `python3` in its command, then
the syntax, imports or shebang of its script, then the files and the README around it. Without any,
a dimension that differs between the two, such as `7 / 2`, is unknown. In Python 2, a loop over a
dict leaves a gap unless each variable is named after its entry.
"""

import posixpath
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.text import below
from tflint_ckpt.discovery.files import is_within, join, read_text
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.syntax import decode, python_of

_LEAST_SHARE = 0.2
"""Python 2 files that are rarer than this may be leftovers which nobody runs."""
_MENTION = re.compile(r"python[ `*:=>(v-]{0,5}([23])(?!\d)(?:[.\dx+ ]*(?:or|and|/|,) *([23]))?")


@dataclass
class PythonVersions:
    project: Project
    _required: dict[str, int | None] = field(default_factory=dict)
    _folders: dict[str, set[int]] = field(default_factory=dict)

    def of(self, command: Command) -> int | None:
        """The nearest evidence decides. None when there is none, or when it conflicts."""
        project = self.project
        script = project.script_of(command)
        if script is None:
            return command.python
        if version := command.python or self._required_by(script):
            return version
        for folder in map(str, PurePosixPath(script).parents):
            if versions := self._of_folder(folder):
                return min(versions) if len(versions) == 1 else None
        return None

    def _of_folder(self, folder: str) -> set[int]:
        if folder not in self._folders:
            sources = self.project.source_paths
            nearby = sources if folder == "." else below(sources, folder)
            inside = [path for path in nearby if is_within(path, folder)]
            beside = [path for path in inside if (posixpath.dirname(path) or ".") == folder]
            versions = self._shown_by(beside) or self._mentioned(folder) or self._shown_by(inside)
            self._folders[folder] = versions
        return self._folders[folder]

    def _required_by(self, path: str) -> int | None:
        if path not in self._required:
            notebook = self.project.sources.notebook(path)
            kernel = notebook.python if notebook else None
            self._required[path] = kernel or python_of(decode(self.project.sources.code(path)))
        return self._required[path]

    def _shown_by(self, paths: list[str]) -> set[int]:
        needs = [self._required_by(path) for path in paths]
        is_rare = needs.count(2) < _LEAST_SHARE * len(needs)
        return {need for need in needs if need and not (need == 2 and is_rare)}

    def _mentioned(self, folder: str) -> set[int]:
        files = self.project.files
        readmes = (name for name in files.listing(folder) if name.lower().startswith("readme"))
        text = "\n".join(read_text(files, join(folder, name)) for name in readmes).lower()
        return {int(major) for majors in _MENTION.findall(text) for major in majors if major}
