"""Which of today's gaps a locked checkpoint did not have."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tflint_ckpt.core.inventory import Gap, Hides, Inventory
from tflint_ckpt.lock.entries import LockEntry, stored_gap

_OWN_NAME = re.compile(r"(?<=^the recursion of )`.*`|`\w+`(?= may call)|(?<=^a class that )`.*`")
_UNMODELLED = re.compile(r"`(\w+)\.((?:\w+\.)*?)(\w+(?:\.__\w+__|\.from_\w+)?)` is not modelled")
_OBJECT = re.compile(r"an object from `(\w+)` is not modelled")
_OBSERVER = re.compile(r"callback|logg(er|ing)|summar(y|ies)|progress|plot", re.I)


def _kind(gap: Gap) -> str:
    """Its message, less what a rename or another way to import changes."""
    message = _OWN_NAME.sub("a name", stored_gap(gap.message))
    return f"{found[1]}.{found[3]}" if (found := _UNMODELLED.fullmatch(message)) else message


def gap_kinds(gaps: Iterable[Gap]) -> Counter[str]:
    return Counter(map(_kind, gaps))


def _likely_nothing(inventory: Inventory) -> set[Gap]:
    others = {block.gap for block in inventory.blocks if block.hides is not Hides.LIKELY_NOTHING}
    return {block.gap for block in inventory.blocks} - others


def unmodelled_callees(inventory: Inventory) -> dict[str, str]:
    """The full name of each function or class without a model, by the kind of its gap."""
    found = ((gap, _UNMODELLED.fullmatch(gap.message)) for gap in inventory.gaps)
    return {_kind(gap): f"{name[1]}.{name[2]}{name[3]}" for gap, name in found if name}


def without_new_observers(entry: LockEntry, today: Inventory) -> Inventory:
    """Less the new gaps of callbacks, loggers, and packages that get nothing of a model."""
    if not today.gaps:
        return today
    idle = _likely_nothing(today)
    callees = {gap: found for gap in today.gaps if (found := _UNMODELLED.fullmatch(gap.message))}
    observers = {gap for gap in callees if _OBSERVER.search(gap.message)}
    watching = {callees[gap][1] for gap in observers}
    watching -= {callees[gap][1] for gap in callees.keys() - observers}
    objects = ((gap, _OBJECT.fullmatch(gap.message)) for gap in today.gaps)
    idle.update(observers, (gap for gap, found in objects if found and found[1] in watching))
    return today.without(idle.intersection(new_gaps(entry, today)))


def new_gaps(entry: LockEntry, today: Inventory) -> Iterator[Gap]:
    """Calls that were locked may be spread over more lines, as when a loop is unrolled."""
    allowed = gap_kinds(entry.inventory.gaps)
    calls = Counter(call.name for call in entry.unknowns.calls)
    layers = Counter[str]()
    for kind in unmodelled_callees(entry.inventory):
        package, name, *_ = kind.split(".")
        allowed[kind] = max(allowed[kind], calls[name])
        layers[package] += calls[name]
    for kind in allowed:
        if found := _OBJECT.fullmatch(kind):
            allowed[kind] = max(allowed[kind], layers[found[1]])
    for gap in dict.fromkeys(today.gaps):
        allowed[kind := _kind(gap)] -= 1
        if allowed[kind] < 0:
            yield gap
