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
from tflint_ckpt.server.text import LINE_END

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{NAME}"
APPLY = f"{NAME}.applyFix"
"""The command that stands for a code action, for a client that takes none."""


def offers(
    check: CheckedProject, positions: Positions, selection: Location, only: Sequence[str] | None
) -> list[types.CodeAction]:
    """A fix comes without its edit, since proving it safe interprets the project again."""
    return [
        action
        for action in _offers(check, positions, selection)
        if not only or any(not kind or f"{action.kind}.".startswith(f"{kind}.") for kind in only)
    ]


def _offers(
    check: CheckedProject, positions: Positions, selection: Location
) -> Iterator[types.CodeAction]:
    def request(calls: Collection[Location]) -> dict[str, Any]:
        version = positions.editor.documents[positions.file(selection)].version
        return {
            "uri": positions.uri(selection),
            "version": version,
            "calls": [c[:5] for c in calls],
        }

    in_file = [each for each in check.findings if each.location.path == selection.path]
    fixes = fix_titles(check, in_file)
    for finding in in_file:
        span = finding.location
        if span.line > selection.end_line or max(span.line, span.end_line) < selection.line:
            continue
        shown = [diagnostic(finding, positions)]
        if finding.code in FIXABLE and span in fixes:
            preferred = positions.editor.client.marks_preferred or None
            yield types.CodeAction(fixes[span], QUICK_FIX, shown, preferred, data=request([span]))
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
    changes: dict[tuple[str, int | None], list[types.TextEdit]] = {}
    for location, text in sorted(edits):
        document = positions.document(location)
        line_end = LINE_END.search(document.text) if document else None
        new_text = text.replace("\n", line_end[0]) if line_end else text
        which = positions.uri(location), document.version if document else None
        changes.setdefault(which, []).append(types.TextEdit(positions.range(location), new_text))
    if not positions.editor.client.checks_versions:
        return types.WorkspaceEdit(changes={uri: each for (uri, _), each in changes.items()})
    versioned = [
        types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri, version), each)
        for (uri, version), each in changes.items()
    ]
    return types.WorkspaceEdit(document_changes=versioned)
