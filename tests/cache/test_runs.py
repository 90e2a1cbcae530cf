import os
import pickle
from pathlib import Path
from unittest.mock import patch

import pytest
from starts import PROJECT, TRAIN, start
from trees import write

from tflint_ckpt.analysis import runner
from tflint_ckpt.cache.pickling import decode, encode
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.location import Location
from tflint_ckpt.discovery.files import DiskFiles


@pytest.mark.parametrize(
    ("edit", "scripts"),
    [
        ({"other.py": "x = 1"}, set()),
        ({"other_train.py": TRAIN.replace("out/", "else/") + "x = 1"}, {"other_train.py"}),
        ({"config.json": '{"units": 3}'}, {"infer.py", "other_train.py", "train.py"}),
    ],
)
def test_an_edit_redoes_only_the_runs_that_read_the_file(
    project: Path, edit: dict[str, str], scripts: set[str]
) -> None:
    write(project, {**PROJECT, "other.py": "", "other_train.py": TRAIN.replace("out/", "else/")})
    start()
    write(project, edit)
    with patch.object(runner, "interpret", wraps=runner.interpret) as interpret:
        outcome = start()
    assert {call.args[1].script for call in interpret.call_args_list} == scripts
    assert outcome == start("--no-cache")


def test_data_comes_back_the_same() -> None:
    value = {Location("a.py"): (Role.SLOT, ..., range(3), 1j, frozenset({b""}))}
    assert decode(encode(value) or b"") == value


@pytest.mark.parametrize("value", [os.getcwd, print, Path, DiskFiles, encode])
def test_nothing_but_data_is_read(value: object) -> None:
    assert decode(pickle.dumps([value])) is None


def test_what_is_not_data_is_not_written() -> None:
    assert encode([lambda: None]) is None
