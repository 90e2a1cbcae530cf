"""The text of a source file."""

import codecs
import json
import tokenize
from contextlib import suppress
from typing import Any


def _as_latin1(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error("latin-1", _as_latin1)


def decode(data: bytes) -> str:
    r"""The text that positions refer to: it has no byte order mark, and every line ends in `\n`.

    Split it with `split("\n")`, since `splitlines` also breaks at form feeds. This never fails:
    a stray byte, which is nearly always in a comment, becomes one character.
    """
    return data.decode(encoding_of(data), "latin-1").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    """The one that Python would read the file in. Where Python refuses, the byte order mark's."""
    lines = (line.decode(errors="replace").encode() for line in data.splitlines(keepends=True))
    with suppress(SyntaxError, LookupError, ValueError):
        encoding, _ = tokenize.detect_encoding(lines.__next__)
        data.decode(encoding)
        return encoding
    return json.detect_encoding(data)
