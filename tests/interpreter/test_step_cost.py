"""Work that a step leaves undone, and what has to hold all the same."""

import sys
from collections import Counter
from functools import reduce

import pytest
from snippets import interpret

from tflint_ckpt.core.text import HOLE, common_text
from tflint_ckpt.interpreter.heap import Cell, Heap, Readings, watching
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, join, join_all


def calls_of(action):
    """How often each Python function is entered, by its name."""
    counts = Counter()

    def count(frame, event, _):
        counts[frame.f_code.co_name] += event == "call"

    outer = sys.getprofile()
    sys.setprofile(count)
    try:
        action()
    finally:
        sys.setprofile(outer)
    return counts


@pytest.mark.parametrize(
    ("statement", "most"),
    [("x = 2 * x % 7", 62), ("if x == 3: pass", 50), ("y = [x, 2][0]", 62)],
)
def test_a_plain_statement_takes_few_calls(statement, most):
    def total(times):
        source = f"x = 1\nfor _ in range({times}):\n {statement}\nresult = x"
        return calls_of(lambda: interpret(source)).total()

    total(1)
    assert total(41) - total(1) <= 40 * most


def test_an_operand_without_an_identity_spares_the_walk_of_the_others():
    class Large(Value):
        def essence(self, rt):
            pytest.fail("it is walked")

    assert identify(None, Large(), Unknown()) is None


@pytest.mark.parametrize("last", [Const("z"), NONE])
def test_a_join_of_many_unlike_constants_only_looks_for_none_among_the_rest(last):
    constants = [*(Const(str(number)) for number in range(1000)), last]
    assert calls_of(lambda: join_all(constants))["_fits"] < 20
    joined = join_all(constants)
    assert (joined.pattern, joined.exists) == (HOLE, last is not NONE)


def test_many_unknown_values_are_joined_at_once_as_they_would_be_by_pairs():
    texts = [Unknown(pattern=f"run-{number}{HOLE}.h5", exists=True) for number in range(100)]
    assert calls_of(lambda: join_all(texts))["join"] == 0
    assert vars(join_all(texts)) == vars(reduce(join, texts))
    texts += Unknown(library="sonnet"), Unknown(library="haiku")
    assert vars(join_all(texts)) == vars(reduce(join, texts))


@pytest.mark.parametrize(
    ("a", "b", "common"),
    [
        ("ab", "abc", "ab*"),
        ("abc", "ab", "ab*"),
        ("a*x.h5", "a*y.h5", "a*.h5"),
        ("*", "a", "*"),
        ("", "a", "*"),
    ],
)
def test_two_texts_keep_their_common_ends(a, b, common):
    a, b, common = (text.replace("*", HOLE) for text in (a, b, common))
    assert common_text(a, b) == common


def test_a_watched_read_sees_a_write_that_needs_no_undoing():
    heap = Heap()
    cell = Cell(1, max)
    with watching() as reads:
        cell.get()
    readings = Readings(reads)
    assert readings.hold()
    cell.set(heap, 2)
    assert not readings.hold()


def test_calls_share_no_default_that_can_change():
    signature = Signature.parse("axes=[] rate=0.5")
    first, second = signature.bind((), {}), signature.bind((), {})
    assert first["axes"] is not second["axes"]
    assert first["rate"] is second["rate"]
