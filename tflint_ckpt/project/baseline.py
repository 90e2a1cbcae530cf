"""Findings that a project has accepted, known by fingerprints that survive moved lines."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.project.project import Project
from tflint_ckpt.project.writing import write_atomically

VERSION = 1


class Accepted(NamedTuple):
    path: str
    code: str
    fingerprint: str


def fingerprinted(project: Project, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Baselines store these, so the recipe is part of their format.

    Messages play no part: they hold line numbers, and automatic keys that shift.
    """
    seen = Counter[str]()
    for finding in findings:
        place = finding.location
        # From the start of the line, since what a call is assigned to tells it from its twins.
        lines = project.text_at(place._replace(column=1))
        if place[1:3] == place[3:5]:
            lines = project.text_at(place._replace(column=1, end_column=2**31))
        cause = finding.cause.value if finding.cause else ""
        content = "\0".join((finding.code, place.path, cause, "".join(lines.split())))
        seen[content] += 1
        digest = hashlib.sha256(f"{content}\0{seen[content]}".encode(errors="replace"))
        yield replace(finding, fingerprint=digest.hexdigest()[:32])


def entry_for(finding: Diagnostic) -> Accepted:
    return Accepted(finding.location.path, finding.code, finding.fingerprint)


def read_baseline(project: Project, name: str) -> frozenset[Accepted]:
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
            return frozenset(_entry(row, name) for row in rows)
    raise UsageError(f"{name} is not a baseline: it lacks `version` or `findings`")


def _entry(row: object, name: str) -> Accepted:
    match row:
        case {"path": str(path), "code": str(code), "fingerprint": str(fingerprint)}:
            return Accepted(path, code, fingerprint)
    raise UsageError(f"the baseline {name} is damaged: an entry lacks path, code or fingerprint")


def update_baseline(
    project: Project,
    name: str,
    findings: Iterable[Diagnostic],
    was_checked: Callable[[Accepted], bool],
) -> None:
    """Entries for files and rules that this check left out are kept."""
    path = Path(project.root, name)
    old = read_baseline(project, name) if path.exists() else ()
    entries = {*map(entry_for, findings), *(entry for entry in old if not was_checked(entry))}
    rows = ",\n".join(f"  {json.dumps(entry._asdict())}" for entry in sorted(entries))
    write_atomically(path, f'{{"version": {VERSION}, "findings": [\n{rows}\n]}}\n'.encode())
