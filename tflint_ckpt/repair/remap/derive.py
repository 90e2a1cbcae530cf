"""Finding, for each variable that is asked for, the one saved key that can be meant.

A diagnosis needs only a likely example. A map moves weights, so here a tie is never broken.
"""

from collections import defaultdict
from functools import partial

from tflint_ckpt.core.inventory import Inventory, Role
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.repair.remap.groups import Matches, grouped, match_builds, match_group
from tflint_ckpt.repair.remap.guesses import guesses
from tflint_ckpt.repair.remap.keys import LIBRARY_LEAVES, KeyPath, KeyStructure, shadow_suffix
from tflint_ckpt.restore.matching.difference import unnumbered

_UNNAMED = "Variable"


def derive(wanted: Inventory, saved: Inventory) -> Matches:
    ours, theirs, found = KeyStructure.of(wanted), KeyStructure.of(saved), Matches()
    longest = max((len(member.path) for member in (*ours.members, *theirs.members)), default=0)
    for depth in range(longest, 0, -1):
        for group in grouped(*_open(ours, theirs, found), partial(_ending, depth)):
            match_group(*group, depth, found)
    _match_shapes(*_open(ours, theirs, found), found)
    _drop_coincidences(ours, theirs, found)
    found.guesses = guesses(ours, theirs, found.sources)
    _match_followers(ours, theirs, found)
    _prefer_shadows(ours, theirs, found)
    return found


def _ending(depth: int, member: KeyPath) -> tuple[str, ...]:
    return member.family[-depth:]


def _open(
    ours: KeyStructure, theirs: KeyStructure, found: Matches
) -> tuple[list[KeyPath], list[KeyPath]]:
    taken = set(found.sources.values())
    return (
        [m for m in ours.members if m.key not in found.sources and m.key not in found.rivals],
        [m for m in theirs.members if m.key not in taken],
    )


def _match_shapes(wanted: list[KeyPath], saved: list[KeyPath], found: Matches) -> None:
    """The last resort, for variables that have been given another name altogether."""
    ours, theirs = (
        {m.key: m for m in side if m.variable.role is not Role.SLOT and is_known(m.variable.shape)}
        for side in (wanted, saved)
    )
    by_shape = Matches()
    match_builds(list(ours.values()), list(theirs.values()), by_shape)
    for key, source in by_shape.sources.items():
        if _may_be_renamed(ours[key], theirs[source]):
            found.sources[key] = source
    for key, rivals in by_shape.rivals.items():
        if plausible := [each for each in rivals if _may_be_renamed(ours[key], theirs[each])]:
            found.rivals[key] = plausible


def _may_be_renamed(wanted: KeyPath, saved: KeyPath) -> bool:
    names = {wanted.family[-1], saved.family[-1]}
    is_weight = bool(saved.variable.shape) and saved.variable.is_model_state
    return _UNNAMED in names or (is_weight and not names <= LIBRARY_LEAVES)


def _drop_coincidences(ours: KeyStructure, theirs: KeyStructure, found: Matches) -> None:
    """A shape and a last part are evidence only when they account for the whole saved scope."""
    unused = _open(ours, theirs, found)[1]
    incomplete = {member.path[:-1] for member in unused if member.variable.is_model_state}
    saved = {member.key: member for member in theirs.members}
    for member in ours.members:
        source = saved.get(found.sources.get(member.key, ""))
        if source and source.path[:-1] in incomplete:
            depth = min(len(member.path), len(source.path), 2)
            if _ending(depth, member) != _ending(depth, source):
                del found.sources[member.key]


def _match_followers(ours: KeyStructure, theirs: KeyStructure, found: Matches) -> None:
    groups = defaultdict[tuple[str | None, str], tuple[list[KeyPath], list[KeyPath]]](
        lambda: ([], [])
    )
    for each in ours.followers:
        groups[found.sources.get(each.owner), unnumbered(each.suffix)][0].append(each.member)
    for each in theirs.followers:
        groups[each.owner, unnumbered(each.suffix)][1].append(each.member)
    for wanted, saved in filter(all, groups.values()):
        match_group(wanted, saved, len(wanted[0].path), found)
    for each in ours.followers:
        source = found.sources.get(each.owner, "")
        if shadow_suffix(source) == each.suffix:
            found.sources[each.variable.key] = source


def _prefer_shadows(ours: KeyStructure, theirs: KeyStructure, found: Matches) -> None:
    """What asks for an average gets the plain weight only when no average was saved."""
    shadows = defaultdict[str, list[KeyPath]](list)
    for each in theirs.followers:
        if shadow_suffix(each.suffix) == each.suffix:
            shadows[each.owner].append(each.member)
    for member in ours.members:
        suffix = shadow_suffix(member.key)
        if suffix and (averages := shadows.get(found.sources.get(member.key, ""))):
            del found.sources[member.key]
            match_group([KeyPath(member.variable, (suffix[1:],), {})], averages, 1, found)
