"""A line on the terminal that tells a waiting user what is being done."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tflint_ckpt.core.host import Work
from tflint_ckpt.report.terminal import printable

DELAY = 1.0
"""Seconds before it first appears, so that a quick command prints only its results."""
INTERVAL = 0.2


class StatusLine:
    """A thread draws it, so it keeps moving however long one piece of work takes."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._work: list[Work] = []
        self._width = 0
        self._lock = threading.Lock()

    @contextmanager
    def doing(self, work: Work) -> Iterator[None]:
        self._work.append(work)
        try:
            if len(self._work) > 1:
                yield
            else:
                with self._drawn():
                    yield
        finally:
            with self._lock:
                self._work.pop()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Make room for other output."""
        with self._lock:
            self._draw("")
            yield

    @contextmanager
    def _drawn(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._keep_drawing, args=[done], daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _keep_drawing(self, done: threading.Event) -> None:
        while not done.is_set():
            if (seconds := time.monotonic() - self._started) >= DELAY:
                with self._lock:
                    work = (each if isinstance(each, str) else each() for each in self._work[-2:])
                    self._draw(f"[{seconds:.0f} s] {': '.join(work)}")
            done.wait(INTERVAL)
        with self._lock:
            self._draw("")

    def _draw(self, text: str) -> None:
        # A line that wraps could not be overwritten, so no character may be wider than one column.
        text = printable(text).encode("ascii", "replace").decode()
        text = text[: shutil.get_terminal_size().columns - 1]
        if text or self._width:
            with suppress(OSError):
                print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        self._width = len(text)
