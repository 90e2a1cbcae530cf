"""`diff`: two sources side by side."""

from dataclasses import dataclass

from tflint_ckpt.analysis.diff import diff as compare_sides
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.commands.result import CommandResult
from tflint_ckpt.commands.sources import open_sides
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.options import Options
from tflint_ckpt.repair.remap.advice import advise_diff
from tflint_ckpt.report.paths import rewrite_report_paths


@dataclass(frozen=True)
class DiffResult(CommandResult):
    """It has no project when both sides are files."""

    comparison: Comparison


def diff(saved: str, restored: str, options: Options) -> DiffResult:
    pair, runs, runner = open_sides(saved, restored, options)
    project = runner.project if runner else None
    comparison, result, diagnostic = compare_sides(*pair, runner)
    diagnostic = diagnostic and advise_diff(diagnostic, *pair, project)
    env = runs[-1].env if runs else Environment()
    report = Report(
        diagnostics=(diagnostic,) if diagnostic else (),
        restores=(result,),
        target=env.tensorflow,
        keras=env.keras,
        files_checked=len(
            {path for run in runs for path in run.inputs if path.endswith((".py", ".ipynb"))}
        ),
    )
    if project:
        report = rewrite_report_paths(report, from_current_folder(project))
    return DiffResult(report, [project] if project else [], comparison)
