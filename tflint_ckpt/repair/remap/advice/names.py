"""Advice between two name-based sides, whose inventories tell all that a file would."""

from pathlib import Path

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side, restoring_side
from tflint_ckpt.cache.runs import RunCache
from tflint_ckpt.checkpoints import read_exact
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.remap.advice.spelling import (
    FOLDER,
    can_be_typed,
    files_command,
    run_command,
    written_at,
)
from tflint_ckpt.repair.remap.by_name import CONVERTIBLE, derived_plan, given_plan
from tflint_ckpt.repair.remap.plan import CannotRemap, Plan
from tflint_ckpt.restore.causes.evidence import RENAMINGS
from tflint_ckpt.restore.matching.difference import Difference, compare

CURABLE = (*RENAMINGS, Cause.EMA, Cause.DTYPE, Cause.OPTIMIZER_STATE)


def command_for_sides(saved: Side, restored: Side, project: Project | None) -> str | None:
    difference = compare(restored.inventory, saved.inventory)
    root = project.root if project else Path.cwd().resolve()
    path = written_at(saved.transfer) if saved.run else if_convertible(root, saved.label)
    if project and restored.run:
        return command_for_run(project, restored.run, difference, path, RunCache())
    if not _cures(restored.inventory, difference):
        return None
    return files_command(root, path, restored.location.path)


def command_for_run(
    project: Project,
    run: Run,
    difference: Difference,
    path: str | None,
    cache: RunCache,
    *,
    confirmed: bool = False,
) -> str | None:
    command = run.shown or run.command
    if not can_be_typed(project, run):
        return None
    if command != run.command:
        # The advice has only the words that may be shown, and must hold with those.
        run = Runner(project, cache).run(command, run.overrides)
        if not run.made:
            return None
    side = restoring_side(run, command.script)
    if side.matching is not Matching.NAME or not _cures(
        side.inventory, difference, confirmed=confirmed
    ):
        return None
    return run_command(project, path, run, FOLDER)


def if_convertible(root: Path, path: str) -> str | None:
    """A lock, a graph or a SavedModel only describes a checkpoint that the user may have."""
    checkpoint = read_exact(str(root / path))
    return path if checkpoint and checkpoint.format in CONVERTIBLE else None


def _cures(asked: Inventory, difference: Difference, *, confirmed: bool = False) -> bool:
    """Whether the checkpoint that is made for `asked` surely restores where this one fails.

    With `confirmed`, the user passes the map that `remap` offers.
    """
    saved = difference.saved
    if difference.loader.matching is not Matching.NAME or asked.gaps or saved.gaps:
        return False
    if not all(variable.certain for variable in saved.variables):
        return False
    stored = Inventory(tuple(stored_variable(v.key, v.shape, v.dtype) for v in saved.variables))
    try:
        plan = _confirmed_plan(asked, stored) if confirmed else derived_plan(asked, stored)
    except UsageError:
        return False
    after = compare(difference.wanted, plan.inventory)
    return all(copy.is_sure for copy in plan.copies) and not (after.fails or after.unsure)


def _confirmed_plan(asked: Inventory, stored: Inventory) -> Plan:
    try:
        return derived_plan(asked, stored)
    except CannotRemap as refusal:
        if refusal.key_map is None:
            raise
        return given_plan(asked, stored, [refusal.key_map])
