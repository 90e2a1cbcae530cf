"""A child process for TensorFlow that ends, together with everything that it started."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
_POLL_SECONDS = 0.2
_TAIL_BYTES = 4096
_TAIL_LINES = 12


def supervise(
    words: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    output: Path,
    timeout: float,
    status: Callable[[], str],
) -> int | None:
    """The exit code, or None when the time ran out. A terminal shows `status` meanwhile."""
    with output.open("wb") as log:
        child = subprocess.Popen(
            words,
            cwd=cwd,
            env={"TF_CPP_MIN_LOG_LEVEL": "2", **env, **_NO_GPU},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    start = time.monotonic()
    try:
        with _status_line() as show:
            while time.monotonic() - start < timeout:
                show(lambda: f"[{time.monotonic() - start:.0f} s] {status()}")
                with suppress(subprocess.TimeoutExpired):
                    return child.wait(_POLL_SECONDS)
        return None
    finally:
        _kill_group(child)


def tail(output: Path) -> str:
    with output.open("rb") as log:
        log.seek(max(0, output.stat().st_size - _TAIL_BYTES))
        lines = log.read().decode(errors="replace").splitlines()
    return "\n".join([line for line in lines if line.strip()][-_TAIL_LINES:])


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    else:
        # macOS refuses to signal a group whose members have all exited.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


@contextmanager
def _status_line() -> Iterator[Callable[[Callable[[], str]], None]]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda text: None
        return

    def show(text: Callable[[], str]) -> None:
        # A line that wraps could not be overwritten.
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(f"\r{text()[: width - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show(str)
