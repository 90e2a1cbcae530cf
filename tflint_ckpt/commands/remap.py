"""`remap`: a copy of a checkpoint that fits other code."""

import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from tflint_ckpt.analysis.outlines import OutlinedSide
from tflint_ckpt.analysis.sides import file_side
from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.checkpoints.outlines import outline_of
from tflint_ckpt.checkpoints.values import open_values, read_documents
from tflint_ckpt.commands.sources import open_old_code, open_restored
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.discovery.checkpoint_files import is_file_source, is_lock
from tflint_ckpt.repair.keymap import KeyMap, read_maps
from tflint_ckpt.repair.remap.by_name import plan_by_name
from tflint_ckpt.repair.remap.by_outline import Planner
from tflint_ckpt.repair.remap.old_code import as_the_code_has_it
from tflint_ckpt.repair.remap.output import output_path
from tflint_ckpt.repair.remap.plan import CannotRemap, Plan, plan_under_one
from tflint_ckpt.repair.remap.shared_layers import without_repeats
from tflint_ckpt.repair.remap.summary import summary
from tflint_ckpt.repair.remap.whole import ModelLoad, WholeConverter, WholeModel
from tflint_ckpt.repair.remap.writing import tensors_of, write
from tflint_ckpt.restore.matching.difference import Loader, compare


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


class _Conversion(NamedTuple):
    plan: Plan
    outline: Outline
    documents: Mapping[str, bytes] = {}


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
        plan, outline, documents = (
            _whole(request, checkpoint, load, maps or [])
            if load
            else _conversion(request, checkpoint, restored, maps)
        )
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
    request: RemapRequest, checkpoint: Checkpoint, restored: OutlinedSide, maps: list[KeyMap] | None
) -> _Conversion:
    side, old_code = restored.side, _old_code(request)
    nothing = UsageError(f"there is nothing to remap: {side.label} needs no key changed")
    if checkpoint.matching is side.matching is Matching.NAME and not old_code:
        plan = plan_by_name(checkpoint.inventory, side, maps, request.allow_missing)
        if not any(copy.changes for copy in plan.copies):
            raise nothing
        return _Conversion(plan, Outline(weights=tuple(map(HeldWeight, plan.inventory.variables))))
    old = outline_of(checkpoint)
    old = as_the_code_has_it(old, old_code, checkpoint) if old_code else old
    old = without_repeats(old, restored.outline, checkpoint)
    planner = Planner.of(
        (old, restored.outline), file_side(checkpoint), side, request.allow_missing
    )
    as_it_is = _as_it_loads(checkpoint, restored)
    try:
        plan = plan_under_one(maps or [], planner.plan)
    except CannotRemap as refusal:
        # A doubt does not matter if the user's answer would be the file as it is.
        if not (refusal.key_map and as_it_is):
            raise
        plan = planner.plan(refusal.key_map)
        if not _agrees(plan, as_it_is):
            raise
        plan = _by_keys(plan, refusal)
    if as_it_is and _agrees(plan, as_it_is) and not _is_of_another_release(old, restored.outline):
        raise nothing
    is_archive = restored.format is Format.KERAS_ARCHIVE
    return _Conversion(plan, restored.outline, read_documents(checkpoint) if is_archive else {})


def _whole(
    request: RemapRequest, checkpoint: Checkpoint, load: ModelLoad, maps: list[KeyMap]
) -> WholeModel:
    if maps[1:]:
        raise UsageError(f"{request.key_map} has {len(maps)} maps; a whole model takes one")
    old, old_code = outline_of(checkpoint), _old_code(request)
    old = as_the_code_has_it(old, old_code, checkpoint) if old_code else old
    renames = maps[0] if maps else {}
    return WholeConverter(checkpoint, old, load, renames, request.allow_missing).convert()


def _old_code(request: RemapRequest) -> Outline | None:
    if request.saved_by is None and request.against is None:
        return None
    command = request.restored if request.saved_by is None else request.saved_by
    if is_file_source(command):
        raise UsageError(f"the old code must be a command such as train.py, and not '{command}'")
    return open_old_code(request.saved, command, request.options, request.against)


def _as_it_loads(checkpoint: Checkpoint, restored: OutlinedSide) -> dict[str, str]:
    """The saved key that each variable gets from the file, if it can be loaded as it is."""
    if checkpoint.format is not restored.format:
        return {}
    side = restored.side
    difference = compare(side.inventory, checkpoint.inventory, Loader(side.matching))
    is_loaded = not (difference.fails or difference.surplus)
    return {wanted.key: saved.key for wanted, saved in difference.matched} if is_loaded else {}


def _by_keys(plan: Plan, doubt: CannotRemap) -> Plan:
    """The plan under a map that the user never gave, since it changes no key."""
    pairs = (pair._replace(evidence="the same keys") for pair in plan.pairs)
    note = "The layers are paired as Keras would load them. If twins have moved, pass --map:"
    notes = (*plan.notes, note, *(f"  {line}" for line in doubt.lines))
    return replace(plan, pairs=tuple(pairs), notes=notes)


def _is_of_another_release(old: Outline, new: Outline) -> bool:
    """A file that does not tell its release is most likely of Keras 2."""
    was, now = ({each.keras for each in side.walk()} - {None} for side in (old, new))
    return bool(now) and (was or {2}) != now


def _agrees(plan: Plan, loaded: Mapping[str, str]) -> bool:
    """Whether the weights that come from the file are the same either way."""
    are_paired = all(pair.old for pair in plan.pairs)
    weights = (copy for copy in plan.copies if copy.evidence)
    return are_paired and all(not c.make and loaded.get(c.key) == c.source.key for c in weights)


@contextmanager
def _interruptible() -> Iterator[None]:
    """A request to end cleans up as Ctrl-C does. One that is ignored, as under nohup, stays so."""
    with ExitStack() as stack:
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
