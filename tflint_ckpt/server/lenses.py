"""The verdicts on restores: a lens above each, the comparison that it opens, and their totals."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from tflint_ckpt.commands.editing.restores import RestoreCall
from tflint_ckpt.commands.editing.sessions import CheckedProject, CheckFailure, Outcomes, checks_of
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.server.diagnostics import NAME
from tflint_ckpt.server.editor import Editor, OpenText
from tflint_ckpt.server.positions import Positions

SHOW_COMPARISON = f"{NAME}.showComparison"
STATUS = f"{NAME}/status"


def lenses(check: CheckedProject, positions: Positions, target: OpenText) -> list[types.CodeLens]:
    return [
        types.CodeLens(
            at.range,
            types.Command(call.title, SHOW_COMPARISON, arguments=[at.uri, at.range.start.line]),
        )
        for at, call in _calls(check, positions, target)
    ]


def comparison(
    line: int, check: CheckedProject, positions: Positions, target: OpenText
) -> dict[str, str] | None:
    calls = [call for at, call in _calls(check, positions, target) if at.range.start.line == line]
    if not calls:
        return None
    title = printable(f"{calls[0].title} at {calls[0].location}")
    return {"title": title, "text": "\n".join(call.comparison for call in calls)}


def totals(editor: Editor, outcomes: Outcomes) -> dict[str, Any]:
    """A call that two projects reach counts once."""
    statuses = {
        (
            Positions(check.project, editor, check.typed).file(call.location),
            call.location[1:],
        ): call.status
        for check in checks_of(outcomes)
        for call in check.restores
    }
    numbers = Counter(statuses.values())
    failures = (each.message for each in outcomes.values() if isinstance(each, CheckFailure))
    error = min(map(printable, failures), default=None)
    return {**{status.value: numbers[status] for status in Status}, "error": error}


def _calls(
    check: CheckedProject, positions: Positions, target: OpenText
) -> Iterator[tuple[types.Location, RestoreCall]]:
    for call in sorted(check.restores, key=lambda call: call.location):
        if positions.target(call.location) == target:
            yield positions.place(call.location), call
