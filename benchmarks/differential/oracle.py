"""What real TensorFlow does with a program. One process serves a whole batch."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from benchmarks.differential.program import RESTORE_MARK, Program

WORKER = Path(__file__).with_name("worker.py")
QUIET_CPU = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "", "PYTHONWARNINGS": "ignore"}


class OracleError(Exception):
    """TensorFlow cannot give the answers that a measurement needs."""


@dataclass(frozen=True)
class Truth:
    saved: dict[str, tuple[list[int], str]] = field(default_factory=dict)
    """The shape and dtype of each key in the checkpoint."""
    failure: str | None = None
    """Why the twin's restore failed."""
    silent: bool = False
    """It raised nothing, and left a variable with the wrong shape."""
    invalid: str | None = None
    """What either script raised anywhere else."""


@dataclass(frozen=True)
class Oracle:
    requests: IO[str]
    replies: IO[str]
    log: IO[str]

    def submit(self, program: Program, folder: Path) -> None:
        request = {
            "folder": str(folder),
            "argvs": program.argvs,
            "checkpoint": program.checkpoint,
            "mark": RESTORE_MARK,
        }
        print(json.dumps(request), file=self.requests, flush=True)

    def receive(self) -> Truth:
        if reply := self.replies.readline():
            return Truth(**json.loads(reply))
        self.log.seek(0)
        raise OracleError(f"TensorFlow's process ended:\n{self.log.read()[-2000:]}")


@contextmanager
def start(python: Path) -> Iterator[Oracle]:
    with (
        TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [python, WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | QUIET_CPU,
            text=True,
        ) as process,
    ):
        assert process.stdin and process.stdout
        try:
            yield Oracle(process.stdin, process.stdout, log)
        finally:
            process.kill()
