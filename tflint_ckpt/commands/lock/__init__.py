"""`lock`: record what today's code saves."""

from dataclasses import replace

from tflint_ckpt.analysis.lock.recording import updated_entries
from tflint_ckpt.commands.lock.changes import describe_changes
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.lock.entries import LOCK_FILE
from tflint_ckpt.lock.file import parse_lock, render_lock, says_the_same


def lock(path: str, options: Options) -> list[str]:
    """Write the lock, and say what has changed in it."""
    if options.trace and options.checkpoint:
        raise UsageError("--checkpoint records what the file holds, and takes no --trace")
    traced = open_project([path], options) if options.trace else None
    if traced:
        # The source is read as a check without TensorFlow will read it.
        options = replace(
            options, trace=False, trace_unconfined=False, python=None, trace_timeout=None
        )
    project = open_project([path], options)
    data = render_lock(updated_entries(project, project.lock, traced))
    lines = list(describe_changes(project.lock, parse_lock(data)))
    # Reading drops the secrets that an older lock may hold, so the files are compared too.
    if not lines and says_the_same(data, project.files.read(LOCK_FILE) or b""):
        return [f"{LOCK_FILE} is up to date."]
    write_atomically(project.root / LOCK_FILE, data)
    return [*lines, f"Wrote {from_current_folder(project)(LOCK_FILE)}."]
