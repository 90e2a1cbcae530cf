"""The scripts of action.yml, run as GitHub's runner would run them."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from repositories import commit, git
from trees import write

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
MODEL = 'import tensorflow as tf\ntf.get_variable("w", [{}])\n'
SCRIPT = 'import tensorflow as tf\nimport model\ntf.train.Saver().{}(tf.Session(), "out/m")\n'
FOLDER = "-m $(touch ran) `x` ##[error]"
PROJECT = {
    f"{FOLDER}/model.py": MODEL.format(3),
    f"{FOLDER}/train.py": SCRIPT.format("save"),
    f"{FOLDER}/infer.py": SCRIPT.format("restore"),
    f"{FOLDER}/tflint-ckpt.toml": 'against = "origin/absent..."\n',
    "pip.conf": "[global]\nno-index = true\n",
    **{
        f"{name}.py": "open(__file__ + '.ran', 'w')\n"
        for name in ("tflint_ckpt", "sitecustomize", "pip", "venv", "click", "hatchling")
    },
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """What the install step makes, from the packages that the tests run with."""
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    write(packages, {"ours.pth": f"{ROOT}\n{sysconfig.get_path('purelib')}\n"})
    return folder / "bin/python"


@pytest.fixture
def job(tmp_path):
    base = commit(PROJECT, tmp_path / "origin")
    commit({f"{FOLDER}/model.py": MODEL.format(4)}, tmp_path / "origin")
    work, temp = tmp_path / "work", tmp_path / "temp"
    git("clone", "--depth=1", (tmp_path / "origin").as_uri(), work)

    def run(step, context, event=None):
        write(temp, {"event": json.dumps(event or {}), "output": "", "summary": "", "script": ""})
        (temp / "script").write_text(STEPS[step]["run"])
        env = {
            **os.environ,
            "PYTHONPATH": str(work),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(temp),
            "GITHUB_EVENT_NAME": "push",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_EVENT_PATH": str(temp / "event"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
        }
        for name, value in STEPS[step]["env"].items():
            env[name] = re.sub(r"\$\{\{ (\S+).*", lambda m: str(context.get(m[1], "")), value)
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", temp / "script"]
        done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True)
        assert not done.stderr or (step, done.returncode) == ("install", 0), done.stderr
        assert not git("status", "--porcelain", "--ignored", cwd=work)
        obeyed = re.sub(r"(?ms)^::stop-commands::(\w+)$.*^::\1::\n", "", done.stdout)
        return SimpleNamespace(
            code=done.returncode,
            commands=obeyed.splitlines(),
            outputs=dict(line.split("=", 1) for line in (temp / "output").read_text().splitlines()),
            summary=(temp / "summary").read_text(),
        )

    def check(python, event=None, **inputs):
        context = {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
        return run("check", {"steps.install.outputs.python": python, **context}, event)

    return SimpleNamespace(run=run, check=check, base=base, temp=temp)


def test_a_break_is_annotated_and_summarized(job, installed):
    done = job.check(installed, {"before": job.base}, paths=f"\r\n{FOLDER}\r\n")
    (annotation,) = done.commands
    assert done.code == 1 and annotation.startswith("::error title=CKP301")
    assert f"file={FOLDER}/model.py,line=2," in annotation
    assert json.loads(Path(done.outputs.pop("json")).read_bytes())["against"]
    counts = {"errors": "1", "warnings": "0", "verified": "1", "failed": "0", "unverified": "0"}
    assert done.outputs == {**counts, "base": job.base}
    assert done.outputs.keys() | {"json"} == ACTION["outputs"].keys()
    for part in ("error[CKP301]", "- **verified** ", f"Against `{job.base[:7]}`: 1 broken"):
        assert part in done.summary


def test_a_folder_more_options_and_no_failing(job, installed):
    sarif = job.temp / "a $HOME;b.sarif"
    inputs = {"against": "HEAD^", "args": f"--run train.py\n--report 'sarif={sarif}'"}
    done = job.check(installed, working_directory=FOLDER, fail_on="never", **inputs)
    assert (done.code, done.outputs["errors"]) == (0, "1")
    assert f"file={FOLDER}/model.py," in done.commands[0] and "CKP301" in sarif.read_text()


def test_a_first_push_is_checked_by_itself(job, installed):
    done = job.check(installed, {"before": "0" * 40}, paths=FOLDER)
    assert (done.code, done.outputs["base"], done.outputs["verified"]) == (0, "", "1")
    assert "No earlier commit was compared" in done.summary and "Against" not in done.summary
    assert not json.loads(Path(done.outputs["json"]).read_bytes()).get("against")


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"working_directory": "a\n::warning::b"}, "is not a folder"),
        ({"against": "--upload-pack=touch ran"}, "is not one revision"),
        ({"against": "$(touch ran)"}, "neither the clone nor origin has"),
        ({"args": "--against main"}, "the input 'against'"),
        ({"args": "'open"}, "No closing quotation"),
        ({"against": "HEAD", "fail_on": "x\n::warning::b"}, "--fail-on"),
    ],
)
def test_a_bad_input_is_one_error(job, installed, inputs, cause):
    done = job.check(installed, **inputs)
    (error,) = done.commands
    assert done.code == 2 and error.startswith("::error ") and cause in error
    assert cause in done.summary and not done.outputs


@pytest.mark.skipif(
    not os.environ.get("TFLINT_CKPT_TEST_INSTALL"),
    reason="it downloads packages; set TFLINT_CKPT_TEST_INSTALL=1",
)
def test_it_installs_itself(job):
    context = {"steps.python.outputs.python-path": sys.executable, "github.action_path": ROOT}
    python = Path(job.run("install", context).outputs["python"])
    assert job.temp in python.parents
    assert job.check(python, {"before": job.base}, paths=FOLDER).outputs["errors"] == "1"


def test_it_fits_the_schema():
    schema = "--builtin-schema=vendor.github-actions"
    command = [sys.executable, "-m", "check_jsonschema", schema, ROOT / "action.yml"]
    subprocess.run(command, check=True)


@pytest.mark.parametrize("step", ["install", "check"])
def test_no_input_is_pasted_into_a_script(step):
    assert "${{" not in STEPS[step]["run"]


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
@pytest.mark.parametrize("step", ["install", "check"])
def test_a_script_passes_shellcheck(step):
    script = f"#!/bin/bash\nset -e\n{STEPS[step]['run']}"
    subprocess.run(["shellcheck", "-"], input=script, text=True, check=True)
