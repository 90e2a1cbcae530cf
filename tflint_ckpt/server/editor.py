"""What the editor holds at one moment, and how it names files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from pygls.uris import to_fs_path

from tflint_ckpt.commands.editing.watching import real_path
from tflint_ckpt.server.client import Client


class Document(NamedTuple):
    """A file, a notebook, or a cell."""

    uri: str
    version: int | None
    text: str
    language: str = "python"
    cells: tuple["Document", ...] | None = None
    """A notebook's, of all kinds."""

    @property
    def parts(self) -> tuple["Document", ...]:
        """The texts of it that can have diagnostics."""
        if self.cells is None:
            return (self,)
        return tuple(cell for cell in self.cells if "python" in cell.language)


class OpenText(NamedTuple):
    """The text that a request is about."""

    file: Path
    cell: int | None = None
    """From 1."""


@dataclass(frozen=True)
class Editor:
    """Its paths have their links resolved, as a project's root has."""

    documents: Mapping[Path, Document]
    folders: Mapping[Path, str]
    """The workspace's folders, innermost first, each with its URI."""
    client: Client

    @property
    def texts(self) -> dict[Path, str]:
        return {path: document.text for path, document in self.documents.items()}

    def opened_as(self, path: Path) -> Path:
        """The open document that a path leads to through links, or else that path."""
        if path in self.documents:
            return path
        return self._by_real_path.get(real_path(path), path)

    @cached_property
    def _by_real_path(self) -> dict[Path, Path]:
        return {real_path(path): path for path in self.documents}

    def target(self, uri: str) -> OpenText | None:
        """None for a document that is not checked, such as a Markdown cell."""
        for path, document in self.documents.items():
            for part in document.parts:
                if unquote(part.uri) == unquote(uri):
                    return OpenText(
                        path, document.cells.index(part) + 1 if document.cells else None
                    )
        return None

    def text_of(self, uri: str) -> str | None:
        """Of a file or a cell that is checked."""
        parts = (part for document in self.documents.values() for part in document.parts)
        return next((part.text for part in parts if unquote(part.uri) == unquote(uri)), None)

    def uri(self, path: Path) -> str:
        """As the client would spell it, with its links, escapes and drive letter."""
        if document := self.documents.get(path):
            return document.uri
        folder = next(filter(path.is_relative_to, self.folders), None)
        known = self.folders if folder else self._around_documents
        if folder := folder or next(filter(known.__contains__, path.parents), None):
            rest = quote(os.fsencode(path.relative_to(folder).as_posix()))
            return f"{known[folder].removesuffix('/')}/{rest}"
        return path.as_uri()

    @cached_property
    def _around_documents(self) -> dict[Path, str]:
        return {
            real_path(folder): document.uri.rsplit("/", depth)[0] + "/"
            for document in self.documents.values()
            for depth, folder in enumerate((spelled_path(document.uri) or Path()).parents, 1)
        }


def spelled_path(uri: str) -> Path | None:
    """None for a document that is no file, such as an untitled one."""
    name = to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    return Path(name) if name and "\0" not in name else None


def path_of(uri: str) -> Path | None:
    path = spelled_path(uri)
    return path and real_path(path.parent) / path.name
