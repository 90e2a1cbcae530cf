"""Where a value came from, when that is outside the code."""

from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.location import Location


class Source(str, Enum):
    FLAG = "flag"
    """A command-line option or positional argument."""
    ENVIRONMENT = "environment variable"
    CONFIG = "config entry"
    """An entry of a config file, or of a parameter of code that no run reaches."""
    DATA = "data file"
    STORED = "stored entry"
    """An entry that is read back from what training wrote."""
    MODE = "mode"
    """A parameter such as `is_training`, or an Estimator's mode."""
    GUARD = "guard"
    """A file-exists test on a checkpoint prefix, which is never a file."""


class Origin(NamedTuple):
    """A setting. `name` is spelled as a user would: `--units`, `UNITS`, `model.units`."""

    source: Source
    name: str
    location: Location
    """Where it is defined: the `add_argument` call, or the line of a config file."""

    def __str__(self) -> str:
        return f"{self.name} ({self.location})"


Origins = frozenset[Origin]
NO_ORIGINS: Origins = frozenset()
