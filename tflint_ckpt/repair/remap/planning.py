"""From a checkpoint and the code that is to read it, to all that the new file will hold."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflint_ckpt.analysis.outlines import OutlinedSide
from tflint_ckpt.analysis.sides import file_side
from tflint_ckpt.checkpoints.outlines import outline_of
from tflint_ckpt.checkpoints.values import read_documents
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.repair.keymap import KeyMap
from tflint_ckpt.repair.remap.by_name import plan_by_name
from tflint_ckpt.repair.remap.by_outline import Planner
from tflint_ckpt.repair.remap.old_code import as_the_code_has_it
from tflint_ckpt.repair.remap.plan import CannotRemap, Plan, plan_under_one
from tflint_ckpt.repair.remap.shared_layers import without_repeats
from tflint_ckpt.repair.remap.whole import ModelLoad, WholeConverter
from tflint_ckpt.restore.matching.difference import Loader, compare


class NothingToRemap(UsageError):
    """The file loads as it is."""


class Conversion(NamedTuple):
    plan: Plan
    outline: Outline
    documents: Mapping[str, bytes] = {}


def plan_conversion(
    checkpoint: Checkpoint,
    restored: OutlinedSide,
    old_code: Outline | None,
    maps: Sequence[KeyMap] | None,
    allowed: Sequence[str] = (),
    *,
    reads_values: bool = False,
) -> Conversion:
    """For code that builds its own model. Only a plan that `reads_values` may be written."""
    side = restored.side
    nothing = NothingToRemap(f"there is nothing to remap: {side.label} needs no key changed")
    if checkpoint.matching is side.matching is Matching.NAME and not old_code:
        plan = plan_by_name(checkpoint.inventory, side, maps, allowed)
        if not any(copy.changes for copy in plan.copies):
            raise nothing
        return Conversion(plan, Outline(weights=tuple(map(HeldWeight, plan.inventory.variables))))
    old = outline_of(checkpoint)
    old = as_the_code_has_it(old, old_code, checkpoint) if old_code else old
    old = without_repeats(old, restored.outline, checkpoint, reads_values=reads_values)
    planner = Planner.of((old, restored.outline), file_side(checkpoint), side, allowed)
    as_it_is = _as_it_loads(checkpoint, restored)
    may_fit = as_it_is and not _is_of_another_release(old, restored.outline)
    try:
        plan = plan_under_one(maps or [], planner.plan)
    except CannotRemap as refusal:
        # A doubt does not matter if the user's answer would be to keep the file as it is.
        if may_fit and refusal.key_map and _agrees(planner.plan(refusal.key_map), as_it_is):
            raise nothing from None
        raise
    if may_fit and _agrees(plan, as_it_is):
        raise nothing
    is_archive = restored.format is Format.KERAS_ARCHIVE
    return Conversion(plan, restored.outline, read_documents(checkpoint) if is_archive else {})


def plan_whole(
    checkpoint: Checkpoint,
    load: ModelLoad,
    old_code: Outline | None,
    renames: Mapping[str, str],
    allowed: Sequence[str] = (),
) -> Conversion:
    """For a `load_model`."""
    old = outline_of(checkpoint)
    old = as_the_code_has_it(old, old_code, checkpoint) if old_code else old
    return Conversion(*WholeConverter(checkpoint, old, load, renames, allowed).convert())


def _as_it_loads(checkpoint: Checkpoint, restored: OutlinedSide) -> dict[str, str]:
    """The saved key that each variable gets from the file, if it can be loaded as it is."""
    if checkpoint.format is not restored.format:
        return {}
    side = restored.side
    difference = compare(side.inventory, checkpoint.inventory, Loader(side.matching))
    is_loaded = not (difference.fails or difference.surplus)
    return {wanted.key: saved.key for wanted, saved in difference.matched} if is_loaded else {}


def _is_of_another_release(old: Outline, new: Outline) -> bool:
    """A file that does not tell its release is most likely of Keras 2."""
    was, now = ({each.keras for each in side.walk()} - {None} for side in (old, new))
    return bool(now) and (was or {2}) != now


def _agrees(plan: Plan, loaded: Mapping[str, str]) -> bool:
    """Whether the weights that come from the file are the same either way."""
    are_paired = all(pair.old for pair in plan.pairs)
    weights = (copy for copy in plan.copies if copy.evidence)
    return are_paired and all(not c.make and loaded.get(c.key) == c.source.key for c in weights)
