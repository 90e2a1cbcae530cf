"""The model against what each release of TensorFlow 2 did with `recordings/releases/changes.py`."""

import json

import pytest
from graphs import interpret, sizes
from recordings.record import programs
from recordings.record_releases import OUTCOMES, PROGRAMS, numbers

import tflint_ckpt
from tflint_ckpt.core.diagnostic import Severity, Status
from tflint_ckpt.core.events import Save
from tflint_ckpt.core.text import may_equal

SOURCES = programs(PROGRAMS)
RECORDED = json.loads(OUTCOMES.read_text(encoding="utf-8"))


def cases(*, raises):
    """The releases on either side of each change."""
    for name in SOURCES:
        for group in RECORDED[name]:
            releases, outcome = group["releases"], group["outcome"]
            if outcome["raises"] is raises:
                for release in dict.fromkeys((releases[0], releases[-1])):
                    yield pytest.param(name, release, outcome["saved"], id=f"{name}-{release}")


@pytest.fixture
def check(tmp_path, monkeypatch):
    def check(name, release):
        (tmp_path / "main.py").write_text(SOURCES[name], encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        tensorflow, _, keras = release.partition(" keras ")
        return tflint_ckpt.check(
            ".", runs=["main.py"], tensorflow_version=tensorflow, keras_version=keras or None
        )

    return check


@pytest.mark.parametrize(("name", "release", "rows"), list(cases(raises=False)))
def test_a_program_that_runs_saves_what_is_predicted(name, release, rows, check):
    report = check(name, release)
    assert [d.message for d in report.diagnostics if d.severity is Severity.ERROR] == []

    events = interpret(SOURCES[name], None, *numbers(release)).rt.record.events
    for file in {row[0] for row in rows}:
        *_, save = (e for e in events if isinstance(e, Save) and may_equal(e.path, file))
        real = {key: (shape, dtype) for path, key, shape, dtype in rows if path == file}
        # Which of a variable's paths is its key depends on the release, and changes no restore.
        found = {
            next((key for key in (v.key, *v.aliases) if key in real), v.key): (
                sizes(v.shape),
                v.dtype,
            )
            for v in save.inventory.variables
        }
        assert found == real


@pytest.mark.parametrize(("name", "release", "rows"), list(cases(raises=True)))
def test_a_program_that_raises_is_not_verified(name, release, rows, check):
    report = check(name, release)
    assert any(d.severity is Severity.ERROR for d in report.diagnostics) or (
        report.restores and all(r.status is not Status.VERIFIED for r in report.restores)
    )
