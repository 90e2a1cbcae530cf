"""What a command printed, which is printed again while all that it observed is the same."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from tflint_ckpt.cache import observed
from tflint_ckpt.cache.store import store_outside
from tflint_ckpt.core.roots import REPOSITORY, SETTINGS_FILES

_VERDICTS = (0, 1)
"""Any other exit code means that the job was not done."""


class Transcript:
    """What a command has printed."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, str]] = []
        """Each is the name of a stream in `sys`, and the text for it."""
        self.is_whole = False
        """Set by a command that does nothing but print."""


def run_cached(arguments: Sequence[str], run: Callable[[Transcript], int]) -> int:
    """The exit code of `run`, or of an earlier one whose output is repeated in its place."""
    try:
        store = store_outside(_possible_roots(arguments))
        name = ("result", os.getcwd(), *arguments, sys.stdout.isatty(), sys.stdout.encoding)
    except (AttributeError, OSError):  # Standard output is closed, or the folder is gone.
        store = None
    if store is None:
        return run(Transcript())
    if entry := store.load(name):
        answers, lines, code = entry
        if observed.still_hold(answers) and _repeat(lines):
            return int(code)
    transcript = Transcript()
    with observed.observing() as seen:
        code = run(transcript)
    is_sound = transcript.is_whole and seen.are_complete and code in _VERDICTS
    # A file may have changed between the look at it and its use.
    if is_sound and observed.still_hold(seen.answers):
        store.save(name, (seen.answers, transcript.lines, code))
    return code


def _repeat(lines: Sequence[tuple[str, str]]) -> bool:
    """On failure the command runs after all, and deals with the stream as it always does."""
    try:
        for stream, text in lines:
            print(text, end="", file=getattr(sys, stream), flush=True)
    except OSError:
        return False
    return True


def _possible_roots(arguments: Sequence[str]) -> Iterator[str]:
    """Every folder that may be the project's, found without parsing options or settings."""
    named = [os.path.realpath(word) for word in arguments if os.path.exists(word)]
    starts = {os.getcwd(), *(p if os.path.isdir(p) else os.path.dirname(p) for p in named)}
    with suppress(ValueError):  # There are none, or they are on different drives.
        starts.add(os.path.commonpath(named))
    for start in starts:
        yield start
        is_in_repository = False
        for folder in _upwards(start):
            if any(os.path.exists(os.path.join(folder, name)) for name in SETTINGS_FILES):
                yield folder
            if not is_in_repository and os.path.exists(os.path.join(folder, REPOSITORY)):
                is_in_repository = True
                yield folder


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    if (parent := os.path.dirname(folder)) != folder:
        yield from _upwards(parent)
