"""A family of error messages."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.restore.errors.symptoms import Symptom


class ErrorKind(NamedTuple):
    """What a family of messages says. The texts serve where the project tells nothing more."""

    symptom: Symptom
    summary: str
    cause: Cause = Cause.UNKNOWN
    reason: str = ""
    help: str = ""
    in_code: bool = True
    """Whether its key names a variable of the program, as opposed to an entry of the file."""


Templates = Mapping[ErrorKind, Sequence[str]]
