"""From an open project to results. The command line and the Python API both come through here."""

from functools import cache
from pathlib import Path

from tflint_ckpt import rules
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.project.analysis import analyse, listings
from tflint_ckpt.project.commands import script_path
from tflint_ckpt.project.files import relative_path
from tflint_ckpt.project.focus import Focus
from tflint_ckpt.project.project import Project
from tflint_ckpt.report.paths import Respell, respell_listing, respell_report


def check_project(project: Project) -> Report:
    # Selecting comes first, so that a typo is reported without waiting for the analysis.
    selected = rules.selected(project.settings.select, project.settings.ignore)
    analysis = analyse(project)
    focus = Focus(project)
    diagnostics = dict.fromkeys(filter(focus.shows, rules.apply(selected, analysis)))
    report = Report(
        diagnostics=tuple(sorted(diagnostics, key=lambda d: (d.location, d.code, d.message))),
        restores=tuple(filter(focus.shows_restore, analysis.restores)),
        target=analysis.target,
        files_checked=sum(map(focus.covers, {*project.sources} - {*project.unreadable})),
    )
    return respell_report(report, _from_current_folder(project))


def list_variables(project: Project, command: Command) -> tuple[Listing, ...]:
    respell = _from_current_folder(project)
    script = script_path(command, project.files, project.import_paths)
    if script is not None and project.module(script) is None:
        error = project.unreadable[script]
        place = f"{respell(script)}:{error.location.line}"
        raise UsageError(f"{place} cannot be read as Python: {error.message}")
    return tuple(respell_listing(listing, respell) for listing in listings(project, command))


def _from_current_folder(project: Project) -> Respell:
    cwd = Path.cwd().resolve()
    return cache(lambda path: relative_path(project.root / path, cwd))
