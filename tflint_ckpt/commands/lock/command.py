"""Bringing the lock up to date."""

from tflint_ckpt.commands.lock.changes import changes
from tflint_ckpt.commands.lock.recording import relocked
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.lock.entries import LOCK_FILE
from tflint_ckpt.lock.file import parse_lock, render_lock, says_the_same


def lock_project(project: Project) -> list[str]:
    """Write the lock, and say what has changed in it."""
    data = render_lock(relocked(project, project.lock))
    lines = list(changes(project.lock, parse_lock(data)))
    # Reading drops the secrets that an older lock may hold, so the files are compared too.
    if not lines and says_the_same(data, project.files.read(LOCK_FILE) or b""):
        return [f"{LOCK_FILE} is up to date."]
    write_atomically(project.root / LOCK_FILE, data)
    return [*lines, f"Wrote {from_current_folder(project)(LOCK_FILE)}."]
