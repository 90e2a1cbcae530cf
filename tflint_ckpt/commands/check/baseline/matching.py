"""Which findings a baseline accepts. An entry accepts one finding, and none that is worse."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.commands.check.baseline.file import Accepted, baseline_of
from tflint_ckpt.commands.check.baseline.fingerprints import (
    anchors,
    defines,
    stored_path,
    version_1_fingerprint,
)
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.restore.wording import some

_WORST_FIRST = list(Severity)


def unaccepted(project: Project, findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    if not (entries := baseline_of(project).entries):
        return list(findings)
    counted = {entry.fingerprint: entry for entry in entries if entry.keys is not None}
    paired = pair(project, entries, entries_for(project, findings))
    new = (
        _new_part(finding, entry)
        for finding, entry in zip(findings, paired, strict=True)
        if not _accepts_by_count(counted.get(version_1_fingerprint(project, finding)), finding)
    )
    return list(filter(None, new))


def entries_for(project: Project, findings: Sequence[Diagnostic]) -> list[Accepted]:
    entries = []
    for finding, anchor in zip(findings, anchors(project, findings), strict=True):
        path = stored_path(project, finding.lasting_location)
        entry = Accepted(path, finding.code, anchor.fingerprint, Severity.INFO, anchor.function)
        for each in (finding, *finding.others):
            failures = {each.source: list(each.failures)} if each.failures else {}
            entry = merged(entry, replace(entry, severity=each.severity, failures=failures))
        entries.append(entry)
    return entries


def merged(a: Accepted, b: Accepted) -> Accepted:
    """An entry that accepts what either does."""
    failures = {
        source: sorted((_failures(a, source) | _failures(b, source)).elements())
        for source in sorted({*a.failures, *b.failures})
    }
    severity = min(a.severity, b.severity, key=_WORST_FIRST.index)
    return replace(a, severity=severity, failures=failures)


def covers(a: Accepted, b: Accepted) -> bool:
    """Whether `a` accepts all that `b` does."""
    is_included = all(_failures(b, source) <= _failures(a, source) for source in b.failures)
    return is_included and not _is_worse(b.severity, a.severity)


def pair(
    project: Project, stored: Iterable[Accepted], today: Sequence[Accepted]
) -> list[Accepted | None]:
    """For each of today's entries, the stored one that stands for the same finding."""
    twins = defaultdict(list)
    for entry in stored:
        if entry.keys is None:
            twins[entry.fingerprint].append(entry)

    def candidates() -> Iterator[tuple[object, int, int]]:
        for i, new in enumerate(today):
            for j, old in enumerate(twins[new.fingerprint]):
                is_elsewhere = old.function != new.function
                # Code may move into a function, or be renamed with it, but a twin is no such move.
                if not (is_elsewhere and defines(project, old.path, old.function)):
                    yield (is_elsewhere, not covers(old, new), not covers(new, old)), i, j

    paired: list[Accepted | None] = [None] * len(today)
    taken = set()
    for _, i, j in sorted(candidates()):
        fingerprint = today[i].fingerprint
        if paired[i] is None and (fingerprint, j) not in taken:
            taken.add((fingerprint, j))
            paired[i] = twins[fingerprint][j]
    return paired


def _accepts_by_count(entry: Accepted | None, finding: Diagnostic) -> bool:
    """The rule of version 1. A hazard counts no keys."""
    if entry is None or entry.keys is None or _is_worse(finding.severity, entry.severity):
        return False
    return finding.cause is None or len(finding.keys) <= entry.keys


def _new_part(finding: Diagnostic, entry: Accepted | None) -> Diagnostic | None:
    """The finding as the first run shows it that goes beyond the entry."""
    if entry is None:
        return finding
    for each in (finding, *finding.others):
        new = sorted(Counter(each.failures) - _failures(entry, each.source))
        if new or _is_worse(each.severity, entry.severity):
            note = [f"not in the baseline: {some(new)}"] if new else []
            return replace(each, fingerprint=finding.fingerprint, details=(*each.details, *note))
    return None


def _failures(entry: Accepted, source: str) -> Counter[str]:
    return Counter(entry.failures.get(source, ()))


def _is_worse(a: Severity, b: Severity) -> bool:
    return _WORST_FIRST.index(a) < _WORST_FIRST.index(b)
