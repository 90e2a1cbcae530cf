"""The requests and notifications that the server takes."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import FeatureNotificationError, JsonRpcContentModified, JsonRpcParseError
from pygls.lsp.server import LanguageServer

from tflint_ckpt.commands.editing.hover import hover_text
from tflint_ckpt.commands.editing.restores import comparison_file
from tflint_ckpt.core.version import __version__
from tflint_ckpt.server import actions, lenses
from tflint_ckpt.server.client import Client
from tflint_ckpt.server.diagnostics import NAME
from tflint_ckpt.server.protocol import Protocol, converter, end_with
from tflint_ckpt.server.scheduler import TYPING_PAUSE, Scheduler
from tflint_ckpt.server.subject import Subject
from tflint_ckpt.server.workspace import Workspace

_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [
        # Cells of all kinds, so that a message numbers them as the command line does.
        types.NotebookDocumentFilterWithNotebook("jupyter-notebook"),
        # A client that is built on pygls cannot read a filter that names no notebook.
        types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")]),
    ],
    save=True,
)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        sync = types.TextDocumentSyncKind.Full
        super().__init__(
            NAME, __version__, sync, _NOTEBOOKS, protocol_cls=Protocol, converter_factory=converter
        )
        self.opened = Workspace()
        self.scheduler = Scheduler(self, self.opened)

    def check_after(
        self, method: str, update: Callable[[Any], None] | None = None, delay: float = 0
    ) -> None:
        def handle(params: Any) -> None:
            if update:
                update(params)
            self.scheduler.restart(delay)

        self.protocol.fm.builtin_features.pop(method, None)
        self.feature(method)(handle)

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse(None, JsonRpcParseError())
        elif source is FeatureNotificationError:
            self.scheduler.show_message(types.MessageType.Error, str(error))


def serve() -> int:
    """The exit code is 0 only if the client asked for a shutdown."""
    server = Server()
    opened = server.opened
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.SHUTDOWN)(lambda _: server.scheduler.stop())
    server.check_after(types.INITIALIZED)
    server.check_after(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, opened.change_folders)
    server.check_after(types.TEXT_DOCUMENT_DID_OPEN, opened.open_text)
    server.check_after(types.TEXT_DOCUMENT_DID_CHANGE, opened.change_text, TYPING_PAUSE)
    server.check_after(types.TEXT_DOCUMENT_DID_SAVE)
    server.check_after(types.TEXT_DOCUMENT_DID_CLOSE, opened.close_text)
    server.check_after(types.NOTEBOOK_DOCUMENT_DID_OPEN, opened.open_notebook)
    server.check_after(types.NOTEBOOK_DOCUMENT_DID_CHANGE, opened.change_notebook, TYPING_PAUSE)
    server.check_after(types.NOTEBOOK_DOCUMENT_DID_SAVE)
    server.check_after(types.NOTEBOOK_DOCUMENT_DID_CLOSE, opened.close_notebook)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_lenses)
    server.command(lenses.SHOW_COMPARISON)(_show_comparison)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve)
    output = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        server.start_io(stdout=output)
    return server.protocol.exit_code


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.opened.client = Client.of(params, ls.workspace.position_encoding or "utf-16")
    folders = [folder.uri for folder in params.workspace_folders or ()]
    ls.opened.add_folders(folders or filter(None, [ls.workspace.root_uri]))
    if ls.opened.client.needs_commands:
        ls.command(actions.APPLY)(_apply)
    if params.process_id:
        end_with(params.process_id)


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    def query(subject: Subject) -> types.Hover | None:
        target, check, positions, _ = subject
        cursor = positions.location(target, types.Range(params.position, params.position))
        if (found := hover_text(check.analysis, cursor)) is None:
            return None
        content = types.MarkupContent(types.MarkupKind.PlainText, found.text)
        if ls.opened.client.prefers_markdown:
            # No line of the text is a bare fence, so a key cannot end the block.
            content = types.MarkupContent(types.MarkupKind.Markdown, f"```text\n{found.text}\n```")
        return types.Hover(content, positions.range(found.call))

    return await ls.scheduler.answer(params.text_document.uri, query)


async def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens] | None:
    return await ls.scheduler.answer(params.text_document.uri, lenses.lenses)


async def _show_comparison(ls: Server, uri: str, line: int) -> dict[str, str]:
    found = await ls.scheduler.answer(uri, partial(lenses.comparison, line))
    shown = found or {"title": "No restore", "text": "No restore is known on this line.\n"}
    client = ls.opened.client
    if not client.shows_comparison:
        if found and client.opens_documents and (file := comparison_file(shown["text"])):
            ls.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))
        else:
            ls.scheduler.show_message(types.MessageType.Info, *shown["text"].splitlines())
    return shown


async def _code_actions(
    ls: Server, params: types.CodeActionParams
) -> list[types.CodeAction] | list[types.Command] | None:
    client = ls.opened.client

    def query(subject: Subject) -> list[types.CodeAction]:
        target, check, positions, _ = subject
        only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
        offers = actions.offers(check, positions, positions.location(target, params.range), only)
        if client.resolves_edits or client.needs_commands:
            return offers
        return [offer for offer in offers if actions.with_edit(offer, check, positions).edit]

    offers = await ls.scheduler.answer(params.text_document.uri, query)
    if offers and client.needs_commands:
        return [types.Command(each.title, actions.APPLY, arguments=[each]) for each in offers]
    return offers


async def _resolve(ls: Server, action: types.CodeAction) -> types.CodeAction:
    if action.edit or not (request := action.data):
        return action

    def query(subject: Subject) -> types.CodeAction:
        target, check, positions, _ = subject
        if positions.editor.documents[target.file].version != request["version"]:
            raise JsonRpcContentModified
        return actions.with_edit(action, check, positions)

    resolved = await ls.scheduler.answer(request["uri"], query) or action
    if resolved.edit is None:
        message = "nothing was changed, because the fix could not be shown to keep every key"
        ls.scheduler.show_message(types.MessageType.Warning, message)
    return resolved


async def _apply(ls: Server, action: types.CodeAction) -> None:
    if edit := (await _resolve(ls, action)).edit:
        await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, action.title))
