"""A check of several projects, each under its own settings, with one report.

The outer project leaves a nested project's files and runs to it, and skips one that it excludes or
ignores. It still reports the failures that only it can see: those of its named runs and its lock,
of a run with arguments from its README, and of a run that reads its files or another project's
checkpoint.

A file, or a folder that is no project's root, also shows the failures of every other project under
the current folder's root whose runs read it. Those runs are not traced. `--run` and `--checkpoint`
keep a check to the projects of its paths.

- `--fix`, `--unsafe-fixes`, `--diff`: cover them all, except a file that another of them reads.
  Name that file alone to fix it.
- `--update-baseline`: updates the `baseline` of each.
- `--baseline FILE`: serves the project that holds the file, else the one that holds all the others.
- `--against`: serves each project in the same git repository.
- `--checkpoint`: serves each project that restores something.
- `lock PATH`: writes only the lock at the root of `PATH`, so run it for each project.
"""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.nesting import without_nested
from tflint_ckpt.commands.check.findings import (
    checked_files,
    new_findings,
    validate_and_analyse,
)
from tflint_ckpt.commands.paths import from_current_folder, root_name
from tflint_ckpt.core.diagnostic import Diagnostic, Report, RestoreResult
from tflint_ckpt.core.revision_result import RevisionResult
from tflint_ckpt.core.target import Target
from tflint_ckpt.discovery.path_filter import PathFilter
from tflint_ckpt.discovery.project import Project

T = TypeVar("T", Diagnostic, RestoreResult)

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProjectReport:
    analysis: Analysis
    report: Report

    @property
    def project(self) -> Project:
        return self.analysis.project


def without_shared_files(projects: Sequence[Project]) -> Sequence[Project]:
    """The projects as they may be fixed: a fix is proved only on the runs of its own project."""
    if len(projects) == 1:
        return projects
    projects = assign_checkpoint(projects)
    analyses = [validate_and_analyse(replace(project, trace=None)) for project in projects]
    readers = {
        from_current_folder(analysis.project)(path): analysis.project
        for analysis in analyses
        for run in without_nested(analysis).all_runs
        for path in run.inputs
        if not PathFilter(analysis.project).owns(path)
    }

    def narrowed(analysis: Analysis, project: Project) -> Project:
        rewrite_path, files = from_current_folder(project), checked_files(project)
        shared = {path for path in files if rewrite_path(path) in readers}
        flagged = {each.location.path for each in new_findings(analysis)} if shared else set()
        for path in map(rewrite_path, sorted(shared & flagged)):
            _LOG.warning(f"{path} is not fixed, since {root_name(readers[path])} reads it too")
        return replace(project, requested=tuple(sorted(files - shared))) if shared else project

    return list(map(narrowed, analyses, projects))


def assign_checkpoint(projects: Sequence[Project]) -> Sequence[Project]:
    """`--checkpoint` is for the projects that restore something, and one of them must."""
    if len(projects) == 1 or projects[0].checkpoint is None:
        return projects

    def restores(project: Project) -> bool:
        analysis = validate_and_analyse(replace(project, checkpoint=None, trace=None))
        return any(run.restores for run in without_nested(analysis).runs)

    users = list(filter(restores, projects)) or projects
    return [each if each in users else replace(each, checkpoint=None) for each in projects]


def merge_reports(parts: Sequence[ProjectReport]) -> Report:
    if len(parts) == 1:
        return parts[0].report
    diagnostics = _deduplicated(parts, lambda report: report.diagnostics, _identity)
    restores = _deduplicated(
        parts, lambda report: report.restores, lambda r: (r.location, r.status)
    )
    files = {
        from_current_folder(part.project)(path)
        for part in parts
        for path in checked_files(part.project)
    }
    return Report(
        diagnostics=tuple(sorted(diagnostics, key=_file_order)),
        restores=tuple(sorted(restores, key=lambda restore: restore.location.path)),
        target=_combined_target(parts, lambda report: report.target),
        keras=_combined_target(parts, lambda report: report.keras),
        files_checked=len(files),
        against=tuple(_combined_revisions(parts)),
    )


def _combined_revisions(parts: Sequence[ProjectReport]) -> Iterable[RevisionResult]:
    """One for each revision, in which a checkpoint's name says which project it is of."""
    found: dict[tuple[str, str], RevisionResult] = {}
    for part in parts:
        for result in part.report.against:
            key = result.revision, result.commit
            before = found.get(key, RevisionResult(*key))
            folder = root_name(part.project)
            named = (each._replace(name=f"{each.name} in {folder}") for each in result.checkpoints)
            is_affected = before.is_affected or result.is_affected
            found[key] = RevisionResult(*key, is_affected, (*before.checkpoints, *named))
    return found.values()


def _deduplicated(
    parts: Sequence[ProjectReport],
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


def _identity(diagnostic: Diagnostic) -> Hashable:
    """A hazard is the same whichever runs show it, though its keys depend on them."""
    return diagnostic.location, diagnostic.code, diagnostic.keys if diagnostic.cause else ()


def _file_order(diagnostic: Diagnostic) -> tuple[str, int, int, int, str]:
    place = diagnostic.location
    return place.path, place.cell or 0, place.line, place.column, diagnostic.code


def _combined_target(parts: Sequence[ProjectReport], of: Callable[[Report], Target]) -> Target:
    """The range over the projects that have TensorFlow code of their own."""
    parts = [part for part in parts if without_nested(part.analysis).all_runs] or parts[:1]
    targets = {root_name(part.project): of(part.report) for part in parts}
    if len(set(targets.values())) == 1:
        return of(parts[0].report)
    return Target(
        min(target.low for target in targets.values()),
        max(target.high for target in targets.values()),
        ", ".join(f"{target} in {name}" for name, target in targets.items()),
    )
