"""The examples in each rule's manual page do what the page says."""

import re

import pytest

import tflint_ckpt
from tflint_ckpt.rules import all_rules


def findings(rule, heading, root, monkeypatch):
    example = re.search(rf"## {heading}\n.*?```python\n(.*?)```", rule.manual, re.S)[1]
    (root / "model.py").write_text(example)
    monkeypatch.chdir(root)
    return [d for d in tflint_ckpt.check(["model.py"]).diagnostics if d.code == rule.code]


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.name)
def test_example_fires_and_remedy_does_not(rule, tmp_path, monkeypatch):
    assert len(findings(rule, "Example", tmp_path, monkeypatch)) == 1
    assert findings(rule, "Use instead", tmp_path, monkeypatch) == []
