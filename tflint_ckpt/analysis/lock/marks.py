"""Telling apart, across edits, the variables that could take each other's place unnoticed.

Within one version of the code their lines do that. Across versions, what remains is what they are
called and how they are made.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.lock.entries import Entry, Marks
from tflint_ckpt.restore.faults.swaps import is_positional, mould
from tflint_ckpt.restore.matching.difference import Difference, Pair, unnumbered


def marks_to_lock(project: Project, inventory: Inventory, matching: Matching) -> dict[str, Marks]:
    groups = (group for group in _rivals(inventory, matching) if len(group) > 1)
    return {key: marks for group in groups for key, marks in _distinct(project, group).items()}


def misplaced(project: Project, entry: Entry, difference: Difference) -> Iterator[Pair]:
    """The variables that would get another's value, each with the one that they were saved as."""
    received = {pair.wanted.key: pair.saved for pair in difference.matched}
    locked = defaultdict(list)
    for variable in entry.inventory.variables:
        if variable.key in entry.marks:
            locked[mould(variable, entry.matching)].append(variable)
    for group in _rivals(difference.wanted, entry.matching):
        rivals = locked[mould(group[0], entry.matching)]
        owners = {(i, mark): v for v in rivals for i, mark in enumerate(entry.marks[v.key]) if mark}
        today = _trusted(_distinct(project, group), {entry.marks[v.key].bound_to for v in rivals})
        for variable in group:
            owner = next(filter(None, map(owners.get, enumerate(today[variable.key]))), None)
            if owner and received.get(variable.key, owner).key != owner.key:
                yield Pair(variable, owner)


def _trusted(today: Mapping[str, Marks], bound_before: set[str]) -> Mapping[str, Marks]:
    """Where new Python names appear, the old ones may have been handed on as well."""
    if all(marks.bound_to in bound_before for marks in today.values() if marks.bound_to):
        return today
    return {key: marks._replace(bound_to="") for key, marks in today.items()}


def _rivals(inventory: Inventory, matching: Matching) -> list[list[Variable]]:
    groups = defaultdict(list)
    for variable in inventory.variables:
        if variable.is_model_state and is_positional(variable, matching):
            groups[mould(variable, matching)].append(variable)
    return list(groups.values())


def _distinct(project: Project, rivals: list[Variable]) -> dict[str, Marks]:
    found = {variable.key: _marks(project, variable) for variable in rivals}
    times = Counter(place for marks in found.values() for place in enumerate(marks))
    return {
        key: Marks(*(mark if times[i, mark] == 1 else "" for i, mark in enumerate(marks)))
        for key, marks in found.items()
    }


def _marks(project: Project, variable: Variable) -> Marks:
    name = unnumbered(variable.name)
    leaf = name.rpartition("/")[2]
    labels = [
        word for site in reversed(variable.stack) for word in (site.target, site.item) if word
    ]
    calls = ["".join(project.text_at(site.location).split()) for site in variable.stack]
    digest = hashlib.sha256("\n".join([leaf, *calls]).encode(errors="replace")).hexdigest()
    return Marks(name, "/".join([*labels, leaf]) if labels else "", digest[:8])
