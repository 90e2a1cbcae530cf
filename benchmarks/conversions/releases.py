"""One process for each release of TensorFlow, started when it is first needed."""

import json
import os
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from benchmarks.differential.oracle import QUIET_CPU, OracleError

WORKER = Path(__file__).with_name("worker.py")
_ONE_THREAD = {"TF_NUM_INTRAOP_THREADS": "1", "OMP_NUM_THREADS": "1", "TF_ENABLE_ONEDNN_OPTS": "0"}


class Releases(ExitStack):
    def __init__(self, pythons: Mapping[str, Path]) -> None:
        super().__init__()
        self._pythons = pythons
        self._started: dict[str, tuple[subprocess.Popen[str], IO[str]]] = {}

    def ask(self, release: str, folder: Path, **request: object) -> dict[str, str]:
        if release not in self._started:
            self._start(release)
        process, _ = self._started[release]
        print(json.dumps({"folder": str(folder), **request}), file=process.stdin, flush=True)
        reply: dict[str, str] = json.loads(self._receive(release))
        return reply

    def _start(self, release: str) -> None:
        log = self.enter_context(TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        process = subprocess.Popen(
            [self._pythons[release], WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | QUIET_CPU | _ONE_THREAD,
            text=True,
        )
        self.enter_context(process)
        self.callback(process.kill)
        self._started[release] = process, log
        self._receive(release)

    def _receive(self, release: str) -> str:
        process, log = self._started[release]
        assert process.stdout
        if reply := process.stdout.readline():
            return str(reply)
        log.seek(0)
        raise OracleError(f"The process of TensorFlow {release} ended:\n{log.read()[-2000:]}")
