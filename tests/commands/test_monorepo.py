"""Several projects in one call, each under its own root and settings."""

import json
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

TF = "import tensorflow as tf\n"
SAVE = "tf.train.Saver().save(tf.Session(), 'out/model')\n"
RESTORE = "tf.train.Saver().restore(tf.Session(), 'out/model')\n"
UNNAMED = f"{TF}w = tf.Variable(tf.zeros([3]))\n{SAVE}"
KERAS = """
    from tensorflow import keras
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(2, name="head")])
    model.save_weights("weights.h5")
"""
SIZED = f"""{TF}import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--units", type=int, default=3)
tf.get_variable("w", [parser.parse_args().units])
"""
CHECKPOINT = Path(__file__).parents[1] / "checkpoints/fixtures/tf1/bundle"


def sized(size):
    return f"{TF}tf.get_variable('w', [{size}])\n"


def repository(files):
    write(Path(), {".git/HEAD": "", **files})


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def found(*arguments):
    result = run(*arguments, "--format=json")
    assert result.exit_code < 2, result.output
    return [(each["path"], each["code"]) for each in json.loads(result.stdout)["diagnostics"]]


@pytest.fixture
def versions():
    """Keras 3 refuses the file's name, and Keras 2 takes it."""
    repository(
        {
            "new/pyproject.toml": '[tool.tflint-ckpt]\ntensorflow-version = "2.18"',
            "new/train.py": KERAS,
            "old/tflint-ckpt.toml": 'tensorflow-version = "2.15"',
            "old/train.py": KERAS,
            "top.py": UNNAMED,
        }
    )


@pytest.fixture
def twins():
    repository({"a/tflint-ckpt.toml": "", "b/tflint-ckpt.toml": ""})
    repository({"a/train.py": UNNAMED, "b/train.py": UNNAMED})


def test_a_file_s_result_does_not_depend_on_the_others_in_the_call(versions):
    expected = {"new/train.py": "CKP210", "top.py": "CKP101"}
    for number in (1, 2, 3):
        for paths in combinations(["new/train.py", "old/train.py", "top.py"], number):
            assert found(*paths) == [(p, expected[p]) for p in paths if p in expected]


@pytest.mark.parametrize("paths", [["."], [".", "new", "new/train.py"], ["top.py", "old", "new"]])
def test_the_top_shows_each_finding_once(versions, paths):
    report = tflint_ckpt.check(paths)
    shown = [(each.location.path, each.code) for each in report.diagnostics]
    assert shown == found(*paths) == [("new/train.py", "CKP210"), ("top.py", "CKP101")]
    assert report.files_checked == 3
    assert "2.18 in new/, 2.15 in old/" in report.target.source


@pytest.mark.parametrize("form", ["text", "concise", "json", "sarif", "github", "gitlab"])
def test_every_format_has_one_report(twins, form):
    result = run("a/train.py", "b/train.py", f"--format={form}")
    assert result.exit_code == 1
    assert "a/train.py" in result.stdout and "b/train.py" in result.stdout
    if form in ("json", "sarif", "gitlab"):
        json.loads(result.stdout)
    if form == "text":
        assert result.stdout.count("w = tf.Variable") == 2
        assert result.stdout.count("Checked 2 files") == 1


def test_each_has_its_own_rules_and_threshold(twins):
    write(Path(), {"a/tflint-ckpt.toml": 'fail-on = "error"'})
    assert run(".").exit_code == 1
    write(Path(), {"b/tflint-ckpt.toml": 'ignore = ["CKP101"]'})
    assert found(".") == [("a/train.py", "CKP101")]
    assert (run(".").exit_code, run(".", "--fail-on=warning").exit_code) == (0, 1)


def test_the_top_s_settings_stop_at_a_nested_project_unless_they_exclude_it(twins):
    write(Path(), {"tflint-ckpt.toml": 'ignore = ["CKP101"]\nexclude = ["b/"]'})
    assert found(".") == [("a/train.py", "CKP101")]


