"""Pairing parts, by the strongest evidence first. Twins are parts that fit the same others."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain, pairwise, product

from tflint_ckpt.repair.remap.groups import grouped
from tflint_ckpt.repair.remap.pairing.order import Scale, are_in_line, comes_first, feeds, orders
from tflint_ckpt.repair.remap.pairing.parts import Part, fork
from tflint_ckpt.repair.remap.pairing.steps import Link, Words, words
from tflint_ckpt.repair.remap.pairing.turns import by_use, out_of_turn
from tflint_ckpt.restore.wording import some

Fits = Callable[[Part, Part], bool]
_Label = Callable[[Part], Hashable]
_Group = tuple[list[Part], list[Part]]
_SHORTEST_ABBREVIATION = 3


class Ground(Enum):
    MAP = "the map"
    NAME = "the same name"
    ATTRIBUTE = "the same attribute"
    LIKENESS = "a name or word in common"
    SHAPE = "shapes that no other has"
    WIRING = "its place in the wiring"
    NEIGHBOURS = "the layers beside it"
    ORDER = "the order"
    OLD_CODE = "the same call in the old code"

    @property
    def is_direct(self) -> bool:
        """Whether the user has said so, in the map or in the code."""
        return self in (Ground.MAP, Ground.NAME, Ground.ATTRIBUTE)


@dataclass(eq=False)
class Couple:
    old: Part
    new: Part
    evidence: Ground
    scales: tuple[Scale, ...] = ()
    """For a match by order, the measures that agree on it."""
    doubt: str = ""
    """Why the user has to confirm it."""
    turn: str = ""
    """A doubt from the order of use, which is none if the new code is what saved the file."""

    @property
    def reason(self) -> str:
        return self.scales[0].value if self.evidence is Ground.ORDER else self.evidence.value


@dataclass
class Matcher:
    old: list[Part]
    new: list[Part]
    fits: Fits
    matches: list[Couple] = field(default_factory=list)
    _taken: set[Part] = field(default_factory=set)

    def run(self) -> list[Couple]:
        self.by_labels()
        self._sweep(self._by_likeness)
        self._sweep(self._by_shape)
        anchors = list(self.matches)
        self._sweep(lambda old, new: self._by_structure(old, new, anchors))
        while self._sweep(lambda old, new: self._by_neighbours(old, new, anchors)):
            pass
        self._sweep(self._suggest)
        return self.matches

    def add(self, match: Couple) -> None:
        self.matches.append(match)
        self._taken |= {match.old, match.new}

    def twins(self, old: Sequence[Part], new: Sequence[Part]) -> Iterator[_Group]:
        """The unpaired parts, in groups between which nothing fits."""
        old, new = ([part for part in side if part not in self._taken] for side in (old, new))
        groups = list[tuple[set[Part], set[Part]]]()
        for part in new:
            sources, targets = {each for each in old if self.fits(each, part)}, {part}
            for other in [each for each in groups if not each[0].isdisjoint(sources)]:
                groups.remove(other)
                sources, targets = sources | other[0], targets | other[1]
            groups += [(sources, targets)] if sources else []
        for sources, targets in groups:
            yield [p for p in old if p in sources], [p for p in new if p in targets]

    def _sweep(self, rule: Callable[[list[Part], list[Part]], None]) -> bool:
        before = len(self.matches)
        for group in list(self.twins(self.old, self.new)):
            rule(*group)
        return len(self.matches) > before

    def by_labels(self) -> None:
        found = [
            Couple(old[0], new[0], evidence)
            for evidence, label in _DIRECT
            for group in _alike(self.old, self.new, label)
            for old, new in self.twins(*group)
            if len(old) == len(new) == 1
        ]
        for match in found:
            rivals = [
                each for each in self.matches if {each.old, each.new} & {match.old, match.new}
            ]
            for rival in rivals:
                if (rival.old, rival.new) != (match.old, match.new):
                    rival.doubt = (
                        f"{rival.reason} suggests the saved {rival.old.title}, but "
                        f"{match.reason} pairs {match.old.title} with {match.new.title}"
                    )
            if not rivals:
                self.add(match)

    def _by_likeness(self, old: list[Part], new: list[Part]) -> None:
        if len(old) == len(new) == 1:
            return
        for labels in (_labels, _stems(old, new)):
            for group in list(self.twins(old, new)):
                for ours, theirs in _alike(*group, _in_common(*group, labels)):
                    if len(ours) == len(theirs) == 1 and self.fits(ours[0], theirs[0]):
                        self.add(Couple(ours[0], theirs[0], Ground.LIKENESS))

    def _by_shape(self, old: list[Part], new: list[Part]) -> None:
        if len(old) == len(new) == 1:
            self.add(Couple(old[0], new[0], Ground.SHAPE))

    def _by_structure(self, old: list[Part], new: list[Part], anchors: list[Couple]) -> None:
        """Twins that share a name, or a place in the wiring, are ranked among themselves."""
        for labels in (_labels, _stems(old, new)):
            for group in list(self.twins(old, new)):
                for ours, theirs in _alike(*group, _in_common(*group, labels)):
                    self._by_wiring(ours, theirs, anchors)
        for group in list(self.twins(old, new)):
            self._by_wiring(*group, anchors)

    def _by_wiring(self, old: list[Part], new: list[Part], anchors: list[Couple]) -> None:
        places = {part: _place(part, [m.old for m in anchors]) for part in old}
        places |= {part: _place(part, [m.new for m in anchors]) for part in new}
        groups = list(grouped(old, new, places.get))
        is_even = sum(len(a) for a, b in groups if len(a) == len(b)) == len(old) == len(new)
        if is_even and groups[1:]:
            self._within(groups, Ground.WIRING, anchors)
        else:
            self._within([(old, new)], Ground.SHAPE, anchors)

    def _by_neighbours(self, old: list[Part], new: list[Part], anchors: list[Couple]) -> None:
        def beside(part: Part) -> Hashable:
            parent = part.steps[-1].parent
            return frozenset(
                match
                for match in self.matches
                if parent in (match.old.steps[-1].parent, match.new.steps[-1].parent)
            )

        if len(old) == len(new) == 1:
            self._by_shape(old, new)
        else:
            self._within(_alike(old, new, beside), Ground.NEIGHBOURS, anchors)

    def _within(self, groups: Sequence[_Group], evidence: Ground, anchors: list[Couple]) -> None:
        for old, new in [twins for group in groups for twins in self.twins(*group)]:
            if len(old) == len(new) == 1:
                self.add(Couple(old[0], new[0], evidence))
            elif len(old) == len(new):
                matches = _by_order(old, new, anchors)
                if all(self.fits(match.old, match.new) for match in matches):
                    for match in matches:
                        self.add(match)

    def _suggest(self, old: list[Part], new: list[Part]) -> None:
        """Nothing decides, so this is only what the user is asked to confirm."""
        old, new = (next(iter(orders(side).values()), side) for side in (old, new))
        if _are_in_place(old, new):
            old, new = (sorted(side, key=lambda part: part.address) for side in (old, new))
        for part in new:
            rivals = [each for each in old if self.fits(each, part)]
            doubt = f"{some(each.title for each in rivals)} match it equally well"
            if not rivals[1:]:
                others = some(each.title for each in new if each is not part)
                doubt = f"{rivals[0].title} matches {others} equally well"
            if source := next((each for each in rivals if each not in self._taken), None):
                self.add(Couple(source, part, Ground.SHAPE, doubt=doubt))


def _by_order(old: list[Part], new: list[Part], anchors: list[Couple]) -> list[Couple]:
    """Every measure that the two sides can be compared by must give the same pairs."""
    was, now = orders(old), orders(new)
    scales = [(scale, scale) for scale in was if scale in now]
    renamed = [pair for pair in pairwise(next(iter(now.values()), ())) if _are_new(*pair, old)]
    if not scales or (renamed and Scale.CALLS not in was):
        scales = list(product(was, now))
    in_line = [Scale.POSITION in side and are_in_line(side[Scale.POSITION]) for side in (was, now)]
    if all(in_line):
        scales = [(Scale.POSITION, Scale.POSITION)]
    elif in_line[0] and Scale.CALLS in now:
        scales.append((Scale.POSITION, Scale.CALLS))
    elif Scale.CALLS in now and Scale.CALLS not in was and _may_have_moved(now[Scale.CALLS]):
        by_calls = [(scale, Scale.CALLS) for scale, _ in scales]
        scales = scales + by_calls if _has_another_cause(old, new) else by_calls + scales
    pairings = [list(zip(was[a], now[b], strict=True)) for a, b in scales]
    if not pairings:
        return []
    doubt = ""
    for (a, b), other in zip(scales, pairings, strict=True):
        if set(other) != set(pairings[0]):
            measures = dict.fromkeys(scale.value for scale in (*scales[0], a, b))
            doubt = f"{some(measures, 4)} disagree on which of {_titles(old)} it is"
    is_numbered = Scale.NUMBERS in was and Scale.NUMBERS in now
    if not (doubt or is_numbered) and not all(_are_apart(*pair, anchors) for pair in renamed):
        doubt = f"{_titles(old)} have its shapes, and may have changed places"
    used = tuple(dict.fromkeys(a for a, _ in scales))
    pairs = pairings[0]
    rivals = {} if doubt else out_of_turn(pairs, used)
    turns = {
        part: f"only the order tells it from {rival.title}, and they are made in one order and "
        "used in another; --saved-by or --against can settle it"
        for part, rival in rivals.items()
    }
    pairs = (rivals and by_use(pairs)) or pairs
    return [Couple(a, b, Ground.ORDER, used, doubt, turns.get(b, "")) for a, b in pairs]


def _may_have_moved(twins: Sequence[Part]) -> bool:
    """Lines of a constructor that change places leave no trace in a file that only counts them."""
    forks = filter(None, (fork(a, b) for a, b in pairwise(twins)))
    return any(x.may_hide_attribute and x.attribute and y.attribute for x, y in forks)


def _are_in_place(old: Sequence[Part], new: Sequence[Part]) -> bool:
    return {part.address for part in old} == {part.address for part in new}


def _has_another_cause(old: Sequence[Part], new: Sequence[Part]) -> bool:
    """Whether a new release, or a change elsewhere, explains the need of a conversion."""
    was, now = (side[0].steps[0].node for side in (old, new))
    keys = [{w.variable.key for each in root.walk() for w in each.weights} for root in (was, now)]
    is_upgrade = was.keras != 3 and new[0].outline.keras == 3
    return is_upgrade or (_are_in_place(old, new) and keys[0] != keys[1])


def _are_new(a: Part, b: Part, old: Sequence[Part]) -> bool:
    """Whether the words that tell two twins apart have replaced others."""
    had = {label for part in old for label in part.labels}
    steps = [fork(*pair) for pair in ((a, b), *pairwise(old))]
    is_worded = [bool(each and each[0].labels and each[1].labels) for each in steps]
    return is_worded[0] and any(is_worded[1:]) and bool((a.labels ^ b.labels) - had)


def _are_apart(a: Part, b: Part, anchors: Sequence[Couple]) -> bool:
    """Whether a layer that is paired beyond doubt stands between them, before and after."""
    return any(
        all(comes_first(*pair, scale) for scale in _STEADY for pair in ((a, m.new), (m.new, b)))
        for m in anchors
    )


def _place(part: Part, anchors: Sequence[Part]) -> Hashable:
    if not any(step.upstream is not None for step in part.steps):
        return None
    return tuple((bool(feeds(each, part)), bool(feeds(part, each))) for each in anchors)


def _titles(parts: Sequence[Part]) -> str:
    return some(part.title for part in parts)


def _alike(old: Sequence[Part], new: Sequence[Part], label: _Label) -> list[_Group]:
    return [group for group in grouped(old, new, label) if label(group[0][0])]


def _in_common(old: list[Part], new: list[Part], labels: Callable[[Part], set[Words]]) -> _Label:
    """Those of a part's labels that the other side has too, and that not all twins have."""
    was, now = ([labels(part) for part in side] for side in (old, new))
    shared = (set().union(*was) & set().union(*now)) - was[0].intersection(*was, *now)
    return lambda part: frozenset(labels(part) & shared)


