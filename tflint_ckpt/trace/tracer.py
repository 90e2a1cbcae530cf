"""Running a command under the probe, in the user's Python."""

import json
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Restore, Transfer
from tflint_ckpt.core.target import Version
from tflint_ckpt.trace import records
from tflint_ckpt.trace.process import supervise, tail
from tflint_ckpt.trace.records import Record, Trace
from tflint_ckpt.trace.sandbox.client import Confined, Sandbox, Unconfined
from tflint_ckpt.trace.user_python import NO_TENSORFLOW, find_python, installed_versions

DEFAULT_TIMEOUT = 120.0

_LAUNCHER = Path(__file__).parent / "probe" / "launch.py"
_FORCED = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Prediction:
    """What the source says that a run will do, which tells the probe when to stop."""

    transfers: Sequence[Transfer] = ()
    exhaustive: bool = False
    """The source was followed to its end, so that there are no others."""


class Tracer:
    """Traces runs in turn. Each sees what the earlier ones wrote."""

    def __init__(
        self,
        root: Path,
        import_paths: Sequence[str],
        python: str | None,
        timeout: float | None,
        unconfined: bool,
    ) -> None:
        self._root = root
        self._import_paths = [str((root / path).resolve()) for path in import_paths]
        self._python = find_python(python)
        self._timeout = DEFAULT_TIMEOUT if timeout is None else timeout
        if not 0 < self._timeout < math.inf:
            raise UsageError("--trace-timeout must be a positive number of seconds")
        self._confined = not unconfined
        self._sandbox: Sandbox = Unconfined() if unconfined else Confined([root])

    def versions(self) -> dict[Product, Version]:
        return installed_versions(self._python, self._sandbox)

    def trace(
        self, command: Command, script: str, prediction: Prediction, checkpoint: str | None = None
    ) -> Trace:
        """`script` is the file that it starts, and `checkpoint` one that it is to look into."""
        shared, inside = self._sandbox.shared, self._sandbox.shared_inside
        request, channel, output = (shared / name for name in ("request", "records", "output"))
        channel.write_bytes(b"")
        fields = self._request(command, script, prediction)
        fields["records"] = str(inside / channel.name)
        fields["checkpoint"] = checkpoint and self._full(checkpoint)
        request.write_text(json.dumps(fields))

        def status() -> str:
            seen = Counter(record["record"] for record in records.parse(channel.read_bytes()))
            transfers = seen["save"] + seen["restore"]
            return f"{seen['variable']} variables, {transfers} saves and restores: {command}"

        env = {"MPLBACKEND": "Agg", **os.environ, **dict(command.env), **_FORCED}
        if not self._confined:
            # A program that is stopped midway does not remove its temporary files.
            env["TMPDIR"] = str(shared)
        words = [self._python, str(_LAUNCHER), str(inside / request.name)]
        launch = self._sandbox.launch(words, self._root / command.cwd)
        try:
            code = supervise(launch.words, launch.cwd, env, output, self._timeout, status)
        except OSError as error:
            raise UsageError(f"cannot run {self._python}: {error.strerror}") from error
        found = list(records.parse(channel.read_bytes()))
        end = next((record for record in reversed(found) if record["record"] == "end"), None)
        trace, reason = records.read(found, self._root, script), end and end["reason"]
        only_trains = reason == "cut" and bool(trace.variables) and not trace.transfers
        return replace(
            trace,
            complete=reason == "finished" or only_trains,
            problem=self._problem(end, code),
            output=tail(output),
        )

    def _request(self, command: Command, script: str, prediction: Prediction) -> dict[str, object]:
        folder = self._root / command.cwd
        home = folder if command.is_module else (self._root / script).parent
        # The source is read as if the project were installed, so it must import that way too.
        extra = [str(self._root), self._full("src")] if command.is_module else []
        folders = [str(self._root), str(home.resolve()), *self._import_paths]
        distinct = {(type(t), t.location, *t.inventory.by_key): t for t in prediction.transfers}
        return {
            "script": command.script,
            "is_module": command.is_module,
            "function": command.function,
            "args": command.args,
            "path": [str(home.resolve()), *self._import_paths, *extra],
            "root": str(self._root),
            "folders": [os.path.join(path, "") for path in folders],
            "scratch": str(self._sandbox.shared_inside),
            "confined": self._confined,
            "expected": [self._expected(transfer) for transfer in distinct.values()],
            "exhaustive": prediction.exhaustive and bool(distinct),
        }

    def _expected(self, transfer: Transfer) -> dict[str, object]:
        location, saver = transfer.location, transfer.saver
        return {
            "kind": "restore" if isinstance(transfer, Restore) else "save",
            "matching": transfer.matching.value,
            "site": [location.path, location.line],
            "end": location.end_line,
            "saver": saver and [saver.path, saver.line, saver.end_line],
            "path": self._full(transfer.path),
            "keys": list(transfer.inventory.by_key),
            "imported": isinstance(transfer, Restore) and transfer.imported,
        }

    def _full(self, path: str) -> str:
        return os.path.normpath(self._root / path)

    def _problem(self, end: Record | None, code: int | None) -> str | None:
        match end:
            case None if code is None:
                return f"was stopped after {self._timeout:g} s; --trace-timeout allows it more"
            case None if code and code < 0:
                return f"was killed by signal {-code}"
            case None:
                return f"ended abruptly, with exit code {code}"
            case {"reason": "exit", "error": error}:
                is_code = error.lstrip("-").isdigit()
                return f"exited with {error}" if is_code else f"exited with a message: {error}"
            case {"reason": "serves"}:
                return "makes a web application, whose start-up and requests a trace does not run"
            case {"error": error} if NO_TENSORFLOW.fullmatch(error):
                return f"needs TensorFlow, which {self._python} lacks; name another with --python"
            case {"error": error} if error.startswith("EOFError: EOF when reading a line"):
                return "asked for input, which a trace cannot give"
            case {"error": error}:
                return f"raised {error}"
        return None
