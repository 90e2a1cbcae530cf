"""Standard output for results, and standard error for all else."""

import logging
import os
import sys
from collections.abc import Iterable

import click

from tflint_ckpt.cache import observed
from tflint_ckpt.cache.results import Transcript
from tflint_ckpt.cli.progress import StatusLine
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.report.terminal import Styler, escape_ci_commands, printable


def styler() -> Styler:
    if observed.variable("NO_COLOR"):
        return Styler(colour=False)
    if observed.variable("FORCE_COLOR") not in ("", "0"):
        return Styler(colour=True)
    return Styler(colour=sys.stdout.isatty() and observed.variable("TERM") != "dumb")


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    _transcript().lines.append(("stdout", text))
    try:
        click.echo(text, nl=False, color=True)
    except OSError as error:
        # Python flushes again at exit, which would fail in the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that has seen enough, like `head`, does not change the verdict.
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"cannot write the results: {error.strerror}") from error


def show_text(text: str) -> None:
    show(escape_ci_commands(text))


def show_lines(lines: Iterable[str]) -> None:
    show_text("".join(f"{printable(line)}\n" for line in lines))


class LogPrinter(logging.Handler):
    """Prints what the user should know beside the results."""

    def __init__(self, status: StatusLine) -> None:
        super().__init__()
        self._status = status
        self.has_errors = False
        """An error was logged: the results are shown, but a part of the job was not done."""

    def emit(self, record: logging.LogRecord) -> None:
        self.has_errors |= record.levelno >= logging.ERROR
        first, *rest = record.getMessage().split("\n")
        with self._status.hidden():
            notify(f"note: {first}")
            for line in rest:
                print_stderr(line)


def notify(message: str) -> None:
    print_stderr(f"tflint-ckpt: {message}")


def print_stderr(line: str) -> None:
    line = escape_ci_commands(printable(line))
    _transcript().lines.append(("stderr", f"{line}\n"))
    click.echo(line, err=True)


def allow_replay() -> None:
    """The command reads no standard input and writes no file, so the cache may replay it."""
    _transcript().is_whole = True


def _transcript() -> Transcript:
    context = click.get_current_context(silent=True)
    return context.ensure_object(Transcript) if context else Transcript()
