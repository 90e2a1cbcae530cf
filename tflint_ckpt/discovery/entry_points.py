"""The commands that installing a project provides."""

import posixpath
import re
from collections.abc import Iterator

from tflint_ckpt.core.command import Command
from tflint_ckpt.discovery.files import read_text
from tflint_ckpt.discovery.project import Project

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_GROUP = re.compile(
    r"(?:console_scripts|gui[-_]scripts|\.scripts\])(.*?)(?:\]|^\[|\Z)", re.S | re.M
)
_ENTRY = re.compile(r"""([\w.-]+)["']?\s*=\s*["']?([\w.]+)\s*:\s*(\w+)(?![\w.])""")


def entry_points(project: Project) -> Iterator[tuple[str, Command]]:
    """Each with the name that it is typed by."""
    for path in project.paths:
        folder, name = posixpath.split(path)
        text = read_text(project.files, path) if name in _MANIFESTS else ""
        for group in _GROUP.findall(text.replace("[console_scripts]", "console_scripts")):
            for typed, module, function in _ENTRY.findall(group):
                yield (
                    typed,
                    Command(
                        module,
                        cwd=folder or ".",
                        is_module=True,
                        function=function,
                        discovered=True,
                    ),
                )
