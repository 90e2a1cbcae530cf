"""The variables that only keep the books of training, and what a restore loses of the others."""

from collections.abc import Sequence

from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.events import Assertion, Restore, Train, Transfer
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.routes import VALUE
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.timeline import surely_touched_by


def is_bookkeeping(variable: Variable) -> bool:
    """As a step, a rate or a metric's state. A frozen table is not."""
    is_small = variable.shape == () or variable.of_metric
    return variable.role is Role.COUNTER or (variable.role is Role.OTHER and is_small)


def is_spare_scalar(variable: Variable, run: Run) -> bool:
    """As the best score: trainable by default, but in no layer, and not seen to be trained."""
    path = variable.key.removesuffix(f"/{VALUE}")
    if variable.shape != () or path == variable.key or "/" in path:
        return False
    return variable.serial not in surely_touched_by(run.events, Train)


def restores_all(difference: Difference) -> bool:
    """Whether the restore passes, and uses all that was saved but an optimizer's state."""
    return not difference.fails and all(map(follows, difference.unused))


def asserts(transfer: Transfer, verdicts: Sequence[Verdict]) -> bool:
    """Whether this restore, or one of this save, insists on a value for each of its variables."""
    readers = (v.restore for v in verdicts if v.source and v.source.save is transfer)
    restores = [transfer] if isinstance(transfer, Restore) else readers
    return any(c.assertion is not Assertion.NONTRIVIAL for each in restores for c in each.checks)
