"""The examples in each rule's manual page do what the page says."""

import re

import pytest
from click.testing import CliRunner

import tflint_ckpt
from tflint_ckpt.cli import main
from tflint_ckpt.rules import all_rules, breaks_lock, trace_disagrees

STATIC_RULES = [
    rule for rule in all_rules() if rule not in (trace_disagrees.RULE, breaks_lock.RULE)
]


def findings(rule, heading, root, monkeypatch, **options):
    example = re.search(rf"## {heading}\n.*?```python\n(.*?)```", rule.manual, re.S)[1]
    (root / "model.py").write_text(example)
    monkeypatch.chdir(root)
    report = tflint_ckpt.check(["model.py"], **options)
    return [d for d in report.diagnostics if d.code == rule.code]


@pytest.mark.parametrize("rule", STATIC_RULES, ids=lambda rule: rule.name)
def test_example_fires_and_remedy_does_not(rule, tmp_path, monkeypatch):
    assert len(findings(rule, "Example", tmp_path, monkeypatch)) == 1
    assert findings(rule, "Use instead", tmp_path, monkeypatch) == []


def test_example_that_needs_a_lock(tmp_path, monkeypatch):
    assert findings(breaks_lock.RULE, "Use instead", tmp_path, monkeypatch) == []
    CliRunner().invoke(main, ["lock"])
    assert len(findings(breaks_lock.RULE, "Example", tmp_path, monkeypatch)) == 1
    assert findings(breaks_lock.RULE, "Use instead", tmp_path, monkeypatch) == []


@pytest.mark.tensorflow("newest")
def test_example_that_needs_a_trace(tf_python, tmp_path, monkeypatch):
    rule, options = trace_disagrees.RULE, {"trace": True, "python": tf_python.python}
    (found,) = findings(rule, "Example", tmp_path, monkeypatch, **options)
    assert found.keys == ("bias",)
    assert findings(rule, "Use instead", tmp_path, monkeypatch, **options) == []
