"""What the editor holds at one moment, and how it names files."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pygls.uris import to_fs_path
from pygls.workspace import Workspace

from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.syntax.decoding import encoding_of

_INSTALLED = frozenset({"site-packages", "dist-packages"})


class Document(NamedTuple):
    uri: str
    version: int | None
    text: str

    @property
    def data(self) -> bytes:
        data = self.text.encode(errors="replace")
        # The editor has obeyed the coding declaration already, and a byte order mark overrules it.
        is_misread = not data.isascii() and not encoding_of(data).startswith("utf-8")
        return codecs.BOM_UTF8 + data if is_misread else data


@dataclass(frozen=True)
class Editor:
    """Its paths have their links resolved, as a project's root has."""

    documents: Mapping[Path, Document]
    folders: Mapping[Path, Path]
    """The workspace's folders, innermost first, each with the editor's spelling."""
    encoding: str
    """The unit in which columns are counted."""

    @classmethod
    def of(cls, workspace: Workspace) -> "Editor":
        uris = list(workspace.folders) or filter(None, [workspace.root_uri])
        spelled = (Path(name) for uri in uris if (name := to_fs_path(uri)))
        folders = dict(sorted(((path.resolve(), path) for path in spelled), reverse=True))
        documents = {
            path: Document(each.uri, each.version, each.source)
            for each in workspace.text_documents.values()
            if (path := path_of(each.uri)) and _is_own(path, folders)
        }
        return cls(documents, folders, workspace.position_encoding or "utf-16")

    @property
    def contents(self) -> dict[Path, bytes]:
        return {path: document.data for path, document in self.documents.items()}

    def uri(self, path: Path) -> str:
        if document := self.documents.get(path):
            return document.uri
        if folder := next(filter(path.is_relative_to, self.folders), None):
            path = self.folders[folder] / path.relative_to(folder)
        return path.as_uri()


def path_of(uri: str) -> Path | None:
    """None for a document that is no file, such as an untitled one."""
    path = to_fs_path(uri)
    return Path(path).parent.resolve() / Path(path).name if path else None


def _is_own(path: Path, folders: Mapping[Path, Path]) -> bool:
    """Jumping to a definition opens a library's file, which must not start a project."""
    is_inside = not folders or any(map(path.is_relative_to, folders))
    # An editor that opens a notebook as text may have converted it to a script.
    return is_inside and _INSTALLED.isdisjoint(path.parts) and not is_notebook(path.name)
