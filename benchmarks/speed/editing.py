"""The language server, as an editor sees it while files are edited."""

import asyncio
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound
from pygls.lsp.client import LanguageClient

from benchmarks.speed.timing import Failed
from tflint_ckpt.server.scheduler import TYPING_PAUSE

ADDED_LINE = "\nedited = True\n"
_PING_INTERVAL = 0.05
_PATIENCE = 600


class Edit(NamedTuple):
    seconds: float
    """Until its diagnostics, less the pause in which the server waits for more typing."""
    longest_wait: float
    """For the server to take a message meanwhile."""


async def edit_each(
    program: str, root: Path, names: Sequence[str], env: Mapping[str, str]
) -> list[Edit]:
    """Open the files, and add a line to one after the other."""
    client = LanguageClient("benchmark", "1")
    published: set[tuple[str, int | None]] = set()
    arrived = asyncio.Event()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def note(params: types.PublishDiagnosticsParams) -> None:
        published.add((params.uri, params.version))
        arrived.set()

    async def diagnostics(uri: str, version: int) -> float:
        while (uri, version) not in published:
            arrived.clear()
            await arrived.wait()
        return time.perf_counter()

    async def analysed(uri: str, version: int) -> Edit:
        start, waits = time.perf_counter(), [0.0]
        end = asyncio.create_task(diagnostics(uri, version))
        while not (await asyncio.wait([end], timeout=_PING_INTERVAL))[0]:
            if client.stopped or time.perf_counter() - start > _PATIENCE:
                raise Failed("the language server gave no diagnostics")
            waits.append(await _ping(client))
        return Edit(end.result() - start - TYPING_PAUSE, max(waits))

    texts = {(root / n).as_uri(): (root / n).read_text("utf-8", "replace") for n in names}
    await client.start_io(program, "server", env={**os.environ, **env}, cwd=root)
    try:
        folders = [types.WorkspaceFolder(root.as_uri(), root.name)]
        await client.initialize_async(
            types.InitializeParams(types.ClientCapabilities(), workspace_folders=folders)
        )
        for uri, text in texts.items():
            item = types.TextDocumentItem(uri, "python", 1, text)
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await analysed(uri, 1)
        edits = []
        for uri, text in texts.items():
            client.text_document_did_change(
                types.DidChangeTextDocumentParams(
                    types.VersionedTextDocumentIdentifier(2, uri),
                    [types.TextDocumentContentChangeWholeDocument(text + ADDED_LINE)],
                )
            )
            edits.append(await analysed(uri, 2))
        return edits
    finally:
        client.exit(None)
        await client.stop()  # type: ignore[no-untyped-call]


async def _ping(client: LanguageClient) -> float:
    """The refusal of an unknown request comes from the loop that also takes keystrokes."""
    start = time.perf_counter()
    try:
        await client.protocol.send_request_async("$/ping")
    except JsonRpcMethodNotFound:
        return time.perf_counter() - start
    raise Failed("the language server answered an unknown request")
