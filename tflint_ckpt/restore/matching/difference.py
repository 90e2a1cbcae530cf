"""How the variables that a restore asks for fare against those that were saved."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from tflint_ckpt.core.events import Matching, Restore
from tflint_ckpt.core.inventory import Gap, Inventory, Naming, Role, Variable
from tflint_ckpt.core.shape import conflict, is_known, sizes_of
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.restore.matching.layouts import LAYOUTS
from tflint_ckpt.restore.matching.sameness import Relation, Sameness

_NUMBER = re.compile(r"_\d+(?=/|$)")
_POSITION = re.compile(r"(?:(?<=[/-])|^)\d+(?=/)")

_SAME_DTYPE = "a weight whose dtype is not known has the same one on both sides"


class Loader(NamedTuple):
    matching: Matching = Matching.NAME
    skip_mismatch: bool = False
    skips_nothing: bool = False
    """Count what it would skip as missing, in order to explain it."""

    @classmethod
    def of(cls, restore: Restore) -> "Loader":
        return cls(restore.matching, restore.skip_mismatch)

    @property
    def checks_dtype(self) -> bool:
        """Keras converts what it reads from its own files."""
        return self.matching in (Matching.NAME, Matching.OBJECT)


SAVER = Loader()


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
    skipped: tuple[Variable, ...] = ()
    """Those that get no value, and raise nothing."""
    surplus: tuple[Variable, ...] = ()
    """Saved variables that raise because nothing takes them."""
    loader: Loader = SAVER
    unmeasured: tuple[Pair, ...] = ()
    """Those that find their key, but whose shapes are not proved equal."""
    open_gaps: tuple[Gap, ...] = ()
    """The gaps that are not the same on both sides."""
    assumes: tuple[str, ...] = ()
    """What it takes for the unknown parts to be the same."""

    def without_skipping(self) -> "Difference":
        """The same, were the loader to skip nothing."""
        return compare(self.wanted, self.saved, Loader(self.loader.matching, skips_nothing=True))

    @property
    def failing(self) -> list[Variable]:
        return [*self.missing, *(pair.wanted for pair in (*self.reshaped, *self.retyped))]

    @property
    def fails(self) -> bool:
        return bool(self.missing or self.reshaped or self.retyped)

    @property
    def unused(self) -> list[Variable]:
        """What was saved and is not asked for."""
        taken = {saved.key for _, saved in (*self.matched, *self.reshaped, *self.retyped)}
        taken |= {variable.key for variable in self.unsure}
        return [variable for variable in self.saved.variables if variable.key not in taken]


@lru_cache(maxsize=2**14)
def unnumbered(key: str) -> str:
    """A key without the numbers that TensorFlow appends to make names unique."""
    return _NUMBER.sub("", key)


def twin_key(variable: Variable) -> object:
    """Equal for a variable and its twin in another instance of the model."""
    return unnumbered(variable.name), sizes_of(variable.shape)


def unnumbered_form(variable: Variable) -> object:
    """Equal for variables that only an automatic number in the key tells apart."""
    return unnumbered(variable.key), sizes_of(variable.shape)


def without_positions(key: str) -> str:
    """A key without the positions by which an object graph or Keras tells layers apart."""
    return _POSITION.sub("", unnumbered(key))


def overlap(ours: Set[str], theirs: Set[str]) -> float:
    """The share of all the keys that both sides have."""
    return len(ours & theirs) / (len(ours | theirs) or 1)


def compare(
    wanted: Inventory, saved: Inventory, loader: Loader = SAVER, relation: Relation = Relation.NONE
) -> Difference:
    same = Sameness(wanted, saved, loader.matching, relation)
    sides, (wanted, saved) = (wanted, saved), (same.wanted, same.saved)
    by_order = loader.matching is Matching.ORDER and wanted.is_ordered and saved.is_ordered

    def is_certain(variable: Variable) -> bool:
        return by_order or variable.certain

    layout = LAYOUTS[loader.matching](wanted, saved)
    matched, reshaped, retyped = list[Pair](), list[Pair](), list[Pair]()
    missing, skipped, unsure = list[Variable](), list[Variable](), list[Variable]()
    doubtful = {unnumbered(v.key) for v in saved.variables if not v.certain}
    patterns = [key for key in doubtful if HOLE in key]
    is_whole = not layout.positional or all(
        not each.gaps and all(map(is_certain, each.variables)) for each in (wanted, saved)
    )
    positions_unknown = not is_whole and not _is_in_line(wanted, saved, layout.found, same)
    for variable in wanted.variables:
        passed_over = loader.skip_mismatch and variable.key in layout.uneven
        found = None if passed_over else layout.found.get(variable.key)
        is_placed = (layout.positional and is_whole) or (
            is_settled(variable, wanted) and (not found or is_settled(found, saved))
        )
        if variable.role is Role.SLOT and wanted.of_optimizers:
            # It is assumed to fit. It counts as matched where it does, so that it is not unused.
            matched += [Pair(variable, found)] if found else []
        elif positions_unknown or not (is_placed or (found and same.places(variable, found))):
            unsure.append(variable)
        elif (
            found and not (is_certain(variable) and is_whole) and _clashes(variable, found, loader)
        ):
            # It fails only if it exists.
            unsure.append(variable)
        elif found is None:
            stem = unnumbered(variable.key)
            is_hidden = saved.gaps and not (variable.is_model_state and saved.hides_only_slots)
            is_open = is_hidden or variable.key in layout.unsure
            is_open = is_open or (variable.role is Role.SLOT and bool(saved.of_optimizers))
            if is_open or stem in doubtful or any(may_equal(stem, p) for p in patterns):
                unsure.append(variable)
            else:
                lenient = loader.skip_mismatch or variable.key in layout.optional
                (skipped if lenient else missing).append(variable)
        elif conflict(variable.shape, found.shape):
            reshaped.append(Pair(variable, found))
        elif loader.checks_dtype and None not in (variable.dtype, found.dtype):
            (matched if variable.dtype == found.dtype else retyped).append(Pair(variable, found))
        else:
            matched.append(Pair(variable, found))
    if loader.skip_mismatch:
        skipped, reshaped = skipped + [pair.wanted for pair in reshaped], []
    surplus = () if unsure or wanted.gaps or loader.skip_mismatch else layout.surplus
    sealed = filter(same.is_accounted_for, sides[0].variables)
    paired = (*matched, *(Pair(v, sides[1].by_key.get(v.key, v)) for v in sealed))
    outcomes = paired, tuple(missing), tuple(reshaped), tuple(retyped), tuple(unsure)
    judged = (p for p in matched if not (p.wanted.role is Role.SLOT and wanted.of_optimizers))
    vague = (pair for pair in judged if not all(is_known(each.shape) for each in pair))
    unknowns = tuple(pair for pair in vague if not same.shapes(*pair)), same.open_gaps
    weights = (pair for pair in matched if pair.wanted.is_model_state)
    if loader.checks_dtype and any(None in (a.dtype, b.dtype) for a, b in weights):
        same.assumed.add(_SAME_DTYPE)
    difference = Difference(
        *(*sides, *outcomes, tuple(skipped), surplus, loader, *unknowns),
        assumes=tuple(sorted(same.assumed)),
    )
    if loader.skips_nothing:
        absent = (*missing, *(v for v in skipped if v.role not in (Role.SLOT, Role.COUNTER)))
        return replace(difference, missing=absent, skipped=())
    return difference


def _clashes(wanted: Variable, saved: Variable, loader: Loader) -> bool:
    dtypes = {wanted.dtype, saved.dtype} - {None}
    return conflict(wanted.shape, saved.shape) or (loader.checks_dtype and len(dtypes) > 1)


def _is_in_line(
    wanted: Inventory, saved: Inventory, found: Mapping[str, Variable], same: Sameness
) -> bool:
    """Whether all that may move a position is the same on both sides."""
    pairs = [(v, found.get(v.key)) for v in wanted.variables if not v.certain]
    taken = {variable.key for variable in found.values()}
    spare = (v for v in saved.variables if not v.certain and v.key not in taken)
    return (
        not same.open_gaps
        and all(theirs and same.places(ours, theirs) for ours, theirs in pairs)
        and not any(variable.is_model_state for variable in spare)
    )


def is_settled(variable: Variable, inventory: Inventory) -> bool:
    """Code that was not followed may have used up automatic numbers."""
    is_of_layer = all(name.naming is Naming.LAYER for name in variable.auto_names)
    is_apart = variable.is_model_state and is_of_layer and inventory.hides_only_slots
    return variable.certain and (is_apart or not (inventory.gaps and variable.auto_names))
