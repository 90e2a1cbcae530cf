"""Making users' text safe to print, and colouring it."""

import re
import unicodedata
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.text import display, without_credentials

_LOG_COMMAND = re.compile(r"^\s*:(?=:)|##(?=(?:vso|teamcity)?\[)", re.M)


class Style(Enum):
    BOLD = "1"
    RED = "1;31"
    GREEN = "1;32"
    YELLOW = "1;33"
    BLUE = "1;34"
    CYAN = "1;36"


class Styler(NamedTuple):
    """Writes escaped text, in colour when that is on."""

    colour: bool = False

    def __call__(self, text: str, style: Style) -> str:
        text = printable(text)
        return f"\x1b[{style.value}m{text}\x1b[0m" if self.colour else text


def printable(text: str) -> str:
    """`text` on one line, without credentials, and with nothing that a terminal would act on."""
    text = without_credentials(display(text))
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def escape_ci_commands(text: str) -> str:
    """Lines that a CI runner, reading its own log, will not take for commands."""
    return _LOG_COMMAND.sub(r"\g<0>\\", text)


def width(text: str) -> int:
    """The cells that printable text takes."""
    spacing = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
