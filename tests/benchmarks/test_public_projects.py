"""The benchmark on public projects, run on a scratch repository."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from trees import write

from benchmarks.projects.__main__ import main
from benchmarks.projects.clones import LIST, entries

BUNDLE = Path(__file__).parents[1] / "checkpoints/fixtures/tf1/bundle"
FILES = {
    "infer.py": """
        import tensorflow as tf

        tf.get_variable("table", [5, 2])
        tf.get_variable("z/kernel", [4, 2])
        tf.train.Saver().restore(tf.Session(), "out/model.ckpt-7")
        """,
    "click.py": "raise SystemExit('the project was imported')",
}


@pytest.fixture
def scratch(tmp_path: Path) -> Path:
    clone = write(tmp_path / "me+model", FILES)
    shutil.copytree(BUNDLE, clone / "out")
    git = ["git", "-C", str(clone), "-c", "user.name=me", "-c", "user.email=me@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    # Only the commit counts.
    (clone / "infer.py").unlink()
    rows = f"repository,commit,held_out\nme/model,{commit},no\nme/secret,{commit},yes\n"
    return write(tmp_path, {"list.csv": rows})


def benchmark(folder: Path, *options: str) -> Result:
    paths = [f"--clones={folder}", f"--projects={folder}/list.csv", f"--keep={folder}/kept"]
    return CliRunner().invoke(main, [*paths, *options])


def test_a_committed_checkpoint_is_the_truth(scratch: Path) -> None:
    result = benchmark(scratch)
    assert result.exit_code == 0, result.output
    assert "| me/model | 1 | 0 | 1/1 | 0/0 | 0/0 | 2/2 | 1/2 | 1 |" in result.stdout
    assert "With a verdict: 1 of 1\n" in result.stdout
    assert "Median warnings: 0\n" in result.stdout
    kept = json.loads((scratch / "kept/me+model.json").read_text(encoding="utf-8"))
    assert [diagnostic["code"] for diagnostic in kept["report"]["diagnostics"]] == ["CKP202"]
    assert [score["wrong"] for score in kept["inventories"]["scores"]] == [["z/kernel"]]


def test_a_timeout_counts_as_a_crash(scratch: Path) -> None:
    result = benchmark(scratch, "--timeout=0.001")
    assert result.exit_code == 1
    assert "Crashes: 1\n- me/model: no result within 0.001 seconds" in result.stdout


@pytest.mark.parametrize(
    ("option", "complaint"),
    [("--held-out", "no clone named me+secret"), ("--only=secret", "no project is selected")],
)
def test_held_out_projects_are_taken_only_on_request(
    scratch: Path, option: str, complaint: str
) -> None:
    result = benchmark(scratch, option)
    assert result.exit_code == 2
    assert complaint in result.stderr


def test_the_list_pins_commits_and_holds_out_twenty() -> None:
    listed = entries(LIST)
    assert all(re.fullmatch("[0-9a-f]{40}", entry.commit) for entry in listed)
    assert sum(entry.held_out for entry in listed) == 20
