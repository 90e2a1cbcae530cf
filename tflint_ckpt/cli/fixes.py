"""What `check` does under `--fix` and `--diff`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cli import console
from tflint_ckpt.report.terminal import count, printable

if TYPE_CHECKING:
    from tflint_ckpt.project.project import Project


def show_patch(project: Project, *, unsafe: bool) -> None:
    """Exits with 1 when there is something to fix."""
    from tflint_ckpt.fixing import repair

    plan = repair(project, unsafe=unsafe)
    folder, lines = plan.patch()
    for line in lines:
        if sys.stdout.isatty():
            click.echo(printable(line.decode(errors="replace").rstrip("\r\n").expandtabs()))
        else:
            click.echo(line, nl=False)
    console.complain(f"would fix {count(plan.count, 'finding')}")
    if not folder.samefile(os.curdir):
        console.complain(f"the patch reaches outside this folder, so apply it in {folder}")
    if plan.count:
        raise click.exceptions.Exit(1)


def apply(project: Project, *, unsafe: bool) -> Project:
    """Write the fixes, and return the project as it then is."""
    from tflint_ckpt.fixing import repair

    plan = repair(project, unsafe=unsafe)
    key_map = plan.apply()
    console.complain(f"fixed {count(plan.count, 'finding')} in {count(len(plan.contents), 'file')}")
    if key_map:
        console.complain(
            "keys have changed; convert an old checkpoint with `tflint-ckpt remap CHECKPOINT RUN "
            f"--map {os.path.relpath(key_map)} --output NEW`"
        )
    return project.edited(plan.contents)
