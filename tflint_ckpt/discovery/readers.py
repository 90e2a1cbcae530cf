"""The other projects of a monorepo whose runs may read the files that the user gave."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.opening import open_project, options_for
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.roots import find_root, nested_projects


def with_readers(projects: Sequence[Project], options: Options) -> Sequence[Project]:
    """Every project that can read a given path is asked for it. A root names its project alone."""
    top = find_root(Path.cwd().resolve())
    given = [each.root / path for each in projects for path in each.requested if path != "."]
    if top is None or not given or options.runs or options.checkpoint is not None:
        return projects

    def readable(project: Project) -> tuple[str, ...]:
        paths = (relative_path(path, project.root) for path in given)
        return tuple(p for p in paths if project.files.is_file(p) or project.files.is_dir(p))

    asked = [replace(each, requested=(*each.requested, *readable(each))) for each in projects]
    if any(path.is_relative_to(top) for path in given):
        others = _other_projects(top, projects, options)
        asked += (replace(each, requested=paths) for each in others if (paths := readable(each)))
    return asked


def _other_projects(top: Path, opened: Sequence[Project], options: Options) -> Iterator[Project]:
    """Those that `.` stands for at the top. Nobody asked to execute their code."""
    by_root = {project.root: project for project in opened}
    pending, asked = [top], list(by_root)
    while pending:
        root = pending.pop(0)
        # Damaged settings are reported when their own project is checked.
        with suppress(UsageError):
            if root not in by_root:
                its_options = options if root == top else replace(options, baseline=None)
                project = open_project([root], options_for(root, asked, its_options))
                nested = nested_projects(root, project.paths)
                by_root[root] = replace(project, nested=nested, trace=None)
                yield by_root[root]
            pending += (root / each.root for each in by_root[root].nested)
