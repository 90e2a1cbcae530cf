"""Folders, URIs and changes of text."""

from pathlib import PureWindowsPath
from urllib.parse import unquote

import pytest
from lsprotocol import types

from tflint_ckpt.server.client import Client
from tflint_ckpt.server.editor import Editor, OpenText
from tflint_ckpt.server.text import changed
from tflint_ckpt.server.workspace import Workspace


def workspace_of(folders, *uris):
    workspace = Workspace()
    workspace.add_folders(folders)
    for uri in uris:
        item = types.TextDocumentItem(uri, "python", 1, "")
        workspace.open_text(types.DidOpenTextDocumentParams(item))
    return workspace


@pytest.mark.parametrize("name", ["a b", "issue#12", "100%", "a%20b", "why?", "a;b+c", "é模型😀"])
@pytest.mark.parametrize("has_folder", [True, False])
def test_any_folder_name_is_understood_and_spelled_as_the_client_does(tmp_path, name, has_folder):
    root = tmp_path.resolve() / name
    uri = tmp_path.as_uri() + "/" + "".join(f"%{byte:02x}" for byte in name.encode())
    editor = workspace_of([f"{uri}/"] * has_folder, f"{uri}/a.py").snapshot()
    assert (list(editor.folders), list(editor.documents)) == ([root] * has_folder, [root / "a.py"])
    assert editor.uri(root / "sub" / "b #.py") == f"{uri}/sub/b%20%23.py"
    assert editor.target((root / "a.py").as_uri()) == OpenText(root / "a.py")


def test_one_document_may_be_escaped_in_two_ways(tmp_path):
    uri = (tmp_path / "é.py").as_uri()
    workspace, other = workspace_of([], uri), unquote(uri)
    which = types.VersionedTextDocumentIdentifier(2, other)
    whole = types.TextDocumentContentChangeWholeDocument("x")
    workspace.change_text(types.DidChangeTextDocumentParams(which, [whole]))
    assert [each[:3] for each in workspace.snapshot().documents.values()] == [(uri, 2, "x")]
    workspace.close_text(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(other)))
    assert not workspace.snapshot().documents


@pytest.mark.parametrize("uri", ["file:///c%3A/Work", "file:///C:/Work", "file:///c:/work"])
def test_a_drive_letter_keeps_its_spelling(uri):
    editor = Editor({}, {PureWindowsPath("C:/Work"): uri}, Client())
    assert editor.uri(PureWindowsPath(r"c:\Work\a b\c.py")) == f"{uri}/a%20b/c.py"


def test_a_link_out_of_the_workspace_is_followed_and_keeps_its_spelling(tmp_path):
    real, folder = tmp_path.resolve() / "real", tmp_path / "folder"
    real.mkdir()
    folder.mkdir()
    (folder / "link").symlink_to(real)
    editor = workspace_of([folder.as_uri()], f"{folder.as_uri()}/link/a.py").snapshot()
    assert list(editor.documents) == [real / "a.py"]
    assert editor.uri(real / "b.py") == f"{folder.as_uri()}/link/b.py"


def test_only_files_are_checked(tmp_path):
    local = (tmp_path / "a.py").as_uri().replace("file://", "file://localhost")
    others = ["untitled:Untitled-1", f"git:{tmp_path}/b.py?ref", "file:///a%00/b.py"]
    editor = workspace_of(["vscode-vfs://host/folder"], local, *others).snapshot()
    assert list(editor.documents) == [tmp_path.resolve() / "a.py"]
    assert not any(map(editor.target, others))


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_partial_change_lands_on_its_line_and_column(encoding, column, end):
    def edited(start, stop):
        span = types.Range(types.Position(*start), types.Position(*stop))
        change = types.TextDocumentContentChangePartial(span, "X")
        return changed(f"a\f\u2028b{end}é😀\fcd{end}e", change, encoding).split(end)[1:]

    assert edited((1, column), (1, column + 1)) == ["é😀\fXd", "e"]
    assert edited((1, column), (1, 99)) == ["é😀\fX", "e"]
    assert edited((1, 0), (9, 0)) == ["X"]
