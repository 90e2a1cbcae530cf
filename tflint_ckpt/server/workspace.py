"""The folders, documents and notebooks that the client has open, kept in step with it.

pygls's own record breaks lines at form feeds, and takes a change within a cell for the whole cell.
"""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types

from tflint_ckpt.commands.editing.watching import real_path
from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.server.client import Client
from tflint_ckpt.server.editor import Document, Editor, path_of, spelled_path
from tflint_ckpt.server.text import changed

_INSTALLED = frozenset({"site-packages", "dist-packages"})


@dataclass
class Workspace:
    """Its keys are URIs without their escapes, since a client may escape one in several ways."""

    client: Client = field(default_factory=Client)
    _folders: dict[str, str] = field(default_factory=dict)
    _texts: dict[str, Document] = field(default_factory=dict)
    """Those of cells too. The last changed comes last."""
    _notebooks: dict[str, types.NotebookDocument] = field(default_factory=dict)

    def add_folders(self, uris: Iterable[str]) -> None:
        self._folders |= {unquote(uri).rstrip("/"): uri for uri in uris}

    def change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            self._folders.pop(unquote(folder.uri).rstrip("/"), None)
        self.add_folders(folder.uri for folder in params.event.added)

    def open_text(self, params: types.DidOpenTextDocumentParams) -> None:
        self._open([params.text_document])

    def change_text(self, params: types.DidChangeTextDocumentParams) -> None:
        self._change(params.text_document, params.content_changes)

    def close_text(self, params: types.DidCloseTextDocumentParams) -> None:
        self._close([params.text_document])

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        self._notebooks[unquote(params.notebook_document.uri)] = params.notebook_document
        self._open(params.cell_text_documents)

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        if (notebook := self._notebooks.get(unquote(params.notebook_document.uri))) is None:
            return
        notebook.version = params.notebook_document.version
        if params.change.metadata is not None:
            notebook.metadata = params.change.metadata
        changes, cells = (
            params.change.cells or types.NotebookDocumentCellChanges(),
            [*notebook.cells],
        )
        if structure := changes.structure:
            array = structure.array
            cells[array.start : array.start + array.delete_count] = array.cells or ()
            self._close(structure.did_close or ())
            self._open(structure.did_open or ())
        updated = {cell.document: cell for cell in changes.data or ()}
        notebook.cells = [updated.get(cell.document, cell) for cell in cells]
        for content in changes.text_content or ():
            self._change(content.document, content.changes)

    def close_notebook(self, params: types.DidCloseNotebookDocumentParams) -> None:
        self._notebooks.pop(unquote(params.notebook_document.uri), None)
        self._close(params.cell_text_documents)

    def snapshot(self) -> Editor:
        spelled = {path: uri for uri in self._folders.values() if (path := spelled_path(uri))}
        folders = dict(
            sorted(((real_path(path), uri) for path, uri in spelled.items()), reverse=True)
        )
        # An editor that opens a notebook as text may have converted it to a script.
        scripts = (each for each in self._texts.values() if not is_notebook(each.uri))
        notebooks = (self._as_file(n) for n in self._notebooks.values() if is_notebook(n.uri))
        documents = {
            path: each
            for each in (*scripts, *notebooks)
            if (path := path_of(each.uri)) and _is_user_file(each.uri, path, [*folders, *spelled])
        }
        return Editor(documents, folders, self.client)

    def _open(self, items: Iterable[types.TextDocumentItem]) -> None:
        for item in items:
            language = getattr(item.language_id, "value", item.language_id)
            self._texts[unquote(item.uri)] = Document(item.uri, item.version, item.text, language)

    def _change(
        self,
        which: types.VersionedTextDocumentIdentifier,
        changes: Iterable[types.TextDocumentContentChangeEvent],
    ) -> None:
        if document := self._texts.pop(unquote(which.uri), None):
            text = document.text
            for change in changes:
                text = changed(text, change, self.client.encoding)
            self._texts[unquote(which.uri)] = document._replace(version=which.version, text=text)

    def _close(self, identifiers: Iterable[types.TextDocumentIdentifier]) -> None:
        for each in identifiers:
            self._texts.pop(unquote(each.uri), None)

    def _as_file(self, notebook: types.NotebookDocument) -> Document:
        """With the text that saving it would write, less the outputs."""
        cells, saved = [], []
        for cell in notebook.cells:
            text = self._texts.get(unquote(cell.document)) or Document(cell.document, None, "", "")
            is_code = cell.kind == types.NotebookCellKind.Code
            cells.append(text if is_code else text._replace(text="", language="markdown"))
            saved.append(
                {
                    "cell_type": "code" if is_code else "markdown",
                    "source": cells[-1].text,
                    "metadata": {"vscode": {"languageId": text.language}},
                }
            )
        metadata: dict[str, object] = (
            notebook.metadata if isinstance(notebook.metadata, dict) else {}
        )
        # VS Code puts the file's metadata inside its own.
        content = json.dumps({"cells": saved, "metadata": metadata.get("metadata", metadata)})
        return Document(notebook.uri, notebook.version, content, "json", tuple(cells))


def _is_user_file(uri: str, path: Path, folders: list[Path]) -> bool:
    """Jumping to a definition opens a library's file, which must not start a project."""
    names = (path, Path(os.path.normpath(spelled_path(uri) or path)))
    is_inside = not folders or any(name.is_relative_to(f) for name in names for f in folders)
    return is_inside and _INSTALLED.isdisjoint(path.parts)
