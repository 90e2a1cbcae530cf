"""The inventory that a source contributes to a comparison."""

from dataclasses import dataclass

from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching, Purpose, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run

BY_NAME = "by variable name"
BY_OBJECT = "by attribute path from a root object"
BY_ORDER = "by the order of layers"
BY_LAYER_PATH = "by Keras 3 layer path"

_KERAS_RULES = {
    Format.KERAS_H5: BY_ORDER,
    Format.KERAS_WEIGHTS: BY_LAYER_PATH,
    Format.KERAS_ARCHIVE: BY_LAYER_PATH,
}


@dataclass(frozen=True)
class Side:
    label: str
    kind: str
    """What it is, in words."""
    location: Location
    inventory: Inventory
    rule: str
    """How its entries find their variables."""
    run: Run | None = None
    transfer: Transfer | None = None


def file_side(checkpoint: Checkpoint) -> Side:
    rule = _KERAS_RULES.get(checkpoint.format, BY_NAME if checkpoint.by_name else BY_OBJECT)
    path = checkpoint.path
    return Side(path, checkpoint.format.value, Location(path), checkpoint.inventory, rule)


def saving_side(run: Run, script: str) -> Side:
    return _run_side(run, script, _last_save(run) or _main_restore(run))


def restoring_side(run: Run, script: str) -> Side:
    return _run_side(run, script, _main_restore(run) or _last_save(run))


def _last_save(run: Run) -> Save | None:
    return next(reversed(run.saves), None)


def _main_restore(run: Run) -> Restore | None:
    def weight(restore: Restore) -> tuple[bool, int]:
        return restore.purpose is not Purpose.WARM_START, len(restore.inventory.variables)

    return max(run.restores, key=weight, default=None)


def _run_side(run: Run, script: str, transfer: Transfer | None) -> Side:
    if transfer is not None:
        kind = f"{'save' if isinstance(transfer, Save) else 'restore'} at {transfer.location}"
        rule = BY_NAME if transfer.matching is Matching.NAME else BY_OBJECT
        return Side(run.label, kind, transfer.location, transfer.inventory, rule, run, transfer)
    variables = tuple({v.key: v for v in run.made if not v.local}.values())
    gaps = (*run.gaps, *filter(None, [run.stopped]))
    if not variables:
        problem = f"; {gaps[-1].location}: {gaps[-1].message}" if gaps else ""
        raise UsageError(f"run '{run.label}' creates no variable that could be followed{problem}")
    kind = "its graph, since it neither saves nor restores"
    return Side(run.label, kind, Location(script), Inventory(variables, gaps), BY_NAME, run)
