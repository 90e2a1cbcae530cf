"""The requests and notifications that the server takes."""

from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from tflint_ckpt.commands.editing.hover import hover_text
from tflint_ckpt.commands.editing.sessions import CheckedProject
from tflint_ckpt.core.version import __version__
from tflint_ckpt.server import actions
from tflint_ckpt.server.diagnostics import NAME
from tflint_ckpt.server.positions import Positions
from tflint_ckpt.server.scheduler import TYPING_PAUSE, Scheduler


class Server(LanguageServer):
    def __init__(self) -> None:
        # pygls applies a partial change to the wrong line of a file that holds a form feed.
        super().__init__(NAME, __version__, types.TextDocumentSyncKind.Full)
        self.scheduler = Scheduler(self)

    @property
    def document_capabilities(self) -> types.TextDocumentClientCapabilities:
        return self.client_capabilities.text_document or types.TextDocumentClientCapabilities()


def serve() -> None:
    server = Server()
    for method in (
        types.TEXT_DOCUMENT_DID_OPEN,
        types.TEXT_DOCUMENT_DID_SAVE,
        types.TEXT_DOCUMENT_DID_CLOSE,
        types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
    ):
        server.feature(method)(lambda _: server.scheduler.restart())
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(lambda _: server.scheduler.restart(TYPING_PAUSE))
    server.feature(types.SHUTDOWN)(lambda _: server.scheduler.stop())
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve)
    server.start_io()


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    support = ls.document_capabilities.hover
    is_markdown = support and types.MarkupKind.Markdown in (support.content_format or ())

    def query(check: CheckedProject, positions: Positions, file: Path) -> types.Hover | None:
        cursor = positions.location(file, types.Range(params.position, params.position))
        if (found := hover_text(check.analysis, cursor)) is None:
            return None
        content = types.MarkupContent(types.MarkupKind.PlainText, found.text)
        if is_markdown:
            # No line of the text is a bare fence, so a key cannot end the block.
            content = types.MarkupContent(types.MarkupKind.Markdown, f"```text\n{found.text}\n```")
        return types.Hover(content, positions.range(found.call))

    return await ls.scheduler.answer(params.text_document.uri, query)


async def _code_actions(
    ls: Server, params: types.CodeActionParams
) -> list[types.CodeAction] | None:
    support = ls.document_capabilities.code_action
    resolving = support.resolve_support if support and support.data_support else None

    def query(check: CheckedProject, positions: Positions, file: Path) -> list[types.CodeAction]:
        only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
        offers = actions.offers(check, positions, positions.location(file, params.range), only)
        if resolving and "edit" in resolving.properties:
            return offers
        return [offer for offer in offers if actions.with_edit(offer, check, positions).edit]

    return await ls.scheduler.answer(params.text_document.uri, query)


async def _resolve(ls: Server, action: types.CodeAction) -> types.CodeAction:
    if action.edit or not (request := action.data):
        return action

    def query(check: CheckedProject, positions: Positions, file: Path) -> types.CodeAction:
        if positions.editor.documents[file].version != request["version"]:
            raise JsonRpcContentModified
        return actions.with_edit(action, check, positions)

    resolved = await ls.scheduler.answer(request["uri"], query) or action
    if resolved.edit is None:
        message = "nothing was changed, because the fix could not be shown to keep every key"
        ls.scheduler.show_message(types.MessageType.Warning, message)
    return resolved
