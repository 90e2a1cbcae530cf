"""Keeping a person informed during a long analysis."""

import os
import sys

from tflint_ckpt.core.pace import Pace

_WIDTH = 30


def full_pace() -> Pace:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    return Pace(cores, _draw)


def _draw(stage: str, done: int, total: int) -> None:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        bar = f"{stage} [{'#' * (_WIDTH * done // total):{_WIDTH}}] {done}/{total}"
        sys.stderr.write(f"\r{bar}" if done < total else f"\r{' ' * len(bar)}\r")
        sys.stderr.flush()
