"""Running small programs with a command line, an environment and files."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from snippets import MAIN, MemoryFiles, Outcome, native_result, run_main

from tflint_ckpt.core.run import Overrides, Setting
from tflint_ckpt.interpreter.values import Value, origins_of


def launch(
    source: str,
    args: str = "",
    *,
    files: Mapping[str, str] | None = None,
    overrides: Overrides | None = None,
    **command: Any,
) -> Outcome:
    disk = MemoryFiles({"main.py": source, **(files or {})})
    started = replace(MAIN, args=tuple(shlex.split(args)), **command)
    return run_main(disk, command=started, overrides=overrides)


def native_launch(source: str, args: str = "") -> Any:
    """The `result` that CPython computes."""
    with patch.object(sys, "argv", ["main.py", *shlex.split(args)]):
        return native_result(source)


def settings(outcome: Outcome) -> dict[str, Setting]:
    return {origin.name: setting for origin, setting in outcome.rt.settings.seen.items()}


def sources(value: Value) -> set[str]:
    """Each origin as `kind name (path:line)`."""
    return {f"{origin.source.name} {origin}" for origin in origins_of(value)}
