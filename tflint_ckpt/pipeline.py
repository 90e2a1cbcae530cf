"""From an open project to results. The command line and the Python API both come through here."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from tflint_ckpt import rules
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Diagnostic, Report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.target import Target
from tflint_ckpt.project.analysis import Analysis, analyse, listings
from tflint_ckpt.project.commands import script_path
from tflint_ckpt.project.diff import diff
from tflint_ckpt.project.files import relative_path
from tflint_ckpt.project.focus import Focus
from tflint_ckpt.project.lock.changes import changes
from tflint_ckpt.project.lock.entries import LOCK_FILE
from tflint_ckpt.project.lock.file import parse_lock, render_lock
from tflint_ckpt.project.lock.recording import relocked
from tflint_ckpt.project.project import Overrides, Project, open_project
from tflint_ckpt.project.runner import Runner
from tflint_ckpt.project.sides import (
    Side,
    file_side,
    likest,
    lock_sides,
    restoring_side,
    saving_side,
)
from tflint_ckpt.project.sources import is_file_source, is_lock, open_lock, open_named
from tflint_ckpt.project.why import explain
from tflint_ckpt.project.writing import write_atomically
from tflint_ckpt.report.paths import Respell, respell_listing, respell_report
from tflint_ckpt.restore.log import Log
from tflint_ckpt.restore.symptoms import Symptom


def check_project(project: Project) -> Report:
    # Selecting comes first, so that a typo is reported without waiting for the analysis.
    rules.selected(project.settings.select, project.settings.ignore)
    analysis = analyse(project)
    return report_of(analysis, findings(analysis))


def findings(analysis: Analysis) -> list[Diagnostic]:
    """What the selected rules find in the requested paths, located from the root."""
    project = analysis.project
    selected = rules.selected(project.settings.select, project.settings.ignore)
    shown = dict.fromkeys(filter(Focus(project).shows, rules.apply(selected, analysis)))
    return sorted(shown, key=lambda each: (each.location, each.code, each.message))


def report_of(analysis: Analysis, diagnostics: Iterable[Diagnostic]) -> Report:
    project, focus = analysis.project, Focus(analysis.project)
    report = Report(
        diagnostics=tuple(diagnostics),
        restores=tuple(filter(focus.shows_restore, analysis.restores)),
        target=analysis.target,
        files_checked=sum(map(focus.covers, {*project.sources} - {*project.unreadable})),
    )
    return respell_report(report, _from_current_folder(project))


def lock_project(project: Project) -> list[str]:
    """Write the lock, and say what has changed in it."""
    data = render_lock(relocked(project, project.lock))
    if not (lines := list(changes(project.lock, parse_lock(data)))):
        return [f"{LOCK_FILE} is up to date."]
    write_atomically(project.root / LOCK_FILE, data)
    return [*lines, f"Wrote {_from_current_folder(project)(LOCK_FILE)}."]


def list_variables(project: Project, command: Command) -> tuple[Listing, ...]:
    _readable_script(project, command)
    respell = _from_current_folder(project)
    return tuple(respell_listing(listing, respell) for listing in listings(project, command))


def diff_sources(
    saved: str, restored: str, overrides: Overrides
) -> tuple[Comparison, Report, Project | None]:
    """The project is None between two files, which need none."""
    commands = [source for source in (saved, restored) if not is_file_source(source)]
    project = open_project(overrides=replace(overrides, runs=commands)) if commands else None
    start = project.root if project else Path.cwd().resolve()
    named = (source for source in dict.fromkeys((saved, restored)) if source not in commands)
    files = {source: open_named(source, start) for source in named if not is_lock(source)}
    if project:
        # The restoring run may list the checkpoint to decide what to ask for.
        project = replace(project, checkpoint=files.get(saved))
    scripts = [_readable_script(project, command) for command in project.runs] if project else []
    runner = Runner(project) if project else None
    runs = runner.in_order(runner.project.runs) if runner else []

    def sides(source: str, of_run: Callable[[Run, str], Side], index: int) -> list[Side]:
        if source in commands:
            return [of_run(runs[index], scripts[index])]
        if source in files:
            return [file_side(files[source])]
        return lock_sides(open_lock(source), Location(relative_path(Path(source).resolve(), start)))

    pair = likest(sides(saved, saving_side, 0), sides(restored, restoring_side, -1))
    comparison, result, diagnostic = diff(*pair, runner)
    report = Report(
        diagnostics=(diagnostic,) if diagnostic else (),
        restores=(result,),
        target=runs[-1].target if runs else Target(),
        files_checked=len(
            {path for run in runs for path in run.inputs if path.endswith((".py", ".ipynb"))}
        ),
    )
    if project:
        report = respell_report(report, _from_current_folder(project))
    return comparison, report, project


def explain_log(project: Project, log: Log, name: str) -> Report:
    """`name` is the log's path from the current folder."""
    analysis = analyse(project)
    on_paths = [rule for rule in rules.all_rules() if rule.code == Symptom.PATH.code]
    log_path = relative_path(Path.cwd().resolve() / name, project.root)
    report = Report(
        diagnostics=tuple(explain(log, log_path, analysis, rules.apply(on_paths, analysis))),
        restores=analysis.restores,
        target=analysis.target,
        files_checked=len({*project.sources} - {*project.unreadable}),
    )
    return respell_report(report, _from_current_folder(project))


def _readable_script(project: Project, command: Command) -> str:
    script = script_path(command, project.files, project.import_paths)
    if script is not None and project.module(script) is None:
        error = project.unreadable[script]
        place = f"{_from_current_folder(project)(script)}:{error.location.line}"
        raise UsageError(f"{place} cannot be read as Python: {error.message}")
    return script or command.script


def _from_current_folder(project: Project) -> Respell:
    cwd = Path.cwd().resolve()
    return cache(lambda path: relative_path(project.root / path, cwd))
