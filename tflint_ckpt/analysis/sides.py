"""The inventory that a source contributes to a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching, Purpose, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.restore.matching.difference import overlap

_RULES = {
    Matching.NAME: "by variable name",
    Matching.OBJECT: "by attribute path from a root object",
    Matching.ORDER: "by the order of layers",
    Matching.LAYER_NAME: "by layer name",
    Matching.PATH: "by Keras layer path",
}


@dataclass(frozen=True)
class Side:
    label: str
    kind: str
    """What it is, in words."""
    location: Location
    inventory: Inventory
    matching: Matching
    run: Run | None = None
    transfer: Transfer | None = None

    @property
    def rule(self) -> str:
        return _RULES[self.matching]


def file_side(checkpoint: Checkpoint) -> Side:
    path, kind = checkpoint.path, checkpoint.format.value
    return Side(path, kind, Location(path), checkpoint.inventory, checkpoint.matching)


def lock_sides(entries: Sequence[LockEntry], location: Location) -> list[Side]:
    if not entries:
        raise UsageError(f"{location.path} records no checkpoint")
    return [Side(each.label, "lock", location, each.inventory, each.matching) for each in entries]


def most_alike(saved: Sequence[Side], restored: Sequence[Side]) -> tuple[Side, Side]:
    """The pair with the most keys in common, since a lock holds several checkpoints."""

    def likeness(pair: tuple[Side, Side]) -> float:
        return overlap(*(side.inventory.by_key.keys() for side in pair))

    return max(product(saved, restored), key=likeness)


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


def transfer_side(run: Run, transfer: Transfer) -> Side:
    at, word = transfer.location, {Save: "save", Restore: "restore"}.get(type(transfer), "model")
    kind = f"{word} at {at}"
    return Side(run.label, kind, at, transfer.inventory, transfer.matching, run, transfer)


def _run_side(run: Run, script: str, transfer: Transfer | None) -> Side:
    if transfer is not None:
        return transfer_side(run, transfer)
    graph = run.graph
    if not graph.variables:
        problem = "".join(f"; {gap.location}: {gap.message}" for gap in graph.gaps[-1:])
        raise UsageError(f"run '{run.label}' creates no variable that could be followed{problem}")
    kind = "its graph, since it neither saves nor restores"
    return Side(run.label, kind, Location(script), graph, Matching.NAME, run)
