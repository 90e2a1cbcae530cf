"""From an open project to results. The command line and the Python API both come through here."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from tflint_ckpt import observed, rules
from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Diagnostic, Report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.target import Target
from tflint_ckpt.project.account import account
from tflint_ckpt.project.analysis import Analysis, analyse, listings
from tflint_ckpt.project.baseline import (
    Accepted,
    Baseline,
    accepts,
    read_baseline,
    update_baseline,
)
from tflint_ckpt.project.commands import script_path
from tflint_ckpt.project.diff import diff
from tflint_ckpt.project.files import relative_path
from tflint_ckpt.project.fingerprints import fingerprinted
from tflint_ckpt.project.focus import Focus
from tflint_ckpt.project.lock.changes import changes
from tflint_ckpt.project.lock.entries import LOCK_FILE
from tflint_ckpt.project.lock.file import parse_lock, render_lock
from tflint_ckpt.project.lock.recording import relocked
from tflint_ckpt.project.opening import open_project
from tflint_ckpt.project.overrides import Overrides
from tflint_ckpt.project.project import Project
from tflint_ckpt.project.resuming import resuming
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
from tflint_ckpt.repair.keymap import read_maps
from tflint_ckpt.repair.remap.advice import advise_check, advise_diff
from tflint_ckpt.repair.remap.plan import Plan, make_plan, require_values
from tflint_ckpt.report.paths import Respell, respell_listing, respell_report
from tflint_ckpt.restore.log import Log
from tflint_ckpt.restore.symptoms import Symptom
from tflint_ckpt.rules.rule import Rule


def check_project(project: Project) -> Report:
    analysis = analyse_checked(project)
    return report_of(analysis, findings(analysis))


def analyse_checked(project: Project) -> Analysis:
    """A mistyped rule or a damaged baseline is reported without waiting for the analysis."""
    _selected(project)
    _accepted(project)
    with resuming(project):
        return analyse(project)


def findings(analysis: Analysis) -> list[Diagnostic]:
    """What the selected rules find in the requested paths, located from the root."""
    accepted = _accepted(analysis.project)
    new = (each for each in _all_findings(analysis) if not accepts(accepted, each))
    return [advise_check(diagnostic, analysis) for diagnostic in new]


def _all_findings(analysis: Analysis) -> list[Diagnostic]:
    project = analysis.project
    found = dict.fromkeys(rules.apply(_selected(project), analysis))
    ordered = sorted(found, key=lambda each: (each.location, each.code, each.message))
    return list(filter(Focus(project).shows, fingerprinted(project, ordered)))


def _selected(project: Project) -> list[Rule]:
    return rules.selected(project.settings.select, project.settings.ignore)


def _accepted(project: Project) -> Baseline:
    baseline = project.settings.baseline
    return {} if baseline is None else read_baseline(project, baseline)


def accept_findings(project: Project) -> int:
    """Write today's findings to the baseline, and count them."""
    if project.settings.baseline is None:
        raise UsageError("--update-baseline needs --baseline FILE, or `baseline` in the settings")
    focus, codes = Focus(project), {rule.code for rule in _selected(project)}
    found = _all_findings(analyse(project))

    def was_checked(entry: Accepted) -> bool:
        return entry.code in codes and focus.covers(entry.path) and not project.runs_are_given

    update_baseline(project, project.settings.baseline, found, was_checked)
    return len(found)


def account_of(analysis: Analysis) -> list[str]:
    respell = _from_current_folder(analysis.project)
    return list(account(analysis, lambda at: str(at._replace(path=respell(at.path)))))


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
    pair, runs, runner = _sides(saved, restored, overrides)
    project = runner.project if runner else None
    comparison, result, diagnostic = diff(*pair, runner)
    diagnostic = diagnostic and advise_diff(diagnostic, *pair, project)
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


def plan_remap(
    saved: str, restored: str, key_map: str | None, overrides: Overrides
) -> tuple[str, str, Plan]:
    """The checkpoint's prefix, what it is made to fit, and how."""
    if not is_file_source(saved) or is_lock(saved):
        raise UsageError(f"SAVED must be a checkpoint, and '{saved}' holds no values")
    checkpoint = open_checkpoint(saved)
    require_values(checkpoint)
    maps = None if key_map is None else read_maps(key_map)
    (_, side), _, _ = _sides(saved, restored, overrides)
    plan = make_plan(checkpoint.inventory, side, maps)
    return checkpoint.path, f"{side.label} ({side.kind})", plan


def _sides(
    saved: str, restored: str, overrides: Overrides
) -> tuple[tuple[Side, Side], list[Run], Runner | None]:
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
        return lock_sides(
            open_lock(source), Location(relative_path(observed.real_path(source), start))
        )

    pair = likest(sides(saved, saving_side, 0), sides(restored, restoring_side, -1))
    return pair, runs, runner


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
