"""The life cycle and the errors of the protocol, on the wire."""

import io
import json
import subprocess
import sys

import pytest
from server_client import INFER, PATIENCE, PROJECT
from trees import write

SERVER = [sys.executable, "-m", "tflint_ckpt", "server"]
START = {"id": "start", "method": "initialize", "params": {"processId": None, "capabilities": {}}}
SHUTDOWN, EXIT = {"id": "stop", "method": "shutdown"}, {"method": "exit"}


def framed(*messages):
    bodies = (
        m if isinstance(m, bytes) else json.dumps({"jsonrpc": "2.0", **m}).encode()
        for m in messages
    )
    return b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)


def received(stream):
    size = int(stream.readline().removeprefix(b"Content-Length: "))
    while stream.readline().strip():
        pass
    return json.loads(stream.read(size))


def converse(*messages, command=SERVER):
    """The exit code and the messages. Anything else on standard output fails."""
    done = subprocess.run(command, input=framed(*messages), capture_output=True, timeout=PATIENCE)
    output, replies = io.BytesIO(done.stdout), []
    while output.tell() < len(done.stdout):
        replies.append(received(output))
    return done.returncode, replies


def test_every_request_is_answered_with_the_right_error(tmp_path):
    document = {"uri": (write(tmp_path, PROJECT) / "infer.py").as_uri()}
    item = {**document, "languageId": "python", "version": 1, "text": INFER}
    opening = {"method": "textDocument/didOpen", "params": {"textDocument": item}}
    change = {"textDocument": {**document, "version": 2}, "contentChanges": [{"text": INFER}]}
    changing = {"method": "textDocument/didChange", "params": change}
    lens = {"method": "textDocument/codeLens", "params": {"textDocument": document}}
    code, replies = converse(
        {**lens, "id": "early"},
        opening,
        START,
        {**START, "id": "again"},
        changing,
        {**lens, "id": "not open"},
        {"id": "unknown", "method": "no/such"},
        {"id": "optional", "method": "$/such", "params": [1]},
        {"method": "$/such"},
        {**lens, "id": "malformed", "params": {}},
        {"method": "textDocument/didOpen", "params": {}},
        b"{",
        b"[]",
        opening,
        changing,
        {**lens, "id": "cancelled"},
        {"method": "$/cancelRequest", "params": {"id": "cancelled"}},
        {"method": "$/cancelRequest", "params": {"id": "long gone"}},
        SHUTDOWN,
        {**lens, "id": "late"},
        EXIT,
    )
    errors = [(each["id"], each["error"]["code"]) for each in replies if "error" in each]
    assert errors == [
        ("early", -32002),
        ("again", -32600),
        ("unknown", -32601),
        ("optional", -32601),
        ("malformed", -32602),
        (None, -32700),
        (None, -32600),
        ("cancelled", -32800),
        ("late", -32600),
    ]
    results = {each["id"]: each["result"] for each in replies if "result" in each}
    assert "notebookDocumentSync" not in results.pop("start")["capabilities"]
    assert (code, results) == (0, {"not open": None, "stop": None})
    assert not [each for each in replies if each.get("method") == "window/showMessage"]


def test_unknown_values_of_enumerations_and_foreign_data_are_no_errors(tmp_path):
    document = {"uri": (write(tmp_path, PROJECT) / "model.py").as_uri()}
    item = {**document, "languageId": "python", "version": 1, "text": PROJECT["model.py"]}
    capabilities = {
        "workspace": {"symbol": {"symbolKind": {"valueSet": [1, 99]}}},
        "textDocument": {"hover": {"contentFormat": ["asciidoc", "markdown"]}},
    }
    at = {"line": 3, "character": 20}
    span = {"start": at, "end": at}
    foreign = {"range": span, "message": "", "tags": [99], "data": {"jsonrpc": "2.0"}}
    asked = {"textDocument": document, "range": span, "context": {"diagnostics": [foreign]}}
    hover = {"textDocument": document, "position": at}
    with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(
            framed(
                {**START, "params": {"capabilities": capabilities, "trace": "compact"}},
                {"method": "textDocument/didOpen", "params": {"textDocument": item}},
                {"id": "actions", "method": "textDocument/codeAction", "params": asked},
                {"id": "hover", "method": "textDocument/hover", "params": hover},
            )
        )
        server.stdin.flush()
        results = {}
        while "hover" not in results:
            if "id" in (reply := received(server.stdout)):
                results[reply["id"]] = reply["result"]
    assert (results["actions"], results["hover"]["contents"]["kind"]) == ([], "markdown")


@pytest.mark.parametrize("ending", [[EXIT], []], ids=["exit", "end of input"])
def test_ending_without_a_shutdown_is_a_failure(ending):
    assert converse(START, *ending)[0] == 1


def test_what_is_printed_stays_out_of_the_protocol():
    program = (
        "from tflint_ckpt.server import handlers\n"
        "handlers.Scheduler.stop = lambda self: print('noise', flush=True)\n"
        "raise SystemExit(handlers.serve())"
    )
    code, replies = converse(START, SHUTDOWN, command=[sys.executable, "-c", program])
    assert (code, [each["id"] for each in replies]) == (0, ["start", "stop"])


def test_the_server_ends_with_its_client():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], **pipes) as client,
        subprocess.Popen(SERVER, **pipes) as server,
    ):
        server.stdin.write(
            framed({**START, "params": {"processId": client.pid, "capabilities": {}}})
        )
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
        client.communicate()
        assert server.wait(PATIENCE) == 1
