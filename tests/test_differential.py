"""A quick sample of the differential benchmark, and proof that its measure sees each fault."""

from dataclasses import replace
from itertools import islice

import pytest

from benchmarks.differential.batch import Figures, trials
from benchmarks.differential.compare import Kind, compare, predict
from benchmarks.differential.oracle import Truth
from benchmarks.differential.program import Program, Script
from benchmarks.differential.styles import STYLES, programs

SCRIPT = """
import tensorflow as tf
tf.get_variable("w", [{}])
tf.train.Saver().{}(tf.Session(), "out/model")
"""
TRUTH = Truth(saved={"w": ([3], "float32")})


@pytest.mark.tensorflow("1.15")
def test_tf1_programs_agree_with_tensorflow(tf_python) -> None:
    figures = Figures()
    for trial in trials(tf_python.python, "tf1", seed=1, count=15):
        wrong = [each for each in trial.disagreements if each.kind.is_wrong]
        assert wrong == [], trial.program.original.source
        figures.add(trial)
    assert 0 < figures.failed < figures.programs == 15
    assert figures.meets_target, str(figures)


@pytest.mark.parametrize("style", STYLES)
def test_a_seed_fixes_the_programs(style: str) -> None:
    first, again, other = (list(islice(programs(style, seed), 20)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("restored", "truth", "expected"),
    [
        (3, TRUTH, set()),
        (4, replace(TRUTH, failure="raised"), set()),
        (3, Truth(), {Kind.WRONG_KEY}),
        (3, Truth(TRUTH.saved | {"b": ([], "int32")}), {Kind.MISSED_KEY, Kind.UNKNOWN_SHAPE}),
        (3, Truth({"w": ([4], "float32")}), {Kind.WRONG_DIMENSION}),
        (3, Truth({"w": ([3], "float64")}), {Kind.WRONG_DTYPE}),
        (4, TRUTH, {Kind.FALSE_ERROR}),
        (3, replace(TRUTH, failure="raised"), {Kind.FALSE_PASS}),
        ("int(input())", replace(TRUTH, failure="raised"), {Kind.MISS}),
        ("int(input())", TRUTH, {Kind.UNVERIFIED}),
    ],
)
def test_the_measure(tmp_path, restored: int | str, truth: Truth, expected: set[Kind]) -> None:
    original, twin = SCRIPT.format(3, "save"), SCRIPT.format(restored, "restore")
    Program(Script(original), Script(twin), mutation="width").write(tmp_path)
    assert {kind for kind, _ in compare(predict(tmp_path), truth)} == expected
