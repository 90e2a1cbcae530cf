"""Reusing runs, sharing them among workers, and bounding them. None of it may change a result."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.analysis import runner
from tflint_ckpt.analysis.analysis import analyse
from tflint_ckpt.cli import main
from tflint_ckpt.commands.check import check
from tflint_ckpt.commands.check.findings import new_findings, report_of
from tflint_ckpt.discovery import sources
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.interpreter import limits

MODEL = """\
import argparse, json
import tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--units", type=int, default={units})
parser.add_argument("--deep", action="store_true")
args = parser.parse_args()
tf.Variable(tf.zeros([args.units, json.load(open("sizes.json"))["width"]]))
if args.deep:
    tf.get_variable("extra", [1])  # noqa: CKP999
def unused(config):
    return tf.get_variable("other", [config.size])
"""
SAVE = "import model, tensorflow as tf\ntf.train.Saver().save(tf.Session(), '{task}/m')\n"
LOAD = """
import model, broken, tensorflow as tf
tf.get_variable("head", [1])
tf.train.Saver().restore(tf.Session(), '{task}/m')
"""
FILES = {"sizes.json": '{"width": 3}'} | {
    f"{task}/{name}": text
    for units, task in enumerate("abc", 2)
    for name, text in {
        "model.py": MODEL.format(units=units),
        "train.py": SAVE.format(task=task),
        "infer.py": LOAD.format(task=task),
        "broken.py": "def (" if task == "c" else "",
    }.items()
}
ON_CORES = """
import os, sys
from tflint_ckpt.cli import main
from tflint_ckpt.analysis import runner, workers
workers.WORTH_FORKING = 0
os.sched_getaffinity = lambda process: range(int(sys.argv[1]))
interpret = runner.interpret
def counted(*args, **kwargs):
    if os.getpid() == parent:
        print("interpreted", file=sys.stderr)
    return interpret(*args, **kwargs)
runner.interpret, parent = counted, os.getpid()
main(["--no-cache", "--format=json"])
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES))
    return tmp_path


@pytest.fixture
def interpreted(monkeypatch):
    scripts, interpret = set(), runner.interpret

    def noted(environment, command, *args, **kwargs):
        scripts.add(command.script)
        return interpret(environment, command, *args, **kwargs)

    monkeypatch.setattr(runner, "interpret", noted)
    return scripts


@pytest.mark.parametrize(
    ("path", "text", "affected"),
    [
        ("a/infer.py", SAVE.format(task="a"), {"a/infer.py"}),
        ("b/model.py", MODEL.format(units=9), {"b/train.py", "b/infer.py"}),
        ("b/model.py", MODEL.format(units=3).replace("CKP999", "CKP998") + "\n# End\n", set()),
        ("b/model.py", "# Start\n" + MODEL.format(units=3), {"b/train.py", "b/infer.py"}),
        ("a/train.py", SAVE.format(task="#a"), {"a/train.py"}),
        ("c/broken.py", "", {"c/infer.py"}),
        ("sizes.json", '{"width": 4}', {p for p in FILES if p.endswith(("train.py", "infer.py"))}),
    ],
)
def test_an_edit_repeats_only_the_runs_that_read_it(root, interpreted, path, text, affected):
    project = open_project()
    cache = analyse(project).cache
    interpreted.clear()
    analysis = analyse(project.edited({path: text.encode()}), cache)
    report = report_of(analysis, new_findings(analysis))
    assert interpreted == affected
    write(root, {path: text})
    assert report == check([open_project()]).report


def test_a_file_may_be_dropped_and_parsed_again(root, monkeypatch):
    expected = check([open_project()]).report
    monkeypatch.setattr(sources, "_PARSED_LINES", 0)
    project = open_project()
    assert check([project]).report == expected
    assert len(project.sources.parsed) < len(project.source_paths)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_the_output_depends_on_neither_workers_nor_the_hash_seed(root):
    alone, shared = (
        subprocess.run(
            [sys.executable, "-c", ON_CORES, cores],
            env=os.environ | {"PYTHONHASHSEED": cores},
            capture_output=True,
            text=True,
        )
        for cores in ("1", "3")
    )
    codes = {each["code"] for each in json.loads(alone.stdout)["diagnostics"]}
    assert {"CKP001", "CKP101", "CKP201"} <= codes
    assert shared.stdout == alone.stdout
    assert set(shared.stderr.split()) == {"interpreted"}
    assert len(shared.stderr) < len(alone.stderr) / 2


def test_a_discovered_run_has_a_smaller_budget_than_a_named_one(tmp_path, monkeypatch):
    script = """
import tensorflow as tf
for n in range(600):
    tf.get_variable(f"v{n}", [1])
saver, session = tf.train.Saver(), tf.Session()
saver.save(session, "m")
saver.restore(session, "m")
"""
    monkeypatch.chdir(write(tmp_path, {"main.py": script}))
    monkeypatch.setattr(limits, "RUN_EFFORT", 1000)
    monkeypatch.setattr(limits, "LEAST_EFFORT", 1000)
    (run,) = analyse(open_project()).runs
    assert "budget" in run.stopped.message
    result = CliRunner().invoke(main, ["--run=main.py", "--format=json"])
    assert [each["status"] for each in json.loads(result.stdout)["restores"]] == ["verified"]


def test_a_flag_that_only_names_the_checkpoint_is_no_mode(tmp_path, monkeypatch):
    script = """
import argparse, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--loss", default="a", choices=["a", "b"])
parser.add_argument("--export", action="store_true")
args = parser.parse_args()
tf.get_variable("w", [1])
saver, session = tf.train.Saver(), tf.Session()
state = tf.train.get_checkpoint_state("runs/" + args.loss)
if state and state.model_checkpoint_path:
    saver.restore(session, state.model_checkpoint_path)
if args.export:
    saver.save(session, "exported")
"""
    monkeypatch.chdir(write(tmp_path, {"main.py": script}))
    tried, interpret = set(), runner.interpret

    def noted(environment, command, overrides, *args, **kwargs):
        tried.update(overrides or ())
        return interpret(environment, command, overrides, *args, **kwargs)

    monkeypatch.setattr(runner, "interpret", noted)
    assert "--loss" in {origin.name for origin in analyse(open_project()).runs[0].selectors}
    assert tried == {"--export"}
