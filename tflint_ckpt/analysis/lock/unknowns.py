"""Whether what is not known of a locked checkpoint is still the same. None of it is a proof.

CKP301 warns for:

- An unknown size, when the arithmetic changes, as from `len(vocab) + 1` to `len(vocab) + 2`,
  or another named number takes its place.
- A variable that may exist, when its name or a known size changes, or the count or bound that
  decides on it.
- A layer without a model, when a whole number changes that may size it, the name of a pretrained
  model, or a shape in a subclass's `build`; and when it is removed.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tflint_ckpt.analysis.lock.gaps import (
    gap_kinds,
    new_gaps,
    unmodelled_callees,
    without_new_observers,
)
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Matching, Transfer
from tflint_ckpt.core.examples import OUTSIDE
from tflint_ckpt.core.inventory import Hides, Inventory, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import conflict, format_shape
from tflint_ckpt.core.text import HOLE, display, may_equal
from tflint_ckpt.core.unmodelled_calls import UnmodelledCall
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.lock.unknowns import MAKER, calls_in, unknowns_of
from tflint_ckpt.restore.causes.evidence import Diagnosis, follows
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.difference import Difference, Pair, unnumbered, without_positions
from tflint_ckpt.restore.wording import count, some

_LOG = logging.getLogger("tflint_ckpt")
_LAYER = re.compile(r"layers?\.|\.[A-Z]|conv|dense|connected|linear|norm|embed|attention|rnn")


class _Pairing(NamedTuple):
    kept: list[Pair]
    resized: list[Pair]
    added: list[Variable]
    gone: list[Variable]


def note_other_makers(entries: Iterable[LockEntry]) -> None:
    if any(entry.unknowns.maker not in ("", MAKER) for entry in entries):
        _LOG.warning("another release locked the unknown parts; run `tflint-ckpt lock` again")


def changed_unknowns(
    entry: LockEntry, run: Run, transfer: Transfer, difference: Difference
) -> Fault | None:
    if entry.unknowns.maker != MAKER:
        return None
    return next(_Versions(entry, run, transfer).faults(difference), None)


def has_same_unknowns(entry: LockEntry, transfer: Transfer) -> bool:
    return entry.unknowns.maker != MAKER or entry.unknowns == unknowns_of(transfer.inventory)


def without_respelling(entry: LockEntry, old: Iterable[LockEntry]) -> LockEntry:
    """With the calls as they were locked, where only a position has become a keyword or back."""
    same = (each for each in old if (each.runs, each.checkpoint) == (entry.runs, entry.checkpoint))
    spellings = {_values(call): call for each in same for call in each.unknowns.calls}
    pairs = ((call, spellings.get(_values(call), call)) for call in entry.unknowns.calls)
    calls = {before if call.may_equal(before) else call for call, before in pairs}
    return replace(entry, unknowns=replace(entry.unknowns, calls=tuple(sorted(calls))))


def _values(call: UnmodelledCall) -> Hashable:
    return call.name, *sorted(text for _, text in call.arguments)


class _Versions:
    """The locked inventory and today's."""

    def __init__(self, entry: LockEntry, run: Run, transfer: Transfer) -> None:
        self._entry, self._names = entry, run.size_names
        self._matching, self._transfer = entry.matching, transfer
        self._old = entry.inventory
        self._new = without_new_observers(entry, transfer.inventory)
        self._locked, self._today = entry.unknowns, unknowns_of(transfer.inventory)
        self._has_loop = any(block.hides is Hides.REPETITIONS for block in self._new.blocks)
        self._sees_the_same = set(gap_kinds(self._old.gaps)) == set(gap_kinds(self._new.gaps))
        """Otherwise a gap may hide on one side what the other shows."""

    def faults(self, difference: Difference) -> Iterator[Fault]:
        pairing = self._paired()
        if pairing.resized:
            reason = self._clash(*min(pairing.resized, key=lambda pair: pair.wanted.serial))
            variables = [pair.wanted for pair in pairing.resized]
            yield self._fault(variables, "may not fit", Cause.CONFIG, reason, "keep the old size")
        yield from self._changed_calls()
        if self._sees_the_same and difference.unsure:
            yield from self._other_variables(pairing, {v.key for v in difference.unsure})
            yield from self._changed_guards(pairing.kept)
        if not pairing.added:
            yield from self._removed_calls()

    def _paired(self) -> _Pairing:
        """Numbers and positions in the keys are not sure, so one may stand for any of its kind."""
        new, old = (
            [v for v in side.variables if not follows(v)] for side in (self._new, self._old)
        )
        kept = _take_pairs(new, old, lambda v: [v.key], self._fits)
        kept += _take_pairs(new, old, self._kinds, self._fits)
        resized = _take_pairs(new, old, lambda v: [v.key]) + _take_pairs(new, old, self._kinds)
        weights = ([v for v in side if v.is_model_state] for side in (new, old))
        return _Pairing(kept, resized, *weights)

    def _kinds(self, variable: Variable) -> list[str]:
        if self._matching is Matching.ORDER:
            return [unnumbered(variable.key.rpartition("/")[2].removesuffix(":0"))]
        plain = unnumbered if self._matching is Matching.NAME else without_positions
        return [plain(path) for path in (variable.key, *variable.aliases)]

    def _fits(self, new: Variable, old: Variable) -> bool:
        return not self._clash(new, old)

    def _clash(self, new: Variable, old: Variable) -> str:
        """How their shapes differ. Empty if they may be equal."""
        key = display(new.key)
        if conflict(new.shape, old.shape):
            return f"{key} was {format_shape(old.shape)}, and is {format_shape(new.shape)}"
        locked, today = self._locked.sizes.get(old.key, ()), self._today.sizes.get(new.key, ())
        for axis, (before, now) in enumerate(zip(locked, today, strict=False)):
            if _differs(before, now) and (self._sees_the_same or "~" not in now):
                return f"axis {axis} of {key} is computed in another way{_examples(before, now)}"
        names = self._entry.size_names.get(old.key, ()) if new.key == old.key else ()
        for axis, (name, dim) in enumerate(zip(names, new.shape or (), strict=False)):
            if successor := self._names.successor(name, dim):
                return f"axis {axis} of {key} was `{name}`, and is `{successor}`"
        return ""

    def _changed_calls(self) -> Iterator[Fault]:
        old, new = self._locked.calls, self._today.calls
        for before in (call for call in old if not any(map(call.may_equal, new))):
            for now in (call for call in new if not any(map(call.may_equal, old))):
                if now.name == before.name:
                    calls = (c for c in calls_in(self._new) if c[:2] == now[:2])
                    place = min((c.location for c in calls if c.location), default=None)
                    reason = f"`{before}` has become `{now}`, whose variables are not known"
                    yield Fault(
                        FaultKind.REFUSED,
                        place or self._transfer.location,
                        "a layer that is not modelled may have other variables",
                        Diagnosis(Cause.CONFIG, reason, "keep its old arguments"),
                    )

    def _removed_calls(self) -> Iterator[Fault]:
        """Its gap has gone too, so it is not merely out of sight, and none is in its place."""
        old, new = self._locked.calls, self._today.calls
        gone = [call for call in old if not any(map(call.may_equal, new))]
        if not gone or any(not any(map(call.may_equal, old)) for call in new):
            return
        if any(new_gaps(self._entry, self._transfer.inventory)):
            return
        today = gap_kinds(set(self._new.gaps))
        fewer = gap_kinds(self._old.gaps) - today
        for kind, callee in unmodelled_callees(self._old).items():
            name = kind.split(".")[1]
            # Where calls of it remain and none is known, those may be all of the old ones.
            is_seen = not today[kind] or any(call.name == name for call in new)
            call = next((call for call in gone if call.name == name), None)
            if call and fewer[kind] and is_seen and _LAYER.search(callee):
                reason = f"`{call}` is gone, whose variables are not known"
                yield Fault(
                    FaultKind.REFUSED,
                    self._transfer.location,
                    "the weights of a layer that is not modelled may be left over",
                    Diagnosis(Cause.NOT_BUILT, reason, "keep the layer"),
                )

    def _other_variables(self, pairing: _Pairing, unsure: set[str]) -> Iterator[Fault]:
        """One more or less is no news if a condition has become unknown, or known."""
        doubtful = [
            pair for pair in pairing.kept if not (pair.wanted.certain or pair.saved.certain)
        ]
        gone = [v for v in pairing.gone if not self._is_repeat(v, self._new, is_new=False)]
        added = [
            v
            for v in pairing.added
            if v.key in unsure and not self._is_repeat(v, self._old, is_new=True)
            if v.certain or gone or any(self._share_a_guard(v, pair.wanted) for pair in doubtful)
        ]
        if added:
            instead = f", in place of {some(v.key for v in gone)}" if gone else ""
            reason = f"the code now builds {some(v.key for v in added)}{instead}"
            advice = "keep the old names" if gone else "leave the new variables out of the save"
            cause = Cause.SCOPE if gone else Cause.NOT_BUILT
            yield self._fault(added, "may find no value", cause, reason, advice)
        guards = {self._locked.guards.get(pair.saved.key) for pair in doubtful}
        gone = [v for v in gone if v.certain or self._locked.guards.get(v.key) in guards]
        if gone and self._matching is Matching.ORDER:
            reason = f"the code no longer builds {some(v.key for v in gone)}"
            yield self._fault(gone, "may be left over", Cause.NOT_BUILT, reason, "keep the layer")

    def _share_a_guard(self, a: Variable, b: Variable) -> bool:
        """In a loop each has its own, and the count is what they have in common."""
        count_a, count_b = (self._today.guards.get(each.key) for each in (a, b))
        return a.guard == b.guard or (self._has_loop and count_a == count_b)

    def _is_repeat(self, variable: Variable, other: Inventory, *, is_new: bool) -> bool:
        """Whether the other side may have it in an iteration that was not followed."""
        kinds = self._kinds(variable)
        return any(
            self._fits(*((variable, twin) if is_new else (twin, variable)))
            for twin in other.variables
            if self._has_loop or HOLE in twin.key + variable.key
            if any(may_equal(a, b) for a in kinds for b in self._kinds(twin))
        )

    def _changed_guards(self, kept: Sequence[Pair]) -> Iterator[Fault]:
        old, new = self._locked.guards, self._today.guards
        changed = [
            a
            for a, b in kept
            if a.key == b.key and _differs(old.get(b.key, ""), new.get(a.key, ""))
        ]
        if changed:
            reason = f"the count or condition that decides on {display(changed[0].key)} has changed"
            yield self._fault(
                changed, "may find no value", Cause.CONFIG, reason, "keep the old one"
            )

    def _fault(
        self, variables: Sequence[Variable], outcome: str, cause: Cause, reason: str, advice: str
    ) -> Fault:
        ordered = tuple(sorted(variables, key=lambda variable: variable.serial))
        return Fault(
            FaultKind.REFUSED,
            ordered[0].location or self._transfer.location,
            f"{count(len(ordered), 'variable')} {outcome}",
            Diagnosis(cause, reason, advice),
            ordered,
        )


