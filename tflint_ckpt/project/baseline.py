"""The findings that a project has accepted."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.project.fingerprints import stored_path
from tflint_ckpt.project.project import Project

VERSION = 1

_WORST_FIRST = list(Severity)


class Accepted(NamedTuple):
    path: str
    code: str
    fingerprint: str
    severity: Severity
    keys: int
    """How many keys failed to restore. A hazard has 0, since it is no worse in a larger model."""


Baseline = Mapping[str, Accepted]
"""By fingerprint."""


def baseline_of(project: Project) -> Baseline:
    name = project.settings.baseline
    return {} if name is None else read_baseline(project, name)


def unaccepted(project: Project, findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    baseline = baseline_of(project)
    return [each for each in findings if not accepts(baseline, each)]


def accepts(baseline: Baseline, finding: Diagnostic) -> bool:
    """A finding that has become worse is new."""
    entry = baseline.get(finding.fingerprint)
    return (
        entry is not None
        and _WORST_FIRST.index(finding.severity) >= _WORST_FIRST.index(entry.severity)
        and _failing_keys(finding) <= entry.keys
    )


def _failing_keys(finding: Diagnostic) -> int:
    return len(finding.keys) if finding.cause else 0


def _by_fingerprint(entries: Iterable[Accepted]) -> Baseline:
    return {entry.fingerprint: entry for entry in entries}


def read_baseline(project: Project, name: str) -> Baseline:
    data = project.files.read(name)
    if data is None:
        raise UsageError(f"the baseline {name} cannot be read; --update-baseline creates it")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        problem = "it has merge conflicts" if b"\n=======" in data else error
        raise UsageError(f"the baseline {name} is damaged: {problem}") from error
    match document:
        case {"version": int(version)} if version > VERSION:
            raise UsageError(f"the baseline {name} has a newer format; upgrade tflint-ckpt")
        case {"version": 1, "findings": list(rows)}:
            return _by_fingerprint(_entry(row, name) for row in rows)
    raise UsageError(f"{name} is not a baseline: it lacks `version` or `findings`")


def _entry(row: object, name: str) -> Accepted:
    match row:
        case {
            "path": str(path),
            "code": str(code),
            "fingerprint": str(fingerprint),
            "severity": str(severity),
            "keys": int(keys),
        } if severity in _WORST_FIRST:
            return Accepted(path, code, fingerprint, Severity(severity), keys)
    fields = ", ".join(Accepted._fields)
    raise UsageError(f"the baseline {name} is damaged: an entry needs {fields}")


def update_baseline(
    project: Project,
    name: str,
    findings: Iterable[Diagnostic],
    was_checked: Callable[[Accepted], bool],
) -> None:
    """Entries for files and rules that this check left out are kept."""
    path = Path(project.root, name)
    old = read_baseline(project, name) if path.exists() else {}
    kept = (entry for entry in old.values() if not was_checked(entry))
    entries = _by_fingerprint((*kept, *(_entry_for(finding, project) for finding in findings)))
    rows = ",\n".join(f"  {json.dumps(entry._asdict())}" for entry in sorted(entries.values()))
    write_atomically(path, f'{{"version": {VERSION}, "findings": [\n{rows}\n]}}\n'.encode())


def _entry_for(finding: Diagnostic, project: Project) -> Accepted:
    path, keys = stored_path(project, finding.location), _failing_keys(finding)
    return Accepted(path, finding.code, finding.fingerprint, finding.severity, keys)
