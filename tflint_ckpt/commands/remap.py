"""`remap`: a copy of a checkpoint that fits other code."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from tflint_ckpt.analysis.outlines import OutlinedSide
from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.checkpoints.outlines import outline_of
from tflint_ckpt.checkpoints.values import open_values
from tflint_ckpt.commands.sources import open_old_code, open_restored
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.discovery.checkpoint_files import is_file_source, is_lock
from tflint_ckpt.repair.keymap import KeyMap, read_maps
from tflint_ckpt.repair.remap.output import output_path
from tflint_ckpt.repair.remap.plan import CannotRemap
from tflint_ckpt.repair.remap.planning import Conversion, plan_conversion, plan_whole
from tflint_ckpt.repair.remap.summary import summary
from tflint_ckpt.repair.remap.whole import ModelLoad
from tflint_ckpt.repair.remap.writing import tensors_of, write


@dataclass(frozen=True)
class RemapRequest:
    saved: str
    restored: str
    options: Options
    output: str
    key_map: str | None = None
    saved_by: str | None = None
    against: str | None = None
    allow_missing: Sequence[str] = ()


def remap(
    request: RemapRequest, *, dry_run: bool, show: Callable[[Iterable[str]], None]
) -> CannotRemap | None:
    """Show the plan and write the copy, or return the reason why none can fit."""
    if not is_file_source(request.saved) or is_lock(request.saved):
        raise UsageError(f"SAVED must be a checkpoint, and '{request.saved}' holds no values")
    checkpoint = open_checkpoint(request.saved)
    if checkpoint.format is Format.GRAPH:
        raise UsageError(f"{checkpoint.path} is a graph, which holds no values; name a checkpoint")
    maps = None if request.key_map is None else read_maps(request.key_map)
    restored = _restored(request)
    load = ModelLoad.of(restored)
    restored = replace(restored, format=Format.KERAS_ARCHIVE) if load else restored
    try:
        plan, outline, documents = _conversion(request, checkpoint, restored, load, maps)
    except CannotRemap as refusal:
        return refusal
    output = output_path(request.output, checkpoint.path, restored.format)
    target = f"{restored.side.label} ({restored.side.kind})"
    lines = summary(replace(plan, notes=(*plan.notes, *restored.notes)), in_full=dry_run)
    show([f"saved:    {checkpoint.path}", f"restored: {target}", "", *lines])
    if not dry_run:
        with _interruptible(), open_values(checkpoint) as read:
            write(output, restored.format, outline, tensors_of(plan.copies, read), documents)
    show([f"{'Would write' if dry_run else 'Wrote'} {output}."])
    return None


def _restored(request: RemapRequest) -> OutlinedSide:
    restored = open_restored(request.saved, request.restored, request.output, request.options)
    is_checkpoint = is_file_source(request.restored) and not is_lock(request.restored)
    if is_checkpoint and restored.side.matching is not Matching.NAME:
        return replace(restored, outline=outline_of(open_checkpoint(request.restored)))
    return restored


def _conversion(
    request: RemapRequest,
    checkpoint: Checkpoint,
    restored: OutlinedSide,
    load: ModelLoad | None,
    maps: list[KeyMap] | None,
) -> Conversion:
    if load is None:
        return plan_conversion(
            checkpoint, restored, _old_code(request), maps, request.allow_missing, reads_values=True
        )
    if maps and maps[1:]:
        raise UsageError(f"{request.key_map} has {len(maps)} maps; a whole model takes one")
    renames = maps[0] if maps else {}
    return plan_whole(checkpoint, load, _old_code(request), renames, request.allow_missing)


def _old_code(request: RemapRequest) -> Outline | None:
    if request.saved_by is None and request.against is None:
        return None
    command = request.restored if request.saved_by is None else request.saved_by
    if is_file_source(command):
        raise UsageError(f"the old code must be a command such as train.py, and not '{command}'")
    return open_old_code(request.saved, command, request.options, request.against)


@contextmanager
def _interruptible() -> Iterator[None]:
    """A request to end cleans up as Ctrl-C does. One that is ignored, as under nohup, stays so."""
    with ExitStack() as stack:
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
