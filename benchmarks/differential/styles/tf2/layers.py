"""Single Keras layers, built in and custom."""

from dataclasses import dataclass, field
from string import Formatter

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import LAYER_MARK
from benchmarks.differential.source import indent

WIDTHS = [4, 4, 4, 4, 3, "FLAGS.width"]
"""Mostly equal, because only equal shapes can be swapped in silence."""
BLANKS: dict[str, list[object]] = {
    "width": [*WIDTHS],
    "bias": ["", "", "", ", use_bias=False"],
    "kernel": [1, 2, 3, (1, 3)],
    "norm": ["", "", "center=False", "scale=False"],
    "heads": [1, 2],
    "vocabulary": [5, 7],
    "reset": ["", ", reset_after=False"],
}
ANY_RANK = [
    *["layers.Dense({width}{bias})"] * 4,
    "layers.Dense(units={width}, activation='relu')",
    *["layers.BatchNormalization({norm})"] * 2,
    "layers.LayerNormalization({norm})",
    "layers.PReLU()",
    "layers.Dropout(0.1)",
    "layers.Activation('relu')",
    "Linear({width})",
    "Scale()",
    "Gate()",
]
SEQUENCE = [
    "layers.Conv1D({width}, 2, padding='same'{bias})",
    "layers.SeparableConv1D({width}, 2, padding='same')",
    "layers.LSTM({width}, return_sequences=True{bias})",
    "layers.GRU({width}, return_sequences=True{reset})",
    "layers.SimpleRNN({width}, return_sequences=True)",
    "layers.Bidirectional(layers.GRU({width}, return_sequences=True))",
    "layers.RNN(layers.LSTMCell({width}), return_sequences=True)",
    "layers.TimeDistributed(layers.Dense({width}))",
    "layers.EinsumDense('abc,cd->abd', (None, {width}), bias_axes='d')",
    "Attend({heads})",
    "Attend({heads})",
]
IMAGE = [
    "layers.Conv2D({width}, {kernel}, padding='same'{bias})",
    "layers.Conv2D({width}, {kernel}, strides=2, padding='same')",
    "layers.SeparableConv2D({width}, 2, padding='same'{bias})",
    "layers.DepthwiseConv2D({kernel}, padding='same', depth_multiplier={heads})",
    "layers.Conv2DTranspose({width}, {kernel}{bias})",
    "layers.MaxPooling2D(padding='same')",
    "layers.UpSampling2D()",
    "layers.ZeroPadding2D()",
    "layers.GroupNormalization(1)",
]


@dataclass
class Definitions:
    """What a script defines above its body."""

    lines: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    decorator: str = ""

    def add_class(self, name: str, base: str, body: list[str]) -> None:
        if name not in self.classes:
            self.classes.append(name)
            header = [*filter(None, [self.decorator]), f"class {name}({base}):"]
            self.lines += ["", *header, *indent(body), ""]

    def add_function(self, name: str, body: list[str]) -> None:
        self.lines += ["", f"def {name}():", *indent(body), ""]


@dataclass(frozen=True)
class Unit:
    """An expression for something that maps one tensor to another."""

    choices: Choices
    expression: str
    is_leaf: bool = True

    def mark(self, *, bound: bool) -> str:
        """Only a layer that the source tells apart by some name can be said to be swapped."""
        named = self.is_leaf and (bound or "name=" in self.expression)
        return f"  {LAYER_MARK}{self.choices.place}" if named else ""


def layer(c: Choices, definitions: Definitions, templates: list[str]) -> Unit:
    template = c.pick("layer", templates)
    blanks = [name for _, name, _, _ in Formatter().parse(template) if name]
    call = template.format(**{name: c.pick(name, BLANKS[name]) for name in blanks})
    kind = call.partition("(")[0]
    if kind in CUSTOM:
        own = Choices(c.seed, c.changed, kind, c.log)
        definitions.add_class(kind, "layers.Layer", CUSTOM[kind](own))
    name = c.pick("layer name", ["", "", "", f"name='part{c.place}'", f"name='stage{c.place}'"])
    frozen = "trainable=False" if c.one_in("frozen", 10) else ""
    for option in filter(None, (name, frozen)):
        call = f"{call[:-1]}{'' if call.endswith('()') else ', '}{option})"
    return Unit(c, call)


def _configured(parameter: str) -> list[str]:
    return [
        "def get_config(self):",
        f"    return {{**super().get_config(), '{parameter}': self.{parameter}}}",
        "",
        f"def __init__(self, {parameter}, **kwargs):",
        "    super().__init__(**kwargs)",
        f"    self.{parameter} = {parameter}",
    ]


def _linear(c: Choices) -> list[str]:
    kernel = c.pick("attribute", ["w", "w", "kernel"])
    name = c.pick("weight name", ["w", "w", "matrix"])
    return [
        *_configured("units"),
        "",
        "def build(self, shape):",
        f"    self.{kernel} = self.add_weight(name='{name}', shape=(shape[-1], self.units))",
        "    self.b = self.add_weight(name='b', shape=[self.units], initializer='zeros')",
        "",
        "def call(self, x):",
        f"    return tf.matmul(x, self.{kernel}) + self.b",
    ]


def _scale(c: Choices) -> list[str]:
    frozen = c.pick("frozen", ["", ", trainable=False"])
    weights = [
        f"self.gain = self.add_weight(name='gain', shape=(shape[-1],){frozen})",
        "self.shift = self.add_weight(name='shift', shape=shape[-1:])",
    ]
    return [
        *PLAIN_INIT,
        "",
        "def build(self, shape):",
        *indent(c.pick("order", [weights, weights[::-1]])),
        *c.pick("spelling", [[], ["    super().build(shape)"]]),
        "",
        "def call(self, x):",
        "    return x * self.gain + self.shift",
    ]


def _gate(c: Choices) -> list[str]:
    makers = [*["self.add_weight(name='gate', shape=())"] * 3, "tf.Variable(0.5, name='gate')"]
    return [
        *PLAIN_INIT,
        f"    self.gate = {c.pick('holder', makers)}",
        "",
        "def call(self, x):",
        "    return x * self.gate",
    ]


def _attend(c: Choices) -> list[str]:
    name = c.pick("attribute", ["attention", "mha"])
    return [
        *_configured("heads"),
        f"    self.{name} = layers.MultiHeadAttention(heads, key_dim={c.pick('width', [2, 4])})",
        "",
        "def call(self, x):",
        f"    return x + self.{name}(x, x)",
    ]


PLAIN_INIT = ["def __init__(self, **kwargs):", "    super().__init__(**kwargs)"]
CUSTOM = {"Linear": _linear, "Scale": _scale, "Gate": _gate, "Attend": _attend}
