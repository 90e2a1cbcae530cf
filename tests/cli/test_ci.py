"""The formats for CI, baselines, and the documented jobs."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

DOCS = (Path(__file__).parents[2] / "docs/ci.md").read_text()
KEY = "::error::a\nb\r<c>\x1b[31m%0A,{0}[x](1)##[y]"
FOLDER = "a b,é%"
HOSTILE = {
    f"{FOLDER}/train.py": """
        import tensorflow as tf
        w = tf.Variable(0.0)
        tf.train.Saver().save(tf.Session(), "out/model")
    """,
    f"{FOLDER}/infer.py": f"""
        import tensorflow as tf
        tf.train.Saver({{{KEY!r}: tf.get_variable("w", [])}}).restore(tf.Session(), "out/model")
    """,
    ".git/HEAD": "",
}
OLD = """
    import tensorflow as tf
    first = tf.Variable(tf.zeros([3]))
    second = tf.Variable(tf.zeros([3]))
"""
BASELINE = ("--baseline", "accepted.json")


def run(*args):
    return CliRunner().invoke(main, args)


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def hostile(monkeypatch):
    write(Path(), HOSTILE)
    monkeypatch.chdir(FOLDER)
    return lambda *options: run("--run=train.py", "--run=infer.py", *options)


def test_sarif_has_help_related_locations_and_fixes(hostile):
    (log,) = json.loads(hostile("--format=sarif").stdout)["runs"]
    failure, hazard = log["results"]
    assert (
        "## Why it matters" in log["tool"]["driver"]["rules"][failure["ruleIndex"]]["help"]["text"]
    )
    assert failure["properties"]["keys"] == [KEY] and failure["relatedLocations"]
    assert r"{{0}}\[x\](1)" in failure["message"]["text"]
    (change,) = hazard["fixes"][0]["artifactChanges"]
    assert unquote(change["artifactLocation"]["uri"]) == f"{FOLDER}/train.py"
    assert change["replacements"] == [
        {
            "deletedRegion": {"startLine": 2, "startColumn": 20, "endLine": 2, "endColumn": 20},
            "insertedContent": {"text": ', name="Variable"'},
        }
    ]


def test_sarif_is_valid(hostile):
    assert hostile("--format=sarif", "--output-file=reports/ours.sarif").exit_code == 1
    command = [tool("sarif"), "validate", "reports/ours.sarif", "--output", "verdict.sarif"]
    subprocess.run(command, check=True, capture_output=True)
    (verdict,) = json.loads(Path("verdict.sarif").read_bytes())["runs"]
    assert [each for each in verdict["results"] if each.get("level") == "error"] == []


def test_github_gets_one_command_for_each_finding(hostile):
    failure, hazard = hostile("--format=github").stdout.splitlines()
    _, head, message = failure.split("::", 2)
    properties = dict(pair.split("=") for pair in head.removeprefix("error ").split(","))
    assert unquote(properties["file"]) == f"{FOLDER}/infer.py" and properties["line"] == "2"
    assert KEY.encode("unicode_escape").decode() in unquote(message)
    assert hazard.startswith("::warning title=CKP101 unnamed-variable,")


def test_gitlab_has_the_required_fields(hostile):
    failure, hazard = json.loads(hostile("--format=gitlab").stdout)
    assert (failure["check_name"], failure["severity"]) == ("CKP201", "critical")
    assert failure["location"] == {"path": f"{FOLDER}/infer.py", "lines": {"begin": 2, "end": 2}}
    assert failure["description"].isprintable() and failure["fingerprint"] != hazard["fingerprint"]


@pytest.mark.parametrize("options", [["--format=text"], ["--format=concise"], ["--verbose"]])
def test_a_log_holds_no_command_and_no_escape(hostile, options):
    output = hostile(*options).output
    assert "CKP201" in output and not re.search(r"^\s*::|##\[|[\r\x1b]", output, re.M)


def test_the_workflow_passes_actionlint():
    Path("ci.yml").write_text(re.search(r"```yaml\n(name:.*?)```", DOCS, re.S)[1])
    subprocess.run([tool("actionlint"), "ci.yml"], check=True)


def test_the_job_fits_gitlabs_schema():
    Path("ci.yml").write_text(re.search(r"```yaml\n(tflint-ckpt:.*?)```", DOCS, re.S)[1])
    schema = "--builtin-schema=vendor.gitlab-ci"
    subprocess.run([sys.executable, "-m", "check_jsonschema", schema, "ci.yml"], check=True)


def test_a_baseline_holds_after_code_is_inserted_above():
    write(Path(), {"model.py": OLD})
    assert run(*BASELINE, "--update-baseline").exit_code == 0
    assert run(*BASELINE).exit_code == 0
    write(
        Path(),
        {"model.py": OLD.replace("first", "\n    new = tf.Variable(tf.zeros([3]))\n    first")},
    )
    result = run(*BASELINE, "--format=concise")
    assert result.exit_code == 1 and re.findall(r":(\d+):\d+:", result.stdout) == ["3"]


def test_a_baseline_of_the_first_format_still_holds():
    accepted = ("f8653e2bea708f4f537a40fafbf97866", "aa677a52fd51a32c93d5a0439dfe937d")
    rows = [{"path": "model.py", "code": "CKP101", "fingerprint": each} for each in accepted]
    files = {"accepted.json": json.dumps({"version": 1, "findings": rows})}
    write(Path(), {**files, "model.py": OLD, "tflint-ckpt.toml": 'baseline = "accepted.json"'})
    assert run().exit_code == 0


def test_updating_keeps_what_was_not_checked():
    write(Path(), {"a.py": OLD, "b.py": OLD})
    run(*BASELINE, "--update-baseline")
    write(Path(), {"a.py": ""})
    run("a.py", *BASELINE, "--update-baseline")
    rows = json.loads(Path("accepted.json").read_text())["findings"]
    assert [row["path"] for row in rows] == ["b.py", "b.py"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2}', "newer"),
        ("<<<<<<< a\n=======\n>>>>>>> b", "merge conflicts"),
        ('{"version": 1, "findings": [3]}', "damaged"),
        ("[]", "not a baseline"),
    ],
)
@pytest.mark.parametrize("options", [(), ("--update-baseline",)])
def test_a_bad_baseline_is_refused_and_left(text, cause, options):
    write(Path(), {"model.py": OLD, "accepted.json": text})
    result = run(*BASELINE, *options)
    assert result.exit_code == 2 and cause in result.stderr
    assert Path("accepted.json").read_text() == text


def test_a_missing_baseline_is_refused():
    assert "--update-baseline creates it" in run(*BASELINE).stderr


def test_statistics(hostile):
    assert hostile("--statistics").stdout == "1  CKP101  unnamed-variable\n1  CKP201  missing-key\n"


def test_verbose_shows_runs_and_pairs(hostile):
    result = hostile("--verbose", "--format=json")
    assert json.loads(result.stdout) and "run `infer.py`" in result.stderr
    assert "failed: paired with `train.py`, which writes that path" in result.stderr


@pytest.mark.parametrize(
    ("word", "offer"), [("l", "plain,lock"), ("--fo", "plain,--format"), ("sr", "file,sr")]
)
def test_shell_completion(word, offer):
    words = {"COMP_WORDS": f"tflint-ckpt {word}", "COMP_CWORD": "1"}
    environment = {"_TFLINT_CKPT_COMPLETE": "bash_complete", **words}
    result = CliRunner().invoke(main, prog_name="tflint-ckpt", env=environment)
    assert result.stdout.split() == [offer]
