"""`tflint-ckpt check`"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cli import console, options
from tflint_ckpt.core.diagnostic import Report, Severity
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.report import text
from tflint_ckpt.report.json import report_json

if TYPE_CHECKING:
    from tflint_ckpt.core.files import Files

_FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "info": set(Severity),
    "never": set(),
}


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="COMMAND",
    help='A command to follow, such as "train.py --units=64". Repeat it in the order of the runs. '
    "Default: the runs in the settings, else those found in the project.",
)
@options.checkpoint
@options.tensorflow_version
@options.import_path
@click.option(
    "--select",
    multiple=True,
    metavar="RULES",
    help="Apply only these rules: codes, prefixes or names, separated by commas.",
)
@click.option("--ignore", multiple=True, metavar="RULES", help="Leave out these rules.")
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERNS",
    help="Leave out files that match these .gitignore patterns, separated by commas.",
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_FAILING)),
    help="The lowest severity that gives exit code 1. Default: warning.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "concise", "json"]),
    default="text",
    help="Default: text.",
)
def check(
    paths: tuple[str, ...],
    runs: tuple[str, ...],
    checkpoint: str | None,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    exclude: tuple[str, ...],
    fail_on: str | None,
    output_format: str,
) -> None:
    """Lint a project. This is the default command.

    The whole project is analysed, and the findings that concern each PATH are shown. PATH
    defaults to the current folder.
    """
    from tflint_ckpt.pipeline import check_project
    from tflint_ckpt.project.project import Overrides, open_project

    if select and not _split(select):
        raise UsageError("--select names no rule")
    overrides = Overrides(
        runs=runs,
        select=_split(select) or None,
        ignore=_split(ignore),
        exclude=_split(exclude),
        tensorflow_version=tensorflow_version,
        import_path=import_path,
        checkpoint=checkpoint,
    )
    project = open_project(paths, overrides)
    report = check_project(project)
    console.show(_render(report, output_format, project.files))
    failing = _FAILING[fail_on or project.settings.fail_on]
    if any(diagnostic.severity in failing for diagnostic in report.diagnostics):
        raise click.exceptions.Exit(1)


def _split(values: Iterable[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _render(report: Report, output_format: str, files: Files) -> str:
    if output_format == "json":
        return report_json(report)
    if output_format == "concise":
        return text.concise(report, console.pen())
    return text.full(report, cache(partial(_source_lines, files)), console.pen())


def _source_lines(files: Files, path: str) -> list[str]:
    from tflint_ckpt.project.files import relative_path
    from tflint_ckpt.syntax import decode

    data = files.read(relative_path(os.path.abspath(path), files.root))
    return decode(data).split("\n") if data else []
