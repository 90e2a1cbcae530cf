"""Options that several commands share. Most are named after a field of `Options`."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import FAIL_ON

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def single(*names: str, **attributes: Any) -> Decorator:
    """An option that refuses a second value, where click would drop the first in silence."""
    return click.option(*names, multiple=True, callback=_only_value, **attributes)


def _only_value(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    if len(set(values)) > 1 and not context.resilient_parsing:
        given = ", ".join(f"'{value}'" for value in values)
        raise UsageError(f"{option.opts[0]} takes one value, but got {given}; run once for each")
    return values[0] if values else None


def comma_separated(name: str, metavar: str, help: str) -> Decorator:
    """A repeatable option whose values are joined in one list."""
    return click.option(name, multiple=True, metavar=metavar, help=help, callback=_split)


def _split(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    items = [item.strip() for value in values for item in value.split(",") if item.strip()]
    if option.name == "select" and values and not items and not context.resilient_parsing:
        raise UsageError("--select names no rule")
    return items


def formats(*others: str) -> Decorator:
    choice = click.Choice(["text", *others])
    return click.option(
        "--format", "output_format", type=choice, default="text", help="Default: text."
    )


def _group(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda result, add: add(result), reversed(options), command)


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
python = single(
    "--python",
    metavar="PYTHON",
    help="The interpreter or environment whose libraries are read, and that a trace runs in.",
)
analysis = _group(
    single(
        "--tensorflow-version",
        metavar="X.Y",
        help="The version or range that the code runs on. Default: the project's requirements.",
    ),
    single(
        "--keras-version",
        metavar="X.Y",
        help="The same for Keras. Default: the requirements, or those of TensorFlow.",
    ),
    click.option(
        "--import-path",
        multiple=True,
        metavar="DIR",
        help="Another folder to resolve imports from. Repeatable.",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
)
tracing = _group(
    click.option(
        "--trace",
        is_flag=True,
        help="Also execute the runs in real TensorFlow, without training or changing your files.",
    ),
    python,
    click.option(
        "--trace-timeout",
        type=float,
        metavar="SECONDS",
        help="How long the trace of one run may take. Default: 120.",
    ),
    click.option(
        "--trace-unconfined",
        is_flag=True,
        help="Let a traced program change real files, where the system cannot prevent that.",
    ),
)
fail_on = click.option(
    "--fail-on",
    type=click.Choice(list(FAIL_ON)),
    help="The lowest severity that gives exit code 1. Default: warning.",
)
