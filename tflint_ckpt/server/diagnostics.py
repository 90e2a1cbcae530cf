"""Findings as the protocol's diagnostics."""

from functools import cache
from pathlib import Path

from lsprotocol import types

from tflint_ckpt.commands.editing.sessions import CheckedProject, CheckFailure, Outcomes
from tflint_ckpt.commands.rule import page_file
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.report.text import prose, with_cell
from tflint_ckpt.server.editor import Editor
from tflint_ckpt.server.positions import TOP, Positions

NAME = "tflint-ckpt"

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def publications(editor: Editor, outcomes: Outcomes) -> dict[str, types.PublishDiagnosticsParams]:
    """By URI, for every open document and every other file with findings."""
    by_file: dict[Path, list[types.Diagnostic]] = {}
    checks = {each for each in outcomes.values() if isinstance(each, CheckedProject)}
    # Where one project lies inside another, the inner has the last word on a file.
    for check in sorted(checks, key=lambda check: check.project.root):
        positions = Positions(check.project, editor, check.typed)
        found: dict[Path, list[types.Diagnostic]]
        found = {path: [] for path in outcomes if outcomes[path] is check}
        if check.omission:
            message, warning = printable(check.omission), types.DiagnosticSeverity.Warning
            found = {path: [types.Diagnostic(TOP, message, warning, source=NAME)] for path in found}
        for finding in check.findings:
            found.setdefault(positions.file(finding.location), []).append(
                diagnostic(finding, positions)
            )
        typed = Positions(check.typed, editor, check.typed)
        for error in check.syntax_errors:
            found.setdefault(typed.file(error.location), []).append(diagnostic(error, typed))
        by_file |= found
    for path, outcome in outcomes.items():
        if isinstance(outcome, CheckFailure):
            # A message fades, and then a file without diagnostics would pass for clean.
            message = f"not checked: {printable(outcome.message)}"
            by_file[path] = [
                types.Diagnostic(TOP, message, types.DiagnosticSeverity.Error, source=NAME)
            ]
    versions = {path: document.version for path, document in editor.documents.items()}
    published = (
        types.PublishDiagnosticsParams(editor.uri(path), found, versions.get(path))
        for path, found in by_file.items()
    )
    return {each.uri: each for each in published}


def diagnostic(finding: Diagnostic, positions: Positions) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            types.Location(positions.uri(location), positions.range(location)),
            with_cell(location, message),
        )
        for location, message in finding.related
    ]
    return types.Diagnostic(
        range=positions.range(finding.location),
        message="\n".join(prose(finding)),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        code_description=_manual_page(finding.code),
        source=NAME,
        related_information=related or None,
    )


@cache
def _manual_page(code: str) -> types.CodeDescription | None:
    page = page_file(code)
    return types.CodeDescription(page.as_uri()) if page else None
