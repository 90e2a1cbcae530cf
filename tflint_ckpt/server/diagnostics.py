"""Findings as the protocol's diagnostics."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from lsprotocol import types

from tflint_ckpt.commands.editing.sessions import CheckFailure, Outcomes, checks_of
from tflint_ckpt.commands.rule import page_file
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.location import Location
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
    """By URI, for every open file and cell, and every other file with findings."""
    by_uri: dict[str, list[types.Diagnostic]] = {}

    def notice(path: Path, message: str | None, severity: Severity) -> None:
        """It stands at the top of the file, in place of the findings so far."""
        parts = editor.documents[path].parts
        by_uri.update({part.uri: [] for part in parts})
        if message and parts:
            shown = types.Diagnostic(TOP, printable(message), _SEVERITIES[severity], source=NAME)
            by_uri[parts[0].uri].append(shown)

    for check in checks_of(outcomes):
        own = [path for path in outcomes if outcomes[path] is check]
        for path in own:
            notice(path, check.omission, Severity.WARNING)
        found = {p.uri: by_uri[p.uri] for path in own for p in editor.documents[path].parts}
        for project, findings in (
            (check.project, check.findings),
            (check.typed, check.syntax_errors),
        ):
            positions = Positions(project, editor, check.typed)
            for finding in findings:
                uri = positions.uri(finding.location)
                found.setdefault(uri, []).append(diagnostic(finding, positions))
        by_uri |= found
    for path, outcome in outcomes.items():
        if isinstance(outcome, CheckFailure):
            # A message fades, and then a file without diagnostics would pass for clean.
            notice(path, f"not checked: {outcome.message}", Severity.ERROR)
    versions = {p.uri: p.version for document in editor.documents.values() for p in document.parts}
    return {
        uri: types.PublishDiagnosticsParams(uri, found, versions.get(uri))
        for uri, found in by_uri.items()
    }


def diagnostic(finding: Diagnostic, positions: Positions) -> types.Diagnostic:
    def worded(location: Location) -> Location:
        """A message names the cell only where the range cannot."""
        return Location(location.path) if positions.cell(location) else location

    client = positions.editor.client
    lines, related = prose(replace(finding, location=worded(finding.location))), []
    for location, message in finding.related:
        if client.shows_related:
            text = with_cell(worded(location), message)
            related.append(types.DiagnosticRelatedInformation(positions.place(location), text))
        else:
            lines.append(printable(f"see: {location}: {message}"))
    return types.Diagnostic(
        range=positions.range(finding.location),
        message="\n".join(lines),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        code_description=_manual_page(finding.code) if client.links_codes else None,
        source=NAME,
        related_information=related or None,
    )


@cache
def _manual_page(code: str) -> types.CodeDescription | None:
    page = page_file(code)
    return types.CodeDescription(page.as_uri()) if page else None
