"""Telling apart, across edits, the variables that could take each other's place unnoticed.

Within one version of the code their lines do that. Across versions, what remains is what they are
called and how they are made.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.lock.entries import LockEntry, Traits, contents
from tflint_ckpt.restore.faults.swaps import is_positional, swap_group
from tflint_ckpt.restore.matching.difference import Difference, Pair, unnumbered


def traits_to_lock(sources: Sources, inventory: Inventory, matching: Matching) -> dict[str, Traits]:
    groups = (group for group in _lookalikes(inventory, matching) if len(group) > 1)
    return {key: traits for group in groups for key, traits in _distinct(sources, group).items()}


def with_lasting_traits(entry: LockEntry, old: Iterable[LockEntry]) -> LockEntry:
    """With the traits that were locked, for as long as those tell the variables apart."""
    mark = entry.runs, entry.checkpoint, contents(entry.inventory)
    same = (each for each in old if (each.runs, each.checkpoint, contents(each.inventory)) == mark)
    before = next((each for each in same if _still_tell(each.traits, entry)), entry)
    return replace(entry, traits=before.traits)


def _still_tell(locked: Mapping[str, Traits], entry: LockEntry) -> bool:
    """None has gone to another variable. One of a shape needs none, since it is the one left."""
    groups = defaultdict(list)
    for variable in entry.inventory.variables:
        groups[swap_group(variable, entry.matching)].append(variable.key)
    for keys in groups.values():
        owners = {each: key for key in keys for each in enumerate(locked.get(key, ())) if each[1]}
        found = {
            key: {owners[each] for each in enumerate(entry.traits[key]) if each in owners}
            for key in keys
            if any(entry.traits.get(key, ()))
        }
        if any(found[key] - {key} for key in found) or list(found.values()).count(set()) > 1:
            return False
    return True


def misplaced(sources: Sources, entry: LockEntry, difference: Difference) -> Iterator[Pair]:
    """The variables that would get another's value, each with the one that they were saved as."""
    received = {pair.wanted.key: pair.saved for pair in difference.matched}
    locked = defaultdict(list)
    for variable in entry.inventory.variables:
        if variable.key in entry.traits:
            locked[swap_group(variable, entry.matching)].append(variable)
    for group in _lookalikes(difference.wanted, entry.matching):
        alike = locked[swap_group(group[0], entry.matching)]
        owners = {
            (i, trait): v for v in alike for i, trait in enumerate(entry.traits[v.key]) if trait
        }
        today = _trusted(_distinct(sources, group), {entry.traits[v.key].bound_to for v in alike})
        for variable in group:
            owner = next(filter(None, map(owners.get, enumerate(today[variable.key]))), None)
            if owner and received.get(variable.key, owner).key != owner.key:
                yield Pair(variable, owner)


def _trusted(today: Mapping[str, Traits], bound_before: set[str]) -> Mapping[str, Traits]:
    """Where new Python names appear, the old ones may have been handed on as well."""
    if all(traits.bound_to in bound_before for traits in today.values() if traits.bound_to):
        return today
    return {key: traits._replace(bound_to="") for key, traits in today.items()}


def _lookalikes(inventory: Inventory, matching: Matching) -> list[list[Variable]]:
    groups = defaultdict(list)
    for variable in inventory.variables:
        if variable.is_model_state and is_positional(variable, matching):
            groups[swap_group(variable, matching)].append(variable)
    return list(groups.values())


def _distinct(sources: Sources, alike: list[Variable]) -> dict[str, Traits]:
    found = {variable.key: _traits(sources, variable) for variable in alike}
    times = Counter(place for traits in found.values() for place in enumerate(traits))
    return {
        key: Traits(*(trait if times[i, trait] == 1 else "" for i, trait in enumerate(traits)))
        for key, traits in found.items()
    }


def _traits(sources: Sources, variable: Variable) -> Traits:
    name = unnumbered(variable.name)
    leaf = name.rpartition("/")[2]
    labels = [
        word for site in reversed(variable.stack) for word in (site.target, site.item) if word
    ]
    calls = ["".join(sources.text_at(site.location).split()) for site in variable.stack]
    digest = hashlib.sha256("\n".join([leaf, *calls]).encode(errors="replace")).hexdigest()
    return Traits(name, "/".join([*labels, leaf]) if labels else "", digest[:8])
