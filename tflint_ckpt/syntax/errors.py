"""The wording of syntax errors."""

import ast
import re
import warnings

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.module import UnreadableSource

_LIBCST_NOISE = re.compile(
    r"^\w+ error: (?:error at \d+:\d+: )?|^unsupported syntax on line \d+: | at byte range \S+"
)
_STRING_OR_COMMENT = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1?|#.*""")

_STATEMENT_START = r"(?:^|[:;])\s*"
_PYTHON_2 = {
    "a print statement": _STATEMENT_START + r"""print(?:\s+[\w\[{\\]|\s*["`])""",
    "an exec statement": _STATEMENT_START + r"""exec(?:\s+\w|\s*")""",
    "`except X, e`": r"^\s*except\b\s*(?:\(.*\)|[\w.]+)\s*,",
    "`raise X, message`": _STATEMENT_START + r"raise\s+[\w.]+\s*,",
    "backticks": r"`[^`]+`",
    "the `<>` operator": r"<>",
    "an octal literal without `0o`": r"(?<![\w.])0+[1-7][0-7]*(?![\w.])",
    "a long literal": r"(?<![\w.])(?:\d+|0[xX][\da-fA-F]+)[lL]\b",
    "a `ur` string": r"""\b[uU][rR]["]""",
    "a tuple parameter": r"\blambda\s*\(|\bdef\s+\w+\s*\((?:[^()]*,)?\s*\(",
}
_ASYNC_AS_NAME = r"\basync\b(?!\s+(?:def|for|with)\b|\s*$)"


def explain(error: UnreadableSource, source: str) -> UnreadableSource:
    """Restate a failure to parse `source` with the best place and cause that can be found."""
    location, cause = _as_cpython_sees(error, source)
    lines = source.split("\n")
    code = _without_text(lines[location.line - 1]) if location.line <= len(lines) else ""
    for construct, spelling in _PYTHON_2.items():
        if re.search(spelling, code):
            return UnreadableSource(location, f"this looks like Python 2: it has {construct}")
    if re.search(_ASYNC_AS_NAME, code):
        cause = "syntax error: `async` is used as a name, but is a keyword since Python 3.7"
    return UnreadableSource(location, cause)


def _as_cpython_sees(error: UnreadableSource, source: str) -> tuple[Location, str]:
    """LibCST's messages vary by version, and put the errors of its tokenizer on line 1."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(source)
    except SyntaxError as native:
        line, column = native.lineno or 1, max(native.offset or 1, 1)
        return Location.point(error.location.path, line, column), f"syntax error: {native.msg}"
    except (MemoryError, RecursionError, ValueError):
        pass  # CPython gave up before it reached the error.
    cause = " ".join(_LIBCST_NOISE.sub("", error.message).split())
    return error.location, f"unsupported syntax: {cause}"


def _without_text(line: str) -> str:
    """The line without its comment, and with each string reduced to one quote."""
    return _STRING_OR_COMMENT.sub(lambda found: '"' if found[1] else "", line)
