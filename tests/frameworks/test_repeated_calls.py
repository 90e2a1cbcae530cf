"""A call that is skipped leaves the run as running it would."""

from functools import partial

import graphs
import pytest

from tflint_ckpt.core.events import Restore, Transfer
from tflint_ckpt.frameworks.keras import repeated_calls
from tflint_ckpt.frameworks.objects.transfer import DeferredRestore
from tflint_ckpt.frameworks.objects.walks import Walk
from tflint_ckpt.interpreter import limits

interpret = partial(graphs.interpret, version=(2, 15))

NET = """
import random
import numpy as np
import tensorflow as tf
import elsewhere
Dense = tf.keras.layers.Dense
COPIES, options, kept = 1, {{'copies': 1}}, []
class Net(tf.keras.Model):
    copies = 1
    def __init__(self):
        super().__init__()
        self.first, self.second, self.stack = Dense(2), Dense(2), [Dense(2)]
        self.calls = 0
    def call(self, x, training=False):
        {body}
def measure(y):
    tf.Variable(tf.zeros([y.shape[0], y.shape[-1]]))
def reached(y, layer):
    gradient = tf.GradientTape().gradient(y, layer.kernel)
    tf.Variable(tf.zeros([1 if gradient is None else 2]))
net, before, x, held = Net(), Dense(3), tf.zeros([1, 3]), 0.0
net(x), net(x), net(x), net(x)
{then}
"""
PLAIN = "return self.first(x)"


def copied(count):
    return f"return tf.concat([self.first(x)] * {count}, 1)"


CASES = {
    "same": (PLAIN, "measure(net(x))"),
    "shape": (PLAIN, "measure(net(tf.zeros([5, 3])))"),
    "array": (PLAIN, "for n in 4, 4, 5: measure(net(np.zeros([n, 3])))"),
    "global": (copied("COPIES"), "COPIES = 3; measure(net(x))"),
    "entry": (copied("options['copies']"), "options['copies'] = 3; measure(net(x))"),
    "new entry": (copied("len(options)"), "options['more'] = 1; measure(net(x))"),
    "attribute": (copied("self.copies"), "net.copies = 3; measure(net(x))"),
    "class": (copied("self.copies"), "Net.copies = 3; measure(net(x))"),
    "training": (copied("(3 if training else 1)"), "measure(net(x, training=True))"),
    "replaced": (PLAIN, "net.first = Dense(7); measure(net(x))"),
    "appended": ("return self.stack[-1](x)", "net.stack.append(Dense(7)); measure(net(x))"),
    "counter": (f"self.calls += 1; {copied('self.calls')}", "measure(net(x))"),
    "log": (f"kept.append(x); {PLAIN}", "tf.Variable(tf.zeros([len(kept)]))"),
    "creates": ("return Dense(2)(x)", "measure(net(x))"),
    "gap": (f"elsewhere.Layer()(x); {PLAIN}", "measure(net(x))"),
    "other path": (copied("COPIES"), "if random.random(): COPIES = 3; net(x)\nmeasure(net(x))"),
    "new input": (PLAIN, "reached(net(before(x)), before)"),
    "old input": (PLAIN, "net(before(x)); reached(net(x), before)"),
    "weights": (
        "self.second(x); " + PLAIN,
        "reached(net(x), net.first); reached(net(x), net.second)",
    ),
    "stopped": ("return tf.stop_gradient(x) + 1", "reached(net(before(x)), before)"),
    "global input": (
        "return held + x",
        "held = before(x); net(held); reached(net(tf.zeros([1, 3])), before)",
    ),
    "own result": ("return [self.first(x)]", "net(x).append(x); measure(net(x)[-1])"),
    "held result": ("return kept", "net(x).append(x); tf.Variable(tf.zeros([len(kept)]))"),
    "restored": (
        PLAIN,
        "tf.train.Checkpoint(net=net).restore('a'); net(x); net.save_weights('b'); net(x)",
    ),
    "raises": (
        f"random.choice([]).missing(); {PLAIN}",
        "for _ in 1, 2:\n    n = 1\n    try: net(x)\n"
        "    except ValueError: n = 2\ntf.Variable(tf.zeros([n]))",
    ),
}


def seen(outcome):
    record = outcome.rt.record
    return (
        [(v.key, v.shape, v.certain) for v in record.made],
        [(gap.location, gap.message) for gap in record.gaps],
        [(type(event), getattr(event, "variables", None)) for event in record.events],
        outcome.rt.steps,
    )


@pytest.mark.parametrize("case", CASES)
def test_skipping_hides_nothing(case, monkeypatch):
    body, then = CASES[case]
    source = NET.format(body=body, then=then)
    skipping = interpret(source)
    monkeypatch.setattr(repeated_calls, "call", lambda rt, layer, args, kwargs, run: run())
    assert seen(skipping) == seen(interpret(source))


def test_further_calls_take_no_effort():
    def effort(calls):
        body = "return self.stack[0](self.second(self.first(x)))"
        return interpret(NET.format(body=body, then="net(x)\n" * calls)).rt.effort

    assert effort(20) - effort(0) <= 20 * 2


def test_a_model_that_is_built_after_its_restore_is_not_walked_for_each_layer(monkeypatch):
    walks, fill = [], DeferredRestore.fill
    monkeypatch.setattr(DeferredRestore, "fill", lambda *args: walks.append(1) or fill(*args))
    then = "net = Net(); net.stack = [Dense(2) for _ in range(30)]\n"
    then += "tf.train.Checkpoint(net=net).restore('a'); net(x)"
    outcome = interpret(NET.format(body="return [layer(x) for layer in self.stack]", then=then))
    assert len(outcome.rt.record.events[0].inventory.variables) >= 60
    assert len(walks) <= 3


