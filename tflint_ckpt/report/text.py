"""Diagnostics for people."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from tflint_ckpt.core.diagnostic import Diagnostic, Report, RestoreResult, Severity, Status, by_rule
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.target import ANY_KERAS, keras_for
from tflint_ckpt.report.code_frame import code_frame
from tflint_ckpt.report.terminal import Style, Styler, count, printable

SourceLines = Callable[[str, int | None], Sequence[str]]
"""The lines of a file, or of one of its cells; none when it cannot be read."""

_SEVERITY_STYLES = {
    Severity.ERROR: Style.RED,
    Severity.WARNING: Style.YELLOW,
    Severity.INFO: Style.CYAN,
}
_VERDICTS = {
    Status.VERIFIED: ("verified", Style.GREEN),
    Status.FAILED: ("failed", Style.RED),
    Status.UNVERIFIED: ("not verified", Style.YELLOW),
}
_MAX_RESTORES = 5
_MAX_RELATED = 6
_MAX_RUN_LENGTH = 60


def full(report: Report, source: SourceLines, styler: Styler) -> str:
    summary = "\n".join(_summary(report, styler)) + "\n"
    return "\n".join(filter(None, (findings(report, source, styler), summary)))


def findings(report: Report, source: SourceLines, styler: Styler) -> str:
    blocks = (
        _diagnostic(each, source(each.location.path, each.location.cell), styler)
        for each in report.diagnostics
    )
    return "\n".join("\n".join(block) + "\n" for block in blocks)


def verdict(report: Report, styler: Styler) -> str:
    """The last word on a comparison without findings."""
    gaps = [gap for restore in report.restores for gap in restore.gaps]
    if not gaps:
        return styler("Everything that is restored fits.", Style.GREEN) + "\n"
    label = styler("not verified:", Style.YELLOW)
    lines = (f"{gap.message} ({gap.location})" for gap in gaps[:_MAX_RESTORES])
    return "".join(f"{label} {printable(line)}\n" for line in lines)


def concise(report: Report, styler: Styler) -> str:
    return "".join(
        f"{styler(_position(each.location), Style.BOLD)}: "
        f"{styler(f'{each.code} {each.severity.value}', _SEVERITY_STYLES[each.severity])}: "
        f"{printable(each.message)}\n"
        for each in report.diagnostics
    )


def statistics(report: Report) -> str:
    rows = by_rule(report)
    digits = len(str(rows[0][1])) if rows else 0
    return "".join(f"{number:>{digits}}  {code}  {rule}\n" for (code, rule), number in rows)


def prose(diagnostic: Diagnostic, *, details: bool = True) -> list[str]:
    """All that it says, as printable lines, for formats that have a single text."""
    lines = [
        with_cell(diagnostic.location, diagnostic.message),
        *(diagnostic.details if details else ()),
        diagnostic.reason and f"cause: {diagnostic.reason}",
        diagnostic.help and f"help: {diagnostic.help}",
    ]
    return [printable(line) for line in lines if line]


def with_cell(location: Location, message: str) -> str:
    """A printable message, for formats whose positions cannot point into a notebook."""
    place = location.by_cell()
    return printable(f"cell {place.cell}, line {place.line}: {message}" if place.cell else message)


def _position(location: Location) -> str:
    return f"{location}:{location.column}"


def _diagnostic(diagnostic: Diagnostic, source: Sequence[str], styler: Styler) -> Iterator[str]:
    def labelled(label: str, text: str) -> str:
        return f"   {styler(f'{label}:', Style.BOLD)} {printable(text)}"

    style = _SEVERITY_STYLES[diagnostic.severity]
    heading = styler(f"{diagnostic.severity.value}[{diagnostic.code}]", style)
    yield f"{heading} {styler(f'{diagnostic.rule}: {diagnostic.message}', Style.BOLD)}"
    yield f"  {styler('-->', Style.BLUE)} {printable(_position(diagnostic.location))}"
    yield from code_frame(diagnostic.location, source, styler, style)
    yield from (f"   {printable(detail)}" for detail in diagnostic.details)
    if cause := diagnostic.reason or (diagnostic.cause and diagnostic.cause.value):
        yield labelled("cause", cause)
    for location, message in diagnostic.related[:_MAX_RELATED]:
        yield labelled("see", f"{_position(location)}: {message}")
    if rest := diagnostic.related[_MAX_RELATED:]:
        yield labelled("see", f"{count(len(rest), 'more place')} with --format json")
    if diagnostic.help:
        yield labelled("help", diagnostic.help)


def _summary(report: Report, styler: Styler) -> Iterator[str]:
    target = f"{report.target} ({report.target.source})"
    if report.keras[:2] not in (ANY_KERAS[:2], keras_for(report.target)[:2]):
        target += f". Keras: {report.keras} ({report.keras.source})"
    yield printable(f"Checked {count(report.files_checked, 'file')}. TensorFlow: {target}.")
    yield from _restores(report.restores, styler)
    totals = Counter(each.severity for each in report.diagnostics)
    nouns = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
    found = [count(totals[severity], noun) for severity, noun in nouns.items() if totals[severity]]
    yield styler(f"Found {', '.join(found)}." if found else "No findings.", Style.BOLD)


def _restores(restores: Sequence[RestoreResult], styler: Styler) -> Iterator[str]:
    if not restores:
        yield "No restore was found, so none was verified."
        return
    groups = {status: [each for each in restores if each.status is status] for status in _VERDICTS}
    totals = (f"{len(groups[status])} {label}" for status, (label, _) in _VERDICTS.items())
    yield f"Restores: {', '.join(totals)}."
    for status, (label, style) in _VERDICTS.items():
        for restore in groups[status][:_MAX_RESTORES]:
            yield f"  {styler(label, style)}: {printable(_describe(restore))}"
        if rest := groups[status][_MAX_RESTORES:]:
            yield f"  {styler(label, style)}: {len(rest)} more, listed by --format json"


def _describe(restore: RestoreResult) -> str:
    text = f"{restore.location} in `{_shorten(restore.run)}`"
    if restore.against is not None:
        text += f" against `{_shorten(restore.against)}`"
    if restore.status is not Status.UNVERIFIED:
        return text
    if restore.gaps:
        return f"{text}: {restore.gaps[0].message} ({restore.gaps[0].location})"
    return text if restore.against else f"{text}: no save to compare it with"


def _shorten(run: str) -> str:
    return run if len(run) <= _MAX_RUN_LENGTH else f"{run[: _MAX_RUN_LENGTH - 3].rstrip()}..."
