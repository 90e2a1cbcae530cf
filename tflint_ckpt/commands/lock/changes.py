"""What differs between two locks, in words."""

from collections.abc import Iterator, Sequence

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.core.text import display
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.lock.unknowns import Unknowns
from tflint_ckpt.restore.wording import count


def describe_changes(old: Sequence[LockEntry], new: Sequence[LockEntry]) -> Iterator[str]:
    left = [entry for entry in old if entry not in new]
    for entry in (entry for entry in new if entry not in old):
        same_runs = [each for each in left if each.runs == entry.runs]
        before = max(same_runs, key=lambda each: _similarity(each, entry), default=None)
        if before is None:
            variables = (entry.traced or entry.inventory).variables
            yield f"added {entry.label}: {count(len(variables), 'variable')}"
        else:
            left.remove(before)
            yield f"changed {entry.label}:"
            lines = list(_differences(before, entry)) or ["the same keys, made in another way"]
            yield from (f"  {line}" for line in lines)
    yield from (f"removed {entry.label}" for entry in left)


def _similarity(a: LockEntry, b: LockEntry) -> tuple[bool, bool, int]:
    shared = a.inventory.by_key.keys() & b.inventory.by_key.keys()
    return a.checkpoint == b.checkpoint, a.settings == b.settings, len(shared)


def _differences(before: LockEntry, after: LockEntry) -> Iterator[str]:
    old, new = ((each.traced or each.inventory).by_key for each in (before, after))
    for key in sorted(old.keys() | new.keys()):
        if key not in new:
            yield f"- {display(key)}  {_type(old[key])}"
        elif key not in old:
            yield f"+ {display(key)}  {_type(new[key])}"
        elif _type(old[key]) != _type(new[key]):
            yield f"~ {display(key)}  {_type(old[key])} -> {_type(new[key])}"
    if before.unknowns.maker == after.unknowns.maker:
        yield from _unknown_differences(before.unknowns, after.unknowns)
    elif after.unknowns.maker:
        yield "its unknown parts are recorded for this release"


def _unknown_differences(old: Unknowns, new: Unknowns) -> Iterator[str]:
    for key in sorted(old.sizes.keys() & new.sizes.keys()):
        if old.sizes[key] != new.sizes[key]:
            yield f"~ {display(key)}  an unknown size is computed in another way"
    yield from (f"- {call}" for call in old.calls if call not in new.calls)
    yield from (f"+ {call}" for call in new.calls if call not in old.calls)


def _type(variable: Variable) -> str:
    return f"{variable.dtype or '?'}{format_shape(variable.shape)}"
