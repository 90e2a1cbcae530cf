"""GitHub's workflow commands, which annotate a pull request."""

from tflint_ckpt.core.diagnostic import Diagnostic, Report, Severity
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.report.text import prose

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def github(report: Report) -> str:
    return "".join(map(_annotation, report.diagnostics))


def announcement(command: str, message: str) -> str:
    """An annotation of the whole job."""
    return f"::{command} title=tflint-ckpt::{printable(message).translate(_IN_DATA)}\n"


def _annotation(diagnostic: Diagnostic) -> str:
    place = diagnostic.location
    properties: dict[str, object] = {
        "title": f"{diagnostic.code} {diagnostic.rule}",
        # A file is not found unless its spaces and line breaks stay what they are.
        "file": "".join(c if c.isspace() else printable(c) for c in place.path),
    }
    if not place.cell:
        properties |= {"line": place.line, "endLine": place.end_line}
        # GitHub rejects columns on an annotation of several lines.
        if place.line == place.end_line:
            properties |= {"col": place.column, "endColumn": place.end_column}
    listed = ",".join(f"{key}={str(x).translate(_IN_PROPERTY)}" for key, x in properties.items())
    related = (printable(f"see: {at}: {message}") for at, message in diagnostic.related)
    message = "\n".join((*prose(diagnostic), *related)).translate(_IN_DATA)
    return f"::{_COMMANDS[diagnostic.severity]} {listed}::{message}\n"
