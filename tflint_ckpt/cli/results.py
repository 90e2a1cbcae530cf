"""Printing a report, and the exit code that follows from it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cache import observed
from tflint_ckpt.cli import console
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Report, Severity
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.roots import REPOSITORY
from tflint_ckpt.report import text
from tflint_ckpt.report.json import report_json
from tflint_ckpt.report.terminal import Styler, escape_ci_commands

if TYPE_CHECKING:
    from tflint_ckpt.discovery.project import Project

FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "info": set(Severity),
    "never": set(),
}


def show_for_programs(
    report: Report, output_format: str, comparison: Comparison | None = None
) -> None:
    """Every format of `diff` and `why` but `text`, which each lays out in its own way."""
    if output_format == "json":
        console.show(report_json(report, comparison))
    else:
        console.show_text(text.concise(report, console.styler()))


def rendered(
    report: Report, projects: Sequence[Project], output_format: str, styler: Styler
) -> str:
    """The result of `check`."""
    match output_format:
        case "text":
            return escape_ci_commands(text.full(report, source_lines(*projects), styler))
        case "concise":
            return escape_ci_commands(text.concise(report, styler))
        case "json":
            return report_json(report)
    return _for_a_forge(report, projects, output_format)


def _for_a_forge(report: Report, projects: Sequence[Project], output_format: str) -> str:
    """A forge finds files from the top of the repository, wherever the job runs."""
    from tflint_ckpt.core.version import __version__
    from tflint_ckpt.discovery.files import is_within, relative_path
    from tflint_ckpt.report import github, gitlab, sarif
    from tflint_ckpt.report.paths import rewrite_report_paths
    from tflint_ckpt.rules import all_rules

    cwd, common = Path.cwd().resolve(), Path(os.path.commonpath([each.root for each in projects]))
    folders = (common, *common.parents)
    top = next((folder for folder in folders if observed.exists(folder / REPOSITORY)), cwd)

    def from_top(path: str) -> str:
        inner = relative_path(cwd / path, top)
        return inner if is_within(inner, ".") else Path(os.path.normpath(cwd / path)).as_posix()

    report = rewrite_report_paths(report, from_top)
    if output_format == "sarif":
        return sarif.sarif(report, all_rules(), __version__, top)
    return github.github(report) if output_format == "github" else gitlab.gitlab(report)


def write(name: str, content: str) -> None:
    from tflint_ckpt.core.writing import write_atomically

    path, data = Path(name), content.encode(errors="backslashreplace")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from error


def exit_on_findings(report: Report, fail_on: str) -> None:
    if any(diagnostic.severity in FAILING[fail_on] for diagnostic in report.diagnostics):
        raise click.exceptions.Exit(1)


def source_lines(*projects: Project) -> text.SourceLines:
    """Reads the projects' files by their paths from the current folder."""
    from tflint_ckpt.discovery.files import relative_path

    def lines(path: str, cell: int | None) -> Sequence[str]:
        file = Path(path).absolute()
        found = (project.lines(relative_path(file, project.root), cell) for project in projects)
        return next(filter(None, found), [])

    return lines
