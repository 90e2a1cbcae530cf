"""`tf.Module` trees and Keras models of known and unknown layers."""

from collections.abc import Callable

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import LAYER_MARK, RESTORE_MARK
from benchmarks.differential.source import fill, indent
from benchmarks.differential.styles.tf2 import BY_HAND, KERAS_3, formats
from benchmarks.differential.styles.unknowns import sizes
from tflint_ckpt.core.target import Version

FIELDS = sizes.FIELDS
KNOWN = [*["tf.keras.layers.Dense({width}{bias})"] * 3, "tf.keras.layers.LayerNormalization()"]
UNKNOWN = ["PACKAGE.Mixer({width}{bias})", "PACKAGE.Tower({width}, {small})"]
FRAMES = [*[""] * 3, "for _ in range({count}):", "if {condition}:"]
# How to keep the layer L under the attribute N, and how to apply it.
HOLDERS = [
    *[("self.N = L", "x = self.N(x)")] * 3,
    ("self.N = [L for _ in range({count})]", "for part in self.N:\n    x = part(x)"),
    ("self.N = L if {condition} else None", "if self.N is not None:\n    x = self.N(x)"),
]


def checkpoint(c: Choices, version: Version) -> str:
    return _format(c, version).path


def body(c: Choices, version: Version, *, saves: bool) -> list[str]:
    chosen = _format(c, version)
    lines = [*fill("x = tf.ones((1, {width}))", c, FIELDS), *_arrangement(c)(c), "model(x)"]
    if chosen.rooted:
        lines.append("root = tf.train.Checkpoint(model=model)")
    if saves:
        return [*lines, *BY_HAND, chosen.save]
    return [*lines, f"{chosen.loads(c)}  {RESTORE_MARK}", "print(model(x))"]


def _arrangement(c: Choices) -> Callable[[Choices], list[str]]:
    return c.settle("arrangement", [_sequential, _functional, _subclassed, _module])


def _format(c: Choices, version: Version) -> formats.Format:
    if _arrangement(c) is _module:
        return c.settle("format", formats.CHECKPOINTS)
    known = formats.KERAS_3 if version >= KERAS_3 else formats.KERAS_2
    return c.settle("format", [each for each in known if not each.whole])


def _layer(c: Choices, unknown: list[str]) -> str:
    return fill(c.settle("layer", c.settle("family", [KNOWN, unknown])), c, FIELDS)[0]


def _steps(c: Choices, statement: str) -> list[str]:
    lines = []
    for place in sizes.places(c):
        step = [statement.format(_layer(place, UNKNOWN))]
        frame = fill(place.settle("frame", FRAMES), place, FIELDS)
        lines += [*frame, *indent(step)] if frame else step
    return [*lines, statement.format("tf.keras.layers.Dense(2)")]


def _sequential(c: Choices) -> list[str]:
    start = "model = tf.keras.Sequential([tf.keras.Input((x.shape[1],))])"
    return [start, *_steps(c, "model.add({})")]


def _functional(c: Choices) -> list[str]:
    start = "y = inputs = tf.keras.Input((x.shape[1],))"
    return [start, *_steps(c, "y = {}(y)"), "model = tf.keras.Model(inputs, y)"]


def _subclassed(c: Choices) -> list[str]:
    return _class(c, "tf.keras.Model", "call", UNKNOWN)


def _module(c: Choices) -> list[str]:
    return _class(c, "tf.Module", "__call__", [*UNKNOWN, *["PACKAGE.Affine({width})"] * 2])


def _class(c: Choices, base: str, method: str, unknown: list[str]) -> list[str]:
    made, called = [], {}
    for place in sizes.places(c):
        name = place.pick("attribute", ["block", "stage"]) + place.place
        keep, use = (each.replace(".N", f".{name}") for each in place.settle("holder", HOLDERS))
        [line] = fill(keep, place, FIELDS)
        made.append(f"{line.replace('L', _layer(place, unknown))}  {LAYER_MARK}{place.place}")
        called[place.place] = use.splitlines()
    calls = [line for key in sorted(called) for line in called[key]]
    members = [
        "def __init__(self):",
        *indent(["super().__init__()", *made, "self.head = tf.keras.layers.Dense(2)"]),
        f"def {method}(self, x):",
        *indent([*calls, "return self.head(x)"]),
    ]
    return [f"class Net({base}):", *indent(members), "model = Net()"]
