"""Where a value came from, when that is outside the code."""

import re
from enum import Enum
from functools import lru_cache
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
    ORDER = "order"
    """The order of a set of strings, which differs from one process to the next."""
    HASH = "hash order"
    """The order of a dict in Python 2, which is the same in every process."""
    PICK = "pick"
    """The taking of one entry from a folder's listing. Its name is a `Pick`."""


class Pick(Enum):
    ANY = "any entry"
    FIRST_BY_NAME = "the first name"
    LAST_BY_NAME = "the last name"
    FIRST_BY_KEY = "the least entry"
    LAST_BY_KEY = "the greatest entry"


class Origin(NamedTuple):
    """A setting. `name` is spelled as a user would: `--units`, `UNITS`, `model.units`."""

    source: Source
    name: str
    location: Location
    """Where it is defined: the `add_argument` call, or the line of a config file."""

    def __str__(self) -> str:
        return f"{self.name} ({self.location})"

    @property
    def is_position(self) -> bool:
        """Whether it is an item of `sys.argv`."""
        return self.name.startswith("argv[")

    @property
    def word(self) -> str:
        """What is common to `--num-units`, `NUM_UNITS` and `model.num_units`."""
        if self.source is Source.DATA:
            return self.name
        return self.name.lstrip("-").rpartition(".")[2].replace("-", "_").lower()


Origins = frozenset[Origin]
NO_ORIGINS: Origins = frozenset()


Amount = tuple[object, Origins]
"""A number, or None when it is not known, with its origins."""


class _Quotient(frozenset[Origin]):
    """The origins of `width // heads`, which know its parts until they are joined with others."""

    dividend: Origins
    divisor: Amount


def quotient_origins(dividend: Origins, divisor: Amount) -> Origins:
    """The origins of a division that leaves no remainder."""
    if not divisor[1]:
        return dividend
    origins = _Quotient(dividend | divisor[1])
    origins.dividend, origins.divisor = dividend, divisor
    return origins


def product_origins(a: Amount, b: Amount) -> Origins:
    """`width // heads * heads` does not depend on `heads`."""
    for (_, origins), factor in ((a, b), (b, a)):
        if isinstance(origins, _Quotient) and origins.divisor == factor:
            return origins.dividend
    return a[1] | b[1]


def without_order(origins: Origins) -> Origins:
    return frozenset(o for o in origins if o.source not in (Source.ORDER, Source.HASH))


_PHASE = r"train|training|test|testing|infer|inference|eval|evaluate|predict|predicting"
_MODE = re.compile(
    rf"_*((is|for|in|do|phase)_?)?({_PHASE})(_?(mode|phase))?|mode|phase|forward_only", re.I
)
_MODE_VALUE = re.compile(f"{_PHASE}|val|true|false", re.I)


def names_a_mode(name: str, value: object = None) -> bool:
    """Whether a parameter or setting, by its name and value, tells training from inference."""
    # `mode` also names the kind of padding, pooling and much else.
    return _is_mode_word(name) and (not isinstance(value, str) or bool(_MODE_VALUE.match(value)))


@lru_cache(maxsize=4096)
def _is_mode_word(name: str) -> bool:
    return _MODE.fullmatch(name) is not None
