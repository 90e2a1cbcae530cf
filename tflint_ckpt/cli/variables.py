"""`tflint-ckpt variables`"""

import click

from tflint_ckpt import api
from tflint_ckpt.cli import console, options
from tflint_ckpt.report.json import listings_json
from tflint_ckpt.report.listing import tables


@click.command()
@click.argument("source")
@options.tensorflow_version
@options.import_path
@options.no_cache
@options.trace
@options.python
@options.trace_timeout
@options.trace_unconfined
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="Default: text.",
)
def variables(
    source: str,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    no_cache: bool,
    trace: bool,
    python: str | None,
    trace_timeout: float | None,
    trace_unconfined: bool,
    output_format: str,
) -> None:
    """List the variables that a run saves and restores, or that a file holds.

    SOURCE is a command in quotes, such as "train.py --units=64", a checkpoint, a graph file or
    a lock file.
    """
    console.only_prints()
    found = api.variables(
        source,
        tensorflow_version=tensorflow_version,
        import_path=import_path,
        no_cache=no_cache,
        trace=trace,
        python=python,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
    )
    if output_format == "json":
        console.show(listings_json(found))
    else:
        console.show_text(tables(found, console.styler()))
