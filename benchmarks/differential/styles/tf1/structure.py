"""How layers are arranged: scopes, reuse, templates, loops, helpers and classes."""

from benchmarks.differential.choices import Choices
from benchmarks.differential.source import fill, indent
from benchmarks.differential.styles.tf1.layers import FIELDS, FLAT, IMAGE, SEQUENCE, layer

INPUTS = {
    IMAGE: ["x = tf.placeholder(tf.float32, [{batch}, {side}, {side}, {channels}])"],
    SEQUENCE: [
        "x = tf.placeholder(tf.float32, [{batch}, 3, {width}])",
        "ids = tf.placeholder(tf.int32, [{batch}, 3])\n"
        "x = tf.nn.embedding_lookup(tf.get_variable('embedding', [{side}, {width}]), ids)",
        "x = tf.keras.layers.Embedding({side}, {width}{name})(tf.placeholder(tf.int32, [None, 3]))",
    ],
    FLAT: ["x = tf.placeholder(tf.float32, [{batch}, {width}])"],
}
FLATTENINGS = [
    "x = tf.layers.flatten(x)",
    "x = slim.flatten(x)",
    "x = tf.keras.layers.Flatten()(x)",
    "x = tf.reshape(x, [-1, int(np.prod(x.get_shape().as_list()[1:]))])",
    "x = tf.reshape(x, [-1, x.shape[1:].num_elements()])",
]
TO_FLAT = {
    IMAGE: [*FLATTENINGS, "x = tf.reduce_mean(x, [1, 2])"],
    SEQUENCE: [*FLATTENINGS, "x = x[:, -1]", "x = tf.unstack(x, axis=1)[-1]"],
}
SCOPES = [
    "tf.name_scope('{common}')",
    "tf.name_scope('{common}/')",
    "tf.variable_scope('{common}')",
    "tf.variable_scope('{unique}')",
    "tf.variable_scope('{unique}/inner')",
    "tf.variable_scope(None, default_name='{common}')",
    "tf.variable_scope('{common}', reuse=tf.AUTO_REUSE)",
    "tf.variable_scope('{common}', auxiliary_name_scope=False)",
    "tf.variable_scope('{common}', use_resource=True)",
    "tf.variable_scope(tf.get_variable_scope())",
    "tf.name_scope(None)",
    "tf.control_dependencies(None)",
    "slim.arg_scope([slim.conv2d, slim.fully_connected], normalizer_fn=slim.batch_norm)",
    "slim.arg_scope([slim.conv2d, slim.fully_connected], biases_initializer=None)",
    "slim.arg_scope([slim.batch_norm], scale=True)",
]
# BODY stands for nested blocks, which read and assign `x`.
ARRANGEMENTS = [
    "for i in range(FLAGS.layers):\n    with tf.variable_scope('{unique}_%d' % i):\n        BODY",
    "for label in ['a', 'b']:\n"
    "    with tf.variable_scope(None, '{common}'), tf.name_scope(label):\n"
    "        BODY",
    "if FLAGS.extra:\n    BODY",
    "def {unique}(x, scope=None):\n"
    "    with tf.variable_scope(scope, '{common}', [x]):\n"
    "        BODY\n"
    "    return x\n"
    "x = {unique}({unique}(x), scope='{unique}')",
    "def {unique}(x, reuse):\n"
    "    with tf.variable_scope('{unique}', reuse=reuse):\n"
    "        BODY\n"
    "    return x\n"
    "x = {unique}(x, None) + {unique}(x, True)",
    "def {unique}(x):\n"
    "    BODY\n"
    "    return x\n"
    "with tf.variable_scope('{unique}') as {unique}_scope:\n"
    "    {unique}_first = {unique}(x)\n"
    "with tf.variable_scope({unique}_scope, reuse=True):\n"
    "    x = {unique}_first * {unique}(x)",
    "class Net{unique}(object):\n"
    "    def __init__(self, name):\n"
    "        self.name = name\n"
    "    def __call__(self, x):\n"
    "        with tf.variable_scope(self.name):\n"
    "            BODY\n"
    "        return x\n"
    "x = tf.concat([Net{unique}('{unique}' + side)(x) for side in 'LR'], -1)",
]
TEMPLATE = (
    "def {unique}(x):\n"
    "    BODY\n"
    "    return x\n"
    "{unique}_shared = tf.make_template('{common}', {unique})\n"
    "x = {unique}_shared(x) + {unique}_shared(x)"
)


def network(c: Choices) -> list[str]:
    """Statements that leave a matrix in `x`."""
    rank = c.pick("input", [IMAGE, IMAGE, SEQUENCE, FLAT])
    lines = fill(c.pick("input", INPUTS[rank]), c, FIELDS)
    if rank != FLAT:
        lines += _blocks(c.within("a"), rank, depth=0, in_template=False)
        lines.append(c.pick("flattening", TO_FLAT[rank]))
    return lines + _blocks(c.within("b"), FLAT, depth=0, in_template=False)


def _blocks(c: Choices, rank: int, depth: int, in_template: bool) -> list[str]:
    places = list(range(c.pick("length", [1, 1, 2] if depth else [1, 2, 3])))
    if len(places) > 1 and c.one_in("order", 2):
        places.reverse()
    return [line for at in places for line in _block(c.within(at), rank, depth, in_template)]


def _block(c: Choices, rank: int, depth: int, in_template: bool) -> list[str]:
    if depth == 2 or c.one_in("nesting", 2):
        return layer(c, rank, in_template)
    if c.one_in("nesting", 2):
        frame = f"with {c.pick('scope', SCOPES)}:\n    BODY"
    else:
        frame = c.pick("arrangement", [*ARRANGEMENTS, TEMPLATE])
    body = _blocks(c, rank, depth + 1, in_template or frame == TEMPLATE)
    return [
        nested
        for line in fill(frame, c, FIELDS)
        for nested in (indent(body, line.removesuffix("BODY")) if "BODY" in line else [line])
    ]
