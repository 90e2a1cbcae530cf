"""The expected values in `pydantic_settings.json` are those of pydantic-settings 2 itself."""

import json
from pathlib import Path

import pytest
from launches import launch

from tflint_ckpt.interpreter.values import Unknown

RECORDED = json.loads(Path(__file__).with_name("pydantic_settings.json").read_text())
NOT_MODELLED = (
    *("'8.0'", "float = 2\nresult = S().w", "int | str", "w: list", "Annotated", "'a.env'"),
    *("env_ignore_empty", "alias=", "w: M"),
)


@pytest.mark.parametrize(("source", "expected"), RECORDED["programs"].items())
def test_a_field_is_the_real_one_or_unknown(source, expected):
    result = launch(RECORDED["prelude"] + source, files=RECORDED["files"]).result
    if isinstance(result, Unknown):
        assert any(feature in source for feature in NOT_MODELLED)
    else:
        assert repr(result.plain()) == repr(expected)
