"""Findings as the protocol's diagnostics."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache

from lsprotocol import types

from tflint_ckpt.commands.editing.sessions import CheckedProject, CheckFailure, Outcomes, checks_of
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
    for path, document in editor.documents.items():
        parts = document.parts
        by_uri |= {part.uri: [] for part in parts}
        if parts and (notice := _notice(outcomes[path])):
            by_uri[parts[0].uri].append(notice)
    for finding, positions in _findings(editor, outcomes):
        uri = positions.uri(finding.location)
        by_uri.setdefault(uri, []).append(diagnostic(finding, positions))
    versions = {p.uri: p.version for document in editor.documents.values() for p in document.parts}
    return {
        uri: types.PublishDiagnosticsParams(uri, found, versions.get(uri))
        for uri, found in by_uri.items()
    }


def _notice(outcome: CheckedProject | CheckFailure) -> types.Diagnostic | None:
    """A message fades, and then a file without diagnostics would pass for clean."""
    if isinstance(outcome, CheckFailure):
        message, severity = f"not checked: {outcome.message}", Severity.ERROR
    elif outcome.omission:
        message, severity = outcome.omission, Severity.WARNING
    else:
        return None
    return types.Diagnostic(TOP, printable(message), _SEVERITIES[severity], source=NAME)


def _findings(editor: Editor, outcomes: Outcomes) -> Iterator[tuple[Diagnostic, Positions]]:
    """Those of every project. One that two projects have, or a file under two names, comes once."""
    first_seen: dict[Hashable, tuple[CheckedProject, str]] = {}
    for check in checks_of(outcomes):
        for project, findings in (
            (check.project, check.findings),
            (check.typed, check.syntax_errors),
        ):
            positions = Positions(project, editor, check.typed)
            for finding in findings:
                place = finding.location
                keys = finding.keys if finding.cause else ()
                identity = positions.file(place), place[1:], finding.code, keys
                if first_seen.setdefault(identity, (check, place.path)) == (check, place.path):
                    yield finding, positions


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
