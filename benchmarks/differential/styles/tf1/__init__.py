"""Graph-mode programs that save with `tf.train.Saver`. They need TensorFlow 1.15."""

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import CHECKPOINT, RESTORE_MARK, Program, Script
from benchmarks.differential.source import ARGPARSE, indent, script
from benchmarks.differential.styles.tf1.structure import network
from tflint_ckpt.core.target import Version

HELPERS = """
slim = tf.contrib.slim


def depth(t):
    return {depth}


def weight(shape):
    return tf.Variable(tf.truncated_normal(shape, stddev=0.1))

"""
DEPTHS = ["t.get_shape().as_list()[-1]", "int(t.shape[-1])", "t.get_shape()[-1].value"]
TF_FLAGS = """
tf.flags.DEFINE_integer("width", 4, "")
tf.flags.DEFINE_integer("layers", 2, "")
tf.flags.DEFINE_boolean("extra", False, "")
FLAGS = tf.flags.FLAGS
"""
OPTIMIZERS = [
    "GradientDescentOptimizer(0.1)",
    "MomentumOptimizer(0.1, 0.9)",
    "AdamOptimizer()",
    "AdamOptimizer(name='Fast')",
    "RMSPropOptimizer(0.1)",
    "RMSPropOptimizer(0.1, centered=True)",
    "AdagradOptimizer(0.1)",
    "AdadeltaOptimizer()",
    "FtrlOptimizer(0.1)",
]
STEPS = [
    "None",
    "tf.train.get_or_create_global_step()",
    "tf.Variable(0, trainable=False)",
    "tf.Variable(0, name='global_step', trainable=False)",
]
UPDATES = [
    "optimizer.minimize(loss, global_step=step)",
    "optimizer.minimize(loss, step, var_list=tf.trainable_variables()[-2:])",
    "optimizer.apply_gradients(optimizer.compute_gradients(loss), step)",
]
VAR_LISTS = [
    *[""] * 6,
    "tf.global_variables()",
    "tf.trainable_variables()",
    "tf.get_collection(tf.GraphKeys.GLOBAL_VARIABLES, scope='head')",
    "[v for v in tf.global_variables() if 'bias' not in v.name]",
    "{v.op.name.replace('head', 'top'): v for v in tf.global_variables()}",
    "slim.get_variables_to_restore(exclude=['head/b'])",
]


def generate(choices: Choices, version: Version) -> Program:
    original = _script(choices, f'saver.save(session, "{CHECKPOINT}", write_meta_graph=False)')
    replay = choices.mutated()
    twin = _script(replay, f'saver.restore(session, "{CHECKPOINT}")  {RESTORE_MARK}')
    return Program(original, twin, str(replay.changed), version=version)


def _script(c: Choices, transfer: str) -> Script:
    body = [
        *network(c),
        "with tf.variable_scope('head'):",
        f"    w = tf.get_variable('w', [depth(x), {c.pick('width', [2, 3, 10])}])",
        "    loss = tf.reduce_mean(tf.matmul(x, w) + tf.get_variable('b', [depth(w)]))",
        *_training(c),
        "with tf.Session() as session:",
        "    session.run(tf.global_variables_initializer())",
        f"    {transfer}",
    ]
    preamble = (
        "import argparse\n\nimport numpy as np\nimport tensorflow as tf\n"
        + c.pick("flag library", [ARGPARSE, TF_FLAGS])
        + HELPERS.format(depth=c.pick("spelling", DEPTHS))
    )
    return script(c, preamble, body)


def _training(c: Choices) -> list[str]:
    lines = [f"step = {c.pick('step', STEPS)}"]
    var_lists = VAR_LISTS
    if c.one_in("training", 3):
        scope = c.pick("training scope", ["name_scope('train')", "variable_scope('train')", "", ""])
        update = [c.pick("update", UPDATES)]
        lines.append(f"optimizer = tf.train.{c.pick('optimizer', OPTIMIZERS)}")
        lines += [f"with tf.{scope}:", *indent(update)] if scope else update
    if c.one_in("averages", 5):
        debias = c.pick("averages", ["", ", zero_debias=True", ", name='avg'"])
        averaged = c.pick("averages", ["tf.trainable_variables()", "[w]", "[w, loss]"])
        lines += [f"ema = tf.train.ExponentialMovingAverage(0.9{debias})", f"ema.apply({averaged})"]
        var_lists = [*VAR_LISTS, *["ema.variables_to_restore()"] * 4]
    return [*lines, f"saver = tf.train.Saver({c.pick('var_list', var_lists)})"]
