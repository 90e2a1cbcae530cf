"""Entries with what real TensorFlow saved, beside what the source tells.

A check without TensorFlow sees only the source, and so keeps being held against that. The traced
variables decide wherever today's view of them is known.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.lock.checking import LockCheck
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.lock.entries import Basis, LockEntry, contents
from tflint_ckpt.lock.file import render_lock
from tflint_ckpt.lock.unknowns import Unknowns
from tflint_ckpt.restore.matching.difference import overlap

_LOG = logging.getLogger("tflint_ckpt")

CheckEntries = Callable[[Sequence[LockEntry]], Iterable[LockCheck]]


def with_traces(
    entries: Sequence[LockEntry], old: Sequence[LockEntry], seen: Sequence[LockEntry]
) -> list[LockEntry]:
    """`seen` come from traced runs. An older trace stays while the source says the same."""
    before = [entry for entry in old if entry.traced]
    traces = {_as_source_tells(entry): entry.traced for entry in before}
    found = [replace(entry, traced=traces.get(_as_source_tells(entry))) for entry in entries]
    left = [at for at, entry in enumerate(found) if entry.basis is not Basis.FILE]
    exact = [each for each in seen if _is_exact(each.inventory) and not each.restored]
    for traced in sorted(exact, key=lambda each: not any(_is_same(each, e) for e in entries)):
        alike = [at for at in left if _may_be(traced, found[at])]
        if not alike:
            # Only the trace comes to this save.
            blank = replace(traced, inventory=Inventory(), traits={}, unknowns=Unknowns())
            found.append(replace(blank, traced=traced.inventory))
            continue
        left.remove(at := max(alike, key=lambda at: _likeness(traced, found[at])))
        if not _is_same(traced, found[at]):
            found[at] = replace(found[at], traced=traced.inventory)
    for entry in before:
        today = [each for each in found if _name(each) == _name(entry)]
        if not today and not entry.inventory.variables:
            found.append(entry)
        elif today and not any(each.traced or _is_exact(each.inventory) for each in today):
            _LOG.warning(
                "%s has changed, so its traced variables are dropped; run `lock --trace` again",
                entry.label,
            )
    return found


def check_traced(
    check: CheckEntries, entries: Sequence[LockEntry], *, is_tracing: bool
) -> Iterator[LockCheck]:
    views = [_as_traced(each, is_tracing=is_tracing) for each in entries]
    by_source = list(check([e for e in entries if e.inventory.variables or not e.traced]))
    yield from (each for each in by_source if not each.entry.traced)
    for entry, view in zip(entries, views, strict=True):
        if view is None:
            continue
        told = [each for each in by_source if each.entry is entry]
        found = [each for each in check([view]) if _decides(each, entry, is_tracing=is_tracing)]
        yield from found or told


def _decides(check: LockCheck, entry: LockEntry, *, is_tracing: bool) -> bool:
    """Whether the traced variables settle what the source alone leaves open."""
    if check.comparison is None:
        return is_tracing
    today = check.comparison.transfer.inventory
    if not is_tracing and contents(today) == contents(entry.inventory):
        return False
    return _is_exact(today) or bool(check.fault and check.fault.proved)


def _as_traced(entry: LockEntry, *, is_tracing: bool) -> LockEntry | None:
    """Without a trace, what the source predicted wrongly is not blamed on an edit."""
    if entry.traced is None:
        return None
    variables = entry.traced.by_key
    if not is_tracing and entry.matching is not Matching.ORDER:
        sure = (v for v in entry.inventory.variables if v.certain and is_known(v.shape))
        variables = variables | {variable.key: variable for variable in sure}
    return replace(entry, inventory=Inventory(tuple(variables.values())), unknowns=Unknowns())


def _is_exact(inventory: Inventory) -> bool:
    are_known = (each.certain and is_known(each.shape) for each in inventory.variables)
    return bool(inventory.variables) and not inventory.gaps and all(are_known)


def _is_same(traced: LockEntry, entry: LockEntry) -> bool:
    is_alike = contents(traced.inventory) == contents(entry.inventory)
    return is_alike and _may_be(traced, entry) and _is_exact(entry.inventory)


def _may_be(traced: LockEntry, entry: LockEntry) -> bool:
    return (traced.runs, traced.matching) == (entry.runs, entry.matching) and not entry.restored


def _likeness(traced: LockEntry, entry: LockEntry) -> tuple[bool, bool, float]:
    keys = (each.inventory.by_key.keys() for each in (traced, entry))
    return traced.checkpoint == entry.checkpoint, traced.settings == entry.settings, overlap(*keys)


def _name(entry: LockEntry) -> object:
    return entry.runs, entry.checkpoint


def _as_source_tells(entry: LockEntry) -> bytes:
    """Without what an edit changes that leaves the variables alone."""
    bare = replace(entry, traits={}, contract="", refused_by=frozenset(), traced=None)
    return render_lock([replace(bare, size_names={})])
