"""`tflint-ckpt lock`"""

from typing import Any

import click

from tflint_ckpt.cli import console
from tflint_ckpt.cli import shared_options as shared
from tflint_ckpt.core.options import Options


@click.command()
@click.argument("path", default=".")
@shared.runs
@shared.single(
    "--checkpoint",
    metavar="PATH",
    help="Record this released checkpoint instead, so that later checks need no weights.",
)
@shared.analysis
@shared.tracing
def lock(path: str, **options: Any) -> None:
    """Record what the runs save in tflint-ckpt.lock.

    From then on, check reports an edit after which those checkpoints would not restore. Run it
    again to accept such an edit. PATH lies in the project, and defaults to the current folder.
    """
    from tflint_ckpt.commands import lock as command

    console.show_lines(command.lock(path, Options(**options)))
