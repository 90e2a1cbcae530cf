"""Hand-written loaders that look into a checkpoint and then take nothing from it."""

from collections.abc import Iterator

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assign, Peek, Train, Use
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.diagnose import diagnose
from tflint_ckpt.restore.evidence import RENAMINGS, Diagnosis, Evidence
from tflint_ckpt.restore.faults import Fault, runs_cold
from tflint_ckpt.restore.match import compare
from tflint_ckpt.restore.timeline import ancestors, descendants, surely_touched_by, touched_by


def idle_loaders(run: Run) -> Iterator[Fault]:
    """With no restore at all, the run goes on to use the weights that the checkpoint holds."""
    peeks = [event for event in run.events if isinstance(event, Peek)]
    if not peeks or run.restores or run.gaps or any(map(_takes_weights, peeks)):
        return
    peek = peeks[0]
    filled = touched_by(run.events, Assign)
    if filled is None or any(isinstance(event, Train) for event in ancestors(peek)):
        return
    later = descendants(run.events, peek)
    read = surely_touched_by(later, Use) - filled
    cold = tuple(v for v in run.made if v.certain and v.is_model_state and v.identity in read)
    trains = any(isinstance(event, Train) for event in later)
    if cold and (diagnosis := _why_skipped(cold, peek.stored, trains=trains)):
        yield runs_cold(peek.location, cold, diagnosis)


def _takes_weights(peek: Peek) -> bool:
    if peek.key is None:
        return False
    variable = peek.stored.by_key.get(peek.key)
    return variable is None or variable.is_model_state


def _why_skipped(
    cold: tuple[Variable, ...], stored: Inventory, *, trains: bool
) -> Diagnosis | None:
    difference = compare(Inventory(cold), stored)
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
