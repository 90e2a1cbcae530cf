"""Findings as the protocol's diagnostics."""

from functools import cache
from pathlib import Path

from lsprotocol import types

from tflint_ckpt import rules
from tflint_ckpt.cache.store import cache_folder
from tflint_ckpt.commands.editing.sessions import Check, Failure, Outcomes
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.version import __version__
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.report.text import prose, with_cell
from tflint_ckpt.server.editor import Editor
from tflint_ckpt.server.places import TOP, Places

NAME = "tflint-ckpt"

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def publications(editor: Editor, outcomes: Outcomes) -> dict[str, types.PublishDiagnosticsParams]:
    """By URI, for every open document and every other file with findings."""
    by_file: dict[Path, list[types.Diagnostic]] = {}
    checks = {each for each in outcomes.values() if isinstance(each, Check)}
    # Where one project lies inside another, the inner has the last word on a file.
    for check in sorted(checks, key=lambda check: check.analysis.project.root):
        places = Places(check.analysis.project, editor, check.typed)
        found: dict[Path, list[types.Diagnostic]]
        found = {path: [] for path in outcomes if outcomes[path] is check}
        for finding in check.findings:
            found.setdefault(places.file(finding.location), []).append(diagnostic(finding, places))
        typed = Places(check.typed, editor, check.typed)
        for error in check.syntax_errors:
            found.setdefault(typed.file(error.location), []).append(diagnostic(error, typed))
        by_file |= found
    for path, outcome in outcomes.items():
        if isinstance(outcome, Failure):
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


def diagnostic(finding: Diagnostic, places: Places) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            types.Location(places.uri(location), places.range(location)),
            with_cell(location, message),
        )
        for location, message in finding.related
    ]
    return types.Diagnostic(
        range=places.range(finding.location),
        message="\n".join(prose(finding)),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        code_description=_manual_page(finding.code),
        source=NAME,
        related_information=related or None,
    )


@cache
def _manual_page(code: str) -> types.CodeDescription | None:
    """A link to the rule's page, which is written to the user's cache folder if that can be."""
    page = Path(cache_folder(), "rules", __version__, f"{code}.md")
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(page, rules.matching(code)[0].page.encode())
    except (OSError, UsageError):
        return None
    return types.CodeDescription(page.as_uri())
