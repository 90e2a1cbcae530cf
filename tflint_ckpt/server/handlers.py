"""The requests and notifications that the server takes."""

from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from tflint_ckpt.commands.editing.hover import describe
from tflint_ckpt.commands.editing.sessions import Check
from tflint_ckpt.core.version import __version__
from tflint_ckpt.server import actions
from tflint_ckpt.server.checker import TYPING_PAUSE, Checker
from tflint_ckpt.server.diagnostics import NAME
from tflint_ckpt.server.places import Places


class Server(LanguageServer):
    def __init__(self) -> None:
        # pygls applies a partial change to the wrong line of a file that holds a form feed.
        super().__init__(NAME, __version__, types.TextDocumentSyncKind.Full)
        self.checker = Checker(self)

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
        server.feature(method)(lambda _: server.checker.restart())
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(lambda _: server.checker.restart(TYPING_PAUSE))
    server.feature(types.SHUTDOWN)(lambda _: server.checker.stop())
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve)
    server.start_io()


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    support = ls.document_capabilities.hover
    is_markdown = support and types.MarkupKind.Markdown in (support.content_format or ())

    def question(check: Check, places: Places, file: Path) -> types.Hover | None:
        cursor = places.location(file, types.Range(params.position, params.position))
        if (found := describe(check.analysis, cursor)) is None:
            return None
        content = types.MarkupContent(types.MarkupKind.PlainText, found.text)
        if is_markdown:
            # No line of the text is a bare fence, so a key cannot end the block.
            content = types.MarkupContent(types.MarkupKind.Markdown, f"```text\n{found.text}\n```")
        return types.Hover(content, places.range(found.call))

    return await ls.checker.answer(params.text_document.uri, question)


async def _code_actions(
    ls: Server, params: types.CodeActionParams
) -> list[types.CodeAction] | None:
    support = ls.document_capabilities.code_action
    resolving = support.resolve_support if support and support.data_support else None

    def question(check: Check, places: Places, file: Path) -> list[types.CodeAction]:
        only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
        offers = actions.offers(check, places, places.location(file, params.range), only)
        if resolving and "edit" in resolving.properties:
            return offers
        return [offer for offer in offers if actions.with_edit(offer, check, places).edit]

    return await ls.checker.answer(params.text_document.uri, question)


async def _resolve(ls: Server, action: types.CodeAction) -> types.CodeAction:
    if action.edit or not (ticket := action.data):
        return action

    def question(check: Check, places: Places, file: Path) -> types.CodeAction:
        if places.editor.documents[file].version != ticket["version"]:
            raise JsonRpcContentModified
        return actions.with_edit(action, check, places)

    resolved = await ls.checker.answer(ticket["uri"], question) or action
    if resolved.edit is None:
        message = "nothing was changed, because the fix could not be shown to keep every key"
        ls.checker.tell(types.MessageType.Warning, message)
    return resolved
