"""The baseline file: JSON with a line for each finding. docs/ci.md describes the format."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Severity
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.discovery.project import Project

VERSION = 2


@dataclass(frozen=True)
class Accepted:
    path: str
    code: str
    fingerprint: str
    severity: Severity
    function: str = ""
    failures: Mapping[str, list[str]] = field(default_factory=dict)
    """`Diagnostic.failures`, by `Diagnostic.source`."""
    keys: int | None = None
    """Only in an entry from version 1, which tells how many keys failed, and numbers its twins."""


class Baseline(NamedTuple):
    entries: tuple[Accepted, ...] = ()
    gaps: frozenset[str] = frozenset()
    """Digests of what the analysis could not follow when the entries were computed."""


def baseline_of(project: Project) -> Baseline:
    if (name := project.settings.baseline) is None:
        return Baseline()
    data = project.files.read(name)
    if data is None:
        raise UsageError(f"the baseline {name} cannot be read; --update-baseline creates it")
    return parse_baseline(data, name)


def parse_baseline(data: bytes, name: str) -> Baseline:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        problem = "it has merge conflicts" if b"\n=======" in data else error
        raise UsageError(f"the baseline {name} is damaged: {problem}") from error
    match document:
        case {"version": int(version)} if version > VERSION:
            raise UsageError(f"the baseline {name} has a newer format; upgrade tflint-ckpt")
        case {"version": 1 | 2 as version, "findings": list(rows)}:
            if not _is_string_list(gaps := document.get("gaps", [])):
                raise UsageError(f"the baseline {name} is damaged: `gaps` is not a list of texts")
            return Baseline(tuple(_entry(row, version, name) for row in rows), frozenset(gaps))
    raise UsageError(f"{name} is not a baseline: it lacks `version` or `findings`")


def _entry(row: object, version: int, name: str) -> Accepted:
    defaults = {"function": "", "failures": {}} | ({"keys": None} if version > 1 else {})
    match defaults | row if isinstance(row, dict) else None:
        case {
            "path": str(path),
            "code": str(code),
            "fingerprint": str(fingerprint),
            "severity": str(severity),
            "function": str(function),
            "failures": dict(failures),
            "keys": int() | None as keys,
        } if severity in list(Severity) and all(map(_is_string_list, failures.values())):
            return Accepted(path, code, fingerprint, Severity(severity), function, failures, keys)
    raise UsageError(
        f"the baseline {name} is damaged: this entry lacks a field, or has one of the wrong type: "
        f"{json.dumps(row)}"
    )


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def render_baseline(baseline: Baseline) -> bytes:
    rows = ",\n".join(sorted(f"  {json.dumps(_row(entry))}" for entry in baseline.entries))
    gaps = ",\n".join(f"  {json.dumps(gap)}" for gap in sorted(baseline.gaps))
    rest = f', "gaps": [\n{gaps}\n]' if gaps else ""
    return f'{{"version": {VERSION}, "findings": [\n{rows}\n]{rest}}}\n'.encode()


def _row(entry: Accepted) -> dict[str, object]:
    return {name: value for name, value in asdict(entry).items() if value not in ("", {}, None)}
