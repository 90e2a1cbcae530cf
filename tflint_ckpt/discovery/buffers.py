"""Text that an editor holds, in place of what is on disk."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.sources import is_source
from tflint_ckpt.discovery.walk import exclusions


def with_buffers(project: Project, contents: Mapping[str, bytes]) -> Project:
    """A file that was never saved joins the project. One that was left out of it stays out."""
    excluded = exclusions(project.settings.exclude)
    inside = (path for path in contents if is_within(path, "."))
    new = (p for p in inside if not project.files.is_file(p) and not excluded.match_file(p))
    return replace(project.edited(contents), paths=tuple(sorted({*project.paths, *new})))


def open_buffer(name: str, data: bytes, options: Options) -> Project:
    """The project of a file that need not exist, with that file alone requested."""
    if not is_source(name):
        raise UsageError(f"--stdin-filename must name a .py or .ipynb file, not '{name}'")
    file = Path(name).parent.resolve() / Path(name).name
    project = open_project([next(filter(Path.exists, (file, *file.parents)))], options)
    path = relative_path(file, project.root)
    return replace(with_buffers(project, {path: data}), requested=(path,))
