from pathlib import Path

import pytest
from trees import write

import tflint_ckpt


def codes(root: Path, code: str, ignore: tuple[str, ...] = ()) -> list[str]:
    write(root, {"model.py": f"import tensorflow as tf\n{code}\ntf.train.Saver()\n"})
    return [diagnostic.code for diagnostic in tflint_ckpt.check(ignore=ignore).diagnostics]


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("# noqa: CKP101", []),
        ("# type: ignore # NOQA:E501,ckp101 kept for old checkpoints", []),
        ("# tflint-ckpt: ignore[unnamed-variable]", []),
        ("# tflint-ckpt: ignore[CKP101]", []),
        ("# tflint-ckpt: ignore", []),
        ("# noqa", ["CKP101"]),
        ("# noqa: E501", ["CKP101"]),
        ("# noqa: CKP101, CKP001", ["CKP002"]),
        ("# noqa: CKP101, CKP001, CKP002", []),
        ("# tflint-ckpt: ignore[unamed-variable]", ["CKP101", "CKP002"]),
        ('; s = "# noqa: CKP101"', ["CKP101"]),
    ],
)
def test_comment(tmp_path: Path, comment: str, expected: list[str]) -> None:
    assert codes(tmp_path, f"w = tf.Variable(0.0)  {comment}") == expected


def test_any_line_of_the_span_will_do(tmp_path: Path) -> None:
    assert codes(tmp_path, "w = tf.Variable(\n    0.0,  # noqa: CKP101\n)") == []


@pytest.mark.parametrize("comment", ["# noqa: CKP101", "# tflint-ckpt: ignore"])
def test_unused_unless_the_rule_is_off(tmp_path: Path, comment: str) -> None:
    assert codes(tmp_path, f"x = 1  {comment}") == ["CKP002"]
    assert codes(tmp_path, f"x = 1  {comment}", ignore=("CKP101",)) == []


def test_unused_in_a_file_without_tensorflow(tmp_path: Path) -> None:
    write(tmp_path, {"plain.py": "x = 1  # noqa: CKP101"})
    [diagnostic] = tflint_ckpt.check().diagnostics
    assert (diagnostic.code, diagnostic.location.column) == ("CKP002", 8)
