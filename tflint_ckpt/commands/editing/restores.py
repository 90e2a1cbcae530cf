"""The verdict on each restore call, and the comparison behind it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.nesting import without_nested
from tflint_ckpt.analysis.remedies import remedy
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.cache.store import cache_folder
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.discovery.path_filter import PathFilter
from tflint_ckpt.report.summary import VERDICTS, restore_calls
from tflint_ckpt.report.terminal import count, printable, width
from tflint_ckpt.restore.matching.difference import Difference


class RestoreCall(NamedTuple):
    location: Location
    verdicts: Sequence[Verdict]
    """One for each run. The first stands for all."""

    @property
    def status(self) -> Status:
        return self.verdicts[0].status

    @property
    def title(self) -> str:
        """It holds none of the user's text, in which an editor might find markup."""
        title = f"Restore {VERDICTS[self.status][0]}"
        others = sum(each.status is Status.UNVERIFIED for each in self.verdicts)
        if self.status is Status.VERIFIED and others:
            return f"{title} (not verified in {count(others, 'other run')})"
        return title

    @property
    def comparison(self) -> str:
        blocks = ("\n".join(map(printable, _comparison(each))) for each in self.verdicts)
        return "\n\n".join(dict.fromkeys(blocks)) + "\n"


def calls_of(analysis: Analysis) -> list[RestoreCall]:
    """Those that the summary of `check` counts."""
    verdicts = defaultdict(list)
    for verdict in without_nested(analysis).verdicts:
        verdicts[verdict.result].append(verdict)
    shown = list(filter(PathFilter(analysis.project).shows_restore, verdicts))
    return [
        RestoreCall(call[0].location, [each for result in call for each in verdicts[result]])
        for call in restore_calls(shown)
    ]


def comparison_file(text: str) -> Path | None:
    """Write it to the user's cache folder, if that can be, for an editor to open."""
    file = Path(cache_folder(), "comparison.txt")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text.encode())
    except (OSError, UsageError):
        return None
    return file


def _comparison(verdict: Verdict) -> Iterator[str]:
    result = verdict.result
    against = f" against `{result.against}`" if result.against else ""
    yield f"{result.location} in `{result.run}`{against}: {VERDICTS[result.status][0]}"
    if verdict.reason:
        yield f"  cause: {verdict.reason}"
    if verdict.diagnosis and verdict.unproved_because:
        yield f"  not proved: {verdict.unproved_because}"
    yield from (f"  if {clause}" for clause in result.assumes)
    yield from (f"  gap at {place}: {message}" for place, message in result.gaps)
    if advice := remedy(verdict):
        yield f"  To decide it, {advice.value}."
    if verdict.difference:
        rows = list(_rows(verdict.difference))
    else:
        wanted = verdict.restore.inventory.variables
        rows = [_row("not compared", variable, None) for variable in wanted]
    if rows:
        yield ""
        yield from _table([("key", "restored", "saved", "result"), *rows])


def _rows(difference: Difference) -> Iterator[tuple[str, ...]]:
    """What does not fit comes first."""
    groups: dict[str, Sequence[tuple[Variable | None, Variable | None]]] = {
        "other shape": difference.reshaped,
        "other dtype": difference.retyped,
        "skipped": [(each, None) for each in difference.skipped],
        "missing": [(each, None) for each in difference.missing],
        "left over": [(None, each) for each in difference.surplus],
        "undecided": [*difference.unmeasured, *((each, None) for each in difference.unsure)],
        "fits": difference.matched,
        "not matched": [(None, each) for each in difference.saved.variables],
    }
    listed_wanted: set[int] = set()
    listed_saved: set[str] = set()
    for outcome, pairs in groups.items():
        for wanted, saved in pairs:
            if id(wanted) in listed_wanted if wanted else saved and saved.key in listed_saved:
                continue
            listed_wanted.add(id(wanted))
            listed_saved.update([saved.key] if saved else [])
            yield _row(outcome, wanted, saved)


def _row(outcome: str, wanted: Variable | None, saved: Variable | None) -> tuple[str, ...]:
    sides = (wanted, saved)
    key = " <- ".join(dict.fromkeys(each.key for each in sides if each))
    shapes = (f"{format_shape(each.shape)} {each.dtype or '?'}" if each else "-" for each in sides)
    return tuple(map(printable, (key, *shapes, outcome)))


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    sizes = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (size - width(cell)) for cell, size in zip(row, sizes, strict=True))
        yield f"  {'  '.join(cells)}".rstrip()
