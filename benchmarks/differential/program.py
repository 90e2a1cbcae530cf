"""What a style generates: a script that saves, and a mutated twin that restores."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.core.target import Version

CHECKPOINT = "out/model"
LAYER_MARK = "# layer "
"""With a label after it, ends the line that makes a layer. The twin's has the same label."""
RESTORE_MARK = "# the restore"
"""Ends each line that restores. An exception from any other line makes the program invalid."""


class Script(NamedTuple):
    source: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Program:
    original: Script
    twin: Script
    mutation: str
    checkpoint: str = CHECKPOINT
    version: Version | None = None
    """The TensorFlow that its settings state."""
    has_unknowns: bool = False
    """It reads the files or uses the packages of `unseen/`."""
    is_equal: bool = False
    """The twin gets them all in the same way."""

    @property
    def argvs(self) -> tuple[list[str], list[str]]:
        return ["train.py", *self.original.arguments], ["twin.py", *self.twin.arguments]

    @property
    def commands(self) -> list[str]:
        return [shlex.join(argv) for argv in self.argvs]

    def write(self, folder: Path) -> None:
        """As a project of its own, which `tflint-ckpt` checks with no arguments."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "train.py").write_text(self.original.source, encoding="utf-8")
        (folder / "twin.py").write_text(self.twin.source, encoding="utf-8")
        runs = "".join(
            f'runs.{name}.command = "{command}"\n'
            for name, command in zip(("train", "twin"), self.commands, strict=True)
        )
        stated = 'tensorflow-version = "{}.{}"\n'.format(*self.version) if self.version else ""
        settings = f"# Mutation: {self.mutation}\n[tool.tflint-ckpt]\n{stated}{runs}"
        (folder / "pyproject.toml").write_text(settings, encoding="utf-8")
