"""`tflint-ckpt check`"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cli import console, fixes, options, results, stdin
from tflint_ckpt.core.bugs import logging_bugs
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.report import text
from tflint_ckpt.report.json import statistics_json
from tflint_ckpt.report.terminal import Styler, count

if TYPE_CHECKING:
    from tflint_ckpt.commands.check.projects import Checked
    from tflint_ckpt.core.diagnostic import Report
    from tflint_ckpt.discovery.project import Project


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@options.runs
@options.checkpoint
@options.tensorflow_version
@options.import_path
@options.no_cache
@options.trace
@options.python
@options.trace_timeout
@options.trace_unconfined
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
@stdin.option
@options.fail_on
@options.single("--baseline", metavar="FILE", help="Leave out the findings that this file accepts.")
@click.option("--update-baseline", is_flag=True, help="Accept today's findings in that file.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "concise", "json", "sarif", "github", "gitlab"]),
    default="text",
    help="Default: text.",
)
@options.single("--output-file", metavar="FILE", help="Write the results to this file.")
@click.option("--statistics", is_flag=True, help="Count the findings of each rule instead.")
@click.option("--verbose", is_flag=True, help="Show the runs, how they are paired, and each gap.")
def check(
    paths: tuple[str, ...],
    runs: tuple[str, ...],
    checkpoint: str | None,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    no_cache: bool,
    trace: bool,
    python: str | None,
    trace_timeout: float | None,
    trace_unconfined: bool,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    exclude: tuple[str, ...],
    fix: bool,
    diff: bool,
    unsafe_fixes: bool,
    stdin_filename: str | None,
    fail_on: str | None,
    baseline: str | None,
    update_baseline: bool,
    output_format: str,
    output_file: str | None,
    statistics: bool,
    verbose: bool,
) -> None:
    """Lint a project. This is the default command.

    The whole project of each PATH is analysed under its own settings, and the findings that
    concern the PATH are shown. PATH defaults to the current folder.
    """
    from tflint_ckpt.commands.check.projects import update_baselines
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.discovery.opening import open_projects

    if select and not _split(select):
        raise UsageError("--select names no rule")
    if statistics and output_format not in ("text", "concise", "json"):
        raise UsageError(f"--statistics has no {output_format} format")
    if diff and update_baseline:
        raise UsageError("--diff changes nothing, so it cannot go with --update-baseline")
    if stdin_filename is not None:
        stdin.refuse(unsafe_fixes=unsafe_fixes, trace=trace, update_baseline=update_baseline)
    overrides = Options(
        runs=runs,
        select=_split(select) or None,
        ignore=_split(ignore),
        exclude=_split(exclude),
        tensorflow_version=tensorflow_version,
        import_path=import_path,
        no_cache=no_cache,
        checkpoint=checkpoint,
        baseline=baseline,
        python=python,
        trace=trace,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
    )
    if stdin_filename is None:
        projects = open_projects(paths, overrides)
    else:
        projects = [stdin.read(stdin_filename, paths, overrides)]
    if diff:
        fixes.show_patch(projects, unsafe=unsafe_fixes)
        return
    if fix and stdin_filename is not None:
        projects = list(map(stdin.fix, projects))
    elif fix or unsafe_fixes:
        projects = fixes.apply(projects, unsafe=unsafe_fixes)
    if update_baseline:
        console.complain(f"the baseline accepts {count(update_baselines(projects), 'finding')}")
        return
    if not (fix or unsafe_fixes) and stdin_filename is None and output_file is None:
        console.only_prints()
    with logging_bugs():
        report, parts = _check(projects, with_fixes=output_format == "sarif")
        if verbose:
            _tell_runs(parts)
    if statistics:
        content = statistics_json(report) if output_format == "json" else text.statistics(report)
    else:
        styler = console.styler() if output_file is None else Styler()
        content = results.rendered(report, projects, output_format, styler)
    if output_file is None:
        console.show(content)
    else:
        results.write(output_file, content)
    for part in parts:
        results.exit_on_findings(part.report, fail_on or part.project.settings.fail_on)


def _check(projects: Sequence[Project], *, with_fixes: bool) -> tuple[Report, list[Checked]]:
    from tflint_ckpt.commands.check.findings import findings
    from tflint_ckpt.commands.check.projects import check_projects

    if not with_fixes:
        return check_projects(projects)

    from tflint_ckpt.commands import fix as fixing

    return check_projects(projects, lambda each: fixing.with_fixes(each, findings(each)))


def _tell_runs(parts: Sequence[Checked]) -> None:
    from tflint_ckpt.commands.check.findings import account_of
    from tflint_ckpt.commands.paths import root_name

    for part in parts:
        if len(parts) > 1:
            console.tell(f"project {root_name(part.project)}")
        for line in account_of(part.analysis):
            console.tell(line)


def _split(values: Iterable[str]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
