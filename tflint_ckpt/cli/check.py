"""`tflint-ckpt check`"""

from collections.abc import Iterable

import click

from tflint_ckpt.cli import console, fixes, options, results
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.report import text


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.runs
@options.checkpoint
@options.tensorflow_version
@options.import_path
@options.trace
@options.python
@options.trace_timeout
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
@click.option("--fix", is_flag=True, help="Pin automatic names, which changes no key.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and change nothing.")
@click.option(
    "--unsafe-fixes",
    is_flag=True,
    help="Fix with meaningful names, which changes keys, and write the key map for remap.",
)
@options.fail_on
@options.report_format
def check(
    paths: tuple[str, ...],
    runs: tuple[str, ...],
    checkpoint: str | None,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    trace: bool,
    python: str | None,
    trace_timeout: float | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    exclude: tuple[str, ...],
    fix: bool,
    diff: bool,
    unsafe_fixes: bool,
    fail_on: str | None,
    output_format: str,
) -> None:
    """Lint a project. This is the default command.

    The whole project is analysed, and the findings that concern each PATH are shown. PATH
    defaults to the current folder.
    """
    from tflint_ckpt.pipeline import check_project
    from tflint_ckpt.project.project import Overrides, open_project, trace_options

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
        python=python,
        trace=trace_options(trace, python, trace_timeout),
    )
    project = open_project(paths, overrides)
    if diff:
        fixes.show_patch(project, unsafe=unsafe_fixes)
        return
    if fix or unsafe_fixes:
        project = fixes.apply(project, unsafe=unsafe_fixes)
    report = check_project(project)
    if output_format == "text":
        console.show(text.full(report, results.source_lines(project), console.pen()))
    else:
        results.show_for_programs(report, output_format)
    results.exit_on_findings(report, fail_on or project.settings.fail_on)


def _split(values: Iterable[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
