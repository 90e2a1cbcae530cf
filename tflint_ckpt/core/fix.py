"""Changes to source that resolve a finding."""

from dataclasses import dataclass
from typing import NamedTuple

from tflint_ckpt.core.location import Location


class Edit(NamedTuple):
    location: Location
    """What is replaced; empty for an insertion."""
    text: str
    """Its lines end in `\\n`, whatever the file's do."""


@dataclass(frozen=True)
class Fix:
    title: str
    edit: Edit
    safe: bool
    """Whether every checkpoint key stays as it is."""
