"""What is said of the edit behind a break."""

from collections import Counter
from dataclasses import dataclass

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.matching.difference import Difference

KEEP_NAME, KEEP_SIZE = "keep the old name", "keep the old size"


@dataclass(frozen=True, kw_only=True)
class Culprit:
    location: Location
    change: str
    """A clause, such as "`units` was 64, is 128"."""
    remedy: str = ""
    """Empty where the change suggests none."""
    is_shown: bool = True
    """False for the likeliest of several edits, where no trial could tell them apart."""
    elsewhere: tuple[Location, ...] = ()
    """The other places of the same edit."""
    share: tuple[Fault, Difference] | None = None
    """What it does by itself, where several edits break one checkpoint."""


def has_the_old_shapes(difference: Difference) -> bool:
    """So a new word is a name, and not a class or an option, as `GRU` for `LSTM` is."""
    old, new = (
        Counter(sizes_of(variable.shape) for variable in side.variables if variable.is_model_state)
        for side in (difference.saved, difference.wanted)
    )
    return old == new
