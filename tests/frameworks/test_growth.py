"""Ten times the variables cost about ten times the calls, and no walk is repeated for nothing."""

import cProfile
import pstats

import pytest
from graphs import interpret

from tflint_ckpt.core.events import Save
from tflint_ckpt.frameworks.objects.construction import Construction
from tflint_ckpt.frameworks.objects.graph import ObjectGraph
from tflint_ckpt.frameworks.v1 import session

TRAINING = """
step = tf.train.AdamOptimizer().minimize(tf.reduce_sum(x))
session = tf.Session()
session.run(tf.global_variables_initializer())
session.run(step)
tf.train.Saver().save(session, "model")
"""
LAYERS = {
    "dense": "x = tf.layers.dense(x, 4)",
    "slim": "x = tf.contrib.slim.fully_connected(x, 4)",
    "scoped": "with tf.variable_scope(None, 'block'): x = x * tf.get_variable('w', [4])",
    "joined": "y = x * tf.Variable(1.0); x = x if unknown else y",
    "reentered": "with tf.variable_scope(tf.get_variable_scope()): x = tf.layers.dense(x, 4)",
}
OBJECTS = """
import tensorflow as tf
root = tf.Module()
root.weights = [tf.Variable(1.0) for _ in range(3)]
checkpoint = tf.train.Checkpoint(root=root)
checkpoint.restore("model")
"""


def graph_program(layer, count):
    start = "import tensorflow as tf\nx = tf.placeholder(tf.float32, [None, 4])\n"
    return f"{start}for _ in range({count}):\n    {layer}\n{TRAINING}"


def calls(source, **options):
    with cProfile.Profile() as profile:
        interpret(source, **options)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_a_graph_costs_in_proportion_to_its_layers(layer):
    interpret(graph_program(layer, 1))
    assert calls(graph_program(layer, 200)) < 10.5 * calls(graph_program(layer, 20))


def saved(outcome):
    return [event.inventory for event in outcome.rt.record.events if isinstance(event, Save)]


def count_calls(monkeypatch, owner, name):
    seen, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: seen.append(a) or real(*a, **k))
    return seen


def test_saves_and_restores_of_an_unchanged_object_share_one_walk(monkeypatch):
    walks = count_calls(monkeypatch, ObjectGraph, "__init__")
    interpret(OBJECTS + "checkpoint.save('model')\n" * 5, version=(2, 15))
    assert len(walks) <= 2


def test_saves_of_an_unchanged_object_look_for_unknown_parts_once(monkeypatch):
    made = count_calls(monkeypatch, Construction, "__init__")
    gap = "import sonnet\nsonnet.Linear(3)(tf.zeros([1, 2]))\n"
    saves = "checkpoint.save('model')\n" * 5
    outcome = interpret(OBJECTS + gap + saves, version=(2, 15))
    assert 0 < len(made) <= 2
    sealed = interpret(
        OBJECTS + gap + saves + f"root.head = sonnet.Linear(3)\n{saves}", version=(2, 15)
    )
    assert not saved(outcome)[-1].seals
    assert saved(sealed)[-1].seals


def test_a_session_walks_its_graph_once_for_the_same_fetches(monkeypatch):
    walks = count_calls(monkeypatch, session, "upstream")
    interpret(graph_program(LAYERS["dense"], 1))
    once = len(walks)
    interpret(graph_program(LAYERS["dense"], 1) + "session.run(step)\n" * 5)
    assert len(walks) == 2 * once


def test_a_save_sees_what_was_added_since_the_last():
    added = "checkpoint.save('a')\nroot.weights.append(tf.Variable(1.0))\ncheckpoint.save('b')\n"
    first, second = saved(interpret(OBJECTS + added, version=(2, 15)))
    assert len(second.variables) == len(first.variables) + 1


def test_variables_elsewhere_do_not_seal_a_restored_object_again(monkeypatch):
    def constructions(count):
        start = len(made)
        head = "import sonnet\nroot.head = sonnet.Linear(3)\nroot.head(tf.zeros([1, 2]))\n"
        sealed = OBJECTS.replace("checkpoint =", f"{head}checkpoint =")
        interpret(sealed + "tf.Variable(root.weights[0] * 2)\n" * count, version=(2, 15))
        return len(made) - start

    made = count_calls(monkeypatch, Construction, "__init__")
    assert constructions(20) == constructions(2) > 0
