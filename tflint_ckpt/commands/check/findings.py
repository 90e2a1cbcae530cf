"""What the rules find in a project, less what its baseline accepts."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from tflint_ckpt import rules
from tflint_ckpt.analysis.analysis import Analysis, analyse
from tflint_ckpt.analysis.nesting import without_nested
from tflint_ckpt.analysis.remedies import remedy
from tflint_ckpt.commands.check.baseline.file import baseline_of
from tflint_ckpt.commands.check.baseline.fingerprints import fingerprinted
from tflint_ckpt.commands.check.baseline.matching import unaccepted
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Remedy, Report, Severity
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.discovery.old_project import with_revision
from tflint_ckpt.discovery.path_filter import PathFilter
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.remap.advice import Adviser
from tflint_ckpt.report.paths import rewrite_report_paths
from tflint_ckpt.rules.shared.joining import once_per_edit


def validate_and_analyse(project: Project) -> Analysis:
    """A mistyped rule or a damaged baseline is reported without waiting for the analysis."""
    selected_rules(project)
    baseline_of(project)
    return analyse(with_revision(project))


def new_findings(analysis: Analysis) -> list[Diagnostic]:
    """What the selected rules find in the requested paths, located from the root."""
    new = unaccepted(analysis.project, all_findings(analysis))
    return list(map(Adviser(analysis).advised, once_per_edit(new)))


def all_findings(analysis: Analysis) -> list[Diagnostic]:
    project = analysis.project
    found = dict.fromkeys(_apply_rules(analysis))
    ordered = sorted(found, key=lambda each: (each.lasting_location, each.code, each.message))
    return list(filter(PathFilter(project).shows, fingerprinted(project, ordered)))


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


def checked_files(project: Project) -> set[str]:
    requested = filter(PathFilter(project).covers, project.source_paths)
    return set(requested).difference(project.sources.unreadable)


def report_of(analysis: Analysis, diagnostics: Collection[Diagnostic]) -> Report:
    project, path_filter = analysis.project, PathFilter(analysis.project)
    restores = (
        replace(verdict.result, remedy=remedy(verdict))
        for verdict in without_nested(analysis).verdicts
    )
    report = Report(
        diagnostics=tuple(_one_note_for_outside_files(list(rules.once_per_model(diagnostics)))),
        restores=tuple(filter(path_filter.shows_restore, restores)),
        target=analysis.env.tensorflow,
        keras=analysis.env.keras,
        files_checked=len(checked_files(project)),
        against=(analysis.against,) if analysis.against else (),
    )
    return rewrite_report_paths(report, from_current_folder(project))


def _one_note_for_outside_files(found: list[Diagnostic]) -> Iterator[Diagnostic]:
    """The first stands for all. Suppressions and the baseline have seen each by itself."""
    notes = [
        each
        for each in found
        if (each.severity, each.help) == (Severity.INFO, Remedy.CHECKPOINT.value)
    ]
    others = [Related(each.location, each.message) for each in notes[1:]]
    for each in found:
        if each not in notes:
            yield each
        elif each is notes[0]:
            yield replace(each, related=(*each.related, *others))
