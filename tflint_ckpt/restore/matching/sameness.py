"""Proving that what is not known of two inventories is the same on both sides."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.identity import Identity, Repeats
from tflint_ckpt.core.inventory import Block, Gap, Hides, Inventory, Variable
from tflint_ckpt.core.routes import VALUE
from tflint_ckpt.core.text import HOLE, may_equal

SAME_START = "both runs get the same arguments and data"
ALL_TRACKED = "the layers that are not modelled keep their weights where a checkpoint finds them"
_SAME_STATE = "the optimizer, whose state is not wholly modelled, accepts what the file has for it"


class Relation(Enum):
    """How the makers of two inventories are related."""

    NONE = auto()
    """One is a file or a lock, of which no identity says anything."""
    RUNS = auto()
    COMMAND = auto()
    """One command is run twice, as when a script resumes from its own checkpoint."""
    PROCESS = auto()
    """One run saves, and then restores."""


class Sameness:
    """Its answers hold if `assumed` does, which grows with each answer that needs more."""

    def __init__(
        self, wanted: Inventory, saved: Inventory, matching: Matching, relation: Relation
    ) -> None:
        self._matching, self._relation = matching, relation
        self.assumed: set[str] = set()
        self._sealed = self._equal_places(wanted, saved)
        self.wanted, self.saved = self._narrowed(wanted), self._narrowed(saved)
        """The two, less the gaps that cannot hide a difference in the weights."""
        if wanted.of_optimizers:
            self.assumed.add(_SAME_STATE)
        has_library_code = any(block.hides is Hides.VARIABLES for block in wanted.blocks)
        if self._sealed and has_library_code and matching is Matching.OBJECT:
            self.assumed.add(ALL_TRACKED)

    def _equal_places(self, wanted: Inventory, saved: Inventory) -> tuple[str, ...]:
        theirs = {(seal.place, seal.identity): seal.identity for seal in saved.seals}
        return tuple(
            place
            for place, identity, _ in wanted.seals
            if self._equal(identity, theirs.get((place, identity)))
        )

    def _narrowed(self, inventory: Inventory) -> Inventory:
        closed = set(inventory.of_optimizers)
        if self._matching is Matching.ORDER:
            closed |= inventory.remote
        if self._matching is not Matching.LAYER_NAME:
            open_ = [seal.gaps for seal in inventory.seals if seal.place not in self._sealed]
            closed |= set[Gap]().union(*(seal.gaps for seal in inventory.seals)).difference(*open_)
        kept = (each for each in inventory.variables if not self.is_accounted_for(each))
        narrow = inventory.without(closed)
        return replace(narrow, variables=tuple(kept)) if self._sealed else narrow

    def is_accounted_for(self, variable: Variable) -> bool:
        """A seal's identity takes in the uncertain variables, with their shapes."""
        return not variable.certain and self.is_sealed(variable)

    def is_sealed(self, variable: Variable) -> bool:
        """Whether it lies in an object that both sides put together in the same way."""
        return self._matching is not Matching.LAYER_NAME and variable.key.startswith(self._sealed)

    def _equal(self, ours: Identity | None, theirs: Identity | None) -> bool:
        if ours is None or theirs is None or ours != theirs or not self._repeats(ours):
            return False
        if self._relation is not Relation.PROCESS:
            if not ours.is_traced:
                return False
            self.assumed.update(f"both runs get the same {each}" for each in ours.premises)
        omitted = ours.omissions ^ theirs.omissions
        if self._relation is Relation.RUNS:
            omitted |= {each for each in ours.omissions if each.detail is None}
        self.assumed.update(each.clause for each in omitted)
        return self._relation is not Relation.NONE

    def _repeats(self, identity: Identity | None) -> bool:
        """False only for what is known to differ between the processes."""
        is_steady = identity is None or identity.repeats is Repeats.ALWAYS
        return is_steady or self._relation is Relation.PROCESS

    def _is_replayed(self, ours: int, theirs: int, *identities: Identity | None) -> bool:
        """Whether two things are one step of one command, which does the same each time."""
        if ours != theirs or ours < 0 or not all(map(self._repeats, identities)):
            return False
        if self._relation is Relation.COMMAND:
            self.assumed.add(SAME_START)
        return self._relation in (Relation.COMMAND, Relation.PROCESS)

    def shapes(self, wanted: Variable, saved: Variable) -> bool:
        """Whether two shapes that do not conflict are equal."""
        ours, theirs = wanted.shape, saved.shape
        if ours is None or theirs is None:
            pairs = [(wanted.shape_identity, saved.shape_identity)]
        else:
            dims = zip(ours, theirs, strict=True)
            pairs = [(a.identity, b.identity) for a, b in dims if None in (a.size, b.size)]
        if all(self._equal(*pair) for pair in pairs):
            return True
        return ours == theirs and self._is_replayed(wanted.serial, saved.serial, *dict(pairs))

    def places(self, wanted: Variable, saved: Variable) -> bool:
        """Whether the second exists under the key of the first, whenever that exists."""
        if self.is_sealed(wanted) or (self._is_save_counter(wanted) and saved.certain):
            return True
        is_numbered = wanted.auto_names or saved.auto_names
        has_gaps = self.wanted.gaps or self.saved.gaps
        is_in_step = not (is_numbered and has_gaps) or self._is_in_step(wanted, saved)
        if is_in_step and (
            (wanted.certain and saved.certain) or self._equal(wanted.guard, saved.guard)
        ):
            return True
        has_name = HOLE not in wanted.key or self._relation is Relation.PROCESS
        has_name = has_name or self._is_named_after_a_weight(wanted)
        is_alike = has_name and (wanted.key, wanted.certain) == (saved.key, saved.certain)
        return is_alike and self._is_replayed(wanted.serial, saved.serial, wanted.guard)

    def _is_save_counter(self, variable: Variable) -> bool:
        """It may not exist, but has no other key."""
        return self._matching is Matching.OBJECT and variable.key == f"save_counter/{VALUE}"

    def _is_named_after_a_weight(self, slot: Variable) -> bool:
        """Then the holes in its key are the weight's, and so the same in each run."""
        weights = [v for v in self.wanted.variables if v.is_model_state and HOLE in v.key]
        stem = slot.key.rpartition("/")[0]
        return (
            not slot.is_model_state
            and all(v.guard and self._repeats(v.guard) for v in weights)
            and any(may_equal(v.key, stem) and v.shape == slot.shape for v in weights)
        )

    def _is_in_step(self, wanted: Variable, saved: Variable) -> bool:
        """Code that was not followed may have used up automatic numbers, or the same on both."""
        return self._has_blocks and self._equal(wanted.course, saved.course)

    @cached_property
    def _has_blocks(self) -> bool:
        return all({b.gap for b in each.blocks}.issuperset(each.gaps) for each in self._sides)

    @cached_property
    def open_gaps(self) -> tuple[Gap, ...]:
        """Those that may hide a difference."""
        wanted, saved = self.wanted, self.saved
        if self._relation is Relation.NONE or not self._is_worth_proving():
            return tuple(dict.fromkeys((*wanted.gaps, *saved.gaps)))
        # A file may hold more than is asked for, unless positions count.
        is_subset = self._matching in (Matching.NAME, Matching.OBJECT)
        ours = self._unmatched(wanted, saved, may_add=False)
        theirs = list(self._unmatched(saved, wanted, may_add=is_subset))
        if self._matching is Matching.OBJECT and not wanted.gaps:
            # What the file has at other places is not asked for.
            asked = [seal for seal in saved.seals if self._is_asked_for(seal.place)]
            spare = set[Gap]().union(*(seal.gaps for seal in saved.seals))
            spare = spare.difference(*(s.gaps for s in asked if s.place not in self._sealed))
            theirs = [gap for gap in theirs if gap not in spare]
        return tuple(dict.fromkeys((*ours, *theirs)))

    def _is_asked_for(self, place: str) -> bool:
        return any(variable.key.startswith(place) for variable in self.wanted.variables)

    def _is_worth_proving(self) -> bool:
        """Two sides of which nothing is known are not called verified."""
        is_sealed = bool(self._sealed) or any(
            b.identity and b.hides is Hides.VARIABLES for b in self.wanted.blocks
        )
        return is_sealed or any(variable.is_model_state for variable in self.wanted.variables)

    def _unmatched(self, ours: Inventory, theirs: Inventory, *, may_add: bool) -> Iterator[Gap]:
        by_identity = {block.identity: block.identity for block in theirs.blocks}
        by_number = {block.number: block for block in theirs.blocks}

        def is_matched(block: Block) -> bool:
            if block.hides is Hides.FAILURE:
                return False
            if block.hides is Hides.LIKELY_NOTHING:
                self.assumed.add(f"the call at {block.gap.location} creates no variable")
                return True
            if block.hides is Hides.NOTHING or (may_add and block.hides is not Hides.ANYTHING):
                return True
            if theirs.selection not in ("", ours.selection) and ours is self._sides[0]:
                return False
            is_placed = self._matching is Matching.NAME or block.hides is Hides.REPETITIONS
            if is_placed and self._equal(block.identity, by_identity.get(block.identity)):
                return True
            twin = by_number.get(block.number)
            return bool(twin and self._holds_the_same and self._replays(block, twin))

        failing = {block.gap for block in ours.blocks if not is_matched(block)}
        followed, messages = {b.gap for b in ours.blocks}, {gap.message for gap in theirs.gaps}
        for gap in ours.gaps:
            is_shared = gap.message in messages and self._holds_the_same
            if gap in failing or not (gap in followed or (is_shared and self._is_replayed(0, 0))):
                yield gap

    def _replays(self, ours: Block, theirs: Block) -> bool:
        return self._is_replayed(ours.number, theirs.number, ours.identity)

    @cached_property
    def _holds_the_same(self) -> bool:
        """Whether the known variables show that both sides cover one object of one run."""
        ours, theirs = ([(v.key, v.serial) for v in each.variables] for each in self._sides)
        if self._matching in (Matching.NAME, Matching.OBJECT):
            return bool(ours) and set(ours) <= set(theirs)
        weights = {(v.key, v.serial) for v in self.saved.variables if v.is_model_state}
        return bool(ours) and weights <= set(ours) <= set(theirs)

    @property
    def _sides(self) -> tuple[Inventory, Inventory]:
        return self.wanted, self.saved
