"""What `check` does under `--stdin-filename`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cli import options
from tflint_ckpt.core.errors import UsageError

if TYPE_CHECKING:
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.discovery.project import Project

option = options.single(
    "--stdin-filename",
    metavar="NAME",
    help="Check standard input as this file of the project. With --fix, print the fixed source.",
)


def refuse(**flags: bool) -> None:
    """These flags write files, or run those on disk."""
    for name in filter(flags.get, flags):
        raise UsageError(f"--{name.replace('_', '-')} needs the files on disk, not standard input")


def read(name: str, paths: Sequence[str], overrides: Options) -> Project:
    from tflint_ckpt.discovery.buffers import open_buffer

    if set(paths) - {"-"}:
        raise UsageError("--stdin-filename takes the place of PATH")
    return open_buffer(name, sys.stdin.buffer.read(), overrides)


def fix(project: Project) -> Project:
    """Print the fixed source, and return the project with it. The report goes to standard error."""
    from tflint_ckpt.commands.fix import repair

    project = project.edited(repair(project, unsafe=False).contents)
    click.echo(project.files.read(project.requested[0]), nl=False)
    click.get_current_context().with_resource(redirect_stdout(sys.stderr))
    return project
