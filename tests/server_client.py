"""An editor for the language server's tests: pygls's client, over standard input and output."""

import asyncio
import inspect
import re
import sys
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from trees import write

PATIENCE = 60

MODEL = """\
import tensorflow.compat.v1 as tf

def build(units):
    weights = tf.get_variable("weights", [784, units])
    return weights
"""
TRAIN = """\
import tensorflow.compat.v1 as tf
tf.get_variable("weights", [784, 10])
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "out/model")
"""
INFER = """\
import tensorflow.compat.v1 as tf
from model import build
build(10)
with tf.Session() as session:
    tf.train.Saver().restore(session, "out/model")
"""
PROJECT = {"tflint-ckpt.toml": "", "model.py": MODEL, "train.py": TRAIN, "infer.py": INFER}
BROKEN_MODEL = MODEL.replace("784", "785")

CAPABLE = types.TextDocumentClientCapabilities(
    hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown]),
    publish_diagnostics=types.PublishDiagnosticsClientCapabilities(
        related_information=True, code_description_support=True
    ),
    code_action=types.CodeActionClientCapabilities(
        data_support=True, resolve_support=types.ClientCodeActionResolveOptions(["edit"])
    ),
)


class Editor:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.client = LanguageClient("tests", "1")
        self.texts, self.versions = {}, defaultdict(int)
        self.history = defaultdict(list)
        self.messages, self.statuses, self.requests = [], [], defaultdict(list)

        @self.client.feature("tflint-ckpt/status")
        def status(params):
            self.statuses.append(params._asdict())

        def answer(method, result):
            self.client.feature(method)(
                lambda params: self.requests[method].append(params) or result
            )

        answer(types.WORKSPACE_CODE_LENS_REFRESH, None)
        answer(types.WINDOW_SHOW_DOCUMENT, types.ShowDocumentResult(True))
        answer(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditResult(True))

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.history[params.uri].append(params)

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

    def uri(self, name):
        """A name with a colon is a URI already."""
        return name if ":" in name else (self.root / name).as_uri()

    def identifier(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text=None):
        self.texts[name] = (self.root / name).read_text() if text is None else text
        self.versions[name] += 1
        item = types.TextDocumentItem(
            self.uri(name), "python", self.versions[name], self.texts[name]
        )
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, name, text):
        self.texts[name] = text
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.identifier(name)))

    async def until(self, condition):
        for _ in range(PATIENCE * 50):
            if condition():
                return
            await asyncio.sleep(0.02)
        raise AssertionError(f"published: {dict(self.history)}; shown: {self.messages}")

    async def shows(self, name, *codes):
        """Wait for exactly these diagnostics on the file's current text, and return them."""
        history = self.history[self.uri(name)]
        version = self.versions[name] if name in self.texts else None
        await self.until(
            lambda: (
                history
                and history[-1].version == version
                and tuple(each.code for each in history[-1].diagnostics) == codes
            )
        )
        return history[-1].diagnostics

    def position(self, name, text):
        """Where some text starts, on a line that is ASCII up to there."""
        lines = self.texts[name].partition(text)[0].split("\n")
        return types.Position(len(lines) - 1, len(lines[-1]))

    async def hover(self, name, text):
        params = types.HoverParams(self.identifier(name), self.position(name, text))
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def actions(self, name, text, only=None):
        at = self.position(name, text)
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(self.identifier(name), types.Range(at, at), context)
        return await self.client.text_document_code_action_async(params)

    async def lenses(self, name):
        params = types.CodeLensParams(self.identifier(name))
        return await self.client.text_document_code_lens_async(params)

    async def execute(self, command):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        return await self.client.workspace_execute_command_async(params)

    async def apply(self, name, action):
        """Columns are taken as UTF-16 units."""
        action = await self.client.code_action_resolve_async(action)
        lines = re.split("(?<=\n)", self.texts[name])
        data = self.texts[name].encode("utf-16-le")

        def offset(position):
            return len("".join(lines[: position.line]).encode("utf-16-le")) + 2 * position.character

        for edit in reversed(action.edit.changes[self.uri(name)]):
            start, end = offset(edit.range.start), offset(edit.range.end)
            data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
        self.change(name, data.decode("utf-16-le"))
        return self.texts[name]


@asynccontextmanager
async def editor_on(root: Path, *, encoding=None, capable=True, folder=True, options=None, **more):
    root.mkdir(exist_ok=True)
    editor = Editor(root)
    client = editor.client
    await client.start_io(sys.executable, "-m", "tflint_ckpt", "server")
    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=encoding and [encoding]),
        **{"text_document": CAPABLE if capable else None, **more},
    )
    params = types.InitializeParams(capabilities, root_uri=root.as_uri() if folder else None)
    params.initialization_options = options
    editor.offered = (await client.initialize_async(params)).capabilities
    client.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await asyncio.wait_for(client.stop(), PATIENCE)


def with_editor(files):
    """Makes a test of a coroutine, whose first parameter is an editor on these files."""

    def decorate(scenario):
        async def play(root, arguments):
            async with editor_on(write(root, files)) as editor:
                await scenario(editor, **arguments)

        def test(tmp_path, **arguments):
            asyncio.run(play(tmp_path / "project", arguments))

        signature = inspect.signature(scenario)
        first, *rest = signature.parameters.values()
        test.__signature__ = signature.replace(parameters=[first.replace(name="tmp_path"), *rest])
        return test

    return decorate
