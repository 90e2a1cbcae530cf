"""The lines of source that a diagnostic points at."""

import re
from collections.abc import Iterator, Sequence

from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.text import without_credentials
from tflint_ckpt.report.terminal import Style, Styler, printable, width

_MAX_LINES = 4
_MAX_COLUMNS = 160
_LEAD_IN = 40
_MAGIC = re.compile(r"\s*(\w+\s*=\s*)?(!|%%?(?=[a-z]))[\w./-]* ?")


def code_frame(
    span: Location, source: Sequence[str], styler: Styler, style: Style
) -> Iterator[str]:
    """Only Python is quoted. A line of a launch script or a config file may hold a secret."""
    if not (span.path.endswith(".py") or is_notebook(span.path)):
        return
    numbers = range(max(span.line, 1), min(max(span.line, span.end_line), len(source)) + 1)
    shown = numbers[:_MAX_LINES]
    margin = max(3, len(str(shown.stop - 1)))
    gutter = styler(f"{'':{margin}} |", Style.BLUE)
    for number in shown:
        line = _quotable(source[number - 1].rstrip(), in_notebook=is_notebook(span.path))
        start = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
        end = span.end_column - 1 if number == span.end_line else len(line)
        before, marked, after = _window(line, start, max(start, end))
        yield f"{styler(f'{number:{margin}} |', Style.BLUE)} {before}{marked}{after}".rstrip()
        if marked or number == span.line:
            yield f"{gutter} {' ' * width(before)}{styler('^' * max(1, width(marked)), style)}"
    if len(numbers) > len(shown):
        yield f"{gutter} ..."


def _quotable(line: str, *, in_notebook: bool) -> str:
    """Its columns stay where they are."""
    if in_notebook and (magic := _MAGIC.match(line)):
        return magic[0] + "*" * (len(line) - magic.end())
    return without_credentials(line, keep_width=True)


def _window(line: str, start: int, end: int) -> tuple[str, str, str]:
    """The text before, in and after a span, cut so that a generated line cannot fill the screen."""
    left = max(0, start - _LEAD_IN) if len(line) > _MAX_COLUMNS and end > _MAX_COLUMNS else 0
    right = left + _MAX_COLUMNS
    end = min(end, right)
    before = ("..." if left else "") + line[left:start]
    after = line[end:right] + ("..." if len(line) > right else "")
    return _visible(before), _visible(line[start:end]), _visible(after)


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    "))
