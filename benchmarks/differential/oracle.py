"""What real TensorFlow does with a program. One process serves a whole batch."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from benchmarks.differential.program import LAYER_MARK, RESTORE_MARK, Program
from tflint_ckpt.core.target import Version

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
    """It raised nothing, and left a weight at its initial value, swapped it or reshaped it."""
    invalid: str | None = None
    """What either script raised anywhere else."""


@dataclass(frozen=True)
class Oracle:
    requests: IO[str]
    replies: IO[str]
    log: IO[str]
    release: str
    cache: Path

    @property
    def version(self) -> Version:
        major, minor = self.release.split(".")[:2]
        return int(major), int(minor)

    def truth(self, program: Program) -> Truth:
        """Answers are kept, so that a changed model is compared again without running anything."""
        text = json.dumps([program.original, program.twin, program.checkpoint])
        answer = self.cache / self.release / f"{sha256(text.encode()).hexdigest()[:24]}.json"
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return Truth(**json.loads(answer.read_text(encoding="utf-8")))
        reply = self._ask(program)
        answer.parent.mkdir(parents=True, exist_ok=True)
        answer.write_text(reply, encoding="utf-8")
        return Truth(**json.loads(reply))

    def _ask(self, program: Program) -> str:
        with TemporaryDirectory() as folder:
            program.write(Path(folder))
            request = {
                "folder": folder,
                "argvs": program.argvs,
                "checkpoint": program.checkpoint,
                "has_unknowns": program.has_unknowns,
                "restore_mark": RESTORE_MARK,
                "layer_mark": LAYER_MARK,
            }
            print(json.dumps(request), file=self.requests, flush=True)
            return _receive(self.replies, self.log)


def _receive(replies: IO[str], log: IO[str]) -> str:
    if reply := replies.readline():
        return reply
    log.seek(0)
    raise OracleError(f"TensorFlow's process ended:\n{log.read()[-2000:]}")


@contextmanager
def start(python: Path, cache: Path) -> Iterator[Oracle]:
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
            release = json.loads(_receive(process.stdout, log))
            yield Oracle(process.stdin, process.stdout, log, release, cache)
        finally:
            process.kill()
