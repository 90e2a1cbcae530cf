"""The text of a source file."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# PEP 263: on the first line, or on the second when the first holds no code.
_DECLARATION = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)


def decode(data: bytes) -> str:
    r"""The text that positions refer to: it has no byte order mark, and every line ends in `\n`.

    Split it with `split("\n")`, since `splitlines` also breaks at form feeds. This never fails:
    stray bytes are nearly always in a comment, where any reading of them will do.
    """
    mark, encoding = encoding_of(data)
    text = data[len(mark) :].decode(encoding, "replace" if mark else "strict")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """A file's byte order mark, if any, and the encoding of the rest."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark, encoding
    for encoding in _likely_encodings(data):
        with suppress(LookupError, ValueError):
            data.decode(encoding)
            return b"", encoding
    return b"", "latin-1"


def _likely_encodings(data: bytes) -> Iterator[str]:
    if declaration := _DECLARATION.match(data):
        name = declaration[1].decode("ascii")
        # The declaration was just read as ASCII, so an encoding that garbles it is not the file's.
        with suppress(LookupError, ValueError):
            if declaration[1].decode(name) == name:
                yield name
    yield "utf-8"
