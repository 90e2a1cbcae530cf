"""What the rules find in a project, less what its baseline accepts."""

from collections.abc import Iterable

from tflint_ckpt import rules
from tflint_ckpt.analysis.analysis import Analysis, analyse
from tflint_ckpt.analysis.caching import resuming
from tflint_ckpt.analysis.nesting import without_nested
from tflint_ckpt.commands.check.baseline.file import baseline_of
from tflint_ckpt.commands.check.baseline.matching import unaccepted
from tflint_ckpt.commands.check.fingerprints import fingerprinted
from tflint_ckpt.commands.check.verbose import account
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.diagnostic import Diagnostic, Report
from tflint_ckpt.discovery.focus import Focus
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.remap.advice import advise_check
from tflint_ckpt.report.paths import rewrite_report_paths
from tflint_ckpt.rules.shared.rule import Rule


def check_project(project: Project) -> Report:
    analysis = analyse_checked(project)
    return report_of(analysis, findings(analysis))


def analyse_checked(project: Project) -> Analysis:
    """A mistyped rule or a damaged baseline is reported without waiting for the analysis."""
    selected_rules(project)
    baseline_of(project)
    with resuming(project):
        return analyse(project)


def findings(analysis: Analysis) -> list[Diagnostic]:
    """What the selected rules find in the requested paths, located from the root."""
    new = unaccepted(analysis.project, all_findings(analysis))
    return [advise_check(diagnostic, analysis) for diagnostic in new]


def all_findings(analysis: Analysis) -> list[Diagnostic]:
    project = analysis.project
    found = dict.fromkeys(_apply_rules(analysis))
    ordered = sorted(found, key=lambda each: (each.location, each.code, each.message))
    return list(filter(Focus(project).shows, fingerprinted(project, ordered)))


def _apply_rules(analysis: Analysis) -> list[Diagnostic]:
    """A failure belongs to the project of its runs, and a hazard to that of its code."""
    selected = selected_rules(analysis.project)
    found = rules.apply(selected, analysis)
    if not analysis.project.nested:
        return found
    failures = (each for each in rules.apply(selected, without_nested(analysis)) if each.inputs)
    return [*(each for each in found if not each.inputs), *failures]


def selected_rules(project: Project) -> list[Rule]:
    return rules.selected(project.settings.select, project.settings.ignore)


def account_of(analysis: Analysis) -> list[str]:
    own, rewrite_path = without_nested(analysis), from_current_folder(analysis.project)
    return list(account(own, lambda at: str(at._replace(path=rewrite_path(at.path)))))


def checked_files(project: Project) -> set[str]:
    return set(filter(Focus(project).covers, project.sources)) - {*project.unreadable}


def report_of(analysis: Analysis, diagnostics: Iterable[Diagnostic]) -> Report:
    project, focus = analysis.project, Focus(analysis.project)
    report = Report(
        diagnostics=tuple(diagnostics),
        restores=tuple(filter(focus.shows_restore, without_nested(analysis).restores)),
        target=analysis.target,
        files_checked=len(checked_files(project)),
    )
    return rewrite_report_paths(report, from_current_folder(project))
