"""`why`: from the errors in a log to the lines and settings behind them."""

from collections.abc import Sequence
from pathlib import Path

from tflint_ckpt.analysis.analysis import analyse
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.commands.result import CommandResult
from tflint_ckpt.commands.why.explanation import explain
from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.text import decode_text
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.report.paths import rewrite_report_paths
from tflint_ckpt.restore.errors.log import parse_log


def why(data: bytes, name: str, paths: Sequence[str], options: Options) -> CommandResult:
    """`data` is the log, and `name` is its path from the current folder."""
    log = parse_log(decode_text(data))
    unrecognized = UsageError(
        f"no restore error was recognized in {name}; include the traceback, or the line that names "
        'the key, the shapes or the path, such as "Key dense/bias not found in checkpoint"'
    )
    if not (log.errors or log.frames):
        raise unrecognized
    project = open_project(paths, options)
    analysis = analyse(project)
    log_path = relative_path(Path.cwd().resolve() / name, project.root)
    diagnostics = tuple(explain(log, log_path, analysis))
    if not diagnostics:
        raise unrecognized
    report = Report(
        diagnostics=diagnostics,
        restores=analysis.restores,
        target=analysis.env.tensorflow,
        keras=analysis.env.keras,
        files_checked=len({*project.source_paths} - {*project.sources.unreadable}),
    )
    return CommandResult(rewrite_report_paths(report, from_current_folder(project)), [project])
