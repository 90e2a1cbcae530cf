"""Running the product on one project."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.projects.clones import Entry, check_out
from benchmarks.projects.inventories import Inventories

_ROOT = Path(__file__).parents[2]


class _CrashError(Exception):
    pass


@dataclass(frozen=True)
class Result:
    repository: str
    seconds: float
    report: dict[str, Any] | None = None
    inventories: Inventories | None = None
    crash: str | None = None


def measure(entry: Entry, clones: Path, timeout: float) -> Result:
    with TemporaryDirectory() as name:
        folder = Path(name)
        check_out(clones / entry.folder, entry.commit, folder)
        report, inventories, crash = None, None, None
        start = time.monotonic()
        try:
            try:
                # Without -I, Python would import the project's modules in place of its own.
                command = ["-I", "-m", "tflint_ckpt", ".", "--format=json", "--no-cache"]
                report = _json(command, folder, timeout)
            finally:
                seconds = time.monotonic() - start
            inventories = _json(["-m", "benchmarks.projects.inventories", name], _ROOT, timeout)
        except _CrashError as error:
            crash = str(error)
    return Result(entry.repository, seconds, report, inventories, crash)


def _json(arguments: list[str], folder: Path, timeout: float) -> Any:
    command = [sys.executable, *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise _CrashError(f"no result within {timeout:g} seconds") from None
    if done.returncode not in (0, 1) or not done.stdout:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise _CrashError(f"exit code {done.returncode}: {last}")
    return json.loads(done.stdout)
