"""What `check` does under `--fix` and `--diff`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from tflint_ckpt.cli import console
from tflint_ckpt.report.terminal import count, printable

if TYPE_CHECKING:
    from tflint_ckpt.discovery.project import Project


def show_patch(projects: Sequence[Project], *, unsafe: bool) -> None:
    """Exits with 1 when there is something to fix."""
    from tflint_ckpt.commands.fix import patch, repair_all

    plans = repair_all(projects, unsafe=unsafe)
    folder, lines = patch(plans)
    for line in lines:
        if sys.stdout.isatty():
            click.echo(printable(line.decode(errors="replace").rstrip("\r\n").expandtabs()))
        else:
            click.echo(line, nl=False)
    total = sum(plan.count for plan in plans)
    console.complain(f"would fix {count(total, 'finding')}")
    if not folder.samefile(os.curdir):
        console.complain(f"the patch reaches outside this folder, so apply it in {folder}")
    if total:
        raise click.exceptions.Exit(1)


def apply(projects: Sequence[Project], *, unsafe: bool) -> list[Project]:
    """Write the fixes, and return the projects as they then are."""
    from tflint_ckpt.commands.fix import apply_all, repair_all

    plans = repair_all(projects, unsafe=unsafe)
    key_maps = apply_all(plans)
    total, files = sum(plan.count for plan in plans), sum(len(plan.contents) for plan in plans)
    console.complain(f"fixed {count(total, 'finding')} in {count(files, 'file')}")
    for key_map in key_maps:
        console.complain(
            "keys have changed; convert an old checkpoint with `tflint-ckpt remap CHECKPOINT RUN "
            f"--map {os.path.relpath(key_map)} --output NEW`"
        )
    return [each.edited(plan.contents) for each, plan in zip(projects, plans, strict=True)]
