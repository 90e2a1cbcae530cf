"""`diff`: two sources side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from tflint_ckpt import rules
from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.diff import diff as compare_sides
from tflint_ckpt.analysis.given_pair import judge_pair
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.commands.result import CommandResult
from tflint_ckpt.commands.sources import open_sides
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Diagnostic, Report
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.run import Run
from tflint_ckpt.repair.remap.advice import advise_diff
from tflint_ckpt.report.paths import rewrite_report_paths


@dataclass(frozen=True)
class DiffResult(CommandResult):
    """It has no project when both sides are files."""

    comparison: Comparison


def diff(saved: str, restored: str, options: Options) -> DiffResult:
    (saving, restoring), runs, runner = open_sides(saved, restored, options)
    project = runner.project if runner else None
    saving, verdict, found = (
        _as_checked(saving, restoring, runner, runs) if runner else (saving, None, [])
    )
    comparison, result, misfit = compare_sides(saving, restoring, runner, verdict)
    if misfit:
        # A save or a load that is refused outright never comes to the keys.
        at = [each.location for run in runs for each in run.transfers if each.rejection]
        refused = [each for each in found if each.location in at]
        found = refused or [advise_diff(misfit, saving, restoring, project)]
    env = runs[-1].env if runs else Environment()
    report = Report(
        diagnostics=tuple(found),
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


def _as_checked(
    saved: Side, restored: Side, runner: Runner, runs: Sequence[Run]
) -> tuple[Side, Verdict | None, list[Diagnostic]]:
    """The save that the restore reads, the verdict on the two, and what `check` reports of them."""
    releases = Releases(runner, runs)
    saved, verdict = judge_pair(saved, restored, runner, runs, releases)
    analysis = Analysis(
        runner.project,
        runner.cache,
        tuple(runs),
        unreached=(),
        verdicts=(verdict,) if verdict else (),
        releases=releases,
        lock_checks=(),
        paths=runner.project.paths,
        unreadable={},
        cutoffs=(),
    )
    found = (each for rule in rules.matching("CKP2") for each in rules.findings(rule, analysis))
    return saved, verdict, rules.once_per_model(list(found))
