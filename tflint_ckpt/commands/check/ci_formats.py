"""SARIF, GitHub and GitLab output, whose paths start at the top of the repository."""

import os
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.commands.result import CommandResult
from tflint_ckpt.core.roots import REPOSITORY
from tflint_ckpt.core.version import __version__
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.report import github, gitlab, sarif
from tflint_ckpt.report.paths import rewrite_report_paths
from tflint_ckpt.rules import all_rules


def render_for_ci(result: CommandResult, output_format: str) -> str:
    cwd = Path.cwd().resolve()
    common = Path(os.path.commonpath([each.root for each in result.projects]))
    folders = (common, *common.parents)
    top = next((folder for folder in folders if observed.exists(folder / REPOSITORY)), cwd)

    def from_top(path: str) -> str:
        inner = relative_path(cwd / path, top)
        return inner if is_within(inner, ".") else Path(os.path.normpath(cwd / path)).as_posix()

    report = rewrite_report_paths(result.report, from_top)
    if output_format == "sarif":
        return sarif.sarif(report, all_rules(), __version__, top)
    return github.github(report) if output_format == "github" else gitlab.gitlab(report)
