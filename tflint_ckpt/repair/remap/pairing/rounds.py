"""Pairing two models: whole layers first, and then the weights that remain, one by one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.repair.remap import layouts
from tflint_ckpt.repair.remap.pairing.doubts import add_doubts, is_relabelled
from tflint_ckpt.repair.remap.pairing.fitting import fills, may_split, remembering, weight_fits
from tflint_ckpt.repair.remap.pairing.given import MapEntry, entries_of
from tflint_ckpt.repair.remap.pairing.matcher import Couple, Fits, Ground, Matcher
from tflint_ckpt.repair.remap.pairing.parts import Part, parts_of
from tflint_ckpt.repair.remap.pairing.same_calls import credit_old_code
from tflint_ckpt.repair.remap.pairing.steps import StepReader


class Pairing(NamedTuple):
    matches: list[Couple]
    """In the order of the new model."""
    unused: list[Part]
    missing: list[Part]
    entries: list[MapEntry]

    @property
    def doubtful(self) -> list[Couple]:
        return [match for match in self.matches if match.doubt]


class Pairer:
    """The outlines hold only the models, without optimizers."""

    def __init__(
        self,
        old: Outline,
        new: Outline,
        formats: tuple[Matching, Matching],
        *,
        is_saver: bool = False,
    ) -> None:
        """With `is_saver`, `new` is the code that wrote the file, so no line has moved."""
        self._is_saver = is_saver
        self._fills = remembering(fills)
        self.new = parts_of(StepReader(formats[1], old, formats[0]).read(new))
        composite = [part.outline for part in self.new if layouts.is_one_layer(part.outline)]
        self.old = parts_of(
            StepReader(formats[0], new, formats[1]).read(old),
            lambda node: any(self._fills(node, layer) for layer in composite),
        )

    def pair(self, renames: Mapping[str, str], may_be_new: Callable[[Part], bool]) -> Pairing:
        """What `may_be_new` is left without a source, unless it is sure to have one."""
        entries = entries_of(renames, self.old, self.new)
        pairing = self._pair(entries, frozenset())
        unsure = [
            *pairing.missing,
            *(m.new for m in pairing.matches if m.doubt or (is_relabelled(m) and _is_derived(m))),
        ]
        fresh = frozenset(v.key for part in unsure if may_be_new(part) for v in part.variables)
        return self._pair(entries, fresh) if fresh else pairing

    def to_confirm(
        self, renames: Mapping[str, str], may_be_new: Callable[[Part], bool], pairing: Pairing
    ) -> dict[str, str]:
        """The map under which no doubt is left."""
        confirmed = dict(renames)
        while more := {m.old.address: m.new.address for m in pairing.doubtful}:
            if more.items() <= confirmed.items():
                break
            confirmed |= more
            pairing = self.pair(confirmed, may_be_new)
        return confirmed

    def _pair(self, entries: list[MapEntry], fresh: frozenset[str]) -> Pairing:
        old, new = self.old, [part for part in self.new if not _is_in(part, fresh)]
        matches = _round(_whole(old, entries), _whole(new, entries), self._fit, entries)
        old, new = _rest(old, new, matches)
        matches += self._namesakes(old, new, entries)
        old, new = (_split(side) for side in _rest(old, new, matches))
        singles = [part for part in new if part.owner and not _is_in(part, fresh)]
        matches += _round([part for part in old if part.owner], singles, weight_fits, entries)
        old, new = _rest(old, new, matches)
        add_doubts(matches, [*old, *(part for part in new if not _is_in(part, fresh))], self._fit)
        new += [part for part in self.new if _is_in(part, fresh)]
        if not (old or new):
            credit_old_code(matches)
        for match in () if self._is_saver else matches:
            match.doubt = match.doubt or match.turn
        places = {part: index for index, part in enumerate(self.new)}
        matches.sort(key=lambda match: places[match.new.owner or match.new])
        return Pairing(matches, old, new, entries)

    def _fit(self, old: Part, new: Part) -> bool:
        if old.owner or new.owner:
            return bool(old.owner and new.owner) and weight_fits(old, new)
        return self._fills(old.outline, new.outline)

    def _namesakes(self, old: list[Part], new: list[Part], entries: list[MapEntry]) -> list[Couple]:
        """Layers that are meant to be the same though they differ, whose layouts then say how."""
        meant = Matcher(_whole(old, entries), _whole(new, entries), lambda a, b: True)
        for entry in entries:
            sources, targets = _selected(old, entry.old), _selected(new, entry.new)
            if len(sources) == len(targets) == 1 and not entry.is_of_keys:
                meant.add(Couple(sources[0], targets[0], Ground.MAP))
        meant.by_labels()
        return [m for m in meant.matches if not (may_split(m.old) and may_split(m.new))]


def _round(old: list[Part], new: list[Part], fits: Fits, entries: list[MapEntry]) -> list[Couple]:
    matches = list[Couple]()
    for entry in entries:
        sources, targets = _selected(old, entry.old), _selected(new, entry.new)
        is_forced = entry.is_of_keys and all(part.owner for part in (*sources, *targets))
        found = Matcher(sources, targets, (lambda a, b: True) if is_forced else fits).run()
        matches += (replace(match, evidence=Ground.MAP) for match in found)
        old, new = [p for p in old if p not in sources], [p for p in new if p not in targets]
    return matches + Matcher(old, new, fits).run()


def _whole(parts: Sequence[Part], entries: Sequence[MapEntry]) -> list[Part]:
    """Without those whose weights the map pairs one by one, where that needs no conversion."""
    return [part for part in parts if not (_is_keyed(part, entries) and may_split(part))]


def _split(parts: Sequence[Part]) -> list[Part]:
    return [
        each for part in parts for each in (part.single_weights() if may_split(part) else [part])
    ]


def _is_keyed(part: Part, entries: Sequence[MapEntry]) -> bool:
    return any(entry.is_of_keys and _selected([part], entry.old | entry.new) for entry in entries)


def _selected(parts: Sequence[Part], keys: frozenset[str]) -> list[Part]:
    return [part for part in parts if any(each.key in keys for each in part.variables)]


def _is_in(part: Part, keys: frozenset[str]) -> bool:
    return all(variable.key in keys for variable in part.variables)


def _is_derived(match: Couple) -> bool:
    return not match.evidence.is_direct


def _rest(old: list[Part], new: list[Part], matches: list[Couple]) -> tuple[list[Part], list[Part]]:
    taken = {part for match in matches for part in (match.old, match.new)}
    return [part for part in old if part not in taken], [part for part in new if part not in taken]
