"""`remap`: a copy of a checkpoint that fits other code."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.commands.sources import open_sides
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.discovery.checkpoint_files import is_file_source, is_lock
from tflint_ckpt.repair.keymap import read_maps
from tflint_ckpt.repair.remap.by_name import make_plan, require_values
from tflint_ckpt.repair.remap.output import output_path
from tflint_ckpt.repair.remap.plan import CannotRemap
from tflint_ckpt.repair.remap.summary import summary


def remap(
    saved: str,
    restored: str,
    options: Options,
    *,
    output: str,
    key_map: str | None,
    dry_run: bool,
    show: Callable[[Iterable[str]], None],
) -> CannotRemap | None:
    """Show the plan and write the copy, or return the reason why none can fit."""
    if not is_file_source(saved) or is_lock(saved):
        raise UsageError(f"SAVED must be a checkpoint, and '{saved}' holds no values")
    checkpoint = open_checkpoint(saved)
    try:
        require_values(checkpoint)
        maps = None if key_map is None else read_maps(key_map)
        (_, side), _, _ = open_sides(saved, restored, options)
        plan = make_plan(checkpoint.inventory, side, maps)
    except CannotRemap as refusal:
        return refusal
    source, target = checkpoint.path, f"{side.label} ({side.kind})"
    prefix = output_path(output, source, Format.BUNDLE)
    show([f"saved:    {source}", f"restored: {target}", "", *summary(plan)])
    if not dry_run:
        from tflint_ckpt.checkpoints.values import open_values
        from tflint_ckpt.repair.remap.writing import tensors_of, write

        outline = Outline(weights=tuple(map(HeldWeight, plan.inventory.variables)))
        with _interruptible(), open_values(checkpoint) as read:
            write(prefix, Format.BUNDLE, outline, tensors_of(plan.copies, read))
    show([f"{'Would write' if dry_run else 'Wrote'} {prefix}."])
    return None


@contextmanager
def _interruptible() -> Iterator[None]:
    """A request to end cleans up as Ctrl-C does. One that is ignored, as under nohup, stays so."""
    with ExitStack() as stack:
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
