"""`diff`, `why`, and the commands that take a checkpoint."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import pytest
from click.testing import CliRunner, Result
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

MODEL = """
    import argparse
    import tensorflow as tf
    parser = argparse.ArgumentParser()
    parser.add_argument("--units", type=int, default=8)
    parser.add_argument("--gate", action="store_true")
    args = parser.parse_args()
    tf.get_variable("encoder/kernel", [3, 5])
    tf.get_variable("encoder/bias", [5])
    tf.get_variable("head/kernel", [5, 2 * args.units])
    if args.gate:
        tf.get_variable("gate", [7])
    tf.Variable(0.0)
"""
PROGRAM = "import tensorflow as tf\nimport model\ntf.train.Saver().{}(tf.Session(), 'out/m')\n"
SHAPES = "Assign requires shapes of both tensors to match. lhs shape= [5,{}] rhs shape= [5,{}]"


@pytest.fixture(autouse=True)
def project(tmp_path: Path) -> None:
    programs = {"train.py": PROGRAM.format("save"), "infer.py": PROGRAM.format("restore")}
    write(tmp_path, {"model.py": MODEL, **programs})


def invoke(*args: str, log: str | None = None) -> Result:
    return CliRunner().invoke(main, args, input=log, catch_exceptions=False)


def finding(*args: str, log: str | None = None) -> dict[str, Any]:
    result = invoke(*args, "--format=json", log=log)
    assert result.exit_code == 1, result.output
    [diagnostic] = json.loads(result.stdout)["diagnostics"]
    return diagnostic


def graph_file(path: str, head: int) -> str:
    shapes = {"encoder/kernel": [3, 5], "encoder/bias": [5], "head/kernel": [5, head]}
    nodes = (
        f'node {{ name: "{key}" op: "VariableV2" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }}'
        f' attr {{ key: "shape" value {{ shape {{ {dims} }} }} }} }}\n'
        for key, shape in {**shapes, "Variable": []}.items()
        for dims in [" ".join(f"dim {{ size: {size} }}" for size in shape)]
    )
    Path(path).write_text("".join(nodes))
    return path


def keras_file(path: str, units: int) -> str:
    with h5py.File(path, "w") as file:
        file.create_dataset("layers/dense/vars/0", (3, units), "float32")
    return path


def test_variables_of_a_file_needs_no_parser() -> None:
    program = (
        "import sys, tflint_ckpt\n"
        f"[listing] = tflint_ckpt.variables({graph_file('graph.pbtxt', 16)!r})\n"
        "heavy = {'libcst', 'tflint_ckpt.interpreter'} & set(sys.modules)\n"
        "print(listing.kind, len(listing.inventory.variables), len(heavy))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "graph 4 0\n"


def test_the_command_line_checkpoint_beats_the_setting() -> None:
    settings = f'[runs.infer]\ncommand = "infer.py"\ncheckpoint = "{graph_file("a.pbtxt", 32)}"'
    Path("tflint-ckpt.toml").write_text(settings)
    assert "--units=16" in finding("--select=CKP2")["help"]
    report = tflint_ckpt.check(select=["CKP2"], checkpoint=graph_file("b.pbtxt", 16))
    assert [(each.against, each.status) for each in report.restores] == [("b.pbtxt", "verified")]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--checkpoint", "absent"], "absent"),
        (["--checkpoint="], "names no path"),
        (["variables", "absent.ckpt"], "absent.ckpt"),
        (["diff", "train.py", "infr.py"], "did you mean 'infer.py'"),
        (["why", "model.py"], "no restore error was recognized"),
        (["why", "absent.log"], "cannot read the log"),
        (["why", "Key a not found in checkpoint"], "pass - instead"),
    ],
)
def test_a_mistake_is_named(args: list[str], message: str) -> None:
    result = invoke(*args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_diff_folds_what_matches_and_finds_the_flags() -> None:
    result = invoke("diff", "train.py --units=4", "infer.py --gate")
    rows = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert rows[:6] == [
        "saved: train.py --units=4 (save at train.py:3): 4 variables, 61 parameters",
        "restored: infer.py --gate (restore at infer.py:3): 5 variables, 108 parameters",
        "",
        "= Variable, encoder/ matched 3 variables, 21 parameters",
        "+ gate missing [7]",
        "~ head/kernel reshaped saved [5,8], restored [5,16]",
    ]
    assert "--units=4" in rows[-1] and "leave out --gate" in rows[-1]


def test_diff_does_not_mind_what_is_unused() -> None:
    result = invoke("diff", "train.py --gate", "infer.py", "--format=json")
    fits = {each["key"]: each["fit"] for each in json.loads(result.stdout)["comparison"]}
    assert (result.exit_code, fits["gate"], fits["head/kernel"]) == (0, "unused", "matched")


def test_diff_searches_settings_for_a_run_that_only_builds() -> None:
    assert "--units=16" in finding("diff", graph_file("graph.pbtxt", 32), "model.py")["help"]


def test_diff_compares_keras_files_by_key() -> None:
    found = finding("diff", keras_file("a.weights.h5", 4), keras_file("b.weights.h5", 5))
    assert (found["code"], found["keys"]) == ("CKP202", ["layers/dense/vars/0"])


def test_diff_says_when_the_rules_differ() -> None:
    result = invoke("diff", keras_file("a.weights.h5", 4), "infer.py")
    assert "match by different rules" in result.stdout and "warning[CKP201]" in result.stdout


def test_why_finds_the_line_and_the_flag_behind_a_key() -> None:
    found = finding("why", "-", "--run=infer.py --gate", log="Key gate not found in checkpoint")
    assert (found["code"], found["path"], found["line"]) == ("CKP201", "model.py", 11)
    assert "with no --gate" in found["help"]


def test_why_solves_a_setting_from_the_shapes() -> None:
    found = finding("why", "-", log=SHAPES.format(16, 64))
    assert (found["code"], found["keys"], found["cause"]) == ("CKP202", ["head/kernel"], "config")
    assert "--units=32" in found["help"]


def test_why_finds_the_setting_that_the_failing_run_had() -> None:
    assert "--units=32" in finding("why", "-", log=SHAPES.format(64, 16))["reason"]


def test_why_gives_the_cause_that_check_predicts() -> None:
    runs = ("--run=train.py --units=4", "--run=infer.py")
    found = finding("why", "-", *runs, log=SHAPES.format(16, 8))
    assert "against: train.py --units=4" in found["details"]


@pytest.mark.parametrize("script", ["infer.py", "export.py"])
def test_why_chooses_the_run_by_the_traceback(script: str) -> None:
    Path("export.py").write_text(PROGRAM.format("restore"))
    log = f'File "C:\\work\\{script}", line 3, in <module>\nKey Variable not found in checkpoint'
    assert f"run: {script}" in finding("why", "-", log=log)["details"]


def test_why_offers_the_nearest_keys() -> None:
    found = finding("why", "-", log="\nKey net/encoder/bias not found in checkpoint")
    assert (found["path"], found["line"]) == ("<stdin>", 2)
    assert "no code" in found["reason"] and "encoder/bias" in found["details"][0]


def test_why_recognizes_a_model_that_was_built_again() -> None:
    found = finding("why", "-", log="Key Variable_1 not found in checkpoint")
    assert (found["cause"], found["line"]) == ("auto-name", 12)


def test_why_names_the_prefix_for_a_data_file() -> None:
    log = "Unable to open table file out/m.data-00000-of-00001: Data loss: not an sstable"
    found = finding("why", "-", log=log)
    assert (found["code"], found["path"]) == ("CKP204", "infer.py")
    assert found["help"].startswith("pass out/m,")


def test_diff_tries_the_documented_settings_against_a_file() -> None:
    Path("README.md").write_text("```\npython train.py --units=16\n```\n")
    assert "README.md" in finding("diff", graph_file("graph.pbtxt", 32), "infer.py")["help"]


def test_a_source_may_start_with_a_module() -> None:
    write(Path(), {"package/model.py": MODEL})
    result = CliRunner().invoke(main, ["variables", "-m package.model --units=3"])
    assert result.exit_code == 0 and "[5,6]" in result.stdout
