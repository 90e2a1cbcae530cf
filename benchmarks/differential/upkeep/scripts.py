"""The generated saving scripts, as projects of their own and with other endings."""

import re
import shlex
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import Program, Script
from benchmarks.differential.styles import tf1, tf2
from tflint_ckpt.core.target import Version

SCRIPT = "train.py"

_SAVE = re.compile(r"^( *)(.*\.(?:save|save_weights|write)\(.*)$", re.M)


def edits(seed: int, version: Version) -> Iterator[tuple[Program, Script]]:
    """Each program, and its saving script with the mutation that its twin has."""
    style = tf1 if version < (2, 0) else tf2
    for index in count():
        choices = Choices(f"{seed} {index}")
        program = style.generate(choices, version)
        yield program, style.generate(choices.mutated(), version).original


def command(script: Script) -> str:
    return shlex.join([SCRIPT, *script.arguments])


def write_project(folder: Path, script: Script, version: Version) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SCRIPT).write_text(script.source, encoding="utf-8")
    settings = [
        "[tool.tflint-ckpt]",
        'tensorflow-version = "{}.{}"'.format(*version),
        f'runs.train.command = "{command(script)}"',
    ]
    (folder / "pyproject.toml").write_text("\n".join(settings), encoding="utf-8")


def save_of(script: Script) -> str:
    ((_, statement),) = _SAVE.findall(script.source)
    return str(statement)


def ending_in(script: Script, *lines: str) -> Script:
    """With these lines in the place of its save."""
    source = _SAVE.sub(lambda save: "\n".join(save[1] + line for line in lines), script.source)
    return script._replace(source=source)
