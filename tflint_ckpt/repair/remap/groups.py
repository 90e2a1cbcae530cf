"""Pairing variables whose keys are alike but for their numbers and outer scopes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.repair.remap.keys import KeyPath
from tflint_ckpt.restore.matching.difference import unnumbered

_T = TypeVar("_T")
_Label = Callable[[KeyPath], Hashable]
_Pairs = list[tuple[KeyPath, KeyPath]]


@dataclass
class Matches:
    """All are by the key that is asked for."""

    sources: dict[str, str] = field(default_factory=dict)
    rivals: dict[str, list[str]] = field(default_factory=dict)
    """The saved keys between which nothing decides."""
    guesses: dict[str, str] = field(default_factory=dict)
    """The sources that only their shape speaks for."""

    def add(self, pairs: _Pairs) -> None:
        self.sources.update((wanted.key, saved.key) for wanted, saved in pairs)

    def contest(self, wanted: Iterable[KeyPath], saved: Sequence[KeyPath]) -> None:
        keys = [member.key for member in saved]
        self.rivals.update((member.key, keys) for member in wanted)


def grouped(
    wanted: Iterable[_T], saved: Iterable[_T], label: Callable[[_T], Hashable]
) -> Iterator[tuple[list[_T], list[_T]]]:
    """The items of each label that both sides have."""
    groups = defaultdict[Hashable, tuple[list[_T], list[_T]]](lambda: ([], []))
    for side, items in enumerate((wanted, saved)):
        for item in items:
            groups[label(item)][side].append(item)
    return filter(all, groups.values())


def match_group(wanted: list[KeyPath], saved: list[KeyPath], depth: int, found: Matches) -> None:
    """Pair members whose last `depth` parts are the same without their numbers."""
    build = _build(wanted, saved)
    same = _alone(wanted, saved, lambda member: (member.key, build(member)))
    if len(same) < len(wanted):
        same = _alone(wanted, saved, lambda member: (member.path[-depth:], build(member)))
    if len(same) == len(wanted):
        found.add(same)
        return
    # An automatic name that still fits may be a neighbour's. One that was chosen is meant.
    chosen = [pair for pair in same if not pair[0].variable.auto_names]
    shifted = _in_order(wanted, saved, build)
    sources = {ours.key: theirs.key for ours, theirs in shifted}
    if len(shifted) == len(wanted) and any(sources[a.key] != b.key for a, b in chosen):
        found.contest(wanted, saved)
        return
    found.add(chosen)
    taken = {theirs.key for _, theirs in chosen}
    wanted = [member for member in wanted if member.key not in found.sources]
    saved = [member for member in saved if member.key not in taken]
    found.add(_in_order(wanted, saved, build))
    match_builds([member for member in wanted if member.key not in found.sources], saved, found)


def match_builds(wanted: list[KeyPath], saved: list[KeyPath], found: Matches) -> None:
    """Pair those that nothing else is built like."""
    taken = set(found.sources.values()) if wanted else ()
    saved = [member for member in saved if member.key not in taken]
    for ours, theirs in grouped(wanted, saved, _typed(_build(wanted, saved))):
        if len(ours) == len(theirs) == 1:
            found.add([(ours[0], theirs[0])])
        else:
            found.contest(ours, theirs)


def _alone(wanted: list[KeyPath], saved: list[KeyPath], label: _Label) -> _Pairs:
    return [(a[0], b[0]) for a, b in grouped(wanted, saved, label) if len(a) == len(b) == 1]


def _in_order(wanted: list[KeyPath], saved: list[KeyPath], build: _Label) -> _Pairs:
    """Numbers follow the order of creation, so they decide where that order has been kept."""
    if any(len({member.family for member in side}) != 1 for side in (wanted, saved)):
        return []
    ours, theirs = (sorted(side, key=lambda member: member.numbers) for side in (wanted, saved))
    groups = grouped(ours, theirs, _typed(build))
    pairs = [pair for a, b in groups if len(a) == len(b) for pair in zip(a, b, strict=True)]
    order = [source.numbers for _, source in sorted(pairs, key=lambda pair: pair[0].numbers)]
    return pairs if order == sorted(order) else []


def _typed(build: _Label) -> _Label:
    """An unnamed step counter must not pass for an unnamed scalar weight."""
    return lambda member: (build(member), "int" in (member.variable.dtype or ""))


def _build(wanted: list[KeyPath], saved: list[KeyPath]) -> _Label:
    """A member's shape with those of its siblings, so that a bias goes where its kernel does."""
    members = [*wanted, *saved]
    leaves = list[str]()
    if any(len({member.path[:-1] for member in side}) > 1 for side in (wanted, saved)):
        shared = set(members[0].siblings).intersection(*(member.siblings for member in members))
        stems = {member.family[-1] for member in members}
        leaves = sorted(leaf for leaf in shared if unnumbered(leaf) not in stems)
    own = _known_sizes([member.variable for member in members])
    others = {leaf: _known_sizes([member.siblings[leaf] for member in members]) for leaf in leaves}
    return lambda member: (
        own(member.variable),
        *(sizes(member.siblings[leaf]) for leaf, sizes in others.items()),
    )


def _known_sizes(variables: Sequence[Variable]) -> Callable[[Variable], Hashable]:
    """A size that is unknown for one of the variables cannot tell any of them apart."""
    shapes = [sizes_of(variable.shape) for variable in variables]
    if None in shapes:
        return lambda variable: None
    unknown = {(len(s), axis) for s in shapes if s for axis, size in enumerate(s) if size is None}

    def sizes(variable: Variable) -> Hashable:
        shape = sizes_of(variable.shape) or ()
        return tuple(None if (len(shape), axis) in unknown else n for axis, n in enumerate(shape))

    return sizes
