"""What one command costs."""

import os
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

_SAMPLING_INTERVAL = 0.25
_KILOBYTES_PER_MEGABYTE = 1000**2 / 1024
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
process = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(process, 0)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(os.waitstatus_to_exitcode(status))
"""
"""A child's peak memory starts at its parent's, so the parent has to be small."""


class Failed(Exception):
    """A command did not do its job, so its time means nothing."""


class Cost(NamedTuple):
    cpu: float
    """The processor seconds of all its processes."""
    wall: float
    megabytes: float


def cost_of(
    command: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str] | None = None,
    exits: Collection[int] = (0, 1),
) -> Cost:
    """Memory is the peak of the largest process, or of all of them together if that is more."""
    launch = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)]
    launcher = subprocess.Popen(
        launch, cwd=cwd, env={**os.environ, **(env or {})}, stdout=PIPE, stderr=PIPE
    )
    peak = 0
    while True:
        try:
            report, errors = launcher.communicate(timeout=_SAMPLING_INTERVAL)
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, _kilobytes_below(launcher.pid))
    if launcher.returncode not in exits or not report:
        said = errors.decode(errors="replace")[-500:]
        raise Failed(f"{command[0]} exited with {launcher.returncode}: {said}")
    wall, largest, cpu = map(float, report.split())
    return Cost(cpu, wall, max(peak, largest) / _KILOBYTES_PER_MEGABYTE)


def _kilobytes_below(process: int) -> int:
    """Of all its descendants. A page that they share counts once."""
    total = 0
    with suppress(OSError, IndexError):
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            rollup = Path(f"/proc/{child}/smaps_rollup").read_text()
            total += int(rollup.split("Pss:")[1].split()[0]) + _kilobytes_below(int(child))
    return total
