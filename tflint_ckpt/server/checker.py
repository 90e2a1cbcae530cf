"""When to analyse: after a pause in typing, on one thread, and never for text that is gone."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from tflint_ckpt.commands.editing.sessions import Check, Failure, Outcomes, Projects
from tflint_ckpt.core.cancellation import Cancelled, cancellable
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.server.diagnostics import NAME, publications
from tflint_ckpt.server.editor import Editor, path_of
from tflint_ckpt.server.places import Places

T = TypeVar("T")

TYPING_PAUSE = 0.3
"""Seconds without a change, after which the text is analysed."""
_POLL_PAUSE = 1.0
"""Seconds between two looks at the disk."""
_LONGEST_REST = 10.0
_STACK_SIZE = 64 * 2**20
"""The interpreter recurses deeply, and a thread's default is as low as 128 KiB."""


class Checker:
    """Its methods run on the event loop. Only the worker touches projects and analyses."""

    def __init__(self, server: LanguageServer) -> None:
        threading.stack_size(_STACK_SIZE)
        self._server = server
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._projects = Projects()
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._signals: set[threading.Event] = set()
        self._state: tuple[Editor, Outcomes]
        self._published: dict[str, types.PublishDiagnosticsParams] = {}
        self._failures: set[Failure] = set()

    def restart(self, delay: float = 0) -> None:
        """Drop the work in hand, since the documents have changed."""
        self.stop()
        self._settled.clear()
        self._task = asyncio.create_task(self._follow(delay))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        for signal in self._signals:
            signal.set()

    async def answer(self, uri: str, question: Callable[[Check, Places, Path], T]) -> T | None:
        """Ask about a document once its analysis is up to date. None if it is not analysed."""
        path = path_of(uri)
        if path is None or (asked := Editor.of(self._server.workspace).documents.get(path)) is None:
            return None
        while True:
            while not self._settled.is_set():
                await self._settled.wait()
            editor, outcomes = self._state
            if editor.documents.get(path) != asked:
                raise JsonRpcContentModified
            if not isinstance(check := outcomes[path], Check):
                return None
            places = Places(check.analysis.project, editor, check.typed)
            if any(places.file(error.location) == path for error in check.syntax_errors):
                return None
            with suppress(Cancelled):
                result = await self._work(partial(question, check, places, path))
                if self._settled.is_set():
                    return result

    def tell(self, kind: types.MessageType, message: str) -> None:
        text = f"{NAME}: {printable(message)}"
        self._server.window_show_message(types.ShowMessageParams(kind, text))

    async def _follow(self, delay: float) -> None:
        """Check the documents as they now are, and again whenever the disk changes."""
        await asyncio.sleep(delay)
        editor, last = Editor.of(self._server.workspace), None
        while True:
            started = time.monotonic()
            outcomes = await self._work(
                partial(self._projects.check, editor.contents, editor.folders)
            )
            if outcomes == last:
                # Looking at a huge project, or a slow disk, may take a tenth of the time.
                await asyncio.sleep(min(9 * (time.monotonic() - started), _LONGEST_REST))
            else:
                self._publish(await self._work(partial(publications, editor, outcomes)))
                self._announce({each for each in outcomes.values() if isinstance(each, Failure)})
                self._state, last = (editor, outcomes), outcomes
                self._settled.set()
            await asyncio.sleep(_POLL_PAUSE)

    async def _work(self, job: Callable[[], T]) -> T:
        """Cancelling the caller also stops the worker."""
        self._signals.add(signal := threading.Event())
        try:
            return await asyncio.wrap_future(self._worker.submit(cancellable, signal, job))
        finally:
            signal.set()
            self._signals.remove(signal)

    def _publish(self, fresh: dict[str, types.PublishDiagnosticsParams]) -> None:
        gone = [types.PublishDiagnosticsParams(uri, []) for uri in self._published.keys() - fresh]
        for params in (*gone, *fresh.values()):
            # An open document always gets its answer, since the editor may have dropped the last.
            if params.version is not None or params != self._published.get(params.uri):
                self._server.text_document_publish_diagnostics(params)
        self._published = fresh

    def _announce(self, failures: set[Failure]) -> None:
        for failure in sorted(failures - self._failures):
            self.tell(types.MessageType.Error, failure.message)
        self._failures = failures