def test_a_project_inside_a_nested_one(twins):
    write(Path(), {"a/c/tflint-ckpt.toml": 'select = ["CKP2"]', "a/c/train.py": UNNAMED})
    assert found(".") == [("a/train.py", "CKP101"), ("b/train.py", "CKP101")]


def test_damaged_settings_stop_only_a_check_of_their_project(twins):
    write(Path(), {"a/tflint-ckpt.toml": "select = [", "top.py": UNNAMED})
    assert found("top.py", "b") == [("b/train.py", "CKP101"), ("top.py", "CKP101")]
    result = run(".")
    assert result.exit_code == 2 and "not valid TOML" in result.stderr


@pytest.mark.parametrize("settings", [{}, {"a/tflint-ckpt.toml": ""}, {"tflint-ckpt.toml": ""}])
def test_a_nested_lock_guards_its_project(monkeypatch, settings):
    write(Path(), {"a/train.py": sized(3) + SAVE})
    with monkeypatch.context() as patch:
        patch.chdir("a")
        assert run("lock").exit_code == 0
    repository({"a/train.py": sized(4) + SAVE, "top.py": "", **settings})
    assert found(".") == found("a/train.py", "top.py") == [("a/train.py", "CKP301")]


def test_the_top_s_lock_guards_the_nested_runs_that_it_records():
    repository({"a/tflint-ckpt.toml": "", "a/train.py": sized(3) + SAVE})
    assert run("lock").exit_code == 0
    write(Path(), {"a/train.py": sized(4) + SAVE})
    assert found(".") == [("a/train.py", "CKP301")]


def test_a_nested_failure_is_its_project_s_to_report():
    repository({"a/train.py": sized(3) + SAVE, "a/infer.py": sized(4) + RESTORE})
    write(Path(), {"a/tflint-ckpt.toml": "", "README.md": "    python a/train.py\n"})
    assert found(".") == [("a/infer.py", "CKP202")]
    assert len(tflint_ckpt.check().restores) == 1
    write(Path(), {"a/tflint-ckpt.toml": 'ignore = ["CKP202"]'})
    assert found(".") == []


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "    python a/train.py --units=8\n"},
        {"tflint-ckpt.toml": '[runs]\nt.command="a/train.py --units=8"\ni.command="a/infer.py"'},
        {"size.py": "SIZE = 8", "a/infer.py": "from size import SIZE\n" + sized("SIZE") + RESTORE},
    ],
)
def test_the_top_reports_what_only_it_can_see(files):
    repository({"a/tflint-ckpt.toml": "", "a/train.py": SIZED + SAVE})
    write(Path(), {"a/infer.py": sized(3) + RESTORE, **files})
    assert found("a", "--select=CKP2") == []
    for paths in (["."], ["a/infer.py"], ["a/train.py", "top.txt"]):
        write(Path(), {"top.txt": ""})
        assert found(*paths, "--select=CKP2") == [("a/infer.py", "CKP202")]


@pytest.mark.parametrize("owner", [{}, {"common/tflint-ckpt.toml": ""}])
def test_a_shared_module_shows_the_failures_of_the_runs_that_read_it(owner):
    build = f"{TF}from common.net import build\n"
    net = f"{TF}def build(size):\n    tf.get_variable('w', [size])\n"
    repository({"common/net.py": net, "common/other.py": "", **owner})
    files = {"train.py": f"{build}build(3)\n{SAVE}", "infer.py": f"{build}build(4)\n{RESTORE}"}
    write(Path("a"), {"tflint-ckpt.toml": 'import-path = [".."]', **files})
    for paths in (["."], ["common/net.py"], ["common/net.py", "a/infer.py"]):
        assert found(*paths, "--select=CKP2") == [("a/infer.py", "CKP202")]
    assert found("common/other.py", "--select=CKP2") == []


def test_projects_that_share_code_are_not_paired_with_each_other():
    repository({"common.py": f"{TF}def build(size):\n    tf.get_variable('w', [size])\n"})
    for name, size in (("a", 3), ("b", 4)):
        build = f"{TF}from common import build\nbuild({size})\n"
        files = {"tflint-ckpt.toml": "", "train.py": build + SAVE, "infer.py": build + RESTORE}
        write(Path(name), files)
    assert found(".", "--select=CKP2") == []
    write(Path(), {"a/infer.py": build + RESTORE})
    assert found(".", "--select=CKP2") == [("a/infer.py", "CKP202")]


