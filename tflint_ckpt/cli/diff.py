"""`tflint-ckpt diff`"""

from typing import Any

import click

from tflint_ckpt.cli import console
from tflint_ckpt.cli import shared_options as shared
from tflint_ckpt.core.options import Options
from tflint_ckpt.report import text
from tflint_ckpt.report.json import report_json
from tflint_ckpt.report.tree import tree


@click.command()
@click.argument("saved")
@click.argument("restored")
@shared.analysis
@shared.tracing
@shared.fail_on
@shared.formats("concise", "json")
def diff(
    saved: str, restored: str, fail_on: str | None, output_format: str, **options: Any
) -> None:
    """Compare what was saved with what is restored, and say why they differ.

    SAVED and RESTORED are each a command in quotes, such as "train.py --units=64", a checkpoint
    or graph file, or a lock.
    """
    from tflint_ckpt.commands import diff as command

    console.allow_replay()
    result = command.diff(saved, restored, Options(**options))
    report, styler = result.report, console.styler()
    if output_format == "json":
        console.show(report_json(report, result.comparison))
    elif output_format == "concise":
        console.show_text(text.concise(report, styler))
    else:
        findings = text.findings(report, result.source_lines, styler) or text.verdict(
            report, styler
        )
        console.show_text(f"{tree(result.comparison, styler)}\n{findings}")
    if result.fails(fail_on):
        raise click.exceptions.Exit(1)
