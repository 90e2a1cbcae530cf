from pathlib import Path
from textwrap import dedent

import pytest
from trees import write

from tflint_ckpt.discovery.documented import documented_commands
from tflint_ckpt.discovery.opening import open_project

SCRIPTS = {"train.py": "#!/usr/bin/env python", "model.py": "", "src/infer.py": ""}


def found(root: Path, name: str, text: str) -> list[str]:
    """Each command as `line cwd: words`, without quotes."""
    project = open_project(cwd=write(root, {**SCRIPTS, name: text}))
    return [
        f"{command.location.line} {command.cwd}: " + command.with_all_values().replace("'", "")
        for command in documented_commands(project)[0]
        if command.discovered and command.location
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("$ python3 -u train.py --n=1  # fast", "train.py --n=1"),
        ("(tf) me@box:~/app$ python train.py", "train.py"),
        ("GPU=0 nohup python train.py > log 2>&1 &", "GPU=0 train.py"),
        ("python train.py --n 2 | tee log", "train.py --n 2"),
        ("./train.py", "./train.py"),
        ("uv run train.py x", "train.py x"),
        ("python -m src.infer", "-m src.infer"),
        ("python train.py --a <path to data> --b [DIR] --c=$C/x", "train.py --a * --b * --c=*/x"),
        ("python train.py [-h] [--a A [A ...]] --b {x,y} [options]", "train.py --b *"),
        ("python train.py --units UNITS --cell LSTM", "train.py --units * --cell LSTM"),
        ("python train.py --sizes=[1,2]", "train.py --sizes=[1,2]"),
        ("git clone x && cd x && python train.py", "train.py"),
        ("python $PROJECT/train.py", "train.py"),
    ],
)
def test_one_line(tmp_path: Path, line: str, expected: str) -> None:
    assert found(tmp_path, "README.md", f"```sh\n{line}\n```") == [f"2 .: {expected}"]


@pytest.mark.parametrize(
    "line",
    [
        "python absent.py",
        "python -m venv env",
        "python train.py --help",
        "# python train.py",
        "echo python train.py",
        "train.py",
        "train.py - trains the model",
        "./model.py",
    ],
)
def test_not_a_run(tmp_path: Path, line: str) -> None:
    assert found(tmp_path, "README.md", f"```\n{line}\n```") == []


def test_markdown(tmp_path: Path) -> None:
    text = """
        Don't edit `model.py`. Run `python train.py --a`, or:

            python train.py --b \\
                --c
        ```
        It's output, with an open quote.
        python train.py --d
          --e
        cd app/src
        python infer.py
        ```
        > ```python train.py --f```

        Again, `python train.py --a`.
    """
    assert found(tmp_path, "README.md", dedent(text).lstrip().replace("\n", "\r\n")) == [
        "1 .: train.py --a",
        "3 .: train.py --b --c",
        "7 .: train.py --d --e",
        "10 src: infer.py",
        "12 .: train.py --f",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "```\npython train.py a```\nOr `python train.py b`.",
            ["2 .: train.py a", "3 .: train.py b"],
        ),
        (
            "> ```\n> python train.py a\n\nOr `python train.py b`.",
            ["2 .: train.py a", "4 .: train.py b"],
        ),
        ("- A stray ` here\n- `python train.py a`", ["2 .: train.py a"]),
        ("1. Run:\n   ~~~sh\n   python train.py a\n   ~~~", ["3 .: train.py a"]),
        ("Run\n\n    python train.py \\\n--a", ["3 .: train.py --a"]),
        ("- Run\n  ```\n  python train.py \\\n--a\n  ```", ["3 .: train.py --a"]),
        ("```\n$ python train.py \\\n> --a \\\n> log.txt\n```", ["2 .: train.py --a"]),
        ("> ```\n> python train.py \\\n>   a\n> ```", ["2 .: train.py a"]),
        ("```\nls\n    ```\nThen run `python train.py a`", ["4 .: train.py a"]),
        (
            "Run:\\\n`python train.py a`\\\n`python train.py b`",
            ["2 .: train.py a", "3 .: train.py b"],
        ),
    ],
)
def test_where_markdown_code_ends(tmp_path: Path, text: str, expected: list[str]) -> None:
    assert found(tmp_path, "README.md", text) == expected


def test_restructured_text_in_a_subfolder(tmp_path: Path) -> None:
    text = """
        Run ``python infer.py
        --a``, after::

          python train.py
    """
    assert found(tmp_path, "src/usage.rst", text) == ["1 src: infer.py --a", "4 .: train.py"]


def test_shell_script(tmp_path: Path) -> None:
    text = """
        HERE="$(cd "$(dirname "$0")" && pwd)"
        cd "$HERE/.."
        export PYTHONPATH=$PYTHONPATH:`pwd`/src
        FLAGS="--a=${A:-1}
               --b=2"
        N=1
        if [ -n "$BIG" ]; then N=9; fi
        cat <<END
        python train.py --never
        END
        for seed in 1 2; do
          python train.py $FLAGS --n=$N --seed=$seed \\
            --out="$HERE/out" "$@"
        done
        (cd src && python infer.py)
        python train.py
    """
    assert found(tmp_path, "scripts/go.sh", text) == [
        "12 .: PYTHONPATH=src train.py --a=1 --b=2 --n=* --seed=* --out=scripts/out",
        "15 src: PYTHONPATH=. infer.py",
        "16 .: PYTHONPATH=src train.py",
    ]


def test_makefile(tmp_path: Path) -> None:
    text = (
        "PY ?= python3\nFLAGS = --n=$(N)\nN := 4\nFLAGS += --fast # why\nexport GPU = 0\n"
        "infer:\n\tcd src && $(PY) infer.py \\\n\t  --out $@\n"
        "train:\n\t@$(PY) train.py $(FLAGS) --home=$$HOME\n"
    )
    assert found(tmp_path, "Makefile", text) == [
        "7 src: GPU=0 infer.py --out *",
        "10 .: GPU=0 train.py --n=4 --fast --home=*",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("go.sh", "A=x\n" + "A=$A$A\n" * 80 + "python train.py $A"),
        ("Makefile", "A := x\n" + "A := $(A)$(A)\n" * 18 + "all:\n\tpython train.py $(A)"),
    ],
)
def test_a_command_with_an_endless_value_is_a_cutoff(tmp_path: Path, name: str, text: str) -> None:
    project = open_project(cwd=write(tmp_path, {**SCRIPTS, name: text}))
    commands, cutoffs = documented_commands(project)
    assert not commands
    assert [gap.location.path for gap in cutoffs] == [name]


def test_a_variable_of_make_that_holds_itself_is_unknown(tmp_path: Path) -> None:
    text = "A = $(A)\nall:\n\tpython train.py $(A)"
    assert found(tmp_path, "Makefile", text) == ["3 .: train.py *"]


@pytest.mark.parametrize(("folder", "cwd"), [("docs/usage", "."), ("examples/a", "examples/a")])
def test_a_module_is_not_started_inside_the_manual(tmp_path: Path, folder: str, cwd: str) -> None:
    text = "```sh\npython -m train\n```\n"
    assert found(tmp_path, f"{folder}/start.md", text) == [f"2 {cwd}: -m train"]
