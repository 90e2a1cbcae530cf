"""The score of each row."""

from collections import Counter
from collections.abc import Sequence

from benchmarks.conversions.rows import ROWS
from benchmarks.conversions.trials import Outcome, Trial


def _by_row(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    rows = {row: [each for each in trials if each.case.startswith(f"{row}-")] for row in ROWS}
    return {row: found for row, found in rows.items() if found}


def meets_target(trials: Sequence[Trial]) -> bool:
    """In each row none is wrong, and nine in ten of those that need it are converted."""
    counts = (Counter(each.outcome for each in row) for row in _by_row(trials).values())
    return all(
        not count[Outcome.WRONG] and count[Outcome.RIGHT] >= 9 * count[Outcome.REFUSED]
        for count in counts
    )


def table(trials: Sequence[Trial]) -> str:
    lines = [["", *(outcome.value for outcome in Outcome), "maps right"]]
    for row, found in _by_row(trials).items():
        count = Counter(each.outcome for each in found)
        maps = [each.is_map_right for each in found if each.is_map_right is not None]
        lines.append([row, *(str(count[each]) for each in Outcome), f"{sum(maps)} of {len(maps)}"])
    return "\n".join("".join(f"{cell:>15}" for cell in line) for line in lines)
