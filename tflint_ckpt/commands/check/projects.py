"""A check of several projects, each under its own settings, with one report."""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.nesting import without_nested
from tflint_ckpt.commands.check.accepting import accept_findings
from tflint_ckpt.commands.check.findings import analyse_checked, checked_files, findings, report_of
from tflint_ckpt.commands.paths import from_current_folder, root_name
from tflint_ckpt.core.diagnostic import Diagnostic, Report, RestoreResult
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.target import Target
from tflint_ckpt.discovery.focus import Focus
from tflint_ckpt.discovery.project import Project

T = TypeVar("T", Diagnostic, RestoreResult)

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checked:
    analysis: Analysis
    report: Report

    @property
    def project(self) -> Project:
        return self.analysis.project


def check_projects(
    projects: Sequence[Project], find: Callable[[Analysis], list[Diagnostic]] = findings
) -> tuple[Report, list[Checked]]:
    """The report on them all, and each one's part in it."""
    analyses = map(analyse_checked, _sharing_checkpoint(projects))
    parts = [Checked(analysis, report_of(analysis, find(analysis))) for analysis in analyses]
    return parts[0].report if len(parts) == 1 else _merged(parts), parts


def update_baselines(projects: Sequence[Project]) -> int:
    """Write today's findings to each project's baseline, and count them."""
    if not any(project.settings.baseline for project in projects):
        raise UsageError("--update-baseline needs --baseline FILE, or `baseline` in the settings")
    accepted = 0
    for project in _sharing_checkpoint(projects):
        if project.settings.baseline:
            accepted += accept_findings(project)
        elif findings(analyse_checked(project)):
            _LOG.warning(f"{root_name(project)} has no `baseline` setting, so its findings stay")
    return accepted


def sparing_shared_files(projects: Sequence[Project]) -> Sequence[Project]:
    """The projects as they may be fixed: a fix is proved only on the runs of its own project."""
    if len(projects) == 1:
        return projects
    projects = _sharing_checkpoint(projects)
    analyses = [analyse_checked(replace(project, trace=None)) for project in projects]
    readers = {
        from_current_folder(analysis.project)(path): analysis.project
        for analysis in analyses
        for run in without_nested(analysis).all_runs
        for path in run.inputs
        if not Focus(analysis.project).owns(path)
    }

    def spared(analysis: Analysis, project: Project) -> Project:
        rewrite_path, files = from_current_folder(project), checked_files(project)
        shared = {path for path in files if rewrite_path(path) in readers}
        flagged = {each.location.path for each in findings(analysis)} if shared else set()
        for path in map(rewrite_path, sorted(shared & flagged)):
            _LOG.warning(f"{path} is not fixed, since {root_name(readers[path])} reads it too")
        return replace(project, requested=tuple(sorted(files - shared))) if shared else project

    return list(map(spared, analyses, projects))


def _sharing_checkpoint(projects: Sequence[Project]) -> Sequence[Project]:
    """`--checkpoint` is for the projects that restore something, and one of them must."""
    if len(projects) == 1 or projects[0].checkpoint is None:
        return projects

    def restores(project: Project) -> bool:
        analysis = analyse_checked(replace(project, checkpoint=None, trace=None))
        return any(run.restores for run in without_nested(analysis).runs)

    users = list(filter(restores, projects)) or projects
    return [each if each in users else replace(each, checkpoint=None) for each in projects]


def _merged(parts: Sequence[Checked]) -> Report:
    diagnostics = _once(parts, lambda report: report.diagnostics, _fault)
    restores = _once(parts, lambda report: report.restores, lambda r: (r.location, r.status))
    files = {
        from_current_folder(part.project)(path)
        for part in parts
        for path in checked_files(part.project)
    }
    return Report(
        diagnostics=tuple(sorted(diagnostics, key=_reading_order)),
        restores=tuple(sorted(restores, key=lambda restore: restore.location.path)),
        target=_covering(parts),
        files_checked=len(files),
    )


def _once(
    parts: Sequence[Checked],
    results: Callable[[Report], Iterable[T]],
    identity: Callable[[T], Hashable],
) -> list[T]:
    """Every part's results, less those that another has too.

    Projects side by side may share a hazard, but never the result of a run.
    """
    kept: list[T] = []
    roots: dict[Hashable, list[Path]] = {}
    for part in sorted(parts, key=lambda part: part.project.root, reverse=True):
        root = part.project.root
        for result in results(part.report):
            others = roots.setdefault(identity(result), [])
            if not any(
                root in other.parents if result.inputs else root != other for other in others
            ):
                kept.append(result)
                others.append(root)
    return kept


def _fault(diagnostic: Diagnostic) -> Hashable:
    """A hazard is the same whichever runs show it, though its keys depend on them."""
    return diagnostic.location, diagnostic.code, diagnostic.keys if diagnostic.cause else ()


def _reading_order(diagnostic: Diagnostic) -> tuple[str, int, int, int, str]:
    place = diagnostic.location
    return place.path, place.cell or 0, place.line, place.column, diagnostic.code


def _covering(parts: Sequence[Checked]) -> Target:
    """The range over the projects that have TensorFlow code of their own."""
    parts = [part for part in parts if without_nested(part.analysis).all_runs] or parts[:1]
    targets = {root_name(part.project): part.report.target for part in parts}
    if len(set(targets.values())) == 1:
        return parts[0].report.target
    return Target(
        min(target.low for target in targets.values()),
        max(target.high for target in targets.values()),
        ", ".join(f"{target} in {name}" for name, target in targets.items()),
    )