def _take_pairs(
    new: list[Variable],
    old: list[Variable],
    labels: Callable[[Variable], list[str]],
    fits: Callable[[Variable, Variable], bool] = lambda *_: True,
) -> list[Pair]:
    """Take those out of the two lists that share a label and fit."""
    offered = defaultdict(list)
    for variable in old:
        for label in labels(variable):
            offered[label].append(variable)
    pairs, taken = [], set[int]()
    for variable in new:
        free = (each for at in labels(variable) for each in offered[at] if id(each) not in taken)
        if partner := next((each for each in free if fits(variable, each)), None):
            pairs.append(Pair(variable, partner))
            taken |= {id(variable), id(partner)}
    for side in (new, old):
        side[:] = [each for each in side if id(each) not in taken]
    return pairs


def _differs(before: str, now: str) -> bool:
    """A further choice leaves the old ones possible."""
    if not (before and now) or ("~" in before) != ("~" in now):
        return False
    return not set(before.lstrip("~").split("|")) <= set(now.lstrip("~").split("|"))


def _examples(before: str, now: str) -> str:
    if "#" in before + now:
        return ""
    before, now = (each.lstrip("~").replace("|", " or ") for each in (before, now))
    return f": with {OUTSIDE} for each unknown number, it was {before} and is {now}"
