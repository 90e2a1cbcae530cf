"""The measurements, each with its target."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed import editing, synthetic
from benchmarks.speed.timing import Cost, Failed, cost_of
from tflint_ckpt.analysis.analysis import FRAMEWORKS
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.scripts import relevant_files

_EDITED_FILES = 7
_PYLINT_FINDINGS = range(0, 32, 2)
"""Its exit code is a mask, whose lowest and highest bits mean that it failed."""
_SAVE = """
import tensorflow.compat.v1 as tf
with tf.Graph().as_default(), tf.Session() as session:
    session.run([tf.get_variable("layer_%d/kernel" % n, [8, 8]).initializer for n in range(200)])
    tf.train.Saver().save(session, "./model", write_meta_graph=False)
"""
_LIST = "import tensorflow as tf; print(tf.train.list_variables('./model'))"


class Row(NamedTuple):
    work: str
    measured: str
    ratio: str
    target: str
    is_met: bool


@dataclass
class Bench:
    project: Path
    """A copy, which is edited."""
    scratch: Path
    python: str | None
    repeat: int
    lines: int

    def best(self, measure: Callable[[], Cost]) -> Cost:
        return min(measure() for _ in range(self.repeat))

    def ours(self, folder: Path, *arguments: str) -> Cost:
        return cost_of([_program("tflint-ckpt"), *arguments], folder, self.env)

    @property
    def env(self) -> dict[str, str]:
        return {"TFLINT_CKPT_CACHE_DIR": str(self.scratch / "cache")}

    @cached_property
    def pylint(self) -> float:
        files = [
            path for path in open_project(cwd=self.project).source_paths if path.endswith(".py")
        ]
        command = [_program("pylint"), "--persistent=no", *files]
        return self.best(lambda: cost_of(command, self.project, exits=_PYLINT_FINDINGS)).seconds

    @cached_property
    def edited_files(self) -> list[str]:
        """Spread evenly over those that concern TensorFlow."""
        paths = [
            p
            for p in relevant_files(open_project(cwd=self.project), FRAMEWORKS).relevant
            if p.endswith(".py")
        ]
        if not (count := min(len(paths), _EDITED_FILES)):
            raise Failed("no file of the project imports TensorFlow")
        return [paths[n * len(paths) // count] for n in range(count)]


def _program(name: str) -> str:
    if found := shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name):
        return found
    raise Failed(f"{name} is not installed")


def _faster(work: str, ours: float, theirs: float, peer: str, target: int, note: str = "") -> Row:
    measured = f"{ours:.3f} s{note}; {peer} {theirs:.3f} s"
    return Row(
        work, measured, f"{theirs / ours:.1f}x as fast", f"{target}x", theirs / ours >= target
    )


def _after_edits(work: str, seconds: list[float], pylint: float, target: int) -> Row:
    spread = f" ({min(seconds):.2f} to {max(seconds):.2f})"
    return _faster(work, median(seconds), pylint, "pylint", target, spread)


def _within(work: str, measured: str, ratio: float, target: float) -> Row:
    return Row(work, measured, f"{ratio:.2f}x", f"at most {target}x", ratio <= target)


def _cold(bench: Bench) -> Iterator[Row]:
    ours = bench.best(lambda: bench.ours(bench.project, "--no-cache"))
    yield _faster("No cache", ours.seconds, bench.pylint, "pylint", 5)


def _edit(bench: Bench) -> Iterator[Row]:
    bench.ours(bench.project)
    seconds = []
    for path in (bench.project / name for name in bench.edited_files):
        path.write_bytes(editing.edited(path.read_bytes()))
        seconds.append(bench.ours(bench.project).seconds)
    yield _after_edits("One file edited", seconds, bench.pylint, 8)


def _unchanged(bench: Bench) -> Iterator[Row]:
    ruff = [_program("ruff"), "check", "--no-cache", "."]
    bench.ours(bench.project)
    ours = bench.best(lambda: bench.ours(bench.project)).seconds
    theirs = bench.best(lambda: cost_of(ruff, bench.project)).seconds
    yield _within("Nothing changed", f"{ours:.3f} s; ruff {theirs:.3f} s", ours / theirs, 6)


def _server(bench: Bench) -> Iterator[Row]:
    command = [sys.executable, editing.__file__, *bench.edited_files]
    env = os.environ | bench.env
    done = subprocess.run(command, cwd=bench.project, env=env, capture_output=True, text=True)
    if done.returncode:
        raise Failed(done.stderr)
    seconds = [float(word) for word in done.stdout.split()]
    yield _after_edits("An edit in the language server", seconds, bench.pylint, 15)


def _listing(bench: Bench) -> Iterator[Row]:
    if bench.python is None:
        raise Failed("it needs --python")
    listing, folder = [bench.python, "-c", _LIST], bench.scratch / "checkpoint"
    folder.mkdir()
    cost_of([bench.python, "-c", _SAVE], folder, exits=[0])
    ours = bench.best(lambda: bench.ours(folder, "variables", "model", "--no-cache"))
    theirs = bench.best(lambda: cost_of(listing, folder, exits=[0]))
    yield _faster("Listing a checkpoint", ours.seconds, theirs.seconds, "TensorFlow", 25)
    measured = f"{ours.megabytes:.0f} MB; TensorFlow {theirs.megabytes:.0f} MB"
    yield _within("Listing a checkpoint: memory", measured, ours.megabytes / theirs.megabytes, 0.1)


def _generated(bench: Bench, name: str, files: Mapping[str, str]) -> Cost:
    return bench.ours(synthetic.write(bench.scratch / name, files), "--no-cache")


def _tenfold(
    unit: str, make: Callable[[int], dict[str, str]], size: int, bench: Bench
) -> Iterator[Row]:
    small, large = (_generated(bench, f"{n}-{unit}", make(n)) for n in (size, 10 * size))
    work = f"From {size:,} to {10 * size:,} {unit}"
    measured = f"{small.seconds:.1f} s to {large.seconds:.1f} s"
    yield _within(work, measured, large.seconds / small.seconds, 12)
    measured = f"{small.megabytes:.0f} MB to {large.megabytes:.0f} MB"
    yield _within(f"{work}: memory", measured, large.megabytes / small.megabytes, 12)


def _large(bench: Bench) -> Iterator[Row]:
    seconds, megabytes, cores = _generated(bench, "large", synthetic.of_lines(bench.lines))
    measured = f"{megabytes:.0f} MB, {seconds:.0f} s, {cores:.1f} cores busy"
    yield _within(f"{bench.lines:,} lines, against 1 GB", measured, megabytes / 1000, 1)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "cold": _cold,
    "edit": _edit,
    "unchanged": _unchanged,
    "server": _server,
    "listing": _listing,
    "source": partial(_tenfold, "lines", synthetic.of_lines, 5_000),
    "runs": partial(_tenfold, "runs", synthetic.of_runs, 40),
    "keys": partial(_tenfold, "keys", synthetic.of_keys, 1_000),
    "large": _large,
}
