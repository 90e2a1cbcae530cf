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
    help="The new file or prefix, or a folder to put it in.",
)
@shared.single(
    "--map",
    "key_map",
    metavar="FILE",
    help="Old layers or keys to new ones, as JSON. Default: derive them.",
)
@shared.single(
    "--saved-by", metavar="COMMAND", help="The old code, which is read and not executed."
)
@shared.single(
    "--against",
    metavar="REV",
    help="The git revision at which RESTORED, or the command of --saved-by, was the old code.",
)
@click.option(
    "--allow-missing",
    multiple=True,
    metavar="PATTERN",
    help="A layer or key that may have no saved value, and start afresh. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Print the plan, and write nothing.")
@shared.python
@shared.analysis
def remap(
    saved: str,
    restored: str,
    output: str,
    key_map: str | None,
    saved_by: str | None,
    against: str | None,
    allow_missing: tuple[str, ...],
    dry_run: bool,
    **options: Any,
) -> None:
    """Write a copy of a checkpoint that fits other code.

    SAVED is a checkpoint of any format, which is left as it is. RESTORED is a command in quotes,
    such as "predict.py --units=64", or a checkpoint or graph file with the keys that are wanted.
    The copy has the format that RESTORED reads.
    """
    from tflint_ckpt.commands import remap as command

    request = command.RemapRequest(
        saved, restored, Options(**options), output, key_map, saved_by, against, allow_missing
    )
    refusal = command.remap(request, dry_run=dry_run, show=console.show_lines)
    if refusal:
        console.notify(f"cannot remap: {refusal}")
        for line in refusal.lines:
            console.print_stderr(f"  {line}")
        if refusal.key_map:
            console.notify("if they are the same, save this map as FILE, and pass --map FILE")
            click.echo(json.dumps(refusal.key_map, indent=2))
        raise click.exceptions.Exit(2)
