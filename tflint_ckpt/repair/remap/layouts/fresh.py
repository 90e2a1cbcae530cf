"""State that no prediction depends on, which a new checkpoint may start afresh."""

import re
import zlib

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.repair.remap.layouts.arrays import constant, sizes
from tflint_ckpt.repair.remap.plan import Copy

_SEED = re.compile(r"seed_generator(_state|(_\d+)?/(state|vars/0))|_random_generator/|_state_var\b")
_CARRIED_STATE = re.compile(r"(^|/)_?states/\d+(/\d+)?/\.ATTRIBUTES/")
_ADAPT_COUNTS = re.compile(r"(^|/)(token_(document_)?counts|num_documents)/\.ATTRIBUTES/")


def is_transient(weight: HeldWeight) -> bool:
    """A metric's result, a random seed, a stateful RNN's memory, or what `adapt` counts with."""
    variable = weight.variable
    forms = (_CARRIED_STATE, _ADAPT_COUNTS)
    return variable.of_metric or _is_seed(variable) or any(f.search(variable.key) for f in forms)


def fresh_copy(weight: HeldWeight) -> Copy | None:
    """The first value of transient state, if its shape is known."""
    variable = weight.variable
    if not is_transient(weight) or not is_known(variable.shape) or variable.dtype == "string":
        return None
    if _is_seed(variable) and sizes(variable) == (2,):
        # Equal seeds would make all dropout layers drop the same units.
        return constant(variable, (zlib.crc32(variable.key.encode()) >> 1, 0), (2,), "a new seed")
    return constant(variable, 0, sizes(variable), "starts at zero")


def _is_seed(variable: Variable) -> bool:
    return bool(_SEED.search(variable.key) or _SEED.search(variable.name))
