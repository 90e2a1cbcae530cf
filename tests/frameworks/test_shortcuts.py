"""What cannot matter is followed little, and nothing that matters is missed for that."""

import re
from functools import reduce

import graphs
import pytest

from tflint_ckpt.core.events import Save, Train
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.values import Const, Unknown, join, join_all

START = """
import functools
import tensorflow as tf
import elsewhere
def long():
    return sum([i * i for i in range(1000)])
def build():
    tf.Variable(0.0, name='made')
def fresh():
    net = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=[3])])
    net.compile('sgd', 'mse')
    return net
net, x = fresh(), tf.zeros([1, 3])
def train(net=net):
    long()
    net.train_on_batch(x, x)
"""
STEP = 1000


def interpret(source):
    return graphs.interpret(START + source, version=(2, 15))


def saves(outcome):
    return [event for event in outcome.rt.record.events if isinstance(event, Save)]


@pytest.mark.parametrize("walked", ["range(50)", "unknown"])
def test_nested_training_loops_do_not_multiply(walked):
    loops = "".join(f"{' ' * depth}for i{depth} in {walked}:\n" for depth in range(5))
    assert interpret(f"{loops}     train()").rt.effort < 2**5 * STEP


NESTED = """
for epoch in range(10):
    seen, count = [], 0
    for step in {walked}:
        train()
        if epoch == 7 and {test}:
            net.save_weights('late.h5')
        seen.append(step)
        count = count + 1 + 0
"""


@pytest.mark.parametrize("walked", ["range(500)", "unknown"])
@pytest.mark.parametrize("test", ["step == 99", "len(seen) == 99", "count == 99"])
def test_a_save_that_is_late_in_both_loops_is_found(walked, test):
    assert saves(interpret(NESTED.format(walked=walked, test=test)))


def test_each_model_that_a_training_loop_builds_lazily_is_certain():
    outcome = interpret("""
for units in (4, 5, 6):
    lazy = tf.keras.Sequential([tf.keras.layers.Dense(units)])
    for step in range(500):
        lazy(x)
        train()
""")
    kernels = [v for v in outcome.rt.record.made if re.fullmatch(r"dense_\d/kernel", v.key)]
    assert [(v.shape[1].size, v.certain) for v in kernels] == [(4, True), (5, True), (6, True)]


@pytest.mark.parametrize("walked", ["range({})", "[str(i) for i in range({})]"])
def test_only_a_long_series_of_equal_models_is_cut_short(walked):
    source = f"for run in {walked}:\n other = fresh(); train(other); other.save(f'{{{{run}}}}.h5')"
    few, many = (interpret(source.format(count)) for count in (5, 60))
    assert (len(saves(few)), few.gaps) == (5, [])
    assert len(saves(many)) < 6
    assert "a loop of unknown length creates variables" in many.gaps


def test_code_that_reaches_no_framework_is_hardly_speculated_in():
    outcome = interpret("""
elsewhere.register(long)
if flag('prepare', False):
    long(), long()
else:
    build()
""")
    assert outcome.rt.record.speculation_steps < 2 * limits.GLANCE_STEPS
    [decision] = outcome.rt.record.decisions
    assert sorted(map(len, decision.arms)) == [0, 1]


def test_a_callback_is_speculated_in_once():
    handing = "elsewhere.register(handler)\n"
    outcome = interpret("def handler():\n long(), tf.zeros([])\n" + handing * 5)
    assert STEP < outcome.rt.record.speculation_steps < 2 * STEP


HIDDEN = {
    "method": ("class A:\n def go(self): build()\na = A()", "a.go()"),
    "inherited": ("class A:\n def go(self): build()\nclass B(A): pass", "B().go()"),
    "initializer": ("class A:\n def __init__(self): build()", "A()"),
    "property": ("class A:\n @property\n def p(self): build()\na = A()", "a.p"),
    "table": ("table = {'a': [build]}", "table['a'][0]()"),
    "partial": ("later = functools.partial(build)", "later()"),
    "cached": ("later = functools.lru_cache(None)(build)", "later()"),
    "default": ("def later(f=build): f()", "later()"),
    "reflection": ("class A:\n def go(self): build()\na = A()", "getattr(a, 'g' + 'o')()"),
    "globals": ("", "globals()['build']()"),
    "import": ("", "import tensorflow as t; t.Variable(0.0)"),
    "generator": ("later = (build() for _ in [1])", "next(later)"),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_every_way_to_a_variable_is_speculated_in(case):
    setup, way = HIDDEN[case]
    arm = interpret(f"{setup}\nif flag('more', False):\n long(); {way}")
    assert any(any(each.arms) for each in arm.rt.record.decisions)
    handed = interpret(f"{setup}\ndef handler():\n {way}\nelsewhere.register(handler)")
    assert any("may call is not followed" in gap for gap in handed.gaps)


def described(value):
    if isinstance(value, Unknown):
        return value.pattern, value.exists, list(map(described, value.options))
    if isinstance(value, List):
        return list(map(described, value.content.items)), described(value.content.rest)
    if isinstance(value, Dict):
        return [(key.value, described(item), sure) for key, item, sure in value.entries.listing()]
    return value and value.value


@pytest.mark.parametrize(
    "make",
    [
        Const,
        lambda i: Const(f"data/{i}.wav"),
        lambda i: Const(f"data/{i}.wav" if i < 90 else "data.txt"),
        lambda i: Const("ab"[i % 2]),
        lambda i: Const(str(i) if i < 99 else None),
        lambda i: List([Const(7), *[Const(str(i))] * (1 + i % 3)]),
        lambda i: Dict.of({"same": Const(1), "other": Const(i), f"some{i % 2}": Const(2)}),
    ],
)
def test_many_values_join_as_they_do_by_pairs(make):
    values = list(map(make, range(100)))
    assert described(join_all(values)) == described(reduce(join, values))


def test_a_change_to_the_join_of_many_lists_reaches_each():
    outcome = interpret("rows = [[] for _ in range(50)]\nrows[unknown].append(1)\nresult = rows[9]")
    assert outcome.result.is_vague


TRACED = """
optimizer = tf.keras.optimizers.Adam()
@tf.function
def step(x):
    long()
    with tf.GradientTape() as tape:
        loss = net(x)
    optimizer.apply_gradients(zip(tape.gradient(loss, net.weights), net.weights))
"""


def test_a_traced_training_step_is_repeated_without_running_it():
    twice, often = (interpret(TRACED + "step(x)\n" * count).rt for count in (2, 8))
    assert often.effort - twice.effort < STEP
    trained = [event.variables for event in often.record.events if isinstance(event, Train)]
    assert len(trained) == 8 and len(set(trained)) == 1


def test_a_traced_step_runs_again_for_another_shape():
    twice, more = (interpret(TRACED + "step(x)\n" * 2 + end).rt for end in ("", "step(x[:0])"))
    assert more.effort - twice.effort > STEP
