"""Code actions: safe fixes, and comments that suppress a finding."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lsprotocol import types

from tflint_ckpt.commands.editing.sessions import Check
from tflint_ckpt.commands.fix import FIXABLE
from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.fix import Edit
from tflint_ckpt.core.location import Location
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.fixes import verified_fixes
from tflint_ckpt.repair.proposals import proposals
from tflint_ckpt.rules import unused_suppression
from tflint_ckpt.server.diagnostics import NAME, diagnostic
from tflint_ckpt.server.places import Places

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{NAME}"

_LISTED_RULES = re.compile(r"#\s*tflint-ckpt\s*:\s*ignore\s*\[[^\]]+(?=\])")


def offers(
    check: Check, places: Places, selection: Location, only: Sequence[str] | None
) -> list[types.CodeAction]:
    """A fix comes without its edit, since proving it safe interprets the project again."""
    return [
        action
        for action in _offers(check, places, selection)
        if not only or any(f"{action.kind}.".startswith(f"{kind}.") for kind in only)
    ]


def _offers(check: Check, places: Places, selection: Location) -> Iterator[types.CodeAction]:
    def ticket(calls: Collection[Location]) -> dict[str, Any]:
        document = places.editor.documents[places.file(selection)]
        return {"uri": document.uri, "version": document.version, "calls": [c[:5] for c in calls]}

    in_file = [each for each in check.findings if each.location.path == selection.path]
    fixable = {finding.location for finding in in_file if finding.code in FIXABLE}
    fixes = proposals(check.analysis, fixable, unsafe=False) if fixable else {}
    for finding in in_file:
        span = finding.location
        if span.line > selection.end_line or max(span.line, span.end_line) < selection.line:
            continue
        shown = [diagnostic(finding, places)]
        if finding.code in FIXABLE and span in fixes:
            title = fixes[span].title
            yield types.CodeAction(title, QUICK_FIX, shown, is_preferred=True, data=ticket([span]))
        if edit := _suppression(places.project, finding):
            title = f"Suppress {finding.code} ({finding.rule}) on this line"
            yield types.CodeAction(title, QUICK_FIX, shown, edit=_workspace_edit([edit], places))
    if fixes:
        yield types.CodeAction("Pin the automatic names in this file", FIX_ALL, data=ticket(fixes))


def with_edit(action: types.CodeAction, check: Check, places: Places) -> types.CodeAction:
    """It is left without an edit when none of its fixes can be shown to keep every key."""
    if action.data:
        calls = {Location(*call) for call in action.data["calls"]}
        if fixes := verified_fixes(check.analysis, calls, unsafe=False).fixes:
            action.edit = _workspace_edit([fix.edit for fix in fixes.values()], places)
    return action


def _workspace_edit(edits: Sequence[Edit], places: Places) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for location, text in sorted(edits):
        document = places.editor.documents.get(places.file(location))
        line_end = "\r\n" if document and "\r\n" in document.text else "\n"
        change = types.TextEdit(places.range(location), text.replace("\n", line_end))
        changes.setdefault(places.uri(location), []).append(change)
    return types.WorkspaceEdit(changes=changes)


def _suppression(project: Project, finding: Diagnostic) -> Edit | None:
    """On the first line of the finding that can take a comment."""
    span = finding.location
    module = project.module(span.path)
    if module is None or finding.code == unused_suppression.RULE.code:
        return None
    comments = {comment.location.line: comment for comment in module.comments}
    in_strings = {
        line
        for statement in module.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for line in range(node.lineno, node.end_lineno or 0)
    }
    lines = project.lines(span.path)[span.line - 1 : max(span.line, span.end_line)]
    for number, line in enumerate(lines, span.line):
        comment = comments.get(number)
        if comment and (listed := _LISTED_RULES.search(comment.text)):
            column = comment.location.column + listed.end()
            return Edit(Location.point(span.path, number, column), f", {finding.rule}")
        if comment or not (number in in_strings or line.endswith("\\")):
            end = Location(span.path, number, len(line.rstrip()) + 1, number, len(line) + 1)
            return Edit(end, f"  # tflint-ckpt: ignore[{finding.rule}]")
    return None
