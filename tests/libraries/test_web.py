"""The expected values in `web.json` are those of FastAPI 0.170 and Flask 3.1 themselves."""

import json
from pathlib import Path

import pytest
from snippets import MemoryFiles, run_main

from tflint_ckpt.frameworks.library import LIBRARY

RECORDED = json.loads(Path(__file__).with_name("web.json").read_text())
# Only a handler that does something to a model is followed.
PRELUDE = "import tensorflow as tf\n" + RECORDED["prelude"].replace(
    'result.append("view")', 'tf.Variable(0, name="-".join([*result, "view"]))'
)


@pytest.mark.parametrize(("source", "expected"), RECORDED["programs"].items())
def test_what_runs_before_a_handler(source, expected):
    files = MemoryFiles({"main.py": f"{PRELUDE}{source}\nimport uvicorn\nuvicorn.run(app)"})
    outcome = run_main(files, library=LIBRARY)
    names = [variable.key for variable in outcome.rt.record.made]
    assert names == ["-".join(expected[: expected.index("view") + 1])]
