"""The last lines of a check: what was proved, and what would decide the most of the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tflint_ckpt.core.diagnostic import Report, RestoreResult, Severity, Status
from tflint_ckpt.core.revision_result import RevisionResult, Standing
from tflint_ckpt.core.target import ANY_KERAS, keras_for
from tflint_ckpt.core.text import without_credentials
from tflint_ckpt.report.terminal import Style, Styler, count, printable

VERDICTS = {
    Status.VERIFIED: ("verified", Style.GREEN),
    Status.FAILED: ("failed", Style.RED),
    Status.UNVERIFIED: ("not verified", Style.YELLOW),
}
_PRECEDENCE = (Status.FAILED, Status.VERIFIED, Status.UNVERIFIED)
_MAX_CALLS = 3
_MAX_ASSUMPTIONS = 3
_MAX_RUN_LENGTH = 60

Call = Sequence[RestoreResult]
"""The results of one call in each run. The first stands for all."""


def summary(report: Report, styler: Styler) -> Iterator[str]:
    yield scope(report)
    yield from _restores(restore_calls(report.restores), styler)
    for result in report.against:
        yield from map(printable, _revision(result))
    yield styler(total(report), Style.BOLD)


def scope(report: Report) -> str:
    target = f"{report.target} ({report.target.source})"
    if report.keras[:2] not in (ANY_KERAS[:2], keras_for(report.target)[:2]):
        target += f". Keras: {report.keras} ({report.keras.source})"
    return printable(f"Checked {count(report.files_checked, 'file')}. TensorFlow: {target}.")


def total(report: Report) -> str:
    totals = Counter(each.severity for each in report.diagnostics)
    nouns = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
    found = [count(totals[severity], noun) for severity, noun in nouns.items() if totals[severity]]
    return f"Found {', '.join(found)}." if found else "No findings."


def revision_total(result: RevisionResult) -> str:
    if not result.is_affected:
        return "no change bears on a checkpoint."
    if not result.checkpoints:
        return "it saves nothing that can be seen, so nothing was compared."
    totals = Counter(each.standing for each in result.checkpoints)
    words = (f"{totals[each]} {each.value.replace('-', ' ')}" for each in Standing if totals[each])
    return f"{', '.join(words)}."


def _revision(result: RevisionResult) -> Iterator[str]:
    name, commit = result.revision, result.commit
    start = f"Against {name}" if commit.startswith(name) else f"Against {name} ({commit[:7]})"
    yield f"{start}: {revision_total(result)}"
    missed = [each for each in result.checkpoints if each.standing is Standing.NOT_COMPARED]
    for each in missed[:_MAX_CALLS]:
        yield f"  not compared: {each.name}: {without_credentials(each.reason)}"
    if rest := missed[_MAX_CALLS:]:
        yield f"  not compared: {len(rest)} more, listed by --format json"


def restore_calls(restores: Sequence[RestoreResult]) -> list[Call]:
    by_place = defaultdict(list)
    for restore in restores:
        by_place[restore.location].append(restore)
    return [
        sorted(results, key=lambda each: (_PRECEDENCE.index(each.status), len(each.assumes)))
        for results in by_place.values()
    ]


def restore_total(calls: Sequence[Call]) -> str:
    if not calls:
        return "No restore was found, so none was verified."
    totals = Counter(call[0].status for call in calls)
    words = (f"{totals[status]} {label}" for status, (label, _) in VERDICTS.items())
    return f"Restores: {', '.join(words)}."


def _restores(calls: Sequence[Call], styler: Styler) -> Iterator[str]:
    yield restore_total(calls)
    groups = {status: [call for call in calls if call[0].status is status] for status in VERDICTS}
    for status, (label, style) in VERDICTS.items():
        for call in groups[status][:_MAX_CALLS]:
            yield f"  {styler(label, style)}: {printable(describe(call))}"
            if call[0].assumes:
                yield f"    {printable(condition(call[0].assumes))}"
        if rest := groups[status][_MAX_CALLS:]:
            yield f"  {styler(label, style)}: {len(rest)} more, listed by --format json"
    remedies = Counter(
        remedy
        for call in groups[Status.UNVERIFIED]
        for remedy in dict.fromkeys(each.remedy for each in call)
        if remedy
    )
    for remedy, number in remedies.most_common(1):
        yield f"To decide {number} more, {remedy.value}."


def describe(call: Call) -> str:
    restore = call[0]
    text = f"{restore.location} in `{_shorten(restore.run)}`"
    if restore.against is not None:
        text += f" against `{_shorten(restore.against)}`"
    if restore.status is Status.VERIFIED:
        undecided = sum(each.status is Status.UNVERIFIED for each in call)
        return f"{text} (not verified in {count(undecided, 'other run')})" if undecided else text
    if restore.status is Status.FAILED:
        return text
    if restore.gaps:
        place, message = restore.gaps[0]
        return f"{text}: {message}" + (f" ({place})" if place != restore.location else "")
    return text if restore.against else f"{text}: no save to compare it with"


def condition(assumes: Sequence[str]) -> str:
    shown, rest = assumes[:_MAX_ASSUMPTIONS], len(assumes) - _MAX_ASSUMPTIONS
    more = f" ({count(rest, 'more assumption')} with --format json)" if rest > 0 else ""
    return f"if {', and '.join(shown)}{more}"


def _shorten(run: str) -> str:
    return run if len(run) <= _MAX_RUN_LENGTH else f"{run[: _MAX_RUN_LENGTH - 3].rstrip()}..."
