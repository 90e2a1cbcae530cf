"""`tflint-ckpt remap`"""

import json
import signal
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import click

from tflint_ckpt.cli import console, options
from tflint_ckpt.report.terminal import printable


@click.command()
@click.argument("saved")
@click.argument("restored")
@options.single(
    "--output",
    required=True,
    metavar="PATH",
    help="The prefix of the new checkpoint, or a folder to put it in.",
)
@options.single(
    "--map",
    "key_map",
    metavar="FILE",
    help="Old keys to new keys, as JSON. Default: derive them.",
)
@click.option("--dry-run", is_flag=True, help="Print the plan, and write nothing.")
@options.single(
    "--python",
    metavar="PYTHON",
    help="The interpreter or environment whose TensorFlow writes. Default: the active one.",
)
@options.tensorflow_version
@options.import_path
@options.no_cache
def remap(
    saved: str,
    restored: str,
    output: str,
    key_map: str | None,
    dry_run: bool,
    python: str | None,
    tensorflow_version: str | None,
    import_path: tuple[str, ...],
    no_cache: bool,
) -> None:
    """Write a copy of a checkpoint that fits other code.

    SAVED is a name-based checkpoint, which is left as it is. RESTORED is a command in quotes, such
    as "predict.py --units=64", or a checkpoint or graph file with the keys that are wanted.
    """
    from tflint_ckpt.commands.diff import plan_remap
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.repair.remap.output import output_prefix
    from tflint_ckpt.repair.remap.plan import Unfit
    from tflint_ckpt.repair.remap.summary import summary
    from tflint_ckpt.repair.remap.writing import write
    from tflint_ckpt.trace.user_python import find_python

    interpreter = find_python(python)
    overrides = Options(
        tensorflow_version=tensorflow_version, import_path=import_path, no_cache=no_cache
    )
    try:
        source, target, plan = plan_remap(saved, restored, key_map, overrides)
    except Unfit as refusal:
        console.complain(f"cannot remap: {refusal}")
        for line in refusal.lines:
            click.echo(f"  {printable(line)}", err=True)
        if refusal.key_map:
            console.complain("if they are the same, save this map as FILE, and pass --map FILE")
            click.echo(json.dumps(refusal.key_map, indent=2))
        raise click.exceptions.Exit(2) from None
    prefix = output_prefix(output, source)
    _show([f"saved:    {source}", f"restored: {target}", "", *summary(plan)])
    if not dry_run:
        with _interruptible():
            write(plan, source, prefix, interpreter)
    _show([f"{'Would write' if dry_run else 'Wrote'} {prefix}."])


def _show(lines: Iterable[str]) -> None:
    console.show("".join(f"{printable(line)}\n" for line in lines))


@contextmanager
def _interruptible() -> Iterator[None]:
    """A request to end cleans up as Ctrl-C does. One that is ignored, as under nohup, stays so."""
    with ExitStack() as stack:
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
