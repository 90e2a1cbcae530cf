"""Which of a project's files are its tests."""

import re

from tflint_ckpt.discovery.sources import Sources

_FRAMEWORK = re.compile(
    rb"\bTestCase\b|^(import|from) pytest\b|\b(tf\.test|absltest|unittest)\.main\(", re.M
)
_FOLDER = re.compile(r"(^|/)(tests?|unit_?tests?)/")
_NAME = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_TEST_FUNCTION = re.compile(rb"^\s*def test_\w", re.M)
_ASSERTION = re.compile(rb"^\s*assert\b|\.assert\w+\(", re.M)
_PROGRAM = re.compile(rb"__main__|\bargv\b|\bparse_args\(")


def is_test(sources: Sources, path: str) -> bool:
    """A name does not suffice, since `test_model.py` mostly evaluates a model on test data."""
    code = sources.code(path)
    if _FRAMEWORK.search(code):
        return True
    if not _TEST_FUNCTION.search(code) or _PROGRAM.search(code):
        return False
    return bool(_FOLDER.search(path) or (_NAME.search(path) and _ASSERTION.search(code)))
