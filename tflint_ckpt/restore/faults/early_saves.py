"""Checkpoints that are written before the training which they are meant to keep."""

from collections.abc import Sequence

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Save, Train
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.timeline import ancestors, descendants, surely_touched_by


def saved_before_training(run: Run, save: Save, saving: Run) -> Fault | None:
    """`run` only infers, from the file of a run that saves nothing once it has trained."""
    if saving.gaps or saving.stopped or saving.cutoff or any(s.repeats for s in saving.saves):
        return None
    if any(isinstance(event, Train) for event in run.events):
        return None
    early = [s for s in saving.saves if not any(isinstance(e, Train) for e in ancestors(s))]
    if not early or not all(s in early or _adds_no_step(s, early, saving) for s in saving.saves):
        return None
    steps = [event for event in descendants(saving.events, early[0]) if isinstance(event, Train)]
    trained = surely_touched_by(steps, Train)
    lost = tuple(v for v in save.inventory.variables if v.is_model_state and v.serial in trained)
    if not lost:
        return None
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        "all training comes after the last save",
        "save again when training ends",
        (Related(steps[0].location, "trained here"),),
    )
    message = "the file will hold the weights from before training"
    return Fault(FaultKind.NEVER_SAVED, save.location, message, diagnosis, lost)


def _adds_no_step(save: Save, early: Sequence[Save], saving: Run) -> bool:
    """Whether it stands for the saves of a loop that saves only in its first round."""
    schedule = save.schedule
    if schedule is None or not schedule.is_short:
        return False
    # The user may well train for longer than the defaults do.
    if saving.command.discovered and schedule.counter.origins:
        return False
    is_first_only = set(schedule.due_steps()) <= set(schedule.counter.steps[:1])
    return is_first_only and any(each.location == save.location for each in early)
