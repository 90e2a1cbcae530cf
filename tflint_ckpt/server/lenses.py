"""The verdicts on restores: a lens above each, the comparison that it opens, and their totals."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

from lsprotocol import types

from tflint_ckpt.commands.editing.restores import RestoreCall
from tflint_ckpt.commands.editing.sessions import CheckFailure, Outcomes, checks_of
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.server.diagnostics import NAME
from tflint_ckpt.server.editor import Editor
from tflint_ckpt.server.positions import Positions
from tflint_ckpt.server.subject import Subject

SHOW_COMPARISON = f"{NAME}.showComparison"
STATUS = f"{NAME}/status"


def lenses(subject: Subject) -> list[types.CodeLens]:
    return [
        types.CodeLens(
            at.range,
            types.Command(call.title, SHOW_COMPARISON, arguments=[at.uri, at.range.start.line]),
        )
        for at, call in _calls_in(subject)
    ]


def comparison(line: int, subject: Subject) -> dict[str, str] | None:
    calls = [call for at, call in _calls_in(subject) if at.range.start.line == line]
    if not calls:
        return None
    title = printable(f"{calls[0].title} at {calls[0].location}")
    return {"title": title, "text": "\n".join(call.comparison for call in calls)}


def totals(editor: Editor, outcomes: Outcomes) -> dict[str, Any]:
    numbers = Counter(call.status for call, _ in _calls(editor, outcomes))
    failures = (each.message for each in outcomes.values() if isinstance(each, CheckFailure))
    error = min(map(printable, failures), default=None)
    return {**{status.value: numbers[status] for status in Status}, "error": error}


def _calls_in(subject: Subject) -> list[tuple[types.Location, RestoreCall]]:
    found = [
        (positions.place(call.location), call)
        for call, positions in _calls(subject.positions.editor, subject.outcomes)
        if positions.target(call.location) == subject.target
    ]
    return sorted(found, key=lambda each: (each[1].location[1:3], each[1].status != Status.FAILED))


def _calls(editor: Editor, outcomes: Outcomes) -> Iterable[tuple[RestoreCall, Positions]]:
    """Those of every project. A call on which two projects agree comes once."""
    found: dict[Hashable, tuple[RestoreCall, Positions]] = {}
    for check in checks_of(outcomes):
        positions = Positions(check.project, editor, check.typed)
        for call in check.restores:
            identity = positions.file(call.location), call.location[1:], call.status
            found.setdefault(identity, (call, positions))
    return found.values()
