"""A sample of the conversion benchmark, the guide's recipe, and proof that a fault is seen."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.conversions.figures import meets_target
from benchmarks.conversions.releases import Releases
from benchmarks.conversions.rows import Case, Conversion, cases
from benchmarks.conversions.source import program
from benchmarks.conversions.trials import Outcome, Trial, saved, trials
from tflint_ckpt.cli import main

GUIDE = Path(__file__).parents[2] / "docs" / "guide.md"
SAMPLE = ["keras2-03", "tf1-02", "refactored-01", "whole-06"]


@pytest.fixture(scope="module")
def releases(tf_pythons):
    with Releases(tf_pythons) as started:
        yield started


@pytest.mark.parametrize("name", SAMPLE)
def test_a_converted_model_gives_the_old_outputs(name, releases, tmp_path):
    (case,) = cases(seed=0, count=50, only=name)
    found = [(each.outcome, each.reason) for each in trials(case, tmp_path, releases)]
    assert found == [(Outcome.RIGHT, "")] * len(case.conversions)


def test_the_recipe_in_the_guide(releases, tmp_path, monkeypatch):
    recipe = GUIDE.read_text(encoding="utf-8").partition("## Moving from Keras 2 to Keras 3")[2]
    script, command = re.findall(r"^```\w+\n(.*?)^```", recipe, re.M | re.S)[:2]
    build = program(script[script.index("model =") : script.index("model.load_weights")], "2.15")
    old = Conversion("prefix", "ckpt", "model.save_weights({})", script, "")
    assert saved(Case("old", "2.15", "newest", build, [old], (8,)), tmp_path, releases) == {}

    project = tmp_path / "project"
    shutil.copytree(tmp_path / "old" / "saved", project / "saved")
    (project / "load.py").write_text(script, encoding="utf-8")
    monkeypatch.chdir(project)
    result = CliRunner().invoke(main, shlex.split(command)[1:])
    assert result.exit_code == 0, result.output
    assert releases.ask("newest", project, expected=str(tmp_path / "old" / "expected.npz")) == {}


def test_exchanged_weights_are_wrong(releases, tmp_path):
    (case,) = cases(seed=0, count=50, only="keras2-03")
    first = case.conversions[0]
    exchange = (
        "a, b = model.layers[2].signal.bias, model.layers[2].gate.bias\n"
        "kept = a.numpy()\na.assign(b)\nb.assign(kept)\n"
    )
    spoiled = replace(case, conversions=[first._replace(load=first.load + exchange)])
    (trial,) = trials(spoiled, tmp_path, releases)
    assert trial.outcome is Outcome.WRONG
    assert trial.reason.startswith("other outputs")


def test_a_seed_fixes_the_models():
    first, again, other = (list(cases(seed, 5)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("right", "other", "expected"),
    [(9, Outcome.REFUSED, True), (8, Outcome.REFUSED, False), (99, Outcome.WRONG, False)],
)
def test_the_target(right, other, expected):
    outcomes = [Outcome.RIGHT] * right + [other]
    assert meets_target([Trial("tf1-00", "weights", each) for each in outcomes]) is expected
