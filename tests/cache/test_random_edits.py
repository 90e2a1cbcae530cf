"""Whatever happens to a project, the cache never changes what is printed."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from random import Random

import pytest
from starts import CHECKPOINTS, INFER, MODEL, PROJECT, TRAIN, start
from trees import write

NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": s} for s in ("%run x", TRAIN)]})
CONTENTS = {
    "model.py": [MODEL, MODEL.replace("[3,", "[4,"), MODEL.replace("z/", "y/"), "def ("],
    "model/__init__.py": [MODEL.replace("[3,", "[5,")],
    "train.py": [TRAIN, TRAIN.replace("(0.0)", "(0.0)  # noqa: CKP101"), TRAIN + "print 'old'\n"],
    "infer.py": [INFER, INFER.replace('="weights"', '="../else"')],
    "tools/infer.py": [INFER],
    "notes.ipynb": [NOTEBOOK, "{"],
    "config.json": ['{"units": 2}', '{"units": 3}', "{"],
    "README.md": ["`python infer.py --weights=out`", "`python infer.py --weights=../else`"],
    "requirements.txt": ["tensorflow==1.15", "tensorflow==1.12"],
    ".gitignore": ["train.py", "tools/"],
    "tflint-ckpt.toml": [
        'ignore = ["CKP1"]',
        'fail-on = "never"',
        '[runs.a]\ncommand = "infer.py"',
    ],
    "pyproject.toml": ['[tool.tflint-ckpt]\nexclude = ["infer.py"]', "[project]"],
    "../tflint-ckpt.toml": ['select = ["CKP2"]'],
    "weights/checkpoint": ['model_checkpoint_path: "model.ckpt-8"'],
    "accepted.json": ['{"version": 1, "findings": []}'],
}
LINE_EDITS = ["{}  # noqa", "{}  # why", "{}\n", "# {}", "{}\nimport model", " {}", "{} \\"]
COMMANDS = [
    ["check"],
    ["check", "--format=json", "infer.py"],
    ["check", "--verbose", "--baseline=accepted.json"],
    ["check", "--run=infer.py", "--checkpoint=weights"],
    ["diff", "weights", "infer.py"],
    ["variables", "weights"],
]


def rewrite(random: Random) -> None:
    """The times are put back, so that they give nothing away."""
    path = Path(name := random.choice(list(CONTENTS)))
    before = path.stat() if path.exists() else None
    write(Path(), {name: random.choice(CONTENTS[name])})
    if before:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def some_file(random: Random) -> Path:
    return random.choice(sorted(path for path in Path().rglob("*") if path.is_file()))


def change_line(random: Random) -> None:
    path = random.choice(sorted(Path().rglob("*.py")) or [Path("model.py")])
    lines = path.read_text().split("\n") if path.exists() else [""]
    at = random.choice([-1, random.randrange(len(lines))])
    lines[at] = random.choice(LINE_EDITS).format(lines[at])
    path.write_text("\n".join(lines))


def delete(random: Random) -> None:
    some_file(random).unlink()


def rename(random: Random) -> None:
    path = some_file(random)
    path.replace(path.with_stem(random.choice(["model", "train", "other"])))


def copy_checkpoint(random: Random) -> None:
    folder = random.choice(["weights", "weights", "../else"])
    source = random.choice(["bundle", "trained", "sharded", "v1"])
    shutil.copytree(CHECKPOINTS / "tf1" / source, folder, dirs_exist_ok=True)


def record(random: Random) -> None:
    start(*random.choice([["lock"], ["--baseline=accepted.json", "--update-baseline"]]))


EDITS: list[Callable[[Random], None]] = [
    *[rewrite, change_line] * 4,
    delete,
    rename,
    copy_checkpoint,
    record,
]


@pytest.mark.parametrize("seed", range(12))
def test_cached_and_uncached_results_are_equal(
    project: Path, seed: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    random, command = Random(seed), COMMANDS[seed % len(COMMANDS)]
    monkeypatch.chdir(
        write(project / "src", {**PROJECT, "accepted.json": CONTENTS["accepted.json"][0]})
    )
    shutil.copytree(CHECKPOINTS / "tf1" / "bundle", "weights")
    assert start(*command).code != 2
    for _ in range(20):
        random.choice(EDITS)(random)
        truth = start(*command, "--no-cache")
        assert start(*command) == truth
        again = start(*command)
        assert again == truth
        assert again.was_cached == (truth.code != 2)
