"""`tflint-ckpt why`"""

import os
import sys
from pathlib import Path
from typing import Any

import click

from tflint_ckpt.cli import console
from tflint_ckpt.cli import shared_options as shared
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.report import text
from tflint_ckpt.report.json import report_json


@click.command()
@click.argument("log")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@shared.runs
@shared.checkpoint
@shared.analysis
@shared.fail_on
@shared.formats("concise", "json")
def why(
    log: str, paths: tuple[str, ...], fail_on: str | None, output_format: str, **options: Any
) -> None:
    """Lead from a restore error to the line and the settings behind it.

    LOG is a file that holds the error, or - for standard input. PATH is in the project that
    failed, and defaults to the current folder.
    """
    from tflint_ckpt.commands import why as command

    result = command.why(_read(log), "<stdin>" if log == "-" else log, paths, Options(**options))
    if output_format == "json":
        console.show(report_json(result.report))
    elif output_format == "concise":
        console.show_text(text.concise(result.report, console.styler()))
    else:
        console.show_text(text.findings(result.report, result.source_lines, console.styler()))
    if result.fails(fail_on):
        raise click.exceptions.Exit(1)


def _read(log: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if log == "-" else Path(log).read_bytes()
    except OSError as error:
        if " " in log and not os.path.exists(log):
            raise UsageError("LOG is a file; to paste the error itself, pass - instead") from error
        raise UsageError(f"cannot read the log '{log}': {error.strerror}") from error
