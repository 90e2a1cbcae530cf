"""Seeded random damage never causes an internal error."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
from mutations import garbled, mutated
from trees import write

import tflint_ckpt
from tflint_ckpt import syntax
from tflint_ckpt.restore.errors.log import parse_log

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

TESTS = Path(__file__).parents[1]
LOG = """\
Traceback (most recent call last):
  File "infer.py", line 30, in <module>
NotFoundError: Key a/kernel not found in checkpoint
Assign requires shapes of both tensors to match. lhs shape= [1,48] rhs shape= [1,80]
ValueError: Layer count mismatch when loading weights from file. Model expected 3 layers, found 2
"""


def sources() -> list[str]:
    """The Python files among the small programs of other tests."""
    found = []
    for path in sorted([*TESTS.glob("rules/programs/*.txt"), *TESTS.glob("interpreter/*/*.txt")]):
        for part in re.split(r"^(?:##|---) .*\n", path.read_text("utf-8"), flags=re.M):
            with suppress(SyntaxError):
                found += [part] if "(" in part and ast.parse(part).body else []
    return found


def test_garbled_source_is_lowered_or_refused() -> None:
    chance, corpus, lowered = Random(1), sources(), 0
    for _ in range(500):
        text = garbled(chance.choice(corpus), chance)
        try:
            module = syntax.parse("main.py", text.encode())
        except syntax.UnreadableSource as refusal:
            assert refusal.message and refusal.location.line >= 1
        else:
            lowered += 1
            with suppress(SyntaxError):
                assert len(module.body) == len(ast.parse(text).body), text
    assert lowered > 25


def test_a_garbled_log_is_parsed() -> None:
    chance = Random(2)
    logs = [parse_log(garbled(LOG, chance)) for _ in range(300)]
    assert sum(bool(log.complaints) for log in logs) > 250


def test_a_mutated_program_is_checked(tmp_path: Path) -> None:
    chance, corpus = Random(3), sources()
    for number in range(150):
        source = f"import tensorflow as tf\n{mutated(chance.choice(corpus), chance)}"
        root = write(tmp_path / str(number), {"main.py": source.encode()})
        assert tflint_ckpt.check(root, no_cache=True).files_checked == 1, source


@pytest.mark.parametrize("base", ["tf.keras.Model", "tf.keras.models.Model"])
def test_a_method_called_through_its_class_takes_any_receiver(tmp_path: Path, base: str) -> None:
    source = f"""
        import tensorflow as tf

        class Net({base}):
            def __init__(self, units):
                super().__init__()
                self.w = tf.Variable(tf.zeros([units]))

        {base}.save_weights(Net(2), "model")
        {base}.load_weights(Net(3), "model")
        {base}.to_json(input())
    """
    root = write(tmp_path, {"main.py": source})
    found = tflint_ckpt.check(root, select="CKP2", tensorflow_version="2.15").diagnostics
    assert [each.code for each in found] == ["CKP202"]


def test_a_mode_may_have_any_default(tmp_path: Path) -> None:
    source = """
        import argparse
        import tensorflow.compat.v1 as tf

        parser = argparse.ArgumentParser()
        parser.add_argument("--mode", default={"a": 1})
        tf.get_variable("w", [1])
        if parser.parse_args().mode == "train":
            tf.train.Saver().save(tf.Session(), "model")
        else:
            tf.train.Saver().restore(tf.Session(), "model")
    """
    report = tflint_ckpt.check(write(tmp_path, {"main.py": source}))
    assert {restore.status.value for restore in report.restores} == {"verified"}
