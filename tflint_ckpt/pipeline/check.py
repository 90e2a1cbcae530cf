"""What the rules find in a project, less what its baseline accepts."""

from collections.abc import Iterable

from tflint_ckpt import rules
from tflint_ckpt.core.diagnostic import Diagnostic, Report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.pipeline.paths import from_current_folder
from tflint_ckpt.project.account import account
from tflint_ckpt.project.analysis import Analysis, analyse
from tflint_ckpt.project.baseline import (
    Accepted,
    Baseline,
    accepts,
    read_baseline,
    update_baseline,
)
from tflint_ckpt.project.fingerprints import fingerprinted
from tflint_ckpt.project.focus import Focus
from tflint_ckpt.project.project import Project
from tflint_ckpt.project.resuming import resuming
from tflint_ckpt.repair.remap.advice import advise_check
from tflint_ckpt.report.paths import respell_report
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
    respell = from_current_folder(analysis.project)
    return list(account(analysis, lambda at: str(at._replace(path=respell(at.path)))))


def report_of(analysis: Analysis, diagnostics: Iterable[Diagnostic]) -> Report:
    project, focus = analysis.project, Focus(analysis.project)
    report = Report(
        diagnostics=tuple(diagnostics),
        restores=tuple(filter(focus.shows_restore, analysis.restores)),
        target=analysis.target,
        files_checked=sum(map(focus.covers, {*project.sources} - {*project.unreadable})),
    )
    return respell_report(report, from_current_folder(project))
