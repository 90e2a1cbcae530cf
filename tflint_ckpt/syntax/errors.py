"""The wording of syntax errors."""

import ast
import re
import warnings

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.module import UnreadableSource

_LIBCST_NOISE = re.compile(
    r"^\w+ error: (?:error at \d+:\d+: )?|^unsupported syntax on line \d+: | at byte range \S+"
)


def explain(error: UnreadableSource, source: str) -> UnreadableSource:
    """Restate a failure to parse `source` with the best place and cause that can be found."""
    return UnreadableSource(*_as_cpython_sees(error, source))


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
