"""How Keras layers are arranged: Sequential, functional and subclassed models, nested."""

from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.differential.choices import Choices
from benchmarks.differential.source import indent
from benchmarks.differential.styles.tf2.layers import (
    ANY_RANK,
    IMAGE,
    PLAIN_INIT,
    SEQUENCE,
    Definitions,
    Unit,
    layer,
)

ATTRIBUTES = ["block", "encoder", "fc", "norm", "output_proj", "_hidden"]
"""Keras files an attribute by name or by position, according to how it sorts against `layers`."""
DENSE = ["layers.Dense({width}{bias})"]
FOUR_WIDE = ["layers.Dense(4)"]
FLATTEN = "layers.Flatten()"


class Stem(NamedTuple):
    shape: tuple[int, ...]
    steps: list[list[str]]
    """The layers to choose among, at each step on the way to a flat tensor."""


TO_FLAT = [FLATTEN, "layers.GlobalAveragePooling1D()", "layers.LSTM({width})"]
STEMS = [
    *[Stem((4,), [])] * 5,
    Stem((2, 4), [SEQUENCE, TO_FLAT]),
    Stem((2, 3), [SEQUENCE, ANY_RANK, TO_FLAT[:2]]),
    Stem((2,), [["layers.Embedding({vocabulary}, {width})"], TO_FLAT]),
    Stem((4, 4, 3), [IMAGE, ANY_RANK, [FLATTEN, "layers.GlobalMaxPooling2D()"]]),
    Stem((5, 3, 1), [IMAGE, IMAGE, [FLATTEN]]),
]


@dataclass(frozen=True)
class Model:
    expression: str
    shape: tuple[int, ...]
    is_built: bool


def model(c: Choices, definitions: Definitions) -> Model:
    shape, steps = c.settle("stem", STEMS)
    units = [layer(c.within(f"in{i}"), definitions, step) for i, step in enumerate(steps)]
    units += _trunk(c, definitions, depth=0)
    units.append(layer(c.within("out"), definitions, DENSE))
    arrange = c.settle("arrangement", [_sequential, _functional, _subclassed])
    if c.one_in("arrangement", 25):
        arrange = _functional if arrange is _sequential else _sequential
    is_built = arrange is _functional or (arrange is _sequential and not c.one_in("input", 4))
    expression = arrange(c, definitions, units, shape if is_built else None)
    return Model(expression, shape, is_built)


def _trunk(c: Choices, definitions: Definitions, depth: int) -> list[Unit]:
    units = []
    for index in range(2 if depth else 3):
        part = c.within(index)
        if index and part.one_in("presence", 2):
            continue
        if depth < 2 and part.settle("nesting", range(4 + 4 * depth)) == 0:
            units += _nested(part, definitions, depth + 1)
        else:
            units.append(layer(part, definitions, ANY_RANK if index else ANY_RANK[:7]))
    return units


def _nested(c: Choices, definitions: Definitions, depth: int) -> list[Unit]:
    arrange = c.settle("arrangement", [_sequential, _functional, _subclassed, _block])
    shape = (4,) if arrange is _functional else None
    before = [layer(c.within("fit"), definitions, FOUR_WIDE)] if shape else []
    expression = arrange(c, definitions, _trunk(c, definitions, depth), shape)
    if c.one_in("frozen", 5):
        body = [f"model = {expression}", "model.trainable = False", "return model"]
        definitions.add_function(f"frozen{c.place}", body)
        expression = f"frozen{c.place}()"
    return [*before, Unit(c, expression, is_leaf=False)]


Shape = tuple[int, ...] | None


def _model_name(c: Choices) -> str:
    return c.pick("model name", ["", "", f"name='net{c.place}'"])


def _sequential(c: Choices, definitions: Definitions, units: list[Unit], shape: Shape) -> str:
    entries = [(unit.expression, unit.mark(bound=False)) for unit in units]
    if shape:
        entries.insert(0, (f"keras.Input({shape})", ""))
    if c.one_in("spelling", 2):
        listed = indent(f"{expression},{mark}" for expression, mark in entries)
        body = ["return keras.Sequential([", *listed, f"], {_model_name(c)})"]
    else:
        added = [f"model.add({expression}){mark}" for expression, mark in entries]
        if c.one_in("loop", 3):
            added += ["for _ in range(FLAGS.layers):", "    model.add(layers.Dense(4))"]
        body = [f"model = keras.Sequential({_model_name(c)})", *added, "return model"]
    definitions.add_function(f"stack{c.place}", body)
    return f"stack{c.place}()"


