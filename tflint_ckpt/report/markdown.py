"""A page for a job's summary. Users' text stands only in code, where nothing is markup."""

import re
from collections.abc import Iterator, Sequence

from tflint_ckpt.core.diagnostic import Diagnostic, Report, Severity, Status
from tflint_ckpt.core.revision_result import OldCheckpoint, Standing
from tflint_ckpt.report import summary
from tflint_ckpt.report.terminal import Styler, printable
from tflint_ckpt.report.text import SourceLines, finding

_FINDINGS_BYTES, _RESTORES_BYTES, _REVISIONS_BYTES = 500_000, 200_000, 200_000
"""GitHub drops a summary of more than 1 MiB."""
_SEVERITIES = (Severity.ERROR, Severity.WARNING, Severity.INFO)
_STATUSES = (Status.FAILED, Status.UNVERIFIED, Status.VERIFIED)
_STANDINGS = (Standing.BROKEN, Standing.NOT_COMPARED, Standing.PARTLY_HELD, Standing.HELD)


def markdown(report: Report, source: SourceLines) -> str:
    return "\n\n".join(_blocks(report, source)) + "\n"


def code(text: str) -> str:
    text = printable(text)
    ticks = _backticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _blocks(report: Report, source: SourceLines) -> Iterator[str]:
    yield "## tflint-ckpt"
    yield f"**{summary.total(report)}** {code(summary.scope(report))}"
    diagnostics = sorted(report.diagnostics, key=lambda each: _SEVERITIES.index(each.severity))
    yield from _within(_FINDINGS_BYTES, [_finding(each, source) for each in diagnostics])

    calls = summary.restore_calls(report.restores)
    calls.sort(key=lambda call: _STATUSES.index(call[0].status))
    yield f"### {summary.restore_total(calls).removesuffix('.')}"
    yield from _within(_RESTORES_BYTES, list(map(_restore, calls)))

    for result in report.against:
        total = summary.revision_total(result).removesuffix(".")
        yield f"### Against {code(result.revision)}: {total}"
        old = sorted(result.checkpoints, key=lambda each: _STANDINGS.index(each.standing))
        yield from _within(_REVISIONS_BYTES // len(report.against), list(map(_checkpoint, old)))


def _finding(diagnostic: Diagnostic, source: SourceLines) -> str:
    lines = source(diagnostic.location.path, diagnostic.location.cell)
    text = "\n".join(finding(diagnostic, lines, Styler()))
    fence = _backticks(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _restore(call: summary.Call) -> str:
    label, _ = summary.VERDICTS[call[0].status]
    condition = f" {code(summary.condition(call[0].assumes))}" if call[0].assumes else ""
    return f"- **{label}** {code(summary.describe(call))}{condition}"


def _checkpoint(old: OldCheckpoint) -> str:
    reason = f": {code(old.reason)}" if old.reason else ""
    return f"- **{old.standing.value.replace('-', ' ')}** {code(old.name)}{reason}"


def _within(size: int, blocks: Sequence[str]) -> Iterator[str]:
    """As many as fit in `size` bytes."""
    left_out = 0
    for block in blocks:
        needed = len(block.encode()) + len("\n\n")
        if needed > size:
            left_out += 1
        else:
            size -= needed
            yield block
    if left_out:
        yield f"{left_out:,} more did not fit here. The JSON report has them all."


def _backticks(text: str, fewest: int) -> str:
    """More than `text` has in a row."""
    return "`" * max([fewest, *(len(row) + 1 for row in re.findall("`+", text))])