def _labels(part: Part) -> set[Words]:
    """With the user's classes, which a file may know from automatic names alone."""
    classes = [step.node.kind for step in part.steps if step.node.is_custom]
    classes += [step.automatic[0] for step in part.steps if step.automatic and not step.node.kind]
    return {*part.labels, *(("class", "".join(words(each))) for each in classes)}


def _stems(old: Sequence[Part], new: Sequence[Part]) -> Callable[[Part], set[Words]]:
    """Single words, each as its shortest form among the twins: `enc` for `encoder`."""

    def long_words(part: Part) -> set[str]:
        found = chain.from_iterable(part.labels)
        return {word for word in found if word.isalpha() and len(word) >= _SHORTEST_ABBREVIATION}

    known = sorted({word for part in (*old, *new) for word in long_words(part)}, key=len)
    shortest = {word: next(filter(word.startswith, known)) for word in known}
    return lambda part: {(shortest[word],) for word in long_words(part)}


def _is_called_so(part: Part, label: Callable[[Link], object]) -> bool:
    """Any layer has a `kernel`, so a weight needs the label of its owner too."""
    owner = part.steps[-2] if part.owner else None
    is_placed = owner is None or label(owner) or owner.is_outer or owner.parent is None
    return bool(is_placed and (part.steps[-1].attribute if owner else label(part.steps[-1])))


def _name_path(part: Part) -> Hashable:
    own = part.steps[-1].attribute if part.owner else ()
    is_named = part.names and _is_called_so(part, lambda step: step.name)
    return is_named and tuple(chain(*part.names, own))


def _attribute_path(part: Part) -> Hashable:
    return _is_called_so(part, lambda step: step.attribute) and part.attributes


def _mixed_path(part: Part) -> Hashable:
    """A scope may have become an attribute, and `block/conv` may be `block_conv`."""
    inner = (step.name or step.attribute for step in part.steps if not step.is_outer)
    return _is_called_so(part, lambda step: step.labels) and tuple(chain(*inner))


_STEADY = (Scale.CONSTRUCTION, Scale.CALLS)
_DIRECT = (
    (Ground.NAME, _name_path),
    (Ground.ATTRIBUTE, _attribute_path),
    (Ground.NAME, _mixed_path),
)
