"""The values of backslash escapes in string and bytes literals."""

import codecs
import re

_SHARED = r"""[\n\\'"abfnrtv]|[0-7]{1,3}|x.{0,2}"""
_BYTES_ESCAPE = re.compile(rf"\\({_SHARED})")
_TEXT_ESCAPE = re.compile(rf"\\({_SHARED}|u.{{0,4}}|U.{{0,8}}|N(?:\{{[^}}]*\}})?)")


def unescape_text(body: str) -> str:
    """Raises `ValueError` for a malformed escape. An unknown one is kept, as Python keeps it."""
    return _TEXT_ESCAPE.sub(_character, body) if "\\" in body else body


def unescape_bytes(body: str) -> bytes:
    """Like `unescape_text`, but without the escapes for Unicode."""
    return bytes(ord(character) & 0xFF for character in _BYTES_ESCAPE.sub(_character, body))


def _character(escape: re.Match[str]) -> str:
    # The codec warns about octal escapes above 0o377, and the user's warnings are not ours to give.
    if escape[1].isdigit():
        return chr(int(escape[1], 8))
    try:
        return codecs.decode(escape[0], "unicode_escape")
    except UnicodeError:
        raise ValueError(f"malformed escape \\{escape[1][0]} in a string") from None
