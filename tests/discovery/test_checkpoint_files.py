"""Whether what the user typed names a file or a run."""

import shutil
from pathlib import Path

import pytest

from tflint_ckpt.discovery.checkpoint_files import is_file_source

MODEL = Path(__file__).parents[1] / "checkpoints" / "fixtures" / "keras3" / "model.keras"


@pytest.mark.parametrize(
    "name", ["a -m b/model.keras", "run.sh old/model.keras", "train.py-best.keras", "a=1 b.keras"]
)
def test_a_checkpoint_may_have_a_name_that_reads_like_a_command(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert not is_file_source(name)
    Path(name).parent.mkdir(exist_ok=True)
    shutil.copy(MODEL, name)
    assert is_file_source(name) and is_file_source(str(tmp_path / name))


def test_a_script_that_saves_under_its_own_name_stays_a_run(tmp_path):
    for name in ("train.py", "train.py.index"):
        (tmp_path / name).touch()
    assert not is_file_source(str(tmp_path / "train.py"))
