"""Eager programs with `tf.Module` or Keras, in every format. They need TensorFlow 2.15 or later."""

from dataclasses import dataclass

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import RESTORE_MARK, Program, Script
from benchmarks.differential.source import ARGPARSE, script
from benchmarks.differential.styles.tf2 import formats, models, modules
from benchmarks.differential.styles.tf2.layers import Definitions
from tflint_ckpt.core.target import Version

KERAS_3 = (2, 16)
IMPORTS = [
    "from tensorflow import keras\nfrom tensorflow.keras import layers",
    "import keras\nfrom keras import layers",
    "\nkeras = tf.keras\nlayers = tf.keras.layers",
]
OPTIMIZERS = [
    *["Adam()"] * 4,
    "Adam(amsgrad=True)",
    "AdamW()",
    "SGD()",
    "SGD(momentum=0.9)",
    "RMSprop()",
    "RMSprop(momentum=0.5, centered=True)",
    "Adagrad()",
    "Adadelta()",
    "Adamax()",
    "Nadam()",
    "Adam(keras.optimizers.schedules.ExponentialDecay(0.1, 10, 0.9))",
]
LEGACY_OPTIMIZERS = ["legacy.Adam()", "legacy.SGD(momentum=0.9)", "legacy.RMSprop()"]
GRADIENTS = [
    "with tf.GradientTape() as tape:",
    "    loss = tf.reduce_mean(model(x))",
    "weights = model.trainable_variables",
    "pairs = list(zip(tape.gradient(loss, weights), weights))",
]
BY_HAND = ["for weight in model.trainable_variables:", "    weight.assign(weight * 0.9)"]
STEP = [*GRADIENTS, "optimizer.apply_gradients(pairs)"]
FITS = [["model.fit(x, tf.ones((1, 1)), verbose=0)"], ["model.train_on_batch(x, tf.ones((1, 1)))"]]


@dataclass(frozen=True)
class Side:
    """What a script has decided before it saves or restores."""

    choices: Choices
    version: Version
    is_keras: bool
    definitions: Definitions
    model: models.Model
    format: formats.Format

    def script(self, body: list[str]) -> Script:
        c = self.choices
        imports = "import argparse\nimport collections\n\nimport tensorflow as tf"
        preamble = [imports, c.settle("imports", IMPORTS), ARGPARSE, *self.definitions.lines]
        return script(c, "\n".join(preamble), [f"x = tf.ones({(1, *self.model.shape)})", *body])


def generate(choices: Choices, version: Version) -> Program:
    saving = _side(choices, version)
    original = saving.script(_train(saving))
    replay = choices.mutated()
    restoring = _side(replay, version)
    twin = restoring.script(_serve(restoring))
    return Program(original, twin, str(replay.changed), saving.format.path, version)


def _side(c: Choices, version: Version) -> Side:
    if c.settle("library", range(4)) == 0:
        definitions = Definitions()
        tree = modules.tree(c, definitions)
        return Side(c, version, False, definitions, tree, c.settle("format", formats.MODULES))
    decorators = ["", "@keras.utils.register_keras_serializable()"]
    definitions = Definitions(decorator=c.settle("registration", decorators))
    model = models.model(c, definitions)
    chosen = c.settle("format", formats.KERAS_3 if version >= KERAS_3 else formats.KERAS_2)
    return Side(c, version, True, definitions, model, chosen)


def _optimizer(side: Side) -> list[str]:
    c = side.choices
    known = OPTIMIZERS if side.version >= KERAS_3 else OPTIMIZERS + LEGACY_OPTIMIZERS
    lines = [f"optimizer = keras.optimizers.{c.pick('optimizer', known)}"]
    if side.is_keras and not (side.format.rooted and c.one_in("compile", 2)):
        lines.append("model.compile(optimizer, 'mse', run_eagerly=True)")
    return lines


def _train(side: Side) -> list[str]:
    c = side.choices
    optimizer = _optimizer(side) if c.settle("optimizer", [True, False]) else []
    steps = [BY_HAND, STEP, STEP] if optimizer else [BY_HAND]
    if len(optimizer) > 1:
        steps = steps * 3 + FITS
    return [
        f"model = {side.model.expression}",
        "model(x)",
        *optimizer,
        *c.settle("step", steps),
        *([formats.root(c, optimizer=bool(optimizer))] if side.format.rooted else []),
        side.format.save,
    ]


def _serve(side: Side) -> list[str]:
    c, use = side.choices, "print(model(x))"
    if side.format.whole and c.settle("whole", [True, False]):
        return [f"model = {_load_model(side)}  {RESTORE_MARK}", use]
    resumes = c.settle("optimizer", [True, False]) and c.settle("resuming", [True, False])
    lines = [f"model = {side.model.expression}"]
    early = c.settle("early", range(3 if side.format.has_status else 10)) == 0
    if not early and not side.model.is_built:
        lines.append("model(x)")
    if resumes:
        lines += _optimizer(side)
    if side.format.rooted:
        lines.append(formats.root(c, optimizer=resumes))
    ending = c.settle("ending", formats.ENDINGS) if side.format.has_status else ""
    lines.append(f"{side.format.loads(c)}{ending}  {RESTORE_MARK}")
    # A deferred restore raises when the variable is made.
    return [*lines, f"{use}  {RESTORE_MARK}" if early else use]


def _load_model(side: Side) -> str:
    c, classes = side.choices, side.definitions.classes
    options = c.settle("compiled", ["", ", compile=False"])
    if classes and c.settle("custom objects", range(3)) < 2:
        options += f", custom_objects=dict({', '.join(f'{name}={name}' for name in classes)})"
    return f"keras.models.load_model('{side.format.path}'{options})"