# Summaries, which stand in once a run has taken some effort

ADDING = "return tf.keras.layers.add([self.first(x), self.second(x)])"
ROUGH_CASES = CASES | {
    "automatic names": (ADDING, "net(x); tf.Variable(0., name=tf.keras.layers.Add().name)"),
    "names on one path": (
        ADDING,
        "if random.random(): net(x)\nnet(x); tf.Variable(0., name=tf.keras.layers.Add().name)",
    ),
    "gap of another path": (
        f"if training: elsewhere.build(x, tf)\n        {PLAIN}",
        "if random.random(): net(x, training=True)\n"
        "else: net(x, training=True); tf.train.Checkpoint(net=net).save('a')",
    ),
    "two results": (
        "return self.first(x), {'a': self.second(x)}",
        "a, b = net(x); reached(a, net.second); reached(b['a'], net.second)",
    ),
    "uncertain gradient": (
        "return self.first(x) if random.random() else self.second(x)",
        "reached(net(x), net.first); reached(net(before(x)), before)",
    ),
    "joined inputs": (
        "return (x[0] if random.random() else x[1]) if isinstance(x, list) else x",
        "y = before(x); net([y + 1, y + 2]); reached(net([x + 1, x + 2]), before)",
    ),
    "slots": (
        "self.second(x); " + PLAIN,
        "weights = net.trainable_variables; found = tf.GradientTape().gradient(net(x), weights)\n"
        "tf.keras.optimizers.legacy.Adam().apply_gradients(zip(found, weights))",
    ),
    "inner layer": (
        "self.calls += 1; return self.stack[0](x)",
        "net.stack = [tf.keras.Sequential([Dense(4)])]; net(x); net(x); measure(net(x))\n"
        "net.stack[0].add(Dense(5)); measure(net(x))",
    ),
}


def findings(outcome):
    variables, gaps, events, _ = seen(outcome)
    transfers = [event for event in outcome.rt.record.events if isinstance(event, Transfer)]
    return variables, gaps, events, [event.inventory.gaps for event in transfers]


@pytest.mark.parametrize("case", ROUGH_CASES)
def test_a_summary_hides_nothing(case, monkeypatch):
    body, then = ROUGH_CASES[case]
    source = NET.format(body=body, then=then)
    monkeypatch.setattr(limits, "EXACT_EFFORT", 0)
    summarizing = interpret(source)
    monkeypatch.setattr(repeated_calls, "call", lambda rt, layer, args, kwargs, run: run())
    assert findings(summarizing) == findings(interpret(source))


@pytest.mark.parametrize(
    "body",
    [
        ADDING,
        "return tf.nn.relu(self.first(x)) + self.second(x)",
        "a, b = self.first(x), self.second(x); return a if tf.reduce_sum(x) > 0 else b",
    ],
)
def test_summarized_calls_take_little_effort(body, monkeypatch):
    def effort(calls):
        return interpret(NET.format(body=body, then="net(x)\n" * calls)).rt.effort

    monkeypatch.setattr(limits, "EXACT_EFFORT", 0)
    assert effort(20) - effort(0) <= 20 * 3


def test_variables_elsewhere_do_not_spoil_the_summary_of_a_call_with_a_gap(monkeypatch):
    def effort(call):
        body = "elsewhere.build(x, tf); return self.stack[0](self.second(self.first(x)))"
        return interpret(NET.format(body=body, then=f"tf.Variable(0.); {call}\n" * 20)).rt.effort

    monkeypatch.setattr(limits, "EXACT_EFFORT", 0)
    assert effort("net(x)") - effort("pass") <= 20 * 3


def test_effort_counts_the_layers_of_a_model_without_code():
    def effort(layers):
        then = f"deep = tf.keras.Sequential([before] * {layers}); deep(x)"
        return interpret(NET.format(body=PLAIN, then=then)).rt.effort

    assert effort(50) - effort(10) >= 40 * limits.LAYER_EFFORT


def test_a_summary_gives_no_size_the_identity_of_another_input(monkeypatch):
    monkeypatch.setattr(limits, "EXACT_EFFORT", 0)
    then = "import os\nfor name in 'aab':\n"
    then += "    measure(net(tf.zeros([1, int(os.environ[name])])))"
    made = interpret(NET.format(body="return x * 2", then=then)).rt.record.made
    first, again, other = (variable.shape[1].identity for variable in made[-3:])
    assert first is not None and again == first and other != first


# Deferred restores

RESTORES = "root = tf.train.Checkpoint(net=net)\nfor name in 'abcd': root.restore(name)\n"


def test_restores_share_one_walk_while_nothing_under_their_root_changes(monkeypatch):
    walks, begin = [], Walk.__init__
    monkeypatch.setattr(Walk, "__init__", lambda *args: walks.append(1) or begin(*args))
    interpret(NET.format(body=PLAIN, then=RESTORES + "Dense(2)(x)\n" * 10))
    assert len(walks) == 1


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("net.second(x)", "net/second/kernel"),
        ("net.stack.append(Dense(2)); net.stack[1](x)", "net/stack/1/kernel"),
        ("root.late = before; before(x)", "late/kernel"),
        ("made = Dense(2); made(x); net.first.held = made", "net/first/held/kernel"),
    ],
)
def test_a_shared_walk_misses_no_later_variable(change, key):
    outcome = interpret(NET.format(body=PLAIN, then=f"{RESTORES}Dense(2)(x)\n{change}"))
    restores = [event for event in outcome.rt.record.events if isinstance(event, Restore)]
    assert len(restores) == 4
    for restore in restores:
        assert any(variable.key.startswith(key) for variable in restore.inventory.variables)
