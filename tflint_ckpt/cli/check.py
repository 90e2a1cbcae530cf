"""`tflint-ckpt check`"""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tflint_ckpt.cli import console
from tflint_ckpt.cli import shared_options as shared
from tflint_ckpt.core.bugs import logging_bugs
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.options import Options
from tflint_ckpt.report import text
from tflint_ckpt.report.json import report_json, statistics_json
from tflint_ckpt.report.markdown import markdown
from tflint_ckpt.report.terminal import Styler, count, escape_ci_commands, printable

if TYPE_CHECKING:
    from tflint_ckpt.commands.fix import FixPlan
    from tflint_ckpt.commands.result import CommandResult

_FORMATS = ("text", "concise", "json", "markdown", "sarif", "github", "gitlab")


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@shared.runs
@shared.checkpoint
@shared.single(
    "--against",
    metavar="REV",
    help="Report the edits since this git revision that break its checkpoints.",
)
@click.option("--no-against", is_flag=True, help="Ignore the revision in the settings.")
@shared.analysis
@shared.tracing
@shared.comma_separated(
    "--select", "RULES", "Apply only these rules: codes, prefixes or names, separated by commas."
)
@shared.comma_separated("--ignore", "RULES", "Leave out these rules.")
@shared.comma_separated(
    "--exclude",
    "PATTERNS",
    "Leave out files that match these .gitignore patterns, separated by commas.",
)
@click.option("--fix", is_flag=True, help="Pin automatic names, which changes no key.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and change nothing.")
@click.option(
    "--unsafe-fixes",
    is_flag=True,
    help="Fix with meaningful names, which changes keys, and write the key map for remap.",
)
@shared.single(
    "--stdin-filename",
    metavar="NAME",
    help="Check standard input as this file of the project. With --fix, print the fixed source.",
)
@shared.fail_on
@shared.single("--baseline", metavar="FILE", help="Leave out the findings that this file accepts.")
@click.option("--update-baseline", is_flag=True, help="Accept today's findings in that file.")
@shared.formats(*_FORMATS[1:])
@shared.single("--output-file", metavar="FILE", help="Write the results to this file.")
@click.option(
    "--report",
    multiple=True,
    metavar="FORMAT=FILE",
    help="Also write the results to a file, in this format. Repeatable.",
)
@click.option("--statistics", is_flag=True, help="Count the findings of each rule instead.")
@click.option("--verbose", is_flag=True, help="Show the runs, how they are paired, and each gap.")
def check(
    paths: tuple[str, ...],
    select: list[str],
    fix: bool,
    diff: bool,
    unsafe_fixes: bool,
    stdin_filename: str | None,
    fail_on: str | None,
    update_baseline: bool,
    output_format: str,
    output_file: str | None,
    report: tuple[str, ...],
    statistics: bool,
    verbose: bool,
    **options: Any,
) -> None:
    """Lint a project. This is the default command.

    The whole project of each PATH is analysed under its own settings, and the findings that
    concern the PATH are shown. PATH defaults to the current folder.
    """
    from tflint_ckpt.commands import check as command

    if statistics and output_format not in ("text", "concise", "json"):
        raise UsageError(f"--statistics has no {output_format} format")
    if diff and update_baseline:
        raise UsageError("--diff changes nothing, so it cannot go with --update-baseline")
    reports = list(map(_format_and_file, report))
    if reports and (diff or update_baseline):
        raise UsageError("--report needs a check, which --diff and --update-baseline do not make")
    buffer = None
    if stdin_filename is not None:
        buffer = stdin_filename, _read_stdin(paths)
    chosen = Options(select=select or None, **options)
    with doing("Finding files"):
        projects = command.projects_to_check(paths, chosen, buffer)

    if fix or diff or unsafe_fixes:
        from tflint_ckpt.commands.fix import fix as plan_fixes

        plan = plan_fixes(projects, unsafe=unsafe_fixes)
        if diff:
            _show_patch(plan)
            return
        projects = plan.applied_to(projects)
        if buffer:
            # The fixed source takes standard output, so the report goes to standard error.
            click.echo(projects[0].files.read(projects[0].requested[0]), nl=False)
            click.get_current_context().with_resource(redirect_stdout(sys.stderr))
        else:
            _write_fixes(plan)
    if update_baseline:
        from tflint_ckpt.commands.check.update_baseline import update_baselines

        console.notify(f"the baseline accepts {count(update_baselines(projects), 'finding')}")
        return
    if not (fix or unsafe_fixes or buffer or reports) and output_file is None:
        console.allow_replay()

    with logging_bugs():
        with doing("Checking"):
            checked = projects if buffer else command.with_readers(projects, chosen)
            formats = {output_format, *(each for each, _ in reports)}
            result = command.check(checked, attach_fixes="sarif" in formats)
        for line in result.verbose_lines() if verbose else ():
            console.print_stderr(line)
    if output_file is None:
        console.show(_render(result, output_format, statistics, console.styler()))
    else:
        _write_file(output_file, _render(result, output_format, statistics, Styler()))
    for each, file in reports:
        _write_file(file, _render(result, each, False, Styler()))
    if result.fails(fail_on):
        raise click.exceptions.Exit(1)


