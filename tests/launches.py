"""Running small programs with a command line, an environment and files."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from snippets import MemoryFiles, Outcome, native_result

from tflint_ckpt import syntax
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.run import Overrides, Setting
from tflint_ckpt.core.target import Target
from tflint_ckpt.interpreter.imports import Module
from tflint_ckpt.interpreter.program import guarded
from tflint_ckpt.interpreter.registry import Library
from tflint_ckpt.interpreter.runtime import Environment, Runtime
from tflint_ckpt.interpreter.values import Value, origins_of
from tflint_ckpt.libraries import INDEX


def launch(
    source: str,
    args: str = "",
    *,
    files: Mapping[str, str] | None = None,
    overrides: Overrides | None = None,
    **command: Any,
) -> Outcome:
    disk = MemoryFiles({"main.py": source, **(files or {})})

    def parse(path: str) -> syntax.ParsedFile:
        return syntax.parse(path, disk.read(path) or b"")

    environment = Environment(disk, parse, Library(INDEX), Target(), (), tuple(disk.texts))
    started = replace(Command("main.py", tuple(shlex.split(args))), **command)
    rt = Runtime(environment, started, overrides or {})
    module = Module("__main__", "main.py")

    def start() -> None:
        rt.importer.start(".")
        rt.importer.run(module)

    return Outcome(rt, module, guarded(rt, "main.py", start))


def native_launch(source: str, args: str = "") -> Any:
    """The `result` that CPython computes."""
    with patch.object(sys, "argv", ["main.py", *shlex.split(args)]):
        return native_result(source)


def settings(outcome: Outcome) -> dict[str, Setting]:
    return {origin.name: setting for origin, setting in outcome.rt.settings.seen.items()}


def sources(value: Value) -> set[str]:
    """Each origin as `kind name (path:line)`."""
    return {f"{origin.source.name} {origin}" for origin in origins_of(value)}
