"""Options that several commands share."""

import click

checkpoint = click.option(
    "--checkpoint",
    metavar="PATH",
    help="Check the runs' restores against this checkpoint: a prefix, a folder or a file.",
)
tensorflow_version = click.option(
    "--tensorflow-version",
    metavar="X.Y",
    help="The version or range that the code runs on. Default: the project's requirements.",
)
import_path = click.option(
    "--import-path",
    multiple=True,
    metavar="DIR",
    help="Another folder to resolve imports from. Repeatable.",
)
