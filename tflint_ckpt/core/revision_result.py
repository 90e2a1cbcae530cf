"""What a check against a git revision has compared."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


class Standing(Enum):
    HELD = "held"
    PARTLY_HELD = "partly-held"
    """What is known of it still restores."""
    BROKEN = "broken"
    NOT_COMPARED = "not-compared"


class OldCheckpoint(NamedTuple):
    name: str
    standing: Standing
    reason: str = ""
    """What kept it, or a part of it, from being compared."""


@dataclass(frozen=True)
class RevisionResult:
    revision: str
    """As it was typed."""
    commit: str
    is_affected: bool = False
    """Whether any change can bear on a checkpoint. If not, none is listed."""
    checkpoints: tuple[OldCheckpoint, ...] = ()