def _format_and_file(report: str) -> tuple[str, str]:
    output_format, _, file = report.partition("=")
    if output_format not in _FORMATS or not file:
        raise UsageError(
            f"--report takes FORMAT=FILE, not '{report}'; the formats are {', '.join(_FORMATS)}"
        )
    return output_format, file


def _read_stdin(paths: tuple[str, ...]) -> bytes:
    given = click.get_current_context().params
    for name in filter(given.get, ("unsafe_fixes", "trace", "update_baseline")):
        raise UsageError(f"--{name.replace('_', '-')} needs the files on disk, not standard input")
    if set(paths) - {"-"}:
        raise UsageError("--stdin-filename takes the place of PATH")
    return sys.stdin.buffer.read()


def _show_patch(plan: "FixPlan") -> None:
    """Exits with 1 when there is something to fix."""
    folder, lines = plan.patch()
    for line in lines:
        if sys.stdout.isatty():
            click.echo(printable(line.decode(errors="replace").rstrip("\r\n").expandtabs()))
        else:
            click.echo(line, nl=False)
    console.notify(f"would fix {count(plan.finding_count, 'finding')}")
    if not folder.samefile(os.curdir):
        console.notify(f"the patch reaches outside this folder, so apply it in {folder}")
    if plan.finding_count:
        raise click.exceptions.Exit(1)


def _write_fixes(plan: "FixPlan") -> None:
    key_maps = plan.write()
    findings, files = count(plan.finding_count, "finding"), count(plan.file_count, "file")
    console.notify(f"fixed {findings} in {files}")
    for key_map in key_maps:
        console.notify(
            "keys have changed; convert an old checkpoint with `tflint-ckpt remap CHECKPOINT RUN "
            f"--map {os.path.relpath(key_map)} --output NEW`"
        )


def _render(result: "CommandResult", output_format: str, statistics: bool, styler: Styler) -> str:
    report = result.report
    if statistics:
        return statistics_json(report) if output_format == "json" else text.statistics(report)
    match output_format:
        case "text":
            return escape_ci_commands(text.full(report, result.source_lines, styler))
        case "concise":
            return escape_ci_commands(text.concise(report, styler))
        case "json":
            return report_json(report)
        case "markdown":
            return escape_ci_commands(markdown(report, result.source_lines))

    from tflint_ckpt.commands.check.ci_formats import render_for_ci

    return render_for_ci(result, output_format)


def _write_file(name: str, content: str) -> None:
    from tflint_ckpt.core.writing import write_atomically

    path = Path(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.encode(errors="backslashreplace"))
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from error
