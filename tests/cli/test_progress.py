"""The line that a waiting user sees."""

import io
import logging
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from starts import PROJECT
from trees import write

from tflint_ckpt.analysis import runner
from tflint_ckpt.cli import main, progress


class Screen(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal
        self.changed = threading.Condition()

    def write(self, text):
        with self.changed:
            self.changed.notify_all()
            return super().write(text)

    def wait_for(self, text, times):
        with self.changed:
            assert self.changed.wait_for(lambda: self.getvalue().count(text) >= times, 30)

    def lines(self):
        """What is left to be seen."""
        for line in self.getvalue().split("\n"):
            seen = ""
            for part in line.split("\r"):
                seen = part + seen[len(part) :]
            yield seen.rstrip()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, PROJECT))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "INTERVAL", 0.001)


@pytest.mark.parametrize(
    ("arguments", "line"),
    [([], "Reading scripts 1/"), (["--run=train.py"], "Analysing: train.py")],
)
def test_it_moves_within_one_run_and_leaves_only_notes(monkeypatch, arguments, line):
    screen, interpret, slow = Screen(is_terminal=True), runner.interpret, iter([True])

    def slowly(*args, **kwargs):
        if next(slow, False):
            screen.wait_for(line, times=3)
            logging.getLogger("tflint_ckpt").warning("a")
        return interpret(*args, **kwargs)

    monkeypatch.setattr(runner, "interpret", slowly)
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(sys, "stderr", screen)
    main(["--no-cache", *arguments], standalone_mode=False)
    assert list(screen.lines()) == ["tflint-ckpt: note: a", ""]


def test_a_trace_shows_its_counts_on_the_same_line(monkeypatch):
    screen, line = Screen(is_terminal=True), "0 variables, 0 saves and restores: empty.py"
    wait = subprocess.Popen.wait

    def slowly(child, timeout=None):
        if timeout == 99:
            screen.wait_for(line, times=2)
        return wait(child, timeout)

    write(Path(), {"empty.py": ""})
    monkeypatch.setattr(subprocess.Popen, "wait", slowly)
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(sys, "stderr", screen)
    main(["variables", "empty.py", "--trace", "--trace-timeout=99"], standalone_mode=False)
    assert line in screen.getvalue()
    assert not any("saves and restores" in each for each in screen.lines())


@pytest.mark.parametrize(("is_terminal", "delay"), [(False, 0), (True, 1e9)])
def test_a_pipe_or_a_quick_check_gets_none(monkeypatch, is_terminal, delay):
    monkeypatch.setattr(progress, "DELAY", delay)
    monkeypatch.setattr(sys, "stderr", screen := Screen(is_terminal))
    main(["--no-cache"], standalone_mode=False)
    assert not screen.getvalue()
