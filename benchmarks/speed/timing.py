"""What one command costs."""

import os
import subprocess
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

_SAMPLING_INTERVAL = 0.25
_KILOBYTES_PER_MEGABYTE = 1000**2 / 1024


class Failed(Exception):
    """A command did not do its job, so its time means nothing."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cores: float
    """The processor time of all its processes, over the time that passed."""


def cost_of(
    command: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str] | None = None,
    exits: Collection[int] = (0, 1),
) -> Cost:
    """Memory is the peak of the largest process, or of all of them together if that is more."""
    ended, peaks = Event(), list[int]()

    def sample() -> None:
        while not ended.wait(_SAMPLING_INTERVAL):
            peaks.append(_kilobytes(process.pid))

    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        Thread(target=sample, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exits:
            errors.seek(0)
            said = errors.read().decode(errors="replace")[-500:]
            raise Failed(f"{command[0]} exited with {process.returncode}: {said}")
    megabytes = max([usage.ru_maxrss, *peaks]) / _KILOBYTES_PER_MEGABYTE
    return Cost(seconds, megabytes, (usage.ru_utime + usage.ru_stime) / seconds)


def _kilobytes(process: int) -> int:
    """Of a process and its children. A page that they share counts once."""
    with suppress(OSError, IndexError):
        own = Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return int(own) + sum(_kilobytes(int(child)) for child in children)
    return 0
