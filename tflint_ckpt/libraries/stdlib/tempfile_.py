"""Temporary files. A unit test is judged alone, so its paths can have names, and be told apart."""

from collections.abc import Iterator
from itertools import count

from tflint_ckpt.core.detour import Moment
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import Native, harmless
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import (
    Args,
    Body,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    string,
)

models = Models("tempfile")


class _Numbers:
    def __init__(self) -> None:
        self.unused: Iterator[int] = count(1)


def temporary_path(rt: Runtime, suffix: str = "") -> Value:
    """Another on each call."""
    return string(f"/tmp/temporary-{next(rt.state(_Numbers).unused)}{suffix}")


class _Temporary(Native):
    types = ("tempfile.TemporaryDirectory",)
    close = harmless("close", "flush", "seek")

    def __init__(self, rt: Runtime, path: Value, *, is_folder: bool) -> None:
        super().__init__()
        self._entered = path if is_folder else self
        self.set_attribute(rt, "name", path)

    def enter(self, rt: Runtime, body: Body) -> None:
        body(self._entered)


@models.fallback()
def call(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    detour, function = rt.command.detour, name.removeprefix("tempfile.")
    if detour and detour.moment is Moment.TEST:
        is_file = function == "NamedTemporaryFile"
        suffix = bind("mode buffering encoding newline " * is_file + "suffix", args, kwargs)[
            "suffix"
        ]
        path = temporary_path(rt, "" if is_none(suffix) else suffix.text(rt))
        match function:
            case "mkdtemp" | "mktemp":
                return path
            case "mkstemp":
                return Tuple((Unknown(), path))
            case "gettempdir":
                return Const("/tmp")
            case "TemporaryDirectory" | "NamedTemporaryFile":
                return _Temporary(rt, path, is_folder=not is_file)
    return rt.call_unknown(External(name, inert=True), args, kwargs)
