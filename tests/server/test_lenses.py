"""The verdict above each restore, its comparison, and the totals."""

import asyncio
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from server_client import BROKEN_MODEL, INFER, PROJECT, editor_on
from trees import write

COMPARISON = """\
infer.py:5 in `infer.py` against `train.py`: verified

  key      restored          saved             result
  weights  [784,10] float32  [784,10] float32  fits
"""


def test_lenses_comparisons_and_totals_follow_unsaved_text(tmp_path):
    refreshing = types.WorkspaceClientCapabilities(
        code_lens=types.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    )

    async def scenario():
        options = {"status": True, "showsComparison": True}
        async with editor_on(tmp_path, options=options, workspace=refreshing) as editor:

            async def totals(**numbers):
                idle = {"busy": False, "verified": 0, "failed": 0, "unverified": 0, "error": None}
                await editor.until(lambda: editor.statuses[-1:] == [idle | numbers])

            await totals()
            editor.open("infer.py")
            (lens,) = await editor.lenses("infer.py")
            assert (lens.range.start.line, lens.command.title) == (4, "Restore verified")
            assert list(lens.command.arguments) == [editor.uri("infer.py"), 4]
            shown = await editor.execute(lens.command)
            assert shown == {"title": "Restore verified at infer.py:5", "text": COMPARISON}
            await totals(verified=1)
            assert editor.statuses[-2]["busy"] and not editor.messages
            assert editor.requests[types.WORKSPACE_CODE_LENS_REFRESH]

            editor.open("model.py", BROKEN_MODEL)
            assert not await editor.lenses("model.py")
            (lens,) = await editor.lenses("infer.py")
            assert lens.command.title == "Restore failed"
            text = (await editor.execute(lens.command))["text"]
            assert text.endswith(
                "result\n  weights  [785,10] float32  [784,10] float32  other shape\n"
            )
            await totals(failed=1)

            editor.close("model.py")
            editor.change("infer.py", INFER.replace('"out/model"', '"/elsewhere/other"'))
            (tmp_path / "train.py").unlink()
            await totals(unverified=1)
            assert "not compared" in (await editor.execute(lens.command))["text"]

            write(tmp_path, {"tflint-ckpt.toml": '"[a](command:b)" = 1'})
            await editor.until(lambda: editor.statuses[-1]["error"])
            assert "[a] (command:b)" in editor.messages[0]

    write(tmp_path, PROJECT)
    asyncio.run(scenario())


def test_the_server_opens_the_comparison_for_another_client(tmp_path):
    window = types.WindowClientCapabilities(
        show_document=types.ShowDocumentClientCapabilities(True)
    )

    async def scenario():
        async with editor_on(write(tmp_path, PROJECT), window=window) as editor:
            editor.open("infer.py")
            (lens,) = await editor.lenses("infer.py")
            await editor.execute(lens.command)
            (opened,) = editor.requests[types.WINDOW_SHOW_DOCUMENT]
            assert Path(to_fs_path(opened.uri)).read_text() == COMPARISON
            lens.command.arguments = [editor.uri("infer.py"), 0]
            await editor.execute(lens.command)
            assert editor.messages == ["tflint-ckpt: No restore is known on this line."]
            assert not editor.statuses and types.WORKSPACE_CODE_LENS_REFRESH not in editor.requests

    asyncio.run(scenario())
