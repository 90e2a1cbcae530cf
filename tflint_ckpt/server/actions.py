"""Code actions: safe fixes, and comments that suppress a finding."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lsprotocol import types

from tflint_ckpt.commands.check.fixable import FIXABLE
from tflint_ckpt.commands.editing.quick_fixes import fix_titles, safe_edits, suppression_edit
from tflint_ckpt.commands.editing.sessions import CheckedProject
from tflint_ckpt.core.fix import Edit
from tflint_ckpt.core.location import Location
from tflint_ckpt.server.diagnostics import NAME, diagnostic
from tflint_ckpt.server.positions import Positions

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{NAME}"


def offers(
    check: CheckedProject, positions: Positions, selection: Location, only: Sequence[str] | None
) -> list[types.CodeAction]:
    """A fix comes without its edit, since proving it safe interprets the project again."""
    return [
        action
        for action in _offers(check, positions, selection)
        if not only or any(f"{action.kind}.".startswith(f"{kind}.") for kind in only)
    ]


def _offers(
    check: CheckedProject, positions: Positions, selection: Location
) -> Iterator[types.CodeAction]:
    def request(calls: Collection[Location]) -> dict[str, Any]:
        document = positions.editor.documents[positions.file(selection)]
        return {"uri": document.uri, "version": document.version, "calls": [c[:5] for c in calls]}

    in_file = [each for each in check.findings if each.location.path == selection.path]
    fixes = fix_titles(check, in_file)
    for finding in in_file:
        span = finding.location
        if span.line > selection.end_line or max(span.line, span.end_line) < selection.line:
            continue
        shown = [diagnostic(finding, positions)]
        if finding.code in FIXABLE and span in fixes:
            title = fixes[span]
            yield types.CodeAction(title, QUICK_FIX, shown, is_preferred=True, data=request([span]))
        if edit := suppression_edit(check.project, finding):
            title = f"Suppress {finding.code} ({finding.rule}) on this line"
            yield types.CodeAction(title, QUICK_FIX, shown, edit=_workspace_edit([edit], positions))
    if fixes:
        yield types.CodeAction("Pin the automatic names in this file", FIX_ALL, data=request(fixes))


def with_edit(
    action: types.CodeAction, check: CheckedProject, positions: Positions
) -> types.CodeAction:
    """It is left without an edit when none of its fixes can be shown to keep every key."""
    if action.data:
        calls = {Location(*call) for call in action.data["calls"]}
        if edits := safe_edits(check, calls):
            action.edit = _workspace_edit(edits, positions)
    return action


def _workspace_edit(edits: Sequence[Edit], positions: Positions) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for location, text in sorted(edits):
        document = positions.editor.documents.get(positions.file(location))
        line_end = "\r\n" if document and "\r\n" in document.text else "\n"
        change = types.TextEdit(positions.range(location), text.replace("\n", line_end))
        changes.setdefault(positions.uri(location), []).append(change)
    return types.WorkspaceEdit(changes=changes)
