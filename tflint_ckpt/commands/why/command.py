"""The causes of the errors in a log."""

from pathlib import Path

from tflint_ckpt import rules
from tflint_ckpt.analysis.analysis import analyse
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.commands.why.explanation import explain
from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.report.paths import rewrite_report_paths
from tflint_ckpt.restore.errors.log import Log
from tflint_ckpt.restore.errors.symptoms import Symptom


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
    return rewrite_report_paths(report, from_current_folder(project))
