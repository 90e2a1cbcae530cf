"""The listed projects, and their files at the listed commit."""

import csv
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

LIST = Path(__file__).with_name("projects.csv")


class CloneError(Exception):
    """A clone is absent, or lacks its commit."""


class Entry(NamedTuple):
    repository: str
    commit: str
    held_out: bool

    @property
    def folder(self) -> str:
        return self.repository.replace("/", "+")


def entries(path: Path) -> list[Entry]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [Entry(row["repository"], row["commit"], row["held_out"] == "yes") for row in rows]


def check_out(clone: Path, commit: str, target: Path) -> None:
    """Unlike `git archive`, this accepts a partial clone, and leaves out the files it lacks."""
    git = ["git", "-C", str(clone)]
    offline = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    tree = subprocess.run([*git, "ls-tree", "-rz", commit], capture_output=True, env=offline)
    if tree.returncode:
        raise CloneError(f"{clone} is not a clone that holds {commit}")
    # It marks the project's root.
    (target / ".git").mkdir()
    pipe = subprocess.PIPE
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=pipe, stdout=pipe, env=offline) as c:
        assert c.stdin and c.stdout
        for row in filter(None, tree.stdout.split(b"\0")):
            facts, name = row.split(b"\t", 1)
            mode, _, blob = facts.split()
            if not mode.startswith(b"100") or b".." in name.split(b"/"):
                continue
            c.stdin.write(blob + b"\n")
            c.stdin.flush()
            size = c.stdout.readline().split()[-1]
            if size != b"missing":
                path = target / os.fsdecode(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(c.stdout.read(int(size) + 1)[:-1])
