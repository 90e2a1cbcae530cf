"""Quick samples of the benchmarks for `lock` and the fixes, and proof that they see a fault."""

from collections import Counter

import pytest

from benchmarks.differential.oracle import start
from benchmarks.differential.program import Program, Script
from benchmarks.differential.upkeep.batch import outcomes
from benchmarks.differential.upkeep.fixing import restore, save
from benchmarks.differential.upkeep.locking import locked
from benchmarks.differential.upkeep.outcomes import Kind

PAIR = """
import numpy as np
import tensorflow as tf
{}
{}
saver = tf.train.Saver()
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    saver.save(session, "out/model")
"""


def pair(line, names):
    return Script(PAIR.format(*map(line.format, names)))


def measured(promise, tf_python, count, folder):
    found = list(outcomes(promise, tf_python.python, 1, count, folder))
    assert [each for each in found if each.kind.is_wrong] == []
    return Counter(each.kind for each in found if each.kind.counts)


@pytest.mark.tensorflow("1.15")
@pytest.mark.parametrize(("promise", "count"), [("fix", 3), ("unsafe-fixes", 1)])
def test_values_survive_a_fix(tf_python, tmp_path, promise, count):
    assert measured(promise, tf_python, count, tmp_path) == {Kind.EQUAL: count}


@pytest.mark.tensorflow("1.15", "newest")
def test_the_lock_breaks_when_a_resume_does(tf_python, tmp_path):
    assert measured("lock", tf_python, 4, tmp_path).keys() == {Kind.PASSED, Kind.CAUGHT}


@pytest.mark.tensorflow("1.15")
def test_the_measure_sees_values_that_went_astray(tf_python, tmp_path):
    same, swapped, renamed = (pair('tf.Variable(0.0, name="{}")', n) for n in ("ab", "ba", "ac"))
    checkpoint = tmp_path / "model"
    with start(tf_python.python, tmp_path) as tensorflow:
        assert save(tensorflow, same, checkpoint) is None
        assert restore(tensorflow, same, checkpoint) is None
        assert restore(tensorflow, swapped, checkpoint).startswith("AssertionError")
        assert restore(tensorflow, renamed, checkpoint).startswith("NotFoundError")
        old, new = (pair("{} = tf.Variable(0.0)", names) for names in ("ab", "ba"))
        outcome = locked(tensorflow, Program(old, new, "order"), new, tmp_path / "project")
    assert outcome.kind is Kind.CAUGHT
