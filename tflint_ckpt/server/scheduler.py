"""When to analyse: after a pause in typing, on one thread, and never for text that is gone."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from tflint_ckpt.commands.editing.sessions import (
    CheckedProject,
    CheckFailure,
    OpenProjects,
    Outcomes,
)
from tflint_ckpt.core.cancellation import Cancelled, cancellable
from tflint_ckpt.report.terminal import printable
from tflint_ckpt.server.diagnostics import NAME, publications
from tflint_ckpt.server.editor import Editor
from tflint_ckpt.server.lenses import STATUS, totals
from tflint_ckpt.server.positions import Positions
from tflint_ckpt.server.subject import Subject
from tflint_ckpt.server.workspace import Workspace

T = TypeVar("T")

TYPING_PAUSE = 0.3
"""Seconds without a change, after which the text is analysed."""
_POLL_PAUSE = 1.0
"""Seconds between two looks at the disk."""
_LONGEST_POLL_PAUSE = 10.0
_STACK_SIZE = 64 * 2**20
"""The interpreter recurses deeply, and a thread's default is as low as 128 KiB."""


class Scheduler:
    """Its methods run on the event loop. Only the worker touches projects and analyses."""

    def __init__(self, server: LanguageServer, workspace: Workspace) -> None:
        threading.stack_size(_STACK_SIZE)
        self._server, self._workspace = server, workspace
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._sessions = OpenProjects()
        self._task: asyncio.Task[None] | None = None
        self._up_to_date = asyncio.Event()
        self._cancel_events: set[threading.Event] = set()
        self._state: tuple[Editor, Outcomes]
        self._published: dict[str, types.PublishDiagnosticsParams] = {}
        self._failures: set[CheckFailure] = set()
        self._status: dict[str, Any] = {"busy": False, **totals(workspace.snapshot(), {})}

    def restart(self, delay: float = 0) -> None:
        """Drop the work in hand, since the documents have changed."""
        self.stop()
        self._up_to_date.clear()
        self._show_status(busy=True)
        self._task = asyncio.create_task(self._keep_checking(delay))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        for cancel in self._cancel_events:
            cancel.set()

    async def answer(self, uri: str, query: Callable[[Subject], T]) -> T | None:
        """Ask about a document once its analysis is up to date. None if it is not analysed."""
        if (asked := self._workspace.snapshot().text_of(uri)) is None:
            return None
        while True:
            while not self._up_to_date.is_set():
                await self._up_to_date.wait()
            editor, outcomes = self._state
            # A change to the rest of its notebook leaves the positions in a request valid.
            if (target := editor.target(uri)) is None or editor.text_of(uri) != asked:
                raise JsonRpcContentModified
            path = target.file
            if not isinstance(check := outcomes[path], CheckedProject):
                return None
            positions = Positions(check.project, editor, check.typed)
            if any(positions.file(error.location) == path for error in check.syntax_errors):
                return None
            with suppress(Cancelled):
                result = await self._work(
                    partial(query, Subject(target, check, positions, outcomes))
                )
                if self._up_to_date.is_set():
                    return result

    def show_message(self, kind: types.MessageType, *lines: str) -> None:
        # VS Code would make a link, even to a command, of Markdown in the user's text.
        text = "\n".join(map(printable, lines)).replace("](", "] (")
        self._server.window_show_message(types.ShowMessageParams(kind, f"{NAME}: {text}"))

    async def _keep_checking(self, delay: float) -> None:
        """Check the documents as they now are, and again whenever the disk changes."""
        await asyncio.sleep(delay)
        editor, last = self._workspace.snapshot(), None
        check = partial(self._sessions.check, editor.texts, editor.folders)
        while True:
            started, shown = time.monotonic(), (self._published, self._status)
            try:
                if (outcomes := await self._work(check)) != last:
                    last = outcomes
                    await self._show(editor, outcomes)
            except Exception as error:
                # Requests would otherwise wait for ever.
                last = None
                await self._show(editor, dict.fromkeys(editor.documents, CheckFailure.of(error)))
            if (self._published, self._status) == shown:
                # A huge project, a slow disk or a growing log folder may take a tenth of the time.
                await asyncio.sleep(min(9 * (time.monotonic() - started), _LONGEST_POLL_PAUSE))
            await asyncio.sleep(_POLL_PAUSE)

    async def _show(self, editor: Editor, outcomes: Outcomes) -> None:
        status = await self._work(partial(totals, editor, outcomes))
        self._publish(await self._work(partial(publications, editor, outcomes)))
        self._show_failures({each for each in outcomes.values() if isinstance(each, CheckFailure)})
        self._state = editor, outcomes
        self._up_to_date.set()
        self._show_status(busy=False, **status)
        if outcomes and editor.client.refreshes_lenses:
            self._server.workspace_code_lens_refresh(None)

    def _show_status(self, **news: Any) -> None:
        before, self._status = self._status, self._status | news
        if self._status != before and self._workspace.client.shows_status:
            self._server.protocol.notify(STATUS, self._status)

    async def _work(self, job: Callable[[], T]) -> T:
        """Cancelling the caller also stops the worker."""
        self._cancel_events.add(cancel := threading.Event())
        try:
            return await asyncio.wrap_future(self._worker.submit(cancellable, cancel, job))
        finally:
            cancel.set()
            self._cancel_events.remove(cancel)

    def _publish(self, fresh: dict[str, types.PublishDiagnosticsParams]) -> None:
        gone = [types.PublishDiagnosticsParams(uri, []) for uri in self._published.keys() - fresh]
        for params in (*gone, *fresh.values()):
            # An open document always gets its answer, since the editor may have dropped the last.
            if params.version is not None or params != self._published.get(params.uri):
                self._server.text_document_publish_diagnostics(params)
        self._published = fresh

    def _show_failures(self, failures: set[CheckFailure]) -> None:
        for failure in sorted(failures - self._failures):
            self.show_message(types.MessageType.Error, failure.message)
        self._failures = failures
