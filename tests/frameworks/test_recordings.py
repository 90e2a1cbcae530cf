"""The models against what real TensorFlow did with the programs in `recordings/programs`."""

import json
from functools import cache
from pathlib import Path

import pytest
from graphs import interpret, sizes
from recordings.record import programs

from tflint_ckpt.frameworks.base.collections import GLOBAL
from tflint_ckpt.frameworks.base.graph import default_graph

RECORDINGS = Path(__file__).parents[1] / "recordings"


@cache
def recorded(file: str) -> dict[str, list]:
    return json.loads((RECORDINGS / f"{file}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("file", "name", "source"),
    [
        pytest.param(path.stem, name, source, id=f"{path.stem}-{name}")
        for path in sorted((RECORDINGS / "programs").glob("*.py"))
        for name, source in programs(path).items()
    ],
)
def test_variables_match_tensorflow(file: str, name: str, source: str) -> None:
    outcome = interpret(source)
    assert (outcome.stopped, outcome.gaps) == (None, [])
    variables = [member.record for member in default_graph(outcome.rt).collection(GLOBAL)]
    found = [[v.key, sizes(v.shape), v.dtype] for v in variables]
    assert sorted(found, key=str) == sorted(recorded(file)[name], key=str)
    assert [v.key for v in variables if not v.certain] == []
