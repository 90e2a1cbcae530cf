"""Two inventories, side by side."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.inventory import Variable


class Fit(Enum):
    MATCHED = "matched"
    MISSING = "missing"
    RESHAPED = "reshaped"
    RETYPED = "retyped"
    UNSURE = "unsure"
    UNUSED = "unused"


class ComparedKey(NamedTuple):
    """A key of either side."""

    key: str
    fit: Fit
    saved: Variable | None
    restored: Variable | None


@dataclass(frozen=True)
class Comparison:
    saved: str
    """What the saved side is, in words."""
    restored: str
    entries: tuple[ComparedKey, ...]
    caveats: tuple[str, ...] = ()
    """What a comparison of keys cannot tell about these two."""
