"""Bringing the baseline up to date."""

from tflint_ckpt.analysis.analysis import analyse
from tflint_ckpt.commands.check.baseline.file import (
    Accepted,
    Baseline,
    baseline_of,
    render_baseline,
)
from tflint_ckpt.commands.check.baseline.updating import updated
from tflint_ckpt.commands.check.findings import all_findings, selected_rules
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.discovery.focus import Focus
from tflint_ckpt.discovery.project import Project


def accept_findings(project: Project) -> int:
    """Write today's findings to the baseline, and count its entries."""
    if project.settings.baseline is None:
        raise UsageError("--update-baseline needs --baseline FILE, or `baseline` in the settings")
    focus, codes = Focus(project), {rule.code for rule in selected_rules(project)}
    path = project.root / project.settings.baseline
    old = baseline_of(project) if path.exists() else Baseline()
    analysis = analyse(project)

    def was_checked(entry: Accepted) -> bool:
        return entry.code in codes and focus.covers(entry.path) and not project.runs_are_given

    new = updated(analysis, old, all_findings(analysis), was_checked)
    write_atomically(path, render_baseline(new))
    return len(new.entries)
