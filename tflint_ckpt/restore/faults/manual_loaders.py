"""Hand-written loaders that look into a checkpoint and then take nothing from it."""

from collections.abc import Iterator

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assign, CheckpointRead, Train, Use
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.causes.diagnose import diagnose
from tflint_ckpt.restore.causes.evidence import RENAMINGS, Diagnosis, Evidence
from tflint_ckpt.restore.faults.fault import Fault, left_at_initial_values
from tflint_ckpt.restore.matching.difference import compare
from tflint_ckpt.restore.timeline import ancestors, descendants, surely_touched_by, touched_by


def loaders_that_take_nothing(run: Run) -> Iterator[Fault]:
    """With no restore at all, the run goes on to use the weights that the checkpoint holds."""
    lookups = [event for event in run.events if isinstance(event, CheckpointRead)]
    if not lookups or run.restores or run.gaps or any(map(_takes_weights, lookups)):
        return
    lookup = lookups[0]
    filled = touched_by(run.events, Assign)
    if filled is None or any(isinstance(event, Train) for event in ancestors(lookup)):
        return
    later = descendants(run.events, lookup)
    read = surely_touched_by(later, Use) - filled
    unrestored = tuple(v for v in run.made if v.certain and v.is_model_state and v.serial in read)
    trains = any(isinstance(event, Train) for event in later)
    if unrestored and (diagnosis := _why_skipped(unrestored, lookup.stored, trains=trains)):
        yield left_at_initial_values(lookup.location, unrestored, diagnosis)


def _takes_weights(lookup: CheckpointRead) -> bool:
    if lookup.key is None:
        return False
    variable = lookup.stored.by_key.get(lookup.key)
    return variable is None or variable.is_model_state


def _why_skipped(
    unrestored: tuple[Variable, ...], stored: Inventory, *, trains: bool
) -> Diagnosis | None:
    difference = compare(Inventory(unrestored), stored)
    if difference.fails:
        diagnosis = diagnose(Evidence(difference))
        return diagnosis.as_skipped() if diagnosis.cause in RENAMINGS else None
    if trains:
        return None
    return Diagnosis(
        Cause.SAVER_SCOPE,
        "the checkpoint holds them, and the loader selects none",
        "compare the checkpoint's keys with v.op.name; v.name ends in :0",
    )
