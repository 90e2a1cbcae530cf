"""The variables that only keep the books of training, and what a restore loses of the others."""

from collections.abc import Sequence

from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.events import Assertion, Restore, Transfer
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.restore.causes.evidence import follows
from tflint_ckpt.restore.matching.difference import Difference


def is_bookkeeping(variable: Variable) -> bool:
    """As a step, a rate or a metric's state. A frozen table is not."""
    is_small = variable.shape == () or variable.of_metric
    return variable.role is Role.COUNTER or (variable.role is Role.OTHER and is_small)


def restores_all(difference: Difference) -> bool:
    """Whether the restore passes, and uses all that was saved but an optimizer's state."""
    return not difference.fails and all(map(follows, difference.unused))


def asserts(transfer: Transfer, verdicts: Sequence[Verdict]) -> bool:
    """Whether this restore, or one of this save, insists on a value for each of its variables."""
    readers = (v.restore for v in verdicts if v.source and v.source.save is transfer)
    restores = [transfer] if isinstance(transfer, Restore) else readers
    return any(c.assertion is not Assertion.NONTRIVIAL for each in restores for c in each.checks)
