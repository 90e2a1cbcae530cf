"""The formats for CI, and the documented jobs."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote

import pytest
import yaml
from click.testing import CliRunner
from markdown_it import MarkdownIt
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main
from tflint_ckpt.report.markdown import markdown

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs/ci.md").read_text()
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
    assert failure["message"]["text"].endswith("see: [saved here](2)")
    assert log["originalUriBaseIds"] == {"SRCROOT": {"uri": f"{Path.cwd().parent.as_uri()}/"}}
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
    # SARIF2005 asks for the tool's home page.
    assert {each["ruleId"] for each in verdict["results"]} <= {"SARIF2005"}


def test_sarif_names_cells_and_files_outside_the_repository(monkeypatch):
    cells = [{"cell_type": "code", "source": dedent(HOSTILE[f"{FOLDER}/train.py"]).strip()}]
    files = {"infer.py": HOSTILE[f"{FOLDER}/infer.py"], "top/.git/HEAD": ""}
    write(Path(), {**files, "top/train.ipynb": json.dumps({"cells": cells})})
    outside = Path("infer.py").resolve().as_uri()
    monkeypatch.chdir("top")
    result = run("--run=train.ipynb", "--run=../infer.py", "--select=CKP2", "--format=sarif")
    (failure,) = json.loads(result.stdout)["runs"][0]["results"]
    assert failure["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": outside}
    assert failure["relatedLocations"][-1]["message"]["text"] == "cell 1, line 3: saved here"


def test_gitlab_tells_twin_projects_apart():
    project = {"tflint-ckpt.toml": "", "train.py": HOSTILE[f"{FOLDER}/train.py"]}
    write(Path(), {".git/HEAD": ""})
    (a,), (b,) = (
        json.loads(run(str(write(Path(name), project)), "--format=gitlab").stdout) for name in "ab"
    )
    assert a["location"]["path"] == "a/train.py" and a["fingerprint"] != b["fingerprint"]


def test_github_is_given_the_true_name_of_a_file():
    write(Path(), {"a\u3000b.py": HOSTILE[f"{FOLDER}/train.py"]})
    assert "file=a\u3000b.py," in run("--format=github").stdout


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


@pytest.mark.parametrize(
    "options", [["--format=text"], ["--format=concise"], ["--format=markdown"], ["--verbose"]]
)
def test_a_log_holds_no_command_and_no_escape(hostile, options):
    output = hostile(*options).output
    assert "CKP201" in output and not re.search(r"^\s*::|##\[|[\r\x1b]", output, re.M)


def test_markdown_keeps_users_text_in_code():
    name = "`<img src=x>``` @EVIL [a](b) |\n# EVIL.py"
    files = {name: HOSTILE[f"{FOLDER}/infer.py"].replace("<c>", "\\n```\\n<b>EVIL")}
    write(Path(), {**files, "train.py": HOSTILE[f"{FOLDER}/train.py"]})
    blocks = MarkdownIt().parse(run("--format=markdown").stdout)
    tokens = [token for block in blocks for token in block.children or [block]]
    assert {each.type for each in tokens if "EVIL" in each.content} == {"fence", "code_inline"}
    assert not [each for each in tokens if each.type.startswith(("html", "link", "image"))]


def test_markdown_fits_a_job_summary_and_keeps_the_errors(hostile):
    report = tflint_ckpt.check(runs=["train.py", "infer.py"])
    error, warning = report.diagnostics
    warnings = [replace(warning, message="語" * 1000)] * 500
    page = markdown(replace(report, diagnostics=(*warnings, error)), lambda *_: [])
    assert len(page.encode()) < 2**20 and "more did not fit" in page
    assert "error[CKP201]" in page and "- **failed**" in page


def test_each_report_is_what_its_format_prints(hostile):
    formats = ("sarif", "json", "markdown")
    result = hostile("--format=concise", *(f"--report={each}=../a={each}" for each in formats))
    assert result.exit_code == 1 and result.stdout == hostile("--format=concise").stdout
    for each in formats:
        assert Path(f"../a={each}").read_text("utf-8") == hostile(f"--format={each}").stdout


@pytest.mark.parametrize("report", ["json", "json=", "html=a"])
def test_a_report_needs_a_format_and_a_file(report):
    result = run("--report", report)
    assert result.exit_code == 2 and "takes FORMAT=FILE" in result.stderr


def test_the_workflow_passes_actionlint():
    """As a local action, so that its inputs are checked too."""
    workflow = re.search(r"```yaml\n(name: checkpoints\n.*?)```", DOCS, re.S)[1]
    files = {".git/HEAD": "", "action.yml": (ROOT / "action.yml").read_bytes()}
    for uses in ("OWNER/tflint-ckpt@COMMIT", "./"):
        text = workflow.replace("OWNER/tflint-ckpt@COMMIT", uses)
        write(Path(), {**files, ".github/workflows/ci.yml": text})
        subprocess.run([tool("actionlint")], check=True)


def test_the_actions_inputs_and_outputs_are_documented():
    action = yaml.safe_load((ROOT / "action.yml").read_bytes())
    assert all(f"`{name}`" in DOCS for name in (*action["inputs"], *action["outputs"]))


def test_the_job_fits_gitlabs_schema():
    Path("ci.yml").write_text(re.search(r"```yaml\n(tflint-ckpt:.*?)```", DOCS, re.S)[1])
    schema = "--builtin-schema=vendor.gitlab-ci"
    subprocess.run([sys.executable, "-m", "check_jsonschema", schema, "ci.yml"], check=True)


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
