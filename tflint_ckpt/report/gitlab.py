"""GitLab's Code Quality report."""

import hashlib
import json

from tflint_ckpt.core.diagnostic import Diagnostic, Report, Severity
from tflint_ckpt.report.json import Object
from tflint_ckpt.report.text import prose

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.INFO: "info"}


def gitlab(report: Report) -> str:
    return json.dumps(list(map(_issue, report.diagnostics)), indent=2) + "\n"


def _issue(diagnostic: Diagnostic) -> Object:
    place = diagnostic.location
    lines = {"begin": 1} if place.cell else {"begin": place.line, "end": place.end_line}
    # GitLab merges the reports of a repository's projects, and keeps one issue per fingerprint.
    identity = f"{place.path}\0{diagnostic.fingerprint}".encode(errors="replace")
    return {
        "description": ". ".join(prose(diagnostic, details=False)),
        "check_name": diagnostic.code,
        "fingerprint": hashlib.sha256(identity).hexdigest()[:32],
        "severity": _SEVERITIES[diagnostic.severity],
        "location": {"path": place.path, "lines": lines},
    }