def _functional(c: Choices, definitions: Definitions, units: list[Unit], shape: Shape) -> str:
    body = [f"x = inputs = keras.Input({shape})"]
    for unit in units:
        if unit.choices.one_in("binding", 3):
            name = f"layer{unit.choices.place}"
            body += [f"{name} = {unit.expression}{unit.mark(bound=True)}", f"x = {name}(x)"]
        else:
            body.append(f"x = {unit.expression}(x){unit.mark(bound=False)}")
    if c.one_in("branches", 3):
        body += _branches(c.within("fork"), definitions)
    if c.one_in("sharing", 5):
        body += ["shared = layers.Dense(x.shape[-1])", "x = shared(shared(x))"]
    if c.one_in("condition", 5):
        body += ["if FLAGS.extra:", "    x = layers.Dropout(0.1)(x) + layers.Dense(1)(x)"]
    body.append(f"return keras.Model(inputs, x, {_model_name(c)})")
    definitions.add_function(f"graph{c.place}", body)
    return f"graph{c.place}()"


def _branches(c: Choices, definitions: Definitions) -> list[str]:
    units = {side: layer(c.within(side), definitions, FOUR_WIDE) for side in ("mean", "spread")}
    made = [f"{side} = {u.expression}(x){u.mark(bound=True)}" for side, u in units.items()]
    sides = c.pick("order", ["mean, spread", "spread, mean", "mean, layers.ReLU()(spread)"])
    merge = c.pick("merge", ["layers.Add()", "layers.Concatenate()", "layers.multiply"])
    return [*c.pick("order", [made, made[::-1]]), f"x = {merge}([{sides}])"]


def _subclassed(c: Choices, definitions: Definitions, units: list[Unit], _: Shape) -> str:
    definitions.add_class(f"Net{c.place}", "keras.Model", _members(c, units))
    return f"Net{c.place}({_model_name(c)})"


def _block(c: Choices, definitions: Definitions, units: list[Unit], _: Shape) -> str:
    definitions.add_class(f"Block{c.place}", "layers.Layer", _members(c, units))
    return f"Block{c.place}()"


def _members(c: Choices, units: list[Unit]) -> list[str]:
    holder = c.pick("holder", [*[_attributes] * 3, _listed, _keyed])
    made, called = holder(c, units)
    if c.one_in("loop", 6):
        made.append("self.tail = [layers.Dense(4) for _ in range(FLAGS.layers)]")
        called += ["for layer in self.tail:", "    x = layer(x)"]
    if c.one_in("own weight", 6):
        made.append("self.offset = self.add_weight(name='offset', shape=(1,))")
        called.append("x = x + self.offset")
    late = ["", "def build(self, shape):"] if c.one_in("late layers", 8) else []
    call = ["def call(self, x, training=False):", *indent([*called, "return x"])]
    return [*PLAIN_INIT, *late, *indent(made), "", *call]


def _named(c: Choices, units: list[Unit]) -> tuple[list[tuple[str, Unit]], list[str]]:
    """The units with their names in the order of creation, and the names in the order of use."""
    names = [unit.choices.pick("attribute", ATTRIBUTES) + unit.choices.place for unit in units]
    pairs = list(zip(names, units, strict=True))
    return c.pick("order", [pairs, pairs, pairs[::-1], [*pairs[1:], pairs[0]]]), names


def _attributes(c: Choices, units: list[Unit]) -> tuple[list[str], list[str]]:
    pairs, names = _named(c, units)
    made = [f"self.{name} = {unit.expression}{unit.mark(bound=True)}" for name, unit in pairs]
    return made, [f"x = self.{name}(x)" for name in names]


def _keyed(c: Choices, units: list[Unit]) -> tuple[list[str], list[str]]:
    pairs, names = _named(c, units)
    entries = (f"'{name}': {unit.expression},{unit.mark(bound=True)}" for name, unit in pairs)
    return ["self.parts = {", *indent(entries), "}"], [f"x = self.parts['{n}'](x)" for n in names]


def _listed(c: Choices, units: list[Unit]) -> tuple[list[str], list[str]]:
    name = c.pick("attribute", ["blocks", "stages"])
    appended = [f"self.{name}.append({u.expression}){u.mark(bound=False)}" for u in units]
    return [f"self.{name} = []", *appended], [f"for layer in self.{name}:", "    x = layer(x)"]
