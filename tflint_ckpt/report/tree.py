"""A comparison as a tree of scopes, in which what agrees is folded."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tflint_ckpt.core.comparison import ComparedKey, Comparison, Fit
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import format_shape, is_known
from tflint_ckpt.report.terminal import Style, Styler, count, printable, width

_MARKS = {
    Fit.MATCHED: ("=", Style.GREEN),
    Fit.MISSING: ("+", Style.RED),
    Fit.RESHAPED: ("~", Style.RED),
    Fit.RETYPED: ("~", Style.RED),
    Fit.UNSURE: ("?", Style.YELLOW),
    Fit.UNUSED: ("-", Style.CYAN),
}
_MAX_LISTED = 4
"""A scope that is wholly on one side is folded when it has more variables than this."""
_MAX_NAMES = 3
_MAX_DEPTH = 32
_MAX_NAME_COLUMN = 56


class _Row(NamedTuple):
    fit: Fit | None
    """None for a scope that is unfolded below."""
    name: str
    remark: str = ""


def tree(comparison: Comparison, styler: Styler) -> str:
    entries = comparison.entries
    fits = {entry.key: entry.fit for entry in entries}
    # Every variable of a training checkpoint has slots, which would keep all scopes unfolded.
    followers = {entry.key: entry for entry in entries if _merely_follows(entry, fits)}
    rows = list(_rows([entry for entry in entries if entry.key not in followers], "", 0))
    for fit in Fit:
        if group := [entry for entry in followers.values() if entry.fit is fit]:
            rows.append(_Row(fit, "(slots and moving averages)", _folded(group)))
    column = min(max((width(printable(row.name)) for row in rows), default=0), _MAX_NAME_COLUMN)
    totals = Counter(entry.fit for entry in entries)
    lines = [
        _heading("saved:   ", comparison.saved, (entry.saved for entry in entries), styler),
        _heading("restored:", comparison.restored, (entry.restored for entry in entries), styler),
        *(f"{styler('note:', Style.YELLOW)} {printable(each)}" for each in comparison.caveats),
        "",
        *(_line(row, column, styler) for row in rows),
        "",
        ", ".join(f"{totals[fit]:,} {fit.value}" for fit in Fit if totals[fit]) or "No variables",
    ]
    return "\n".join(lines) + ".\n"


def _heading(label: str, source: str, variables: Iterable[Variable | None], styler: Styler) -> str:
    return (
        f"{styler(label, Style.BOLD)} {printable(source)}: {_size(list(filter(None, variables)))}"
    )


def _line(row: _Row, column: int, styler: Styler) -> str:
    name = printable(row.name)
    if row.fit is None:
        return f"  {name}"
    padding = " " * (column - width(name))
    return f"{styler(*_MARKS[row.fit])} {name}{padding}  {printable(row.remark)}"


def _merely_follows(entry: ComparedKey, fits: dict[str, Fit]) -> bool:
    """Whether it is a slot or a shadow that is not asked for, or fares as its variable does."""
    own = fits.get(entry.key.rpartition("/")[0])
    return own is not None and entry.fit in (own, Fit.UNUSED)


def _rows(entries: Sequence[ComparedKey], scope: str, depth: int) -> Iterator[_Row]:
    children: dict[str, list[ComparedKey]] = defaultdict(list)
    for entry in entries:
        rest = entry.key[len(scope) :]
        head, slash, _ = rest.partition("/")
        children[head + slash if depth < _MAX_DEPTH else rest].append(entry)
    indent = "  " * depth
    agreeing = {
        name: group
        for name, group in children.items()
        if all(entry.fit is Fit.MATCHED for entry in group)
    }
    if agreeing:
        names = ", ".join(list(agreeing)[:_MAX_NAMES])
        names += f" and {len(agreeing) - _MAX_NAMES} more" * (len(agreeing) > _MAX_NAMES)
        matched = [entry for group in agreeing.values() for entry in group]
        yield _Row(Fit.MATCHED, indent + names, _folded(matched))
    for name, group in children.items():
        if name in agreeing:
            continue
        first = group[0]
        if len(group) == 1:
            yield _Row(first.fit, indent + first.key[len(scope) :], _single(first))
            continue
        inner = _common_scope(group)
        one_sided = first.fit in (Fit.MISSING, Fit.UNUSED, Fit.UNSURE)
        foldable = one_sided and len(group) > _MAX_LISTED
        if len(inner) <= len(scope) or (foldable and all(e.fit is first.fit for e in group)):
            yield _Row(first.fit, indent + (inner[len(scope) :] or name), _folded(group))
        else:
            yield _Row(None, indent + inner[len(scope) :])
            yield from _rows(group, inner, depth + 1)


def _common_scope(entries: Sequence[ComparedKey]) -> str:
    levels = zip(*(entry.key.split("/")[:-1] for entry in entries), strict=False)
    return "".join(f"{names[0]}/" for names in takewhile(lambda n: len(set(n)) == 1, levels))


def _single(entry: ComparedKey) -> str:
    saved, restored = entry.saved, entry.restored
    if saved and restored and entry.fit is Fit.RESHAPED:
        shapes = f"saved {format_shape(saved.shape)}, restored {format_shape(restored.shape)}"
        return f"reshaped  {shapes}"
    if saved and restored and entry.fit is Fit.RETYPED:
        return f"retyped   saved {saved.dtype}, restored {restored.dtype}"
    variable = restored or saved
    return f"{entry.fit.value:8}  {format_shape(variable.shape if variable else None)}"


def _folded(entries: Sequence[ComparedKey]) -> str:
    variables = [variable for entry in entries if (variable := entry.saved or entry.restored)]
    return f"{entries[0].fit.value:8}  {_size(variables)}"


def _size(variables: Sequence[Variable]) -> str:
    shapes = [variable.shape for variable in variables if is_known(variable.shape)]
    total = sum(math.prod(dim.size or 0 for dim in shape or ()) for shape in shapes)
    bound = "at least " * (len(shapes) < len(variables))
    return f"{count(len(variables), 'variable')}, {bound}{count(total, 'parameter')}"
