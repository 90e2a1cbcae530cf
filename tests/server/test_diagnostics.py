"""What the server publishes, and when."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path
from server_client import BROKEN_MODEL, INFER, MODEL, PROJECT, TRAIN, editor_on, with_editor
from trees import write

from tflint_ckpt.rules import matching

FIXTURES = Path(__file__).parents[1] / "checkpoints" / "fixtures"
UNNAMED = "import tensorflow.compat.v1 as tf\n{}w = tf.Variable(0.0)\ntf.train.Saver()\n"


@with_editor(PROJECT)
async def test_an_unsaved_edit_updates_the_error_in_another_file_until_it_is_closed(editor):
    editor.open("model.py")
    await editor.shows("model.py")
    editor.change("model.py", "\n" + BROKEN_MODEL)
    (error,) = await editor.shows("infer.py", "CKP202")
    assert error.severity == types.DiagnosticSeverity.Error
    assert error.range == types.Range(types.Position(4, 4), types.Position(4, 50))
    assert "[785,10]" in error.message
    places = {(r.location.uri, r.location.range.start.line) for r in error.related_information}
    assert {(editor.uri("model.py"), 4), (editor.uri("train.py"), 4)} <= places
    page = Path(to_fs_path(error.code_description.href))
    assert page.read_text(encoding="utf-8") == matching("CKP202")[0].page

    editor.change("model.py", MODEL)
    await editor.shows("infer.py")
    assert (editor.root / "model.py").read_text() == MODEL

    editor.open("infer.py")
    editor.change("model.py", BROKEN_MODEL)
    await editor.shows("infer.py", "CKP202")
    editor.close("model.py")
    await editor.shows("infer.py")


@with_editor(PROJECT)
async def test_a_burst_of_changes_is_published_once_and_a_save_again(editor):
    editor.open("model.py")
    await editor.shows("model.py")
    for end in range(len(MODEL) + 1):
        editor.change("model.py", MODEL[:end])
    await editor.shows("model.py")
    versions = [each.version for each in editor.history[editor.uri("model.py")]]
    assert versions == [1, len(MODEL) + 2]

    params = types.DidSaveTextDocumentParams(editor.identifier("model.py"))
    editor.client.text_document_did_save(params)
    await editor.until(lambda: len(editor.history[editor.uri("model.py")]) == 3)


@with_editor(PROJECT)
async def test_half_typed_code_gives_no_error(editor):
    editor.open("infer.py")
    editor.open("model.py", BROKEN_MODEL[: BROKEN_MODEL.index("units]")])
    await editor.shows("model.py", "CKP001")
    assert await editor.hover("model.py", "get_variable") is None
    assert not await editor.actions("model.py", "get_variable")
    shown = editor.history[editor.uri("infer.py")][-1].diagnostics
    assert types.DiagnosticSeverity.Error not in [each.severity for each in shown]
    editor.change("model.py", BROKEN_MODEL)
    await editor.shows("infer.py", "CKP202")
    assert not editor.messages


@with_editor({**PROJECT, "model.py": BROKEN_MODEL + "tf.Variable(0.0)\n"})
async def test_findings_stay_and_follow_their_lines_while_code_is_half_typed(editor):
    editor.open("model.py")
    editor.open("infer.py")
    (before,) = await editor.shows("model.py", "CKP101")
    editor.change("model.py", "import\n\n" + editor.texts["model.py"])
    after, error = await editor.shows("model.py", "CKP101", "CKP001")
    assert (after.range.start.line, error.range.start.line) == (before.range.start.line + 2, 0)
    assert not await editor.actions("model.py", "tf.Variable")
    assert all(each.diagnostics for each in editor.history[editor.uri("infer.py")])

    editor.change("infer.py", "")
    await editor.shows("infer.py")
    editor.change("model.py", MODEL)
    await editor.shows("model.py")


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 18), (None, 15)])
def test_columns_are_counted_in_the_negotiated_encoding(tmp_path, encoding, start):
    async def scenario():
        async with editor_on(tmp_path, encoding=encoding) as editor:
            editor.open("new.py", "# coding: latin-1\n\f\n" + UNNAMED.format("s = 'é😀'; "))
            (finding,) = await editor.shows("new.py", "CKP101")
            assert finding.range.start == types.Position(3, start)
            assert finding.range.end == types.Position(3, start + len("tf.Variable(0.0)"))
            for column, is_inside in ((start - 1, False), (start, True), (start + 16, False)):
                params = types.HoverParams(editor.identifier("new.py"), types.Position(3, column))
                assert bool(await editor.client.text_document_hover_async(params)) is is_inside

    asyncio.run(scenario())


@with_editor({**PROJECT, "model.py": BROKEN_MODEL})
async def test_settings_and_sources_are_reloaded(editor):
    editor.open("infer.py")
    await editor.shows("infer.py", "CKP202")
    write(editor.root, {"tflint-ckpt.toml": 'ignore = ["CKP202"]'})
    await editor.shows("infer.py")
    write(editor.root, {"tflint-ckpt.toml": ""})
    await editor.shows("infer.py", "CKP202")
    write(editor.root, {"model.py": MODEL})
    await editor.shows("infer.py")
    write(editor.root, {"more/new.py": UNNAMED.format("")})
    await editor.shows("more/new.py", "CKP101")
    shutil.rmtree(editor.root / "more")
    await editor.shows("more/new.py")


@with_editor({**PROJECT, "model.py": BROKEN_MODEL})
async def test_a_bad_file_is_reported_once_and_can_be_mended(editor):
    editor.open("infer.py")
    for name, content, word in [
        ("tflint-ckpt.toml", "ignore = [", "tflint-ckpt.toml"),
        ("tflint-ckpt.toml", 'ignore = ["CKP999"]', "CKP999"),
        ("tflint-ckpt.toml", 'runs.a.command = "absent.py"', "absent.py"),
        ("tflint-ckpt.lock", "<<<<<<< HEAD", "tflint-ckpt.lock"),
    ]:
        await editor.shows("infer.py", "CKP202")
        write(editor.root, {name: content})
        (notice,) = await editor.shows("infer.py", None)
        assert word in notice.message
        editor.change("infer.py", INFER + "\n")
        await editor.shows("infer.py", None)
        assert await editor.hover("infer.py", "build(10)") is None
        assert word in editor.messages.pop() and not editor.messages
        (editor.root / name).unlink()
    await editor.shows("infer.py", "CKP202")


@with_editor({"tflint-ckpt.toml": "", "train.py": TRAIN})
async def test_a_new_lock_is_noticed(editor):
    editor.open("train.py", TRAIN.replace("784", "785"))
    await editor.shows("train.py")
    subprocess.run([sys.executable, "-m", "tflint_ckpt", "lock"], cwd=editor.root, check=True)
    await editor.shows("train.py", "CKP301")


@with_editor({"tflint-ckpt.toml": "", "model.py": MODEL, "infer.py": INFER})
async def test_a_new_checkpoint_is_noticed(editor):
    editor.open("infer.py")
    await editor.shows("infer.py", "CKP003")
    (editor.root / "out").mkdir()
    index = next((FIXTURES / "tf1").glob("**/*.index"))
    for part in index.parent.glob(f"{index.stem}.*"):
        shutil.copy(part, editor.root / "out" / part.name.replace(index.stem, "model"))
    await editor.shows("infer.py", "CKP201")


@with_editor({**PROJECT, "model.py": BROKEN_MODEL})
async def test_a_notebook_finding_names_its_cell(editor):
    cells = [{"cell_type": "code", "source": source} for source in ("", INFER)]
    write(editor.root, {"use.ipynb": json.dumps({"cells": cells, "metadata": {}})})
    editor.open("model.py")
    (finding,) = await editor.shows("use.ipynb", "CKP202")
    assert finding.message.startswith("cell 2, line 5: ")
    assert finding.range.end == types.Position(0, 0)


@with_editor({"tflint-ckpt.toml": 'exclude = ["old/"]', "a.py": UNNAMED.format("")})
async def test_opening_a_file_does_not_draw_it_into_the_project(editor):
    others = ["old/b.py", "env/site-packages/c.py", "../outside.py"]
    for name in others:
        editor.open(name, UNNAMED.format(""))
    untitled = types.TextDocumentItem("untitled:1", "python", 1, UNNAMED.format(""))
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(untitled))
    editor.open("a.py")
    await editor.shows("a.py", "CKP101")
    flagged = {uri for uri, history in editor.history.items() if history[-1].diagnostics}
    assert flagged == {editor.uri("a.py")}


def test_files_keep_the_spelling_of_a_linked_workspace(tmp_path):
    write(tmp_path / "real", PROJECT)
    (tmp_path / "a link é").symlink_to("real")

    async def scenario():
        async with editor_on(tmp_path / "a link é") as editor:
            editor.open("model.py", BROKEN_MODEL)
            await editor.shows("infer.py", "CKP202")

    asyncio.run(scenario())


def test_each_file_finds_its_own_project_without_a_workspace(tmp_path):
    write(tmp_path / "a", PROJECT)
    write(tmp_path / "b", {**PROJECT, "tflint-ckpt.toml": 'ignore = ["CKP202"]'})

    async def scenario():
        async with editor_on(tmp_path, folder=False) as editor:
            editor.open("b/infer.py")
            editor.open("b/model.py", BROKEN_MODEL)
            editor.open("a/model.py", BROKEN_MODEL)
            await editor.shows("a/infer.py", "CKP202")
            await editor.shows("b/infer.py")

    asyncio.run(scenario())


@with_editor({})
async def test_deep_code_fits_the_workers_stack_and_is_never_run(editor):
    code = "open('ran', 'w')\ndef f(n):\n    return [[[[f(n + 1) for _ in [0]]]]]\nf(0)\n"
    editor.open("deep.py", UNNAMED.format("") + code + f"x = {'[' * 90}{']' * 90}\n")
    await editor.shows("deep.py", "CKP101", "CKP003")
    assert not (editor.root / "ran").exists()


def test_folders_are_added_nested_and_removed(tmp_path):
    broken = {**PROJECT, "model.py": BROKEN_MODEL}
    write(tmp_path / "first", {})
    write(tmp_path / "a #?% é", {**broken, "inner/a.py": UNNAMED.format("")})

    async def scenario():
        async with editor_on(tmp_path / "first", capable=False) as editor:

            def change(added=(), removed=()):
                folders = ([types.WorkspaceFolder(u, "") for u in us] for us in (added, removed))
                event = types.WorkspaceFoldersChangeEvent(*folders)
                params = types.DidChangeWorkspaceFoldersParams(event)
                editor.client.workspace_did_change_workspace_folders(params)

            editor.root = tmp_path / "a #?% é"
            editor.open("model.py")
            assert await editor.hover("model.py", "get_variable") is None
            change(added=[editor.uri(""), editor.uri("inner")])
            (error,) = await editor.shows("infer.py", "CKP202")
            await editor.shows("inner/a.py", "CKP101")
            # This client has not said that it shows related places or links.
            assert (error.related_information, error.code_description) == (None, None)
            assert "\nsee: train.py:5: " in error.message
            change(removed=[editor.uri("")])
            await editor.shows("infer.py")

    asyncio.run(scenario())
