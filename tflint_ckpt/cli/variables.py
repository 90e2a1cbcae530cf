"""`tflint-ckpt variables`"""

from typing import Any

import click

from tflint_ckpt.cli import console
from tflint_ckpt.cli import shared_options as shared
from tflint_ckpt.core.options import Options
from tflint_ckpt.report.json import listings_json
from tflint_ckpt.report.listing import tables


@click.command()
@click.argument("source")
@shared.analysis
@shared.tracing
@shared.formats("json")
def variables(source: str, output_format: str, **options: Any) -> None:
    """List the variables that a run saves and restores, or that a file holds.

    SOURCE is a command in quotes, such as "train.py --units=64", a checkpoint, a graph file or
    a lock file.
    """
    from tflint_ckpt.commands import variables as command

    console.allow_replay()
    listings = command.variables(source, Options(**options))
    if output_format == "json":
        console.show(listings_json(listings))
    else:
        console.show_text(tables(listings, console.styler()))
