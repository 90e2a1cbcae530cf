"""`tflint-ckpt why`"""

import os
import sys
from pathlib import Path

import click

from tflint_ckpt.cli import console, options, results
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.report import text

_STANDARD_INPUT = "-"


@click.command()
@click.argument("log")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.runs
@options.checkpoint
@options.tensorflow_version
@options.import_path
@options.no_cache
@options.fail_on
@options.report_format
def why(
    log: str,
    paths: tuple[str, ...],
    runs: tuple[str, ...],
    checkpoint: str | None,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    no_cache: bool,
    fail_on: str | None,
    output_format: str,
) -> None:
    """Lead from a restore error to the line and the settings behind it.

    LOG is a file that holds the error, or - for standard input. PATH is in the project that
    failed, and defaults to the current folder.
    """
    from tflint_ckpt.restore.errors.log import parse_log

    name = "<stdin>" if log == _STANDARD_INPUT else log
    parsed = parse_log(_read(log))
    if not parsed.complaints:
        raise UsageError(
            f"no restore error was recognized in {name}; include the line that names the key, "
            'the shapes or the path, such as "Key dense/bias not found in checkpoint"'
        )

    from tflint_ckpt.commands.why.command import explain_log
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.discovery.opening import open_project

    overrides = Options(
        runs=runs,
        checkpoint=checkpoint,
        tensorflow_version=tensorflow_version,
        import_path=import_path,
        no_cache=no_cache,
    )
    project = open_project(paths, overrides)
    report = explain_log(project, parsed, name)
    if output_format == "text":
        console.show_text(text.findings(report, results.source_lines(project), console.styler()))
    else:
        results.show_for_programs(report, output_format)
    results.exit_on_findings(report, fail_on or project.settings.fail_on)


def _read(log: str) -> str:
    from tflint_ckpt.restore.errors.log_text import decode

    try:
        if log == _STANDARD_INPUT:
            return decode(sys.stdin.buffer.read())
        return decode(Path(log).read_bytes())
    except OSError as error:
        if " " in log and not os.path.exists(log):
            raise UsageError("LOG is a file; to paste the error itself, pass - instead") from error
        raise UsageError(f"cannot read the log '{log}': {error.strerror}") from error
