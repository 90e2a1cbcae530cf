"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from tflint_ckpt.cli.results import FAILING
from tflint_ckpt.core.errors import UsageError

Command = TypeVar("Command", bound=Callable[..., Any])


def single(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """An option that refuses a second value, where click would drop the first in silence."""
    return click.option(*names, multiple=True, callback=_only_value, **attributes)


def _only_value(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    if len(set(values)) > 1 and not context.resilient_parsing:
        given = ", ".join(f"'{value}'" for value in values)
        raise UsageError(f"{option.opts[0]} takes one value, but got {given}; run once for each")
    return values[0] if values else None


runs = click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="COMMAND",
    help='A command to follow, such as "train.py --units=64". Repeat it in the order of the runs. '
    "Default: the runs in the settings, else those found in the project.",
)
checkpoint = single(
    "--checkpoint",
    metavar="PATH",
    help="Check the runs' restores against this checkpoint: a prefix, a folder or a file.",
)
tensorflow_version = single(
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
python = single(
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
