"""`tflint-ckpt lock`"""

import click

from tflint_ckpt.cli import console, options
from tflint_ckpt.report.terminal import printable


@click.command()
@click.argument("path", default=".")
@options.runs
@options.single(
    "--checkpoint",
    metavar="PATH",
    help="Record this released checkpoint instead, so that later checks need no weights.",
)
@options.tensorflow_version
@options.import_path
@options.no_cache
@options.python
def lock(
    path: str,
    runs: tuple[str, ...],
    checkpoint: str | None,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    no_cache: bool,
    python: str | None,
) -> None:
    """Record what the runs save in tflint-ckpt.lock.

    From then on, check reports an edit after which those checkpoints would not restore. Run it
    again to accept such an edit. PATH lies in the project, and defaults to the current folder.
    """
    from tflint_ckpt.commands.lock.command import lock_project
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.discovery.opening import open_project

    overrides = Options(
        runs=runs,
        tensorflow_version=tensorflow_version,
        import_path=import_path,
        no_cache=no_cache,
        checkpoint=checkpoint,
        python=python,
    )
    lines = lock_project(open_project([path], overrides))
    console.show_text("".join(f"{printable(line)}\n" for line in lines))
