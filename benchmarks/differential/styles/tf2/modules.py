"""Trees of `tf.Module`, held in attributes, lists, dicts, and places that TensorFlow overlooks."""

import re

from benchmarks.differential.choices import Choices
from benchmarks.differential.source import indent
from benchmarks.differential.styles.tf2.layers import WIDTHS, Definitions
from benchmarks.differential.styles.tf2.models import Model

INIT = ["def __init__(self, name=None):", "    super().__init__(name=name)"]
# How to hold the parts A and B under the attribute N, and how to go through them.
HOLDERS = [
    *[("self.N = A\nself.second = B", "[self.N, self.second]")] * 3,
    ("self.second = B\nself.N = A", "[self.N, self.second]"),
    ("self.N = [A, B]", "self.N"),
    ("self.N = (A, B)", "self.N"),
    ("self.N = []\nself.N.append(A)\nself.N += [B]", "self.N"),
    ("self.N = [[A], [B]]", "[row[0] for row in self.N]"),
    ("self.N = {'first': A, 'second': B}", "self.N.values()"),
    ("self.N = {}\nself.N['a/b'] = A\nself.N['a.b'] = B", "self.N.values()"),
    ("self.N = collections.OrderedDict(first=A, second=B)", "self.N.values()"),
    ("self.N = collections.namedtuple('Pair', 'first second')(A, B)", "self.N"),
    ("self.N = [A, B]\nself.last = self.N[-1]", "self.N"),
    ("self.N = A\nself.second = B\nself.both = [self.N, self.second]", "self.both"),
    ("for i, part in enumerate([A, B]):\n    setattr(self, f'N{i}', part)", "[self.N0, self.N1]"),
    ("self.N = [A, B] + [Bias() for _ in range(FLAGS.layers)]", "self.N"),
    ("self.N = [A, B]\nif FLAGS.extra:\n    self.N = [Bias(), *self.N]", "self.N"),
    ("self.N = A\nself.plain = argparse.Namespace(part=B)", "[self.N, self.plain.part]"),
]


def tree(c: Choices, definitions: Definitions) -> Model:
    definitions.add_class("Bias", "tf.Module", _bias(c.within("bias")))
    definitions.add_class("Affine", "tf.Module", _affine(c.within("affine")))
    return Model(_node(c, definitions, depth=0), (4,), is_built=False)


def _bias(c: Choices) -> list[str]:
    dtype = c.pick("dtype", [*["tf.float32"] * 4, "tf.float64"])
    option = c.pick("weight name", ["", ", name='b'", ", trainable=False"])
    variable = f"tf.Variable(tf.zeros({c.pick('width', ['[]', '[1]'])}, {dtype}){option})"
    made, read = c.pick(
        "holder",
        [
            ("self.b = V", "self.b"),
            ("self.b = [V]", "self.b[0]"),
            ("self.b = dict(v=V)", "self.b['v']"),
        ],
    )
    call = ["def __call__(self, x):", f"    return x + tf.cast({read}, x.dtype)"]
    return [*INIT, f"    {made.replace('V', variable)}", "", *call]


def _affine(c: Choices) -> list[str]:
    """It makes its kernel on the first call, so a restore before that is deferred."""
    kernel = c.pick("attribute", ["w", "kernel"])
    return [
        "def __init__(self, units):",
        "    super().__init__()",
        f"    self.{kernel} = None",
        "    self.b = tf.Variable(tf.zeros([units]))",
        "",
        *c.pick("spelling", [[], ["@tf.Module.with_name_scope"]]),
        "def __call__(self, x):",
        f"    if self.{kernel} is None:",
        f"        self.{kernel} = tf.Variable(tf.ones([x.shape[-1], self.b.shape[0]]))",
        f"    return x @ self.{kernel} + self.b",
    ]


def _node(c: Choices, definitions: Definitions, depth: int) -> str:
    first, second = (_part(c.within(index), definitions, depth) for index in range(2))
    blanks = {"A": first, "B": second, "N": c.pick("attribute", ["encoder", "parts", "_body"])}
    made, parts = (
        re.sub(r"\b[ABN](?![a-z])", lambda blank: blanks[blank[0]], text)
        for text in c.pick("holder", HOLDERS)
    )
    counter = ["self.calls = tf.Variable(0, trainable=False)"] if c.one_in("counter", 5) else []
    call = ["def __call__(self, x):", f"    for part in {parts}:", "        x = part(x)"]
    body = [*INIT, *indent([*made.splitlines(), *counter]), "", *call, "    return x"]
    definitions.add_class(f"Tree{c.place}", "tf.Module", body)
    return f"Tree{c.place}({c.pick('model name', ['', repr('net')])})"


def _part(c: Choices, definitions: Definitions, depth: int) -> str:
    if depth < 2 and c.one_in("nesting", 3 + 3 * depth):
        return _node(c, definitions, depth + 1)
    width = c.pick("width", WIDTHS)
    leaves = [*[f"Affine({width})"] * 3, "Bias()", f"layers.Dense({width})"]
    return c.pick("layer", [*leaves, f"keras.Sequential([layers.Dense({width}), layers.ReLU()])"])