def test_each_baseline_accepts_its_own_findings(twins):
    write(Path(), {"a/tflint-ckpt.toml": 'baseline = "accepted.json"'})
    assert "b/ has no `baseline`" in run(".", "--update-baseline").stderr
    assert found(".") == [("b/train.py", "CKP101")]
    write(Path(), {"b/tflint-ckpt.toml": 'baseline = "accepted.json"'})
    assert "accepts 2 findings" in run("a/train.py", "b/train.py", "--update-baseline").stderr
    assert found(".") == found("a") == found("b") == []


def test_a_named_baseline_serves_the_project_that_holds_it(twins):
    write(Path(), {"train.py": UNNAMED})
    assert run(".", "--baseline=top.json", "--update-baseline").exit_code == 0
    assert found(".", "--baseline=top.json") == [("a/train.py", "CKP101"), ("b/train.py", "CKP101")]
    assert run("a", "b", "--baseline=a/own.json", "--update-baseline").exit_code == 0
    assert found("a", "b", "--baseline=a/own.json") == [("b/train.py", "CKP101")]
    assert "lies in none of a/, b/" in run("a", "b", "--baseline=top.json").stderr


def test_one_read_only_file_stops_the_fixes_in_every_project(twins):
    Path("b/train.py").chmod(0o444)
    result = run(".", "--fix")
    assert result.exit_code == 2 and "b/train.py is read-only" in result.stderr
    assert Path("a/train.py").read_text() == UNNAMED


def test_fixes_reach_every_project_that_selects_them(twins):
    write(Path(), {"c/tflint-ckpt.toml": 'ignore = ["CKP101"]', "c/train.py": UNNAMED})
    shutil.rmtree(".git")
    patch = run(".", "--diff")
    assert patch.exit_code == 1 and "would fix 2 findings" in patch.stderr
    subprocess.run(["git", "apply", "--check"], input=patch.stdout_bytes, check=True)
    assert run(".", "--fix").exit_code == 0
    assert ["name=" in Path(name, "train.py").read_text() for name in "abc"] == [True, True, False]


def test_a_file_that_another_project_reads_is_not_fixed():
    model = f"{TF}def build():\n    return tf.Variable(tf.zeros([3]))\n"
    use = f"{TF}from lib.model import build\nbuild()\n{SAVE}"
    repository({"lib/tflint-ckpt.toml": "", "lib/model.py": model, "train.py": use})
    write(Path(), {"lib/demo.py": use.replace("lib.", "")})
    assert "lib/model.py is not fixed" in run(".", "--unsafe-fixes").stderr
    assert Path("lib/model.py").read_text() == model
    assert found(".") == [("lib/model.py", "CKP101")]


def test_a_checkpoint_goes_to_the_projects_that_restore(twins):
    arguments = ".", "--select=CKP2", f"--checkpoint={CHECKPOINT}"
    assert run(*arguments).exit_code == 2
    write(Path(), {"b/infer.py": sized(3) + RESTORE})
    assert found(*arguments) == [("b/infer.py", "CKP201")]


@pytest.mark.parametrize(
    ("command", "option"),
    [
        *((command, "--checkpoint") for command in ("check", "why log", "lock")),
        *(("check", f"--{name}") for name in ("baseline", "stdin-filename", "output-file")),
        *(("variables a.py", f"--{name}") for name in ("tensorflow-version", "python")),
        *(("remap a b --output=c", f"--{name}") for name in ("map", "python", "output")),
    ],
)
def test_a_second_value_is_refused(command, option):
    result = run(*command.split(), option, "one", option, "two")
    assert result.exit_code == 2 and f"{option} takes one value" in result.stderr


def test_the_same_value_may_be_repeated(twins):
    assert found("a", *["--tensorflow-version=1.15"] * 2) == [("a/train.py", "CKP101")]
