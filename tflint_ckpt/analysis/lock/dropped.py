"""Trained layers of a locked checkpoint that today's code has no place for."""

from tflint_ckpt.analysis.lock.gaps import new_gaps
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Restore, Transfer
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.lock.entries import Basis, LockEntry
from tflint_ckpt.restore.causes.evidence import Diagnosis, follows
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.wording import count, some


def dropped_weights(entry: LockEntry, transfer: Transfer, difference: Difference) -> Fault | None:
    """The restore passes over them in silence, and the model computes something else."""
    # A reader may always have taken only a part of a file.
    if entry.basis is Basis.FILE or isinstance(transfer, Restore) != entry.restored:
        return None
    today = difference.wanted
    dropped = list(filter(_is_of_layer, difference.unused))
    if not dropped or any(new_gaps(entry, today)):
        return None
    # One that is not sure of its key may be the one that takes them.
    if any(v.is_model_state and v.key not in entry.inventory.by_key for v in difference.unsure):
        return None
    patterns = [v.key for v in today.variables if HOLE in v.key]
    dropped = [v for v in dropped if not any(may_equal(v.key, each) for each in patterns)]
    if not dropped:
        return None
    reason = f"the code no longer has {some(v.key for v in dropped)}"
    diagnosis = Diagnosis(Cause.NOT_BUILT, reason, "keep the layer")
    message = f"{count(len(dropped), 'saved weight')} would silently go unused"
    return Fault(FaultKind.UNUSED, transfer.location, message, diagnosis, tuple(dropped))


def _is_of_layer(variable: Variable) -> bool:
    """A scalar, or a graph's variable outside any scope, may have been no part of the model."""
    is_weight = variable.certain and variable.is_model_state and not follows(variable)
    return is_weight and variable.shape != () and "/" in variable.key
