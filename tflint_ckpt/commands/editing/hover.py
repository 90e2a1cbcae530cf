"""The checkpoint keys of the variables that a call makes."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.events import Save, Transfer
from tflint_ckpt.core.inventory import Site, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import format_shape, shape_origins
from tflint_ckpt.report.terminal import count, printable

_MAX_KEYS = 16
_MAX_GROUPS = 4
_MAX_RUNS = 3
_NO_SETTINGS = (Source.GUARD, Source.ORDER, Source.HASH, Source.PICK)


class HoverText(NamedTuple):
    call: Location
    text: str


def hover_text(analysis: Analysis, cursor: Location) -> HoverText | None:
    """Of the innermost call at the cursor that makes variables, or that the name there is given."""
    whole_line = cursor._replace(column=1, end_line=cursor.line, end_column=sys.maxsize)
    line = analysis.project.sources.text_at(whole_line)
    sites = {site for run in analysis.all_runs for v in run.variables for site in v.stack}
    calls = [site.location for site in sites if _is_at(site, cursor, line)]
    if not calls:
        return None
    call = max(calls, key=lambda call: (call.line, call.column, -call.end_line, -call.end_column))
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for run in analysis.runs:
        for verb, variables in _uses(run, call):
            groups[tuple(_rows(run, variables))].append(f"{verb} by `{run.label}`")
    if not groups:
        for run in analysis.all_runs:
            if variables := _made_at(call, run.variables):
                groups[tuple(_rows(run, variables))] = ["in no run, so the keys may differ"]
    blocks = [
        "\n".join(map(printable, [_heading(uses), *(f"  {row}" for row in rows)]))
        for rows, uses in groups.items()
    ]
    return HoverText(call, "\n\n".join(_shortened(blocks, _MAX_GROUPS, "more variant")))


def _is_at(site: Site, cursor: Location, line: str) -> bool:
    call = site.location
    if call.path != cursor.path:
        return False
    if call[1:3] <= cursor[1:3] < call[3:5]:
        return True
    if not site.target or call.line != cursor.line:
        return False
    names = re.finditer(rf"\b{re.escape(site.target)}\b", line[: call.column - 1])
    return any(name.start() < cursor.column <= name.end() for name in names)


def _made_at(call: Location, variables: Iterable[Variable]) -> list[Variable]:
    return [v for v in variables if any(site.location == call for site in v.stack)]


def _uses(run: Run, call: Location) -> list[tuple[str, list[Variable]]]:
    """A key belongs to a save or a restore, which may not use the variable's name."""
    transfers = [
        ("saved" if isinstance(event, Save) else "restored", variables)
        for event in run.events
        if isinstance(event, Transfer) and (variables := _made_at(call, event.inventory.variables))
    ]
    made = _made_at(call, run.made)
    return transfers or ([("made", made)] if made else [])


def _heading(uses: Sequence[str]) -> str:
    text = ", ".join(_shortened(list(dict.fromkeys(uses)), _MAX_RUNS, "more use"))
    return f"{text[0].upper()}{text[1:]}:"


def _rows(run: Run, variables: Sequence[Variable]) -> Iterator[str]:
    size = max(len(variable.key) for variable in variables[:_MAX_KEYS])
    rows = [
        f"{v.key:{size}}  {format_shape(v.shape)}  {v.dtype or '?'}"
        + ("" if v.certain else "  (uncertain)")
        for v in variables
    ]
    yield from _shortened(rows, _MAX_KEYS, "more key")
    dependencies = {
        "shape": {origin for v in variables for origin in shape_origins(v.shape)},
        "key": {origin for v in variables for origin in v.name_origins},
        "existence": {origin for v in variables for origin in v.control_origins},
    }
    for aspect, origins in dependencies.items():
        for origin in sorted(origins):
            if origin.source not in _NO_SETTINGS:
                yield f"{aspect} depends on {_with_value(run, origin)} ({origin.location})"


def _with_value(run: Run, origin: Origin) -> str:
    setting = run.settings.get(origin)
    is_known = setting is not None and setting.known
    return f"{origin.name} = {setting.shown}" if setting and is_known else origin.name


def _shortened(items: list[str], limit: int, noun: str) -> list[str]:
    rest = len(items) - limit
    return [*items[:limit], f"and {count(rest, noun)}"] if rest > 0 else items
