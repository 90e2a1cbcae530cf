"""Loops over the results of a graph are cut short, and loops that describe a model are not."""

from graphs import interpret

from tflint_ckpt.core.events import Restore

PREAMBLE = "import tensorflow as tf\nsession = tf.Session()\nx = tf.constant(1.0)\n"


def test_a_long_loop_over_the_results_of_a_batch_is_summarized() -> None:
    source = "for batch in unknown:\n session.run(x)\n scores = [[] for label in range(4000)]"
    assert interpret(PREAMBLE + source).rt.steps < 4000


def test_a_long_loop_outside_a_batch_is_followed() -> None:
    source = "session.run(x)\nfor _ in range(2):\n result = len([n for n in range(4000)])"
    assert interpret(PREAMBLE + source).result.plain() == 4000


def test_slims_evaluation_loop_restores_whatever_its_other_arguments() -> None:
    source = """
weight = tf.get_variable("weight", [2])
tf.contrib.slim.evaluation.evaluation_loop("", "model", "logs", num_evals=3, eval_op=weight)
"""
    assert interpret(PREAMBLE + source).rt.findings.transfers == [Restore]
