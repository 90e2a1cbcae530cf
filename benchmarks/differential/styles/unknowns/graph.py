"""Graph-mode networks of known and unknown layers, under `tf.train.Saver`."""

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import CHECKPOINT, RESTORE_MARK
from benchmarks.differential.source import fill, indent
from benchmarks.differential.styles.unknowns import sizes
from tflint_ckpt.core.target import Version

FIELDS = sizes.FIELDS | {
    "scope": ["encoder", "decoder"],
    "more": ["pass", "builder.add(2)"],
    "columns": ["", "[:, :1]"],
}
KNOWN = [
    *["x = tf.layers.dense(x, {width}{bias}{name})"] * 3,
    "x = tf.keras.layers.Dense({width})(x)",
    "x = tf.layers.batch_normalization(x)",
    "x = x @ tf.Variable(tf.zeros([int(x.shape[-1]), {width}]))",
    "x = x + tf.reduce_sum(tf.Variable(tf.zeros([{size}, 2])))",
]
UNKNOWN = [
    "x = PACKAGE.project(x{columns}, {width})",
    "x = PACKAGE.perceptron(x, {width}, {small})",
    "x = PACKAGE.Mixer({width}{bias})(x{columns})",
    "x = PACKAGE.Tower({width}, {small})(x)",
    "builder = PACKAGE.Builder()\nbuilder.add({width})\n{more}\nx = builder.build(x)",
]
FRAMES = [
    *[""] * 3,
    "with tf.variable_scope(None, '{scope}'):",
    "with tf.variable_scope('{unique}_{scope}'):",
    "for _ in range({count}):",
    "if {condition}:",
]
VAR_LISTS = [*[""] * 6, "tf.global_variables()", "tf.trainable_variables()"]


def checkpoint(c: Choices, version: Version) -> str:
    return CHECKPOINT


def body(c: Choices, version: Version, *, saves: bool) -> list[str]:
    save = f"saver.save(session, '{CHECKPOINT}', write_meta_graph=False)"
    restore = f"saver.restore(session, '{CHECKPOINT}')  {RESTORE_MARK}"
    return [
        *fill("x = tf.placeholder(tf.float32, [None, {width}])", c, FIELDS),
        *(line for place in sizes.places(c) for line in _step(place)),
        "x = tf.layers.dense(x, 2)",
        f"saver = tf.train.Saver({c.pick('var_list', VAR_LISTS)})",
        "with tf.Session() as session:",
        *indent(["session.run(tf.global_variables_initializer())", save if saves else restore]),
    ]


def _step(c: Choices) -> list[str]:
    lines = fill(c.settle("layer", c.settle("family", [KNOWN, UNKNOWN])), c, FIELDS)
    frame = fill(c.settle("frame", FRAMES), c, FIELDS)
    return [*frame, *indent(lines)] if frame else lines
