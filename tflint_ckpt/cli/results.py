"""Printing a report, and the exit code that follows from it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cli import console
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Report, Severity
from tflint_ckpt.report import text
from tflint_ckpt.report.json import report_json

if TYPE_CHECKING:
    from tflint_ckpt.project.project import Project

FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "info": set(Severity),
    "never": set(),
}


def show_for_programs(
    report: Report, output_format: str, comparison: Comparison | None = None
) -> None:
    """Every format but `text`, which each command lays out in its own way."""
    if output_format == "json":
        console.show(report_json(report, comparison))
    else:
        console.show(text.concise(report, console.pen()))


def exit_on_findings(report: Report, fail_on: str) -> None:
    if any(diagnostic.severity in FAILING[fail_on] for diagnostic in report.diagnostics):
        raise click.exceptions.Exit(1)


def source_lines(project: Project | None) -> text.SourceLines:
    """Reads the project's files by their paths from the current folder."""
    from tflint_ckpt.project.files import relative_path

    def lines(path: str, cell: int | None) -> Sequence[str]:
        if project is None:
            return []
        return project.lines(relative_path(Path(path).absolute(), project.root), cell)

    return lines
