"""Plans between any two formats, from the pairs of layers in their outlines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tflint_ckpt.analysis.sides import Side
from tflint_ckpt.core.events import Assertion, Matching, Restore
from tflint_ckpt.core.inventory import Gap, Inventory, Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import conflict, format_shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.repair.remap import layouts
from tflint_ckpt.repair.remap.holdings import Belongings, holdings_of, variables_of
from tflint_ckpt.repair.remap.initial import initial_copy, is_allowed
from tflint_ckpt.repair.remap.keys import LIBRARY_LEAVES
from tflint_ckpt.repair.remap.layouts.arrays import copy_of
from tflint_ckpt.repair.remap.lost_masks import lost_masks
from tflint_ckpt.repair.remap.pairing import Couple, Pairer, Pairing, Part
from tflint_ckpt.repair.remap.pairing.steps import modern_name
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy, LayerPair, Plan
from tflint_ckpt.restore.matching.difference import Loader, compare
from tflint_ckpt.restore.wording import some


@dataclass(frozen=True)
class Planner:
    old: Belongings
    new: Belongings
    pairer: Pairer
    saved: Side
    restored: Side
    allowed: Sequence[str]
    """Patterns for the variables that may have no source."""

    @classmethod
    def of(
        cls,
        outlines: tuple[Outline, Outline],
        saved: Side,
        restored: Side,
        allowed: Sequence[str] = (),
        *,
        is_saver: bool = False,
    ) -> "Planner":
        old, new = map(holdings_of, outlines)
        formats = saved.matching, restored.matching
        pairer = Pairer(old.model, new.model, formats, is_saver=is_saver)
        return cls(old, new, pairer, saved, restored, allowed)

    def plan(self, renames: Mapping[str, str]) -> Plan:
        pairing = self.pairer.pair(renames, self._is_allowed)
        doubts = [f"{match.new.title}: {match.doubt}" for match in pairing.doubtful]
        made, problems = dict[Couple, list[Copy]](), []
        for match in pairing.matches:
            try:
                made[match] = _copies(match)
            except CannotRemap as refusal:
                problems += [] if match.doubt else [str(refusal), *refusal.lines]
        filled = {copy.key for copies in made.values() for copy in copies}
        empty = [*pairing.missing, *(match.new for match in made)]
        lost = [part for whole in empty for part in _unfilled(whole, filled)]
        problems += _halves(pairing, lost)
        if unsourced := [part for part in lost if not self._is_allowed(part)]:
            lines = [_absent(part, pairing.unused) for part in unsourced]
            raise CannotRemap(
                "not every variable has a source; pair it with --map, or let it start afresh with "
                "--allow-missing",
                [*lines, *problems, *doubts, *self._unknowns()],
            )
        problems += layouts.changed_vocabularies(self.old.model, self.new.model)
        if problems:
            raise CannotRemap("a layer cannot be converted", [*problems, *doubts])
        if doubts:
            confirmed = self.pairer.to_confirm(renames, self._is_allowed, pairing)
            raise CannotRemap("it is not certain which layer is which", doubts, confirmed)
        plan = self._completed(pairing, made, lost)
        _check_keys(plan, pairing)
        self._check_fit(plan, pairing, lost)
        return plan

    def _is_allowed(self, part: Part) -> bool:
        names = [*part.addresses, *(variable.key for variable in part.variables)]
        return is_allowed(names, self.allowed)

    def _completed(
        self, pairing: Pairing, made: dict[Couple, list[Copy]], lost: list[Part]
    ) -> Plan:
        copies = [copy for each in made.values() for copy in each]
        pairs = [_described(match, each) for match, each in made.items()]
        notes = [caveat for copy in copies for caveat in copy.caveats]
        notes += lost_masks(self.old.model, self.new.model)
        if lost and self._may_omit():
            notes.append(f"Left out, to keep their first values: {some(p.title for p in lost)}.")
        else:
            for part in lost:
                first = [initial_copy(w, node) for node in _owners(part) for w in _own(node, part)]
                pairs.append(LayerPair("", part.title, "--allow-missing", _conversions(first)))
                copies += first
        state, remarks = self._optimizer_state(copies)
        copies += [*state, *filter(None, map(self._transient, self.new.transient))]
        used = {source.key for copy in copies for source in copy.sources}
        unused = [v for part in pairing.unused for v in part.variables if v.key not in used]
        averages = [v.key for v in self.saved.inventory.variables if v.role is Role.SHADOW]
        if left := [key for key in averages if key not in used]:
            notes.append(f"The plain weights are taken, and not their averages: {some(left)}.")
        if self._gaps:
            notes.append(
                f"The code is not fully known, so it may not fit: {some(self._unknowns())}."
            )
        copies = self._as_asked(copies)
        notes = list(dict.fromkeys([*notes, *remarks]))
        return Plan(tuple(copies), dropped=tuple(unused), notes=tuple(notes), pairs=tuple(pairs))

    def _may_omit(self) -> bool:
        """An object-based restore passes over what its file lacks, unless it is told to assert."""
        restore = self.restored.transfer
        checks = restore.checks if isinstance(restore, Restore) else ()
        is_lenient = all(check.assertion is Assertion.NONTRIVIAL for check in checks)
        return self.restored.matching is Matching.OBJECT and is_lenient

    def _transient(self, weight: HeldWeight) -> Copy | None:
        wanted = weight.variable
        saved = self.saved.inventory.by_key.get(wanted.key)
        if saved and saved.dtype == wanted.dtype and not conflict(saved.shape, wanted.shape):
            return Copy(wanted.key, wanted.dtype, (saved,))
        if layouts.is_transient(weight):
            return layouts.fresh_copy(weight)
        return initial_copy(weight, Outline())

    def _optimizer_state(self, weights: list[Copy]) -> tuple[list[Copy], list[str]]:
        if not any(each.weights for optimizer in self.new.optimizers for each in optimizer.walk()):
            note = "The optimizer's state is left behind, since the restore asks for none."
            return [], [note] * any(map(_has_slots, self.old.optimizers))
        copies, notes = list[Copy](), list[str]()
        for new in self.new.optimizers:
            state = layouts.optimizer_copies(self._saved_optimizer(new, weights), new, weights)
            copies += state.copies
            notes.append(state.note or "The optimizer's state comes along.")
        return copies, notes

    def _saved_optimizer(self, new: Outline, weights: list[Copy]) -> Outline | None:
        """Of several, the one that trained the same weights."""
        trained = _trained_by(new)
        sources = {s.key for copy in weights if copy.key in trained for s in copy.sources}
        found = list(filter(_has_slots, self.old.optimizers))
        if found[1:] or self.new.optimizers[1:]:
            named = [each for each in found if each.attribute == new.attribute]
            training = [each for each in found if sources & _trained_by(each)]
            found = training if len(training) == 1 else named
        if len(found) != 1:
            return None
        steps = [w for w in self.old.model.weights if w.name == "global_step"]
        return replace(found[0], weights=(*found[0].weights, *steps))

    def _unknowns(self) -> list[str]:
        return [f"{gap.location}: {gap.message}" for gap in self._gaps]

    @property
    def _gaps(self) -> list[Gap]:
        return list(dict.fromkeys(gap for node in self.new.model.walk() for gap in node.gaps))

    def _unbuilt(self) -> list[str]:
        """A layer that makes its weights only after the load keeps their random values."""
        return [
            f"{node.place or node.name}: it has no weights yet; call the model before the load"
            for node in self.new.model.walk()
            if layouts.is_unbuilt(node)
            and not is_allowed([node.place, node.attribute, node.name], self.allowed)
        ]

    def _written(self, plan: Plan) -> list[Copy]:
        """With those that the file has again, for other layers that hold them."""
        held = {w.variable.key: w.repeats for each in self.new.model.walk() for w in each.weights}
        again = [replace(copy, key=key) for copy in plan.copies for key in held.get(copy.key, ())]
        return self._as_asked([*plan.copies, *again])

    def _as_asked(self, copies: list[Copy]) -> list[Copy]:
        ranks = {key: rank for rank, key in enumerate(self.restored.inventory.by_key)}
        return sorted(copies, key=lambda copy: ranks.get(copy.key, len(ranks)))

    def _check_fit(self, plan: Plan, pairing: Pairing, lost: list[Part]) -> None:
        """Code that was not followed is harmless if all that was saved is accounted for."""
        wanted = self.restored.inventory
        strays = [part.title for part in pairing.unused if part.is_learned]
        vague = [copy.key for copy in plan.copies if HOLE in copy.key]
        if vague or (self._gaps and (strays or not {*self._gaps} <= {*wanted.gaps})):
            raise CannotRemap(
                "the code is not known to load all that it needs",
                [
                    *self._unknowns(),
                    *(f"{key}: a part of this key is not known" for key in vague),
                    *(f"{title}: nothing is seen to take it" for title in strays),
                ],
            )
        if strays and (unbuilt := self._unbuilt()):
            raise CannotRemap(f"the code would not load {some(strays)}", unbuilt)
        if not plan.pairs:
            raise CannotRemap(f"{self.restored.label} is not seen to load any weight")
        planned = Inventory(tuple(_as_stored(copy, wanted) for copy in self._written(plan)))
        difference = compare(wanted, planned, Loader(self.restored.matching))
        excused = {variable.key for part in lost for variable in part.variables}
        passed_over = [v for v in difference.skipped if v.is_model_state and v.key not in excused]
        if failing := [*difference.failing, *passed_over]:
            raise CannotRemap(
                "the checkpoint would still not fit", (f"{v.key} would not load" for v in failing)
            )


def copies_between(old: Outline, new: Outline, formats: tuple[Matching, Matching]) -> list[Copy]:
    """From a file to the code that saved it."""
    sides = (
        Side(
            each.place,
            "layer",
            Location(each.place),
            Inventory(tuple(variables_of(each))),
            matching,
        )
        for each, matching in zip((old, new), formats, strict=True)
    )
    saved, restored = sides
    return list(Planner.of((old, new), saved, restored, is_saver=True).plan({}).copies)


def _copies(match: Couple) -> list[Copy]:
    if match.new.owner:
        made = [copy_of(match.new.variables[0], match.old.variables[0])]
    else:
        made = layouts.copies(match.old.outline, match.new.outline)
    return [replace(copy, evidence=match.reason) for copy in made]


def _unfilled(part: Part, filled: set[str]) -> list[Part]:
    if all(variable.key not in filled for variable in part.variables):
        return [part]
    return [each for each in part.single_weights() if each.variables[0].key not in filled]


def _owners(part: Part) -> Iterator[Outline]:
    return (part.owner or part).outline.walk()


def _own(node: Outline, part: Part) -> list[HeldWeight]:
    return [weight for weight in node.weights if weight in part.weights]


def _halves(pairing: Pairing, lost: Sequence[Part]) -> Iterator[str]:
    """A layer without its bias computes something else. So does one with a new weight."""
    taken = {match.old.owner: match.new.owner for match in pairing.matches if not match.doubt}
    changed = {part.owner for part in lost}
    for part in pairing.unused:
        is_of_layer = part.owner and modern_name(part.weights[0].name) in LIBRARY_LEAVES
        if is_of_layer and (new := taken.get(part.owner)) and new not in changed:
            yield f"{new.title} has no place for the saved {part.address}"


def _absent(part: Part, unused: Sequence[Part]) -> str:
    shapes = " and ".join(format_shape(variable.shape) for variable in part.variables)
    for other in unused:
        if other.labels == part.labels and part.labels:
            saved = " and ".join(format_shape(variable.shape) for variable in other.variables)
            return f"{part.title}: it takes {shapes}, and {other.title} was saved as {saved}"
    return f"{part.title}: no saved value of shape {shapes} is left for it"


def _described(match: Couple, copies: Sequence[Copy]) -> LayerPair:
    return LayerPair(match.old.title, match.new.title, match.reason, _conversions(copies))


def _conversions(copies: Sequence[Copy]) -> tuple[str, ...]:
    casts = (f"{s.dtype} to {c.dtype}" for c in copies for s in c.sources if s.dtype != c.dtype)
    return tuple(dict.fromkeys(filter(None, (*(copy.conversion for copy in copies), *casts))))


def _has_slots(optimizer: Outline) -> bool:
    weights = (weight for each in optimizer.walk() for weight in each.weights)
    return any(weight.variable.role is not Role.SHADOW for weight in weights)


def _trained_by(optimizer: Outline) -> set[str]:
    return {weight.slot_of for each in optimizer.walk() for weight in each.weights} - {""}


def _as_stored(copy: Copy, wanted: Inventory) -> Variable:
    made = copy.variable
    asked = wanted.by_key.get(copy.key, made)
    return replace(asked, shape=made.shape, dtype=made.dtype, certain=True)


def _check_keys(plan: Plan, pairing: Pairing) -> None:
    """A layer that is converted as a whole decides for itself which weight goes where."""
    sources = {copy.key: {source.key for source in copy.sources} for copy in plan.copies}
    if ignored := [
        entry.text
        for entry in pairing.entries
        if not any(sources.get(key, set()) & entry.old for key in entry.new)
    ]:
        raise CannotRemap("the map pairs what does not fit", ignored)
