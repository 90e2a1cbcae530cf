"""Matching by name, as `tf.train.Saver` does."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import conflict, is_known
from tflint_ckpt.core.text import HOLE, may_equal

_NUMBER = re.compile(r"_\d+(?=/|$)")


class Pair(NamedTuple):
    wanted: Variable
    saved: Variable


@dataclass(frozen=True)
class Difference:
    """How a restore fares. Only what is proved is listed as missing, reshaped or retyped."""

    wanted: Inventory
    saved: Inventory
    matched: tuple[Pair, ...]
    missing: tuple[Variable, ...]
    reshaped: tuple[Pair, ...]
    retyped: tuple[Pair, ...]
    unsure: tuple[Variable, ...]
    """Those that may or may not find their key."""

    @property
    def failing(self) -> list[Variable]:
        return [*self.missing, *(pair.wanted for pair in (*self.reshaped, *self.retyped))]

    @property
    def fails(self) -> bool:
        return bool(self.missing or self.reshaped or self.retyped)

    @property
    def unused(self) -> list[Variable]:
        """What was saved and is not asked for."""
        return [v for v in self.saved.variables if v.key not in self.wanted.by_key]

    @property
    def unmeasured(self) -> list[Variable]:
        """Those that find their key, but whose shape is not fully known on both sides."""
        return [a for a, b in self.matched if not (is_known(a.shape) and is_known(b.shape))]


def unnumbered(key: str) -> str:
    """A key without the numbers that TensorFlow appends to make names unique."""
    return _NUMBER.sub("", key)


def compare(wanted: Inventory, saved: Inventory) -> Difference:
    matched, reshaped, retyped = list[Pair](), list[Pair](), list[Pair]()
    missing, unsure = list[Variable](), list[Variable]()
    doubtful = {unnumbered(v.key) for v in saved.variables if not v.certain}
    patterns = [key for key in doubtful if HOLE in key]
    for variable in wanted.variables:
        found = saved.by_key.get(variable.key)
        if not _is_settled(variable, wanted) or (found and not _is_settled(found, saved)):
            unsure.append(variable)
        elif found is None:
            stem = unnumbered(variable.key)
            maybe = stem in doubtful or any(may_equal(stem, pattern) for pattern in patterns)
            (unsure if maybe or saved.gaps else missing).append(variable)
        elif conflict(variable.shape, found.shape):
            reshaped.append(Pair(variable, found))
        elif variable.dtype and found.dtype and variable.dtype != found.dtype:
            retyped.append(Pair(variable, found))
        else:
            matched.append(Pair(variable, found))
    return Difference(
        wanted,
        saved,
        tuple(matched),
        tuple(missing),
        tuple(reshaped),
        tuple(retyped),
        tuple(unsure),
    )


def _is_settled(variable: Variable, inventory: Inventory) -> bool:
    """Code that was not followed may have used up automatic numbers."""
    return variable.certain and not (inventory.gaps and variable.auto_names)
