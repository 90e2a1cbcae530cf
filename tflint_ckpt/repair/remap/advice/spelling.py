"""A `remap` command as a shell takes it, from the current folder."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.settings import read_settings

FOLDER = "remapped/"
PLACEHOLDER = "CHECKPOINT"


def can_be_typed(project: Project, run: Run) -> bool:
    """`remap` reads the source alone, and takes no command with an unknown part."""
    return not project.trace and (run.shown or run.command).is_fully_known


def written_at(transfer: Transfer | None) -> str | None:
    """A prefix without its step stands for the newest."""
    path = transfer.path.removesuffix(f"-{HOLE}") if transfer else ""
    return path if posixpath.basename(path) and HOLE not in path else None


def run_command(
    project: Project, path: str | None, run: Run, output: str, evidence: Iterable[str] = ()
) -> str:
    """`path` is from the root, and `output` from the run's folder."""
    folder, here = (project.root / run.command.cwd).resolve(), project.cwd
    words = [_source(project.root, path, folder), run.spelled, *evidence]
    change = f"cd {shlex.quote(_no_option(relative_path(folder, here)))} && " * (folder != here)
    return change + remap_command([*words, *_options(project, folder)], output)


def files_command(root: Path, saved: str | None, restored: str) -> str:
    here = Path.cwd().resolve()
    return remap_command([_source(root, saved, here), _source(root, restored, here)], FOLDER)


def remap_command(words: Iterable[str], output: str) -> str:
    return " ".join(map(_quoted, ["tflint-ckpt", "remap", *words, "--output", output]))


def _quoted(word: str) -> str:
    """A command that has quotes of its own is more easily read in the other kind."""
    is_plain = "'" in word and re.fullmatch(r"[\w '=,./:@+-]*", word)
    return f'"{word}"' if is_plain else shlex.quote(word)


def _options(project: Project, folder: Path) -> Iterator[str]:
    """What the command line has changed in the settings."""
    given, stored = project.settings, read_settings(project.root)
    if given.tensorflow_version != stored.tensorflow_version:
        yield f"--tensorflow-version={given.tensorflow_version}"
    if given.keras_version != stored.keras_version:
        yield f"--keras-version={given.keras_version}"
    for path in dict.fromkeys((*given.import_path, *project.third_party.sites)):
        if path not in stored.import_path:
            yield f"--import-path={relative_path(project.root / path, folder)}"


def _source(root: Path, path: str | None, folder: Path) -> str:
    if path is None or "://" in path:
        return PLACEHOLDER
    return path if os.path.isabs(path) else _no_option(relative_path(root / path, folder))


def _no_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
