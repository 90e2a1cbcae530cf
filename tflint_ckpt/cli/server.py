"""`tflint-ckpt server`"""

import gc
import sys

import click

_COLLECTION_THRESHOLDS = (20_000, 5, 100)
"""A collection holds up every thread, so they are kept small."""


@click.command()
# Many editors add this to the command of every server.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def server() -> None:
    """Run the language server on standard input and output.

    An editor starts it. It follows the project's settings, and never runs the project's code.
    """
    from tflint_ckpt.server.handlers import serve

    gc.freeze()
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    sys.exit(serve())
