"""Bringing the lock up to date."""

from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.pipeline.paths import from_current_folder
from tflint_ckpt.project.lock.changes import changes
from tflint_ckpt.project.lock.entries import LOCK_FILE
from tflint_ckpt.project.lock.file import parse_lock, render_lock, says_the_same
from tflint_ckpt.project.lock.recording import relocked
from tflint_ckpt.project.project import Project


def lock_project(project: Project) -> list[str]:
    """Write the lock, and say what has changed in it."""
    data = render_lock(relocked(project, project.lock))
    lines = list(changes(project.lock, parse_lock(data)))
    # Reading drops the secrets that an older lock may hold, so the files are compared too.
    if not lines and says_the_same(data, project.files.read(LOCK_FILE) or b""):
        return [f"{LOCK_FILE} is up to date."]
    write_atomically(project.root / LOCK_FILE, data)
    return [*lines, f"Wrote {from_current_folder(project)(LOCK_FILE)}."]
