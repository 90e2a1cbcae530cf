"""The benchmark of `--against`, run on a scratch history."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from repositories import commit, git

from benchmarks.history.__main__ import main

TRAIN = 'import tensorflow as tf\ntf.get_variable("w", [{}])\ntf.train.Saver().save(None, "{}")\n'


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in (TRAIN.format(3, "a"), TRAIN.format(3, "a") + "x = 1\n", TRAIN.format(4, "a")):
        commit({"train.py": text, "requirements.txt": "tensorflow==1.15.5"})
    Path("train.py").write_text("# Not committed.\n")


def test_each_commit_is_held_against_its_parent(clone):
    result = CliRunner().invoke(main, [".", "HEAD~2..HEAD"])
    assert "\n  train.py:2 error CKP301 " in result.output
    assert result.output.splitlines()[-1] == (
        "CKP301 error: 1, checkpoints broken: 1, checkpoints held: 1, commits: 2, "
        "commits with findings: 1"
    )
    assert git("diff", "--name-only").split() == ["train.py"]


@pytest.mark.parametrize(("span", "cause"), [("nowhere", "nowhere"), ("HEAD..HEAD", "no commit")])
def test_a_range_without_commits_is_refused(clone, span, cause):
    result = CliRunner().invoke(main, [".", span])
    assert result.exit_code == 2 and cause in result.output
