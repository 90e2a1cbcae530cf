"""Hovers and code actions."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from server_client import PROJECT, editor_on, with_editor

HEAD = "import tensorflow.compat.v1 as tf\n"
TAIL = "tf.train.Saver().save(tf.Session(), 'out/model')\n"
TWO = f"{HEAD}a = tf.Variable(len('😀'))\nb = tf.Variable(1)\n{TAIL}"
COMMENT = "  # tflint-ckpt: ignore[unnamed-variable]"
KERAS = """\
import argparse
import tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--units", type=int, default=8)
model = tf.keras.Sequential()
head = tf.keras.layers.Dense(parser.parse_args().units, input_shape=(4,))
model.add(head)
model.save_weights("model.weights.h5")
"""
GUARDED = f"import os\n{HEAD}if os.environ.get('KEY'): tf.get_variable('v', [1])\n{TAIL}"


@with_editor({**PROJECT, "net.py": GUARDED, "run.sh": "KEY=hf_Zq81xKw python net.py"})
async def test_a_hover_withholds_a_token(editor):
    editor.open("net.py")
    text = await editor.hover("net.py", "get_variable")
    assert "existence depends on KEY = *" in text and "Zq81xKw" not in text


@with_editor(PROJECT)
async def test_a_hover_shows_keys_shapes_and_settings_briefly_and_as_text(editor):
    editor.open("model.py")
    assert await editor.hover("model.py", "get_variable") == (
        "```text\nRestored by `infer.py`:\n  weights  [784,10]  float32\n```"
    )
    assert await editor.hover("model.py", "import") is None

    editor.open("net.py", KERAS)
    layer = await editor.hover("net.py", "Dense")
    assert "layers/dense/vars/0  [4,8]" in layer
    assert "shape depends on --units = 8 (net.py:4)" in layer
    assert await editor.hover("net.py", "head") == layer

    editor.change("net.py", KERAS.replace("=8", "=9"))
    assert "[4,9]" in await editor.hover("net.py", "Dense")

    make = "for i in range(40):\n    v = tf.get_variable(f'v{i}', [1])\n"
    odd = "w = tf.get_variable('w', [1])\n"
    save = "tf.train.Saver({'\\n```\\n\\x1b': w}).save(tf.Session(), 'out/model')\n"
    editor.open("a.py", HEAD + make + odd + save)
    assert "and 24 more keys" in await editor.hover("a.py", "v = ")
    assert (await editor.hover("a.py", "w = ")).split("\n")[2:] == [
        "  \\n```\\n\\x1b  [1]  float32",
        "```",
    ]


@with_editor({})
async def test_a_fix_is_proved_when_chosen_and_keeps_the_key(editor):
    editor.open("a.py", TWO)
    fix, _ = await editor.actions("a.py", "b = ", only=["quickfix"])
    assert fix.edit is None
    unprovable = types.CodeAction(fix.title, data={**fix.data, "calls": []})
    assert (await editor.client.code_action_resolve_async(unprovable)).edit is None
    assert "nothing was changed" in editor.messages[0]
    assert await editor.apply("a.py", fix) == TWO.replace("(1)", '(1, name="Variable_1")')
    await editor.shows("a.py", "CKP101")
    with pytest.raises(JsonRpcException, match="Content Modified"):
        await editor.client.code_action_resolve_async(fix)

    editor.change("a.py", TWO)
    (fix_all,) = await editor.actions("a.py", "import", only=["source.fixAll"])
    assert "len('😀'), name='Variable')" in await editor.apply("a.py", fix_all)
    await editor.shows("a.py")


def test_a_plain_client_gets_edits_at_once_and_plain_text(tmp_path):
    async def scenario():
        async with editor_on(tmp_path, capable=False) as editor:
            editor.open("a.py", TWO)
            actions = await editor.actions("a.py", "b = ")
            assert [bool(action.edit) for action in actions] == [True] * 3
            assert (await editor.hover("a.py", "b = ")).startswith("Saved by `a.py`:")

    asyncio.run(scenario())


@with_editor({})
async def test_a_suppression_goes_where_a_comment_can_stand(editor):
    cases = [
        "w = tf.Variable(0){}\n",
        "w = tf.Variable(0)  # noqa: E501{}\r\n",
        "w = tf.Variable({}\n    0\n)\n",
        "w = tf.Variable(\\\n    0){}\n",
        "w = tf.Variable(len('''\n''')){}\n",
    ]
    pairs = [(case.format(""), case.format(COMMENT)) for case in cases]
    listed = "w = tf.Variable(0)  # tflint-ckpt: ignore[CKP2{}] why\n"
    editor.open("a.py", "")
    for before, after in [*pairs, (listed.format(""), listed.format(", unnamed-variable"))]:
        editor.change("a.py", HEAD + before + TAIL)
        actions = await editor.actions("a.py", "w = ", only=[types.CodeActionKind.QuickFix])
        (suppress,) = (action for action in actions if action.title.startswith("Suppress"))
        assert await editor.apply("a.py", suppress) == HEAD + after + TAIL
        await editor.shows("a.py", *["CKP002"] * ("CKP2" in after))


def test_a_client_without_code_actions_gets_commands_and_versioned_edits(tmp_path):
    edits = types.WorkspaceEditClientCapabilities(document_changes=True)
    formats = [types.MarkupKind.PlainText, types.MarkupKind.Markdown]
    capabilities = {
        "workspace": types.WorkspaceClientCapabilities(apply_edit=True, workspace_edit=edits),
        "text_document": types.TextDocumentClientCapabilities(
            hover=types.HoverClientCapabilities(content_format=formats)
        ),
        "notebook_document": types.NotebookDocumentClientCapabilities(
            types.NotebookDocumentSyncClientCapabilities()
        ),
    }

    async def scenario():
        async with editor_on(tmp_path, **capabilities) as editor:
            assert editor.offered.notebook_document_sync.save
            editor.open("a.py", TWO)
            assert (await editor.hover("a.py", "b = ")).startswith("Saved by")
            for command in await editor.actions("a.py", "b = ", only=["quickfix"]):
                await editor.execute(command)
            applied = editor.requests[types.WORKSPACE_APPLY_EDIT]
            changes = [change for each in applied for change in each.edit.document_changes]
            assert [(c.text_document.version, c.edits[0].new_text) for c in changes] == [
                (1, ', name="Variable_1"'),
                (1, COMMENT),
            ]

    asyncio.run(scenario())


@with_editor({})
async def test_every_line_end_and_a_byte_order_mark_give_the_same_places(editor):
    first = "\ufeffimport tensorflow.compat.v1 as tf; tf.Variable(0)"
    for end in ("\r\n", "\r"):
        editor.open("a.py", end.join([first, "\f", "tf.Variable(1)", TAIL]))
        found = await editor.shows("a.py", "CKP101", "CKP101")
        starts = [types.Position(0, 36), types.Position(2, 0)]
        assert [each.range.start for each in found] == starts
        for start in starts:
            params = types.HoverParams(editor.identifier("a.py"), start)
            assert (await editor.client.text_document_hover_async(params)).range.start == start
