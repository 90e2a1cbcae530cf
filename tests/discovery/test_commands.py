import shlex
from pathlib import Path

import pytest
from trees import write

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.opening import open_project


def run(root: Path, text: str) -> Command:
    write(root, {"train.py": "", "pkg/infer.py": ""})
    return open_project(overrides=Options(runs=[text]), cwd=root).runs[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("train.py", Command("train.py")),
        ("python3.7 -u -W ignore train.py -m 'a b'", Command("train.py", ("-m", "a b"))),
        ("N=1 M='a b' python train.py", Command("train.py", env=(("N", "1"), ("M", "a b")))),
        ("python -um pkg.infer x", Command("pkg.infer", ("x",), is_module=True)),
        ("-m pkg.infer", Command("pkg.infer", is_module=True)),
        ("train.py --out=$HOME/x > log", Command("train.py", (f"--out={HOLE}/x",))),
    ],
)
def test_forms(tmp_path: Path, text: str, expected: Command) -> None:
    assert run(tmp_path, text) == expected


def test_quoted_arguments_survive(tmp_path: Path) -> None:
    args = ("", "it's", '{"a": [1, 2]}', "$X", "a|b;(c)", "#", "back\\slash", "new\nline")
    assert run(tmp_path, shlex.join(["train.py", *args])).args == args


def test_an_absolute_script_becomes_relative(tmp_path: Path) -> None:
    assert run(tmp_path, shlex.quote(str(tmp_path / "train.py"))).script == "train.py"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trian.py", r"'trian\.py' does not exist; did you mean 'train\.py'"),
        ("-m pkg.other", r"no module 'pkg\.other'"),
        ("", "must name a Python script"),
        ("python -c pass", "must name a Python script"),
        ("bash train.sh", "must name a Python script"),
        ("train.py 'x", "never closed"),
        ("cd pkg && python infer.py", "must be one command"),
    ],
)
def test_mistakes(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(UsageError, match=message):
        run(tmp_path, text)


def test_a_run_from_outside_the_project_is_refused(tmp_path: Path) -> None:
    write(tmp_path, {"app/train.py": "", "home/x": ""})
    with pytest.raises(UsageError, match="outside the project"):
        open_project(["../app"], Options(runs=["../app/train.py"]), tmp_path / "home")
