"""Notebooks that the client keeps in step with the server."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from server_client import BROKEN_MODEL, INFER, PROJECT, with_editor

CODE, MARKUP = types.NotebookCellKind.Code, types.NotebookCellKind.Markup
BUILD = """\
%matplotlib inline
!pip install tensorflow
import tensorflow.compat.v1 as tf
s = '😀'; w = tf.get_variable("weights", [785, 10])
"""
RESTORE = 'session = tf.Session()\r\ntf.train.Saver().restore(session, "out/model")'
TRAINING = {name: PROJECT[name] for name in ("tflint-ckpt.toml", "train.py")}


class Notebook:
    def __init__(self, editor, *cells):
        self.editor, self.uri, self.version, self.cells = editor, editor.uri("a b.ipynb"), 1, []
        made, items = self._make(cells)
        self.cells = [cell.document for cell in made]
        notebook = types.NotebookDocument(self.uri, "jupyter-notebook", 1, made)
        editor.client.notebook_document_did_open(
            types.DidOpenNotebookDocumentParams(notebook, items)
        )

    def _make(self, cells):
        made, items = [], []
        for kind, text in cells:
            uri = self.uri.replace("file:", "vscode-notebook-cell:") + f"#{len(self.editor.texts)}"
            self.editor.texts[uri], self.editor.versions[uri] = text, 1
            made.append(types.NotebookCell(kind, uri))
            items.append(
                types.TextDocumentItem(uri, "python" if kind == CODE else "markdown", 1, text)
            )
        return made, items

    def _send(self, **changes):
        self.version += 1
        which = types.VersionedNotebookDocumentIdentifier(self.version, self.uri)
        event = types.NotebookDocumentChangeEvent(
            cells=types.NotebookDocumentCellChanges(**changes)
        )
        params = types.DidChangeNotebookDocumentParams(which, event)
        self.editor.client.notebook_document_did_change(params)

    def splice(self, start, deleted, *cells):
        made, items = self._make(cells)
        gone = self.cells[start : start + deleted]
        self.cells[start : start + deleted] = [cell.document for cell in made]
        array = types.NotebookCellArrayChange(start, deleted, made)
        closed = list(map(types.TextDocumentIdentifier, gone))
        self.editor.versions.update(dict.fromkeys(gone))
        self._send(structure=types.NotebookDocumentCellChangeStructure(array, items, closed))

    def swap(self, start, kinds):
        """A cell and the next change places, and neither is closed or opened."""
        pair = self.cells[start : start + 2] = self.cells[start : start + 2][::-1]
        array = types.NotebookCellArrayChange(start, 2, list(map(types.NotebookCell, kinds, pair)))
        self._send(structure=types.NotebookDocumentCellChangeStructure(array))

    def edit(self, cell, span, text):
        self.editor.versions[cell] += 1
        which = types.VersionedTextDocumentIdentifier(self.editor.versions[cell], cell)
        change = types.TextDocumentContentChangePartial(span, text)
        self._send(text_content=[types.NotebookDocumentCellContentChanges(which, [change])])

    def close(self):
        self.editor.versions.update(dict.fromkeys(self.cells))
        cells = list(map(types.TextDocumentIdentifier, self.cells))
        params = types.DidCloseNotebookDocumentParams(
            types.NotebookDocumentIdentifier(self.uri), cells
        )
        self.editor.client.notebook_document_did_close(params)


def span(line, start, end):
    return types.Range(types.Position(line, start), types.Position(line, end))


@with_editor(TRAINING)
async def test_findings_hovers_and_lenses_follow_unsaved_cells(editor):
    notebook = Notebook(editor, (MARKUP, "# Title ("), (CODE, BUILD), (CODE, RESTORE))
    title, build, restore = notebook.cells
    (finding,) = await editor.shows(restore, "CKP202")
    assert finding.range == span(1, 0, 46) and not finding.message.startswith("cell")
    assert types.Location(build, span(3, 14, 51)) in [
        r.location for r in finding.related_information
    ]
    assert await editor.hover(title, "Title") is None and not editor.history[title]

    notebook.splice(0, 1, (CODE, "%%bash\nls ("), (MARKUP, "text"))
    assert "weights  [785,10]" in await editor.hover(build, " = tf.get")
    assert not await editor.lenses(build)
    (lens,) = await editor.lenses(restore)
    assert (lens.range, lens.command.title) == (span(1, 0, 46), "Restore failed")
    assert "a b.ipynb:cell 4:2" in (await editor.execute(lens.command))["title"]
    assert "[785,10] float32  [784,10] float32" in editor.messages.pop()

    notebook.edit(build, span(3, 42, 45), "784")
    await editor.shows(restore)
    notebook.edit(build, span(3, 42, 45), "786")
    assert "[786,10]" in (await editor.shows(restore, "CKP202"))[0].message
    notebook.splice(3, 1, (CODE, "\n" + RESTORE))
    await editor.shows(restore)
    (finding,) = await editor.shows(notebook.cells[3], "CKP202")
    assert finding.range.start.line == 2

    history = editor.history[notebook.cells[3]]
    before = len(history)
    saved = types.DidSaveNotebookDocumentParams(types.NotebookDocumentIdentifier(notebook.uri))
    editor.client.notebook_document_did_save(saved)
    await editor.until(lambda: len(history) > before)
    notebook.close()
    await editor.shows(notebook.cells[3])
    assert not editor.messages and not editor.history[notebook.uri]


@with_editor(TRAINING)
async def test_findings_follow_cells_that_move(editor):
    notebook = Notebook(editor, (CODE, BUILD), (MARKUP, "text"), (CODE, RESTORE))
    build, _, restore = notebook.cells
    await editor.shows(restore, "CKP202")
    notebook.swap(1, [CODE, MARKUP])
    (lens,) = await editor.lenses(restore)
    assert (await editor.execute(lens.command))["title"] == "Restore failed at a b.ipynb:cell 2:2"
    notebook.swap(0, [CODE, CODE])
    assert "Restore failed" not in [each.command.title for each in await editor.lenses(restore)]
    assert "CKP202" not in [each.code for each in editor.history[restore][-1].diagnostics]
    assert "weights  [785,10]" in await editor.hover(build, " = tf.get")


@with_editor(TRAINING)
async def test_a_request_outlives_changes_to_other_cells_but_not_to_its_own(editor):
    notebook = Notebook(editor, (CODE, BUILD), (CODE, RESTORE))
    build, _ = notebook.cells
    # They are sent at once, and must wait for the pause after this edit.
    notebook.edit(build, span(3, 42, 45), "786")
    about_build, about_restore = (
        editor.client.protocol.send_request_async(
            types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(editor.identifier(cell))
        )
        for cell in notebook.cells
    )
    notebook.splice(0, 0, (MARKUP, "text"))
    notebook.edit(build, span(3, 42, 45), "784")
    assert [lens.command.title for lens in await about_restore] == ["Restore verified"]
    with pytest.raises(JsonRpcException, match="Content Modified"):
        await about_build


@with_editor({**PROJECT, "model.py": BROKEN_MODEL})
async def test_fixes_edit_their_cell(editor):
    unnamed = "%time x = 1\na = tf.Variable(0)\nb = tf.Variable(1)\ntf.train.Saver()"
    notebook = Notebook(editor, (CODE, INFER.partition("\n")[0]), (MARKUP, ""), (CODE, unnamed))
    first, _, cell = notebook.cells
    await editor.shows(cell, "CKP101", "CKP101")
    assert not await editor.actions(first, "import", only=["quickfix"])
    fix, suppress = await editor.actions(cell, "b = ", only=["quickfix"])
    (comment,) = suppress.edit.changes[cell]
    assert comment.range == span(2, 18, 18)
    (name,) = (await editor.client.code_action_resolve_async(fix)).edit.changes[cell]
    assert (name.range, name.new_text) == (span(2, 17, 17), ', name="Variable_1"')
    notebook.edit(cell, comment.range, comment.new_text)
    (left,) = await editor.shows(cell, "CKP101")
    assert left.range.start.line == 1

    (editor.root / "tflint-ckpt.toml").write_text("ignore = [")
    (notice,) = await editor.shows(first, None)
    assert notice.message.startswith("not checked")
