"""Options that several commands share."""

import click

from tflint_ckpt.cli.results import FAILING

runs = click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="COMMAND",
    help='A command to follow, such as "train.py --units=64". Repeat it in the order of the runs. '
    "Default: the runs in the settings, else those found in the project.",
)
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
trace = click.option(
    "--trace",
    is_flag=True,
    help="Also execute the runs in real TensorFlow, without training or changing your files.",
)
python = click.option(
    "--python",
    metavar="PYTHON",
    help="The interpreter or environment whose libraries are read, and that a trace runs in.",
)
trace_timeout = click.option(
    "--trace-timeout",
    type=float,
    metavar="SECONDS",
    help="How long the trace of one run may take. Default: 120.",
)
trace_unconfined = click.option(
    "--trace-unconfined",
    is_flag=True,
    help="Let a traced program change real files, where the system cannot prevent that.",
)
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
fail_on = click.option(
    "--fail-on",
    type=click.Choice(list(FAILING)),
    help="The lowest severity that gives exit code 1. Default: warning.",
)
report_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "concise", "json"]),
    default="text",
    help="Default: text.",
)
