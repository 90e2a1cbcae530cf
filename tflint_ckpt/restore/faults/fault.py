"""A restore that goes wrong in some other way than not fitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.wording import some


class FaultKind(Enum):
    BAD_PATH = auto()
    NEVER_SAVED = auto()
    NOT_RESTORED = auto()
    SWAPPED = auto()
    DISCARDED = auto()
    UNUSED = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    location: Location
    message: str
    diagnosis: Diagnosis
    variables: tuple[Variable, ...] = ()
    proved: bool = False


def left_at_initial_values(
    location: Location, unrestored: Sequence[Variable], diagnosis: Diagnosis
) -> Fault:
    message = f"the model runs with the initial values of {some(v.key for v in unrestored)}"
    return Fault(FaultKind.NOT_RESTORED, location, message, diagnosis, tuple(unrestored))
