"""A child process for TensorFlow that ends, together with everything that it started."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tflint_ckpt.core.host import doing

_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
_TAIL_BYTES = 4096
_TAIL_LINES = 12


def supervise(
    words: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    output: Path,
    timeout: float | None,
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
    try:
        with doing(status):
            return child.wait(timeout)
    except subprocess.TimeoutExpired:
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
