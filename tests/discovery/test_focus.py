from dataclasses import replace
from pathlib import Path

import pytest
from trees import write

from tflint_ckpt import Diagnostic, Location, Related, Severity
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.focus import Focus
from tflint_ckpt.discovery.opening import open_project

HAZARD = Diagnostic(
    code="CKP103",
    rule="config-dependent-shape",
    severity=Severity.WARNING,
    message="",
    location=Location("src/flags.py"),
    related=(Related(Location("model.py"), ""),),
)
FAILURE = replace(HAZARD, inputs=frozenset({"config.json"}))


@pytest.mark.parametrize(
    ("path", "exclude", "shown"),
    [
        (".", [], [HAZARD, FAILURE]),
        ("src", [], [HAZARD, FAILURE]),
        ("model.py", [], [HAZARD, FAILURE]),
        ("config.json", [], [FAILURE]),
        ("tflint-ckpt.toml", [], [FAILURE]),
        ("src2", [], []),
        (".", ["src"], [FAILURE]),
        ("config.json", ["*.json"], []),
    ],
)
def test_shown(tmp_path: Path, path: str, exclude: list[str], shown: list[Diagnostic]) -> None:
    names = ["src/flags.py", "src2/a.py", "model.py", "config.json", "tflint-ckpt.toml"]
    write(tmp_path, dict.fromkeys(names, ""))
    focus = Focus(open_project([path], Options(exclude=exclude), tmp_path))
    assert [each.inputs for each in (HAZARD, FAILURE) if focus.shows(each)] == [
        each.inputs for each in shown
    ]
