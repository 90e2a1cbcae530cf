"""The code cells of a Jupyter notebook."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax.decoding import decode
from tflint_ckpt.syntax.module import UnreadableSource

_KERNEL_VERSION = re.compile(r"(?:python ?)?([23])\b", re.IGNORECASE)


class CodeCell(NamedTuple):
    number: int
    """From 1, among cells of all kinds."""
    text: str


@dataclass(frozen=True)
class Notebook:
    cells: tuple[CodeCell, ...]
    """The code cells of a Python kernel, in order."""
    python: int | None
    """The kernel's major version."""


def read_notebook(path: str, data: bytes) -> Notebook:
    """Read format 3 or 4, or raise `UnreadableSource`."""
    document = _document(path, data)
    sheets = _get(document, list, "worksheets") or [document]
    if not all(isinstance(_get(sheet, object, "cells"), list) for sheet in sheets):
        raise UnreadableSource(Location(path), "it is JSON, but has no list of cells")
    metadata = _get(document, dict, "metadata")
    language = _get(metadata, str, "language_info", "name")
    language = language or _get(metadata, str, "kernelspec", "language")
    version = _get(metadata, str, "language_info", "version")
    major = _KERNEL_VERSION.match(version or _get(metadata, str, "kernelspec", "name"))
    cells = (
        CodeCell(number, _source(cell))
        for number, cell in enumerate((cell for sheet in sheets for cell in sheet["cells"]), 1)
        if _get(cell, str, "cell_type") == "code"
        and _is_python(_get(cell, str, "metadata", "vscode", "languageId") or language)
    )
    return Notebook(tuple(cells), int(major[1]) if major else None)


def _document(path: str, data: bytes) -> object:
    try:
        return json.loads(decode(data), strict=False)
    except json.JSONDecodeError as error:
        location, cause = Location.point(path, error.lineno, error.colno), error.msg
    except (RecursionError, ValueError):
        location, cause = Location(path), "a value is too large or too deeply nested"
    raise UnreadableSource(location, f"the notebook is not valid JSON: {cause.removesuffix(' at')}")


def _get(value: object, kind: type, *keys: str) -> Any:
    """What lies under the keys, or an empty value when that is not of the right kind."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()


def _is_python(language: str) -> bool:
    return not language or "python" in language.lower()


def _source(cell: dict[str, object]) -> str:
    source = cell.get("source", cell.get("input"))
    lines = source if isinstance(source, list) else [source]
    text = "".join(line for line in lines if isinstance(line, str))
    # JSON can spell half a surrogate pair, which no parser takes.
    return re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode())
