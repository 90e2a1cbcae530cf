"""What the lock holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory

LOCK_FILE = "tflint-ckpt.lock"


class Basis(Enum):
    """Where an entry comes from."""

    RUN = "run"
    """A run that the settings name, or that is discovered."""
    COMMAND = "command"
    """A run from the command line, which a later check has to make up from `settings`."""
    FILE = "file"


class Marks(NamedTuple):
    """What tells a variable from others of its shape, most telling first. Empty where shared."""

    name: str = ""
    bound_to: str = ""
    call: str = ""
    """A digest of the calls that create it."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    basis: Basis
    runs: tuple[str, ...]
    """The name or script of the run that saves it. For a file, those of the runs that read it."""
    checkpoint: str
    """Its name, without the folder."""
    matching: Matching
    inventory: Inventory
    """Its gaps are located at the lock."""
    marks: Mapping[str, Marks] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    """The flags and environment variables that the command set, and that its variables need."""
    skipped: frozenset[str] = frozenset()
    """For a file, the keys that its readers did without when it was locked, as in fine-tuning."""

    @property
    def label(self) -> str:
        if self.basis is Basis.FILE:
            return self.checkpoint
        return f"{self.checkpoint} of {self.runs[0]}"
