"""Which entry of a folder's listing a program takes."""

from copy import copy

from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Pick, Source
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value


def listed(entry: Value, first: Pick = Pick.ANY, last: Pick = Pick.ANY) -> Value:
    """What stands for each entry of a listing, which knows the entries at the two ends."""
    twin = copy(entry)
    twin.ends = first, last
    return twin


def in_order(entry: Value, *, by_name: bool, reverse: bool) -> Value:
    """The same after sorting. Any other value stays as it is."""
    is_name = isinstance(entry, Unknown) and entry.pattern != HOLE
    if not entry.ends and not (is_name and any(o.source is Source.DATA for o in entry.origins)):
        return entry
    first = Pick.FIRST_BY_NAME if by_name else Pick.FIRST_BY_KEY
    last = Pick.LAST_BY_NAME if by_name else Pick.LAST_BY_KEY
    return listed(entry, last, first) if reverse else listed(entry, first, last)


def backwards(entry: Value) -> Value:
    return listed(entry, *reversed(entry.ends)) if entry.ends else entry


def picked(rt: Runtime, entry: Value, index: int) -> Origins:
    if not entry.ends:
        return NO_ORIGINS
    pick = entry.ends[index] if index in (0, -1) else Pick.ANY
    return frozenset({Origin(Source.PICK, pick.value, rt.location)})
