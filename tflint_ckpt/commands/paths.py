"""Paths as the user sees them."""

from functools import cache
from pathlib import Path

from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.report.paths import PathRewriter


def from_current_folder(project: Project) -> PathRewriter:
    cwd = Path.cwd().resolve()
    return cache(lambda path: relative_path(project.root / path, cwd))


def root_name(project: Project) -> str:
    return f"{from_current_folder(project)('.')}/"
