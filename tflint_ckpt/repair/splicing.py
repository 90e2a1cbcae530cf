"""Applying edits to a file's bytes, so that every other byte stays."""

import json
import re
from collections.abc import Collection, Iterable

from tflint_ckpt.core.fix import Edit
from tflint_ckpt.syntax.decoding import encoding_of

_LINE_END = re.compile(r"\r\n?|\n")


def spliced(data: bytes, edits: Iterable[Edit]) -> bytes | None:
    """None when the file would not survive being decoded and encoded again."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding, "surrogateescape")
        if text.encode(encoding, "surrogateescape") != data:
            return None
        ends = list(_LINE_END.finditer(text))
        starts = [0, *(end.end() for end in ends)]
        for place, replacement in sorted(edits, reverse=True):
            start = starts[place.line - 1] + place.column - 1
            stop = starts[place.end_line - 1] + place.end_column - 1
            line_end = ends[min(place.line, len(ends)) - 1][0] if ends else "\n"
            text = text[:start] + replacement.replace("\n", line_end) + text[stop:]
        return text.encode(encoding, "surrogateescape")
    except UnicodeError:
        return None


def spliced_cells(data: bytes, edits: Collection[Edit]) -> bytes | None:
    """For a notebook that an editor holds. Its layout is lost, so it must not be written."""
    notebook = json.loads(data)
    for number, cell in enumerate(notebook["cells"], 1):
        if own := [Edit(at.by_cell(), text) for at, text in edits if at.by_cell().cell == number]:
            # The byte order mark overrules a coding declaration.
            source = spliced("".join(cell["source"]).encode("utf-8-sig", "replace"), own)
            if source is None:
                return None
            cell["source"] = source.decode("utf-8-sig")
    return json.dumps(notebook).encode()
