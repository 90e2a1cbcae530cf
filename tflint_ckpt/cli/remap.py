"""`tflint-ckpt remap`"""

import json
from typing import Any

import click

from tflint_ckpt.cli import console
from tflint_ckpt.cli import shared_options as shared
from tflint_ckpt.core.options import Options


@click.command()
@click.argument("saved")
@click.argument("restored")
@shared.single(
    "--output",
    required=True,
    metavar="PATH",
    help="The prefix of the new checkpoint, or a folder to put it in.",
)
@shared.single(
    "--map",
    "key_map",
    metavar="FILE",
    help="Old keys to new keys, as JSON. Default: derive them.",
)
@click.option("--dry-run", is_flag=True, help="Print the plan, and write nothing.")
@shared.python
@shared.analysis
def remap(
    saved: str,
    restored: str,
    output: str,
    key_map: str | None,
    dry_run: bool,
    **options: Any,
) -> None:
    """Write a copy of a checkpoint that fits other code.

    SAVED is a name-based checkpoint, which is left as it is. RESTORED is a command in quotes, such
    as "predict.py --units=64", or a checkpoint or graph file with the keys that are wanted.
    """
    from tflint_ckpt.commands import remap as command

    refusal = command.remap(
        saved,
        restored,
        Options(**options),
        output=output,
        key_map=key_map,
        dry_run=dry_run,
        show=console.show_lines,
    )
    if refusal:
        console.notify(f"cannot remap: {refusal}")
        for line in refusal.lines:
            console.print_stderr(f"  {line}")
        if refusal.key_map:
            console.notify("if they are the same, save this map as FILE, and pass --map FILE")
            click.echo(json.dumps(refusal.key_map, indent=2))
        raise click.exceptions.Exit(2)
