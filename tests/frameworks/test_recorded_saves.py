"""The predicted saves against the files that the programs in `recordings/saves` really wrote."""

import json
from functools import cache
from pathlib import Path

import pytest
from graphs import interpret, sizes
from recordings.record_saves import SAVES, VERSIONS, programs_for

from tflint_ckpt.core.events import Save
from tflint_ckpt.core.text import may_equal


@cache
def recorded(path: Path, version: str) -> dict[str, list]:
    return json.loads(path.with_suffix(f".{version}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("path", "version", "name", "source"),
    [
        pytest.param(path, version, name, source, id=f"{path.stem}-{version}-{name}")
        for path in sorted(SAVES.glob("*.py"))
        for version in VERSIONS
        for name, source in programs_for(path, version).items()
    ],
)
def test_saves_match_tensorflow(path: Path, version: str, name: str, source: str) -> None:
    outcome = interpret(source, version=VERSIONS[version])
    assert (outcome.stopped, outcome.gaps) == (None, [])
    saves = [event for event in outcome.rt.record.events if isinstance(event, Save)]
    rows = recorded(path, version)[name]
    assert rows
    for file in sorted({row[0] for row in rows}):
        writers = [save for save in saves if may_equal(save.path, file)]
        assert writers, f"nothing writes {file}"
        variables = writers[-1].inventory.variables
        found = sorted([file, v.key, sizes(v.shape), v.dtype] for v in variables)
        assert found == [row for row in rows if row[0] == file]
        assert [v.key for v in variables if not v.certain] == []
