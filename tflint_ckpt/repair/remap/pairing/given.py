"""The user's map, whose entries name keys, layers or whole blocks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tflint_ckpt.core.routes import ATTRIBUTES
from tflint_ckpt.repair.remap.pairing.parts import Part
from tflint_ckpt.repair.remap.plan import CannotRemap


class MapEntry(NamedTuple):
    text: str
    old: frozenset[str]
    """The keys that it stands for."""
    new: frozenset[str]
    is_of_keys: bool


def entries_of(
    renames: Mapping[str, str], old: Sequence[Part], new: Sequence[Part]
) -> list[MapEntry]:
    """The narrowest first, so that an entry for a layer overrules one for its block."""
    entries, problems = [], []
    was, now = _addresses(old), _addresses(new)
    for source, target in renames.items():
        saved, wanted = was.get(source.rstrip("/")), now.get(target.rstrip("/"))
        if saved and wanted:
            keys = frozenset(saved[1]), frozenset(wanted[1])
            entries.append(MapEntry(f"{source} -> {target}", *keys, saved[0] and wanted[0]))
        else:
            problems += [f"{source}: the checkpoint has no such layer or weight"] * (not saved)
            problems += [f"{target}: the code has no such layer or weight"] * (not wanted)
    if problems:
        raise CannotRemap("the map names what is not there", problems)
    return sorted(entries, key=lambda entry: len(entry.new))


def _addresses(parts: Sequence[Part]) -> dict[str, tuple[bool, set[str]]]:
    """For each way to name something: whether that is a key, and the keys in it."""
    found = dict[str, tuple[bool, set[str]]]()
    for spell in (lambda part: part.addresses, _places):
        level = dict[str, set[str]]()
        for part in parts:
            for address in filter(None, spell(part)):
                level.setdefault(address, set()).update(each.key for each in part.variables)
        found |= {address: (False, keys) for address, keys in level.items()}
    for key in (variable.key for part in parts for variable in part.variables):
        found[key] = found[key.partition(ATTRIBUTES)[0].rstrip("/")] = True, {key}
    return found


def _places(part: Part) -> Iterator[str]:
    return (step.node.place.rstrip("/") for step in part.steps)
