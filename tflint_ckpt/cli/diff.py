"""`tflint-ckpt diff`"""

import click

from tflint_ckpt.cli import console, options, results
from tflint_ckpt.report import text
from tflint_ckpt.report.tree import tree


@click.command()
@click.argument("saved")
@click.argument("restored")
@options.tensorflow_version
@options.import_path
@options.no_cache
@options.trace
@options.python
@options.trace_timeout
@options.trace_unconfined
@options.fail_on
@options.report_format
def diff(
    saved: str,
    restored: str,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    no_cache: bool,
    trace: bool,
    python: str | None,
    trace_timeout: float | None,
    trace_unconfined: bool,
    fail_on: str | None,
    output_format: str,
) -> None:
    """Compare what was saved with what is restored, and say why they differ.

    SAVED and RESTORED are each a command in quotes, such as "train.py --units=64", a checkpoint
    or a graph file.
    """
    from tflint_ckpt.commands.diff import diff_sources
    from tflint_ckpt.core.options import Options

    overrides = Options(
        tensorflow_version=tensorflow_version,
        import_path=import_path,
        no_cache=no_cache,
        python=python,
        trace=trace,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
    )
    console.only_prints()
    comparison, report, project = diff_sources(saved, restored, overrides)
    if output_format == "text":
        styler = console.styler()
        lines = results.source_lines(project) if project else results.source_lines()
        findings = text.findings(report, lines, styler)
        console.show_text(
            "\n".join((tree(comparison, styler), findings or text.verdict(report, styler)))
        )
    else:
        results.show_for_programs(report, output_format, comparison)
    results.exit_on_findings(
        report, fail_on or (project.settings.fail_on if project else "warning")
    )
