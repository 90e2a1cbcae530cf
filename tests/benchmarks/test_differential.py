"""A quick sample of the differential benchmark, and proof that its measure sees each fault."""

from dataclasses import replace
from itertools import islice

import pytest

from benchmarks.differential.batch import Figures, trials
from benchmarks.differential.compare import Kind, compare, predict
from benchmarks.differential.oracle import Truth, start
from benchmarks.differential.program import LAYER_MARK, RESTORE_MARK, Program, Script
from benchmarks.differential.styles import programs

SCRIPT = """
import tensorflow as tf
tf.get_variable("w", [{}])
tf.train.Saver().{}(tf.Session(), "out/model")
"""
PAIR = f"""
import keras
parts = dict(
    mean=keras.layers.Dense(2),  {LAYER_MARK}mean
    spread=keras.layers.Dense(2),  {LAYER_MARK}spread
    wide=keras.layers.Dense(3),
)
model = keras.Sequential([keras.Input((2,)), *(parts[name] for name in [{{}}])])
{{}}
"""
TRUTH = Truth(saved={"w": ([3], "float32")})


def test_programs_agree_with_tensorflow(tf_python, tmp_path) -> None:
    figures = Figures()
    with start(tf_python.python, tmp_path) as tensorflow:
        for trial in trials(tensorflow, seed=1, count=15):
            wrong = [each for each in trial.disagreements if each.kind.is_wrong]
            assert wrong == [], trial.program.original.source
            figures.add(trial)
    assert 0 < figures.failed < figures.programs == 15
    assert figures.meets_target, str(figures)


def test_equal_identities_hide_no_difference(tf_python, tmp_path) -> None:
    figures = Figures()
    with start(tf_python.python, tmp_path) as tensorflow:
        for trial in trials(tensorflow, seed=1, count=10, with_unknowns=True):
            wrong = [each for each in trial.disagreements if each.kind.is_wrong]
            assert wrong == [], trial.program.twin.source
            figures.add(trial)
    assert figures.failed and figures.equal_verified, str(figures)


@pytest.mark.tensorflow("2.15", "newest")
def test_the_oracle_sees_silent_failures(tf_python, tmp_path) -> None:
    def program(*names: str) -> Program:
        original = PAIR.format("'mean', 'spread'", "model.save_weights('out/m.weights.h5')")
        load = f"model.load_weights('out/m.weights.h5', skip_mismatch=True)  {RESTORE_MARK}"
        twin = PAIR.format(", ".join(map(repr, names)), load)
        return Program(Script(original), Script(twin), "order", "out/m.weights.h5")

    with start(tf_python.python, tmp_path) as tensorflow:
        same, swapped, left, broken = (
            tensorflow.truth(program("mean", "spread")),
            tensorflow.truth(program("spread", "mean")),
            tensorflow.truth(program("mean", "wide")),
            tensorflow.truth(program("absent")),
        )
    assert same.failure is None
    assert same.saved["layers/dense_1/vars/0"] == [[2, 2], "float32"]
    assert swapped.silent and swapped.failure.startswith("swapped")
    assert left.silent and left.failure.startswith("left")
    assert broken.invalid.startswith("KeyError")
    # The process has ended, so this can only come from the disk.
    assert tensorflow.truth(program("spread", "mean")) == swapped


@pytest.mark.parametrize("version", [(1, 15), (2, 15), (2, 16)])
@pytest.mark.parametrize("with_unknowns", [False, True])
def test_a_seed_fixes_the_programs(version: tuple[int, int], with_unknowns: bool) -> None:
    drawn = (programs(seed, version, with_unknowns=with_unknowns) for seed in (1, 1, 2))
    first, again, other = (list(islice(each, 20)) for each in drawn)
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
def test_the_measure(restored: int | str, truth: Truth, expected: set[Kind]) -> None:
    original, twin = SCRIPT.format(3, "save"), SCRIPT.format(restored, "restore")
    program = Program(Script(original), Script(twin), mutation="width")
    assert {kind for kind, _ in compare(predict(program), truth)} == expected
