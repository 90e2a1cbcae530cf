"""The measurements, each with its target."""

import asyncio
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from benchmarks.speed import editing, synthetic
from benchmarks.speed.timing import Cost, Failed, cost_of
from tflint_ckpt.analysis.lock.survey import FRAMEWORKS
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.scripts import relevant_files

_CACHE = "TFLINT_CKPT_CACHE_DIR"
_EDITED_FILES = 7
_PYLINT_FINDINGS = range(32)
"""Its exit code is a mask, whose highest bit means that it was misused."""
_LEAST_GROWTH = 1.0
"""Megabytes. Less than this above the floor is noise."""


class Row(NamedTuple):
    work: str
    measured: str
    result: str
    target: str
    is_met: bool


@dataclass
class Bench:
    scratch: Path
    original: Path | None
    edit: str | None
    repositories: Path | None
    pylint: str
    repeat: int

    def best(self, measure: Callable[[], Cost]) -> Cost:
        return min(measure() for _ in range(self.repeat))

    def first_check(self, folder: Path) -> Cost:
        with tempfile.TemporaryDirectory(dir=self.scratch) as cache:
            return cost_of([_program("tflint-ckpt"), "."], folder, {_CACHE: cache})

    def next_check(self) -> Cost:
        return cost_of([_program("tflint-ckpt"), "."], self.project, self.env)

    def peer(self, folder: Path) -> Cost:
        command = [_program(self.pylint), "--persistent=n", "--recursive=y", "."]
        return cost_of(command, folder, exits=_PYLINT_FINDINGS)

    @property
    def env(self) -> dict[str, str]:
        return {_CACHE: str(self.scratch / "cache")}

    @cached_property
    def project(self) -> Path:
        """A copy, which is edited."""
        if self.original is None:
            raise Failed("it needs --project")
        return shutil.copytree(self.original, self.scratch / "project", symlinks=True)

    @cached_property
    def first_on_project(self) -> Cost:
        return self.best(partial(self.first_check, self.project))

    @cached_property
    def peer_on_project(self) -> Cost:
        return self.best(partial(self.peer, self.project))


def _program(name: str) -> str:
    if found := shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name):
        return str(Path(found).absolute())
    raise Failed(f"{name} is not installed")


def _faster(work: str, ours: Cost, pylint: Cost, target: int) -> Row:
    ratio, measured = pylint.cpu / ours.cpu, f"{ours.cpu:.2f} s; pylint {pylint.cpu:.2f} s"
    return Row(work, measured, f"{ratio:.1f}x as fast", f"at least {target}x", ratio >= target)


def _within(work: str, measured: str, value: float, target: float, unit: str = "x") -> Row:
    result = f"{value:.2f}x" if unit == "x" else f"{value:.0f}{unit}"
    return Row(work, measured, result, f"at most {target:.3g}{unit}", value <= target)


def _repositories(bench: Bench) -> Iterator[Row]:
    if bench.repositories is None:
        raise Failed("it needs --repositories")
    ours, pylint = dict[str, Cost](), dict[str, float]()
    for folder in sorted(filter(Path.is_dir, bench.repositories.iterdir())):
        name = folder.name
        ours[name], pylint[name] = bench.first_check(folder), bench.peer(folder).cpu
        figures = f"{ours[name].cpu:.1f} s, {ours[name].megabytes:.0f} MB"
        click.echo(f"{name}: {figures}; pylint {pylint[name]:.1f} s", err=True)
    if not ours:
        raise Failed(f"{bench.repositories} holds no folder")
    ratios = {name: cost.cpu / pylint[name] for name, cost in ours.items()}
    work = f"First check, {len(ours)} repositories"
    measured = (
        f"{median(c.cpu for c in ours.values()):.1f} s; pylint {median(pylint.values()):.1f} s"
    )
    yield _within(f"{work}: median", measured, median(ratios.values()), 0.5)
    worst = max(ratios, key=ratios.__getitem__)
    measured = f"{worst} {ours[worst].cpu:.1f} s; pylint {pylint[worst]:.1f} s"
    yield _within(f"{work}: worst", measured, ratios[worst], 2)
    largest = max(ours, key=lambda name: ours[name].megabytes)
    yield _within("Peak memory on any of them", largest, ours[largest].megabytes, 500, " MB")


def _first(bench: Bench) -> Iterator[Row]:
    yield _faster("First check", bench.first_on_project, bench.peer_on_project, 5)


def _edit(bench: Bench) -> Iterator[Row]:
    if bench.edit is None:
        raise Failed("it needs --edit")
    path = bench.project / bench.edit

    def after_edit() -> Cost:
        path.write_bytes(path.read_bytes() + editing.ADDED_LINE.encode())
        return bench.next_check()

    bench.next_check()
    work = f"After adding a line to `{bench.edit}`"
    yield _faster(work, bench.best(after_edit), bench.peer_on_project, 8)


def _unchanged(bench: Bench) -> Iterator[Row]:
    ruff = [_program("ruff"), "check", "--no-cache", "."]
    bench.next_check()
    ours = bench.best(bench.next_check).wall
    theirs = bench.best(lambda: cost_of(ruff, bench.project)).wall
    yield _within("Nothing changed", f"{ours:.3f} s; ruff {theirs:.3f} s", ours / theirs, 3)


def _server(bench: Bench) -> Iterator[Row]:
    relevant = relevant_files(open_project(cwd=bench.project), FRAMEWORKS).relevant
    paths = [path for path in relevant if path.endswith(".py")]
    if not (count := min(len(paths), _EDITED_FILES)):
        raise Failed("no file of the project imports TensorFlow")
    names = [paths[n * len(paths) // count] for n in range(count)]
    edits = asyncio.run(editing.edit_each(_program("tflint-ckpt"), bench.project, names, bench.env))
    seconds, first = [edit.seconds for edit in edits], bench.first_on_project.wall
    measured = (
        f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f}); "
        f"first check {first:.2f} s"
    )
    yield _within("An edit in the language server", measured, median(seconds) / first, 1 / 3)
    wait = 1000 * max(edit.longest_wait for edit in edits)
    yield _within("Typing meanwhile", "The longest wait for the server", wait, 250, " ms")


def _tenfold(
    unit: str, make: Callable[[int], dict[str, str]], size: int, bench: Bench
) -> Iterator[Row]:
    floor, small, large = (
        bench.first_check(synthetic.write(bench.scratch / f"{n}-{unit}", make(n)))
        for n in (2, size, 10 * size)
    )
    work = f"From {size:,} to {10 * size:,} {unit}"
    yield _within(work, f"{small.cpu:.1f} s to {large.cpu:.1f} s", large.cpu / small.cpu, 12)
    less, more = (max(c.megabytes - floor.megabytes, _LEAST_GROWTH) for c in (small, large))
    measured = f"{less:.0f} MB to {more:.0f} MB above {floor.megabytes:.0f} MB"
    yield _within(f"{work}: memory", measured, more / less, 12)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "repositories": _repositories,
    "first": _first,
    "edit": _edit,
    "unchanged": _unchanged,
    "server": _server,
    "layers": partial(_tenfold, "layers", synthetic.of_layers, 200),
    "files": partial(_tenfold, "files", synthetic.of_files, 100),
    "scripts": partial(_tenfold, "scripts", synthetic.of_scripts, 40),
    "commands": partial(_tenfold, "documented commands", synthetic.of_commands, 40),
}
