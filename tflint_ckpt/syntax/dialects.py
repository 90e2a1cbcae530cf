"""Signs that a text runs on only one major version of Python. Finding them parses nothing."""

import re

from tflint_ckpt.syntax.tokens import QUOTED

_TEXT = re.compile(rf"\#[^\n]*|{QUOTED}", re.VERBOSE | re.DOTALL)
_SHEBANG = re.compile(r"#!.*python([23])")
_PYTHON_3_SYNTAX = re.compile(
    r"""
    (?<!\w)(?:[fF][rR]?|[rR][fF])" | \)[ ]*-> | \w[ ]*:= | \byield[ ]+from\b
    | ^[ \t]*(?:nonlocal[ ]+\w|async[ ]+def\b|def[ ]+\w+\([\w\s,]*:)
    """,
    re.VERBOSE | re.MULTILINE,
)
# An import that is indented may well be guarded by a `try` or a test of the version.
_PYTHON_3_LIBRARY = re.compile(
    r"""
    \bsuper\(\)\. | \bexist_ok[ ]*=
    | ^(?:import|from)[ ]+(?:_pickle|asyncio|dataclasses|pathlib|urllib\.(?:parse|request))\b
    """,
    re.VERBOSE | re.MULTILINE,
)
_PRINT_OPTION = re.compile(r"\bprint\(.*,\s*(?:end|file|flush|sep)=")
_PYTHON_2 = re.compile(
    r"""
    ^[ \t]*(?:print(?:[ ]+[\w\[]|[ ]*(?:"|>>))|except[ ]+[\w.]+[ ]*,|raise[ ]+[\w.]+[ ]*,)
    | ^(?:import|from)[ ]+(?:ConfigParser|cPickle|cStringIO|Queue|StringIO|Tkinter|urllib2)\b
    """,
    re.VERBOSE | re.MULTILINE,
)
_BACKPORTS = re.compile(r"\b(?:six|past|future|builtins|compat|version_info|NameError)\b|import \*")
_OLD_BUILTIN = re.compile(r"(?<![\w.])(def )?(?:xrange|raw_input)\b(\(?)")


def has_python3_syntax(source: str) -> bool:
    return _PYTHON_3_SYNTAX.search(_code(source)) is not None


def python_of(source: str) -> int | None:
    """The major version that a text needs; None when it may be either."""
    code = _code(source)
    if _PYTHON_3_SYNTAX.search(code):
        return 3
    if _PYTHON_2.search(code):
        return 2
    if shebang := _SHEBANG.match(source):
        return int(shebang[1])
    has_function = "print_function" not in code and _PRINT_OPTION.search(code)
    if has_function or _PYTHON_3_LIBRARY.search(code):
        return 3
    # This is the weakest sign, since a port can leave these in code that never runs.
    only_called = set(_OLD_BUILTIN.findall(code)) == {("", "(")}
    return 2 if only_called and not _BACKPORTS.search(code) else None


def _code(source: str) -> str:
    """The text without its comments, and with each string reduced to one quote."""
    return _TEXT.sub(lambda found: "" if found[0][0] == "#" else '"', source)
