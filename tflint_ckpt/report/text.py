"""Diagnostics for people."""

from collections.abc import Callable, Iterator, Sequence

from tflint_ckpt.core.diagnostic import Diagnostic, Report, Severity, by_rule
from tflint_ckpt.core.location import Location
from tflint_ckpt.report.code_frame import code_frame
from tflint_ckpt.report.summary import condition, summary
from tflint_ckpt.report.terminal import Style, Styler, count, printable

SourceLines = Callable[[str, int | None], Sequence[str]]
"""The lines of a file, or of one of its cells; none when it cannot be read."""

_SEVERITY_STYLES = {
    Severity.ERROR: Style.RED,
    Severity.WARNING: Style.YELLOW,
    Severity.INFO: Style.CYAN,
}
_MAX_RESTORES = 5
_MAX_RELATED = 6


def full(report: Report, source: SourceLines, styler: Styler) -> str:
    ending = "\n".join(summary(report, styler)) + "\n"
    return "\n".join(filter(None, (findings(report, source, styler), ending)))


def findings(report: Report, source: SourceLines, styler: Styler) -> str:
    blocks = (
        finding(each, source(each.location.path, each.location.cell), styler)
        for each in report.diagnostics
    )
    return "\n".join("\n".join(block) + "\n" for block in blocks)


def verdict(report: Report, styler: Styler) -> str:
    """The last word on a comparison without findings."""
    gaps = list(dict.fromkeys(gap for restore in report.restores for gap in restore.gaps))
    if not gaps:
        conditions = (f"  {condition(each.assumes)}" for each in report.restores if each.assumes)
        fits = styler("Everything that is restored fits.", Style.GREEN)
        return "\n".join((fits, *map(printable, conditions))) + "\n"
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


def finding(diagnostic: Diagnostic, source: Sequence[str], styler: Styler) -> Iterator[str]:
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
