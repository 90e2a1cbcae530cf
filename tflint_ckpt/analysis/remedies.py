"""What a user can do to get a verdict on a restore that has none."""

from tflint_ckpt.analysis.pairing import NO_SAVE
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import ADVICE
from tflint_ckpt.core.diagnostic import Remedy, Status
from tflint_ckpt.core.events import Purpose
from tflint_ckpt.core.shape import is_known


def remedy(verdict: Verdict) -> Remedy | None:
    if verdict.status is not Status.UNVERIFIED:
        return None
    restore, source = verdict.restore, verdict.source
    if ADVICE in verdict.gaps[0].message:
        return Remedy.VERSION
    if is_from_outside(verdict):
        return Remedy.CHECKPOINT
    if source is None and verdict.gaps != restore.inventory.gaps:
        return Remedy.RUN
    is_unknown = (restore.inventory.gaps, restore.doubts) != ((), ()) or not all(
        each.certain and is_known(each.shape) for each in restore.inventory.variables
    )
    return Remedy.TRACE if is_unknown or (source and source.file) else Remedy.CHECKPOINT


def is_from_outside(verdict: Verdict) -> bool:
    """Whether all that it lacks is its file, which no run is known to save."""
    gaps, restore = verdict.gaps, verdict.restore
    if restore.purpose is Purpose.RESUME:
        return False
    is_unknown = restore.lacks_model and gaps == restore.inventory.gaps
    return is_unknown or any(gap.message.startswith(NO_SAVE) for gap in gaps[:1])
