"""`why`: from the errors in a log to the lines and settings behind them.

Where the result points, for each thing in a log:

- A key that is missing or uninitialized (CKP201): the line that creates it, and the settings that
  it depends on. If no code creates it, the nearest keys.
- Unresolved objects, or Keras's counts (CKP201): the layer where it is found; else the traceback's
  last line in the project.
- Two shapes, with or without a key (CKP202): the variables of that shape, and a setting that was
  seen to give the other shape.
- Two dtypes (CKP203): the line that creates the variable.
- A path that is absent or of another format (CKP204): the restore, the settings behind its path,
  and the saves.
- A load that Keras refuses: a class or function that is not found, a config, a `Lambda`, an unbuilt
  layer (CKP210): the load or the layer, with `check`'s finding if that names the same class,
  function or argument.
- A save that fails: a name, a format, a missing `get_config`, an untracked variable (CKP210): the
  save, likewise.
- Another error, whose traceback goes through a save or a restore (That of `check`'s finding there,
  or CKP210): that line, with that finding or else its verdict and gaps.

A message that other code prints too, such as `unexpected keyword argument`, counts only beside its
traceback.

The traceback chooses among the project's runs, and so does `PATH`. Where `check` predicts the same
failure, its cause is given. A log shows little of a checkpoint, so `--checkpoint` gives a surer
cause, and `--run` spares a large project the search for its runs.
"""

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
