"""Running small programs under the interpreter, and under CPython for comparison."""

from __future__ import annotations

import ast
import posixpath
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Any

from tflint_ckpt import syntax
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.file_list import FileList
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter.context import RunContext
from tflint_ckpt.interpreter.evaluation.evaluator import Evaluator
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.program import run_guarded, run_script
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.values import Unknown, Value
from tflint_ckpt.libraries import LIBRARY

MAIN = Command("main.py")


@dataclass
class MemoryFiles:
    texts: Mapping[str, str]
    root: str = "/project"

    def read(self, path: str) -> bytes | None:
        return dedent(self.texts[path]).encode() if path in self.texts else None

    def is_file(self, path: str) -> bool:
        return path in self.texts

    def is_dir(self, path: str) -> bool:
        return path == "." or any(name.startswith(f"{path}/") for name in self.texts)

    def listing(self, path: str) -> tuple[str, ...]:
        inside = (posixpath.relpath(name, path).partition("/")[0] for name in self.texts)
        return tuple(sorted(set(inside) - {".."}))

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        return None

    def newest_checkpoint(self, folder: str) -> str | None:
        return None


@dataclass
class Outcome:
    rt: Evaluator
    module: Module
    stopped: Gap | None

    @property
    def result(self) -> Value:
        assert self.stopped is None
        return self.module.scope.names["result"]

    @property
    def gaps(self) -> list[str]:
        return [gap.message for gap in self.rt.record.gaps]


def _flag(rt: Runtime, name: Value, value: Value) -> Value:
    return rt.settings.read(Origin(Source.FLAG, name.plain(), Location("main.py")), value)


def interpret(
    source: str, others: Mapping[str, str] | None = None, python: int | None = 3
) -> Outcome:
    """Interpret a script, which may use the value `unknown` and call `flag(name, default)`."""
    files = MemoryFiles({"main.py": source, **(others or {})})
    return run_main(files, {"flag": Builtin("flag", _flag)}, python=lambda _: python)


def run_main(files, names=(), command=MAIN, overrides=None, **context) -> Outcome:
    """Interpret `main.py`, which starts with `unknown` and the given names."""

    def parse(path: str) -> syntax.ParsedFile:
        return syntax.parse(path, files.read(path) or b"")

    file_list = FileList(tuple(files.texts))
    context = {"library": LIBRARY, "env": Environment(), "file_list": file_list, **context}
    rt = Evaluator(RunContext(files, parse, **context), command, overrides or {})
    module = Module("__main__", "main.py")
    module.scope.names.update(names, unknown=Unknown())
    return Outcome(rt, module, run_guarded(rt, "main.py", lambda: run_script(rt, module)))


def native_result(source: str) -> Any:
    """The `result` that CPython computes."""
    names: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(dedent(source), "main.py", "exec", dont_inherit=True), names)
    return names["result"]


def native_project_result(folder: Path, source: str, others: Mapping[str, str]) -> Any:
    """The same for a script with imports of its own, which needs a process of its own."""
    for name, text in {**others, "main.py": f"{dedent(source)}\nprint(repr(result))"}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return ast.literal_eval(
        subprocess.check_output([sys.executable, "main.py"], cwd=folder, text=True)
    )
