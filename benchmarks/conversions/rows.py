"""The four kinds of conversion: for each model, a program that saves and programs that load."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from benchmarks.conversions import catalog
from benchmarks.conversions.models import STATISTICS, VOCABULARY, Drawing, Node
from benchmarks.conversions.source import Objects, graph, input_dtype, program, zeros

SAVES_MARK = "# Each line below saves."
WEIGHTS, WHOLE, PREFIX = "new.weights.h5", "new.keras", "new/model"
_APPLICATIONS = {"MobileNetV2": 32, "VGG16": 32, "ResNet50": 32, "Xception": 71}
_OPTIMIZERS = ["'adam'", "'adam'", "'rmsprop'", "keras.optimizers.SGD(0.01, momentum=0.9)"]
_KERAS_STYLES = ["sequential", "functional", "functional", "model", "model"]


class Conversion(NamedTuple):
    format: str
    saved: str
    save: str
    """A statement, in which `{}` is the saved path."""
    load: str
    """The whole of the new program."""
    output: str

    @property
    def statement(self) -> str:
        return self.save.format(repr(f"saved/{self.saved}"))


@dataclass(frozen=True)
class Case:
    name: str
    old_release: str
    new_release: str
    build: str
    conversions: list[Conversion]
    input_shape: tuple[int, ...]
    input_dtype: str = "float32"

    @property
    def saving_program(self) -> str:
        saves = dict.fromkeys(each.statement for each in self.conversions)
        return "\n".join([self.build, SAVES_MARK, *saves, ""])


def _case(name: str, old: str, new: str, root: Node, build: str, each: list[Conversion]) -> Case:
    return Case(name, old, new, program(build, old), each, root.shape, input_dtype(root))


def _application(name: str) -> Node:
    side = _APPLICATIONS.get(name, 32)
    top = "include_top=False, pooling='avg'"
    code = f"keras.applications.{name}(weights=None, input_shape=({side}, {side}, 3), {top})"
    return Node("leaf", "backbone", code=code, shape=(side, side, 3))


def _trained(random: Random, root: Node) -> tuple[str, str]:
    """What follows the model in the old program, and in the new one."""
    lookups = (node for node in root.walk() if "max_tokens" in node.code)
    tokens = [token for token in range(VOCABULARY) for _ in range(random.randint(1, 4))]
    old = "".join(
        f"\nmodel.layers[{int(root.kind == 'functional')}].adapt({tokens})" for _ in lookups
    )
    if root.kind in ("leaf", "module") or random.random() < 0.6:
        return old, ""
    compiled = f"\nmodel.compile({random.choice(_OPTIMIZERS)}, 'mse', run_eagerly=True)"
    targets = ["np.ones((2, 3), 'float32')"] * max(1, len(root.members[-1].members))
    fitted = f"\nmodel.train_on_batch({zeros(root)}, [{', '.join(targets)}])"
    return old + compiled + fitted * (random.random() < 0.8), random.choice([compiled, ""])


def _keras_2(random: Random, application: str) -> tuple[Node, str, str, str]:
    """A model, its release, the code that trains it, and what the new program adds."""
    is_older = not application and random.random() < 0.15
    drawing = Drawing(random, catalog.KERAS, catalog.NOT_IN_1_15 if is_older else ())
    root = _application(application) if application else drawing.model(random.choice(_KERAS_STYLES))
    # A notebook's earlier cells shift the automatic numbers.
    earlier = ("trial = [layers.Dense(2), layers.Conv2D(2, 1), layers.BatchNormalization()]",)
    build = Objects(root).source(lines=random.choice([(), (), earlier]))
    old, new = _trained(random, root)
    return root, "1.15" if is_older else "2.15", build + old, new


def _saved_model(random: Random, build: str) -> str:
    # Tracing an application or a recurrent layer takes up to a minute.
    has_traces = random.random() < 0.2 and not re.search("applications|return_sequences", build)
    return "model.save({})" if has_traces else "model.save({}, save_traces=False)"


def keras_2_weights(name: str, random: Random, application: str) -> Case:
    root, release, build, compiled = _keras_2(random, application)
    load = program(f"{Objects(root).source()}{compiled}\nmodel.load_weights({WEIGHTS!r})", "newest")
    whole = root.kind != "model" and "Block(" not in build and "Affine" not in build
    h5 = "model.save({})" if whole and random.random() < 0.5 else "model.save_weights({})"
    prefix = random.choice(["model.save_weights({})", "tf.train.Checkpoint(model=model).write({})"])
    saves = [("h5", "old.h5", h5), ("prefix", "old", prefix)]
    saves += [("savedmodel", "export", _saved_model(random, build))] * (release == "2.15")
    conversions = [Conversion(*save, load, WEIGHTS) for save in saves]
    return _case(name, release, "newest", root, build, conversions)


def whole_models(name: str, random: Random, application: str) -> Case:
    root, release, build, _ = _keras_2(random, application)
    objects = Objects(root)
    objects.source()
    kept = [each for each in objects.definitions if "\nclass " in each or root.kind == "model"]
    classes = [node.code for node in root.walk() if node.kind in ("layer", "model")]
    own = [each for each in ("Affine", "Gated") if f"{each}(" in build]
    named = ", ".join(f"{each!r}: {each}" for each in (*own, *classes))
    custom = f", custom_objects={{{named}}}" if named else ""
    lines = [catalog.DEFINITIONS[each] for each in own if f"{each}(" not in "".join(kept)]
    header = program("\n".join(kept), "newest")
    load = "\n".join([header, *lines, f"model = keras.models.load_model({WHOLE!r}{custom})\n"])
    saves = [("h5", "old.h5", "model.save({})")] * (root.kind != "model")
    if release == "2.15":
        saves.append(("savedmodel", "export", _saved_model(random, build)))
        saves.append(("keras", "old.keras", "model.save({})"))
    if not saves:
        return whole_models(name, random, application)
    conversions = [Conversion(*save, load, WHOLE) for save in saves]
    return _case(name, release, "newest", root, build, conversions)


def _restore(keyword: str) -> str:
    return f"tf.train.Checkpoint({keyword}=model).restore({PREFIX!r}).expect_partial()"


def _is_trackable(root: Node) -> bool:
    """Keras 3 hides lists and dicts from a Checkpoint, and statistics are read once, at `build`."""
    hides = any(node.kind in ("list", "dict") or "layers.RNN" in node.code for node in root.walk())
    return root.kind == "module" or not (hides or _has_statistics(root))


def _has_statistics(root: Node) -> bool:
    return any(node.code == STATISTICS for node in root.walk())


def name_based(name: str, random: Random, application: str) -> Case:
    if application:
        root = _application(application)
        build = f"model = {root.code}\ninputs, x = model.input, model.output"
    else:
        kind = random.choice([*_KERAS_STYLES, "module"])
        layers = catalog.MODULES if kind == "module" else random.choice([*catalog.TF1.values()])
        root = Drawing(random, layers, ("Lookup",)).model(kind)
        build = graph(root, random.choice(["", "", "model"]))
        if random.random() < 0.3:
            step = "tf.train.get_or_create_global_step()"
            build += f"\ntrain = tf.train.AdamOptimizer().minimize(tf.reduce_sum(x), {step})"
    build += "\nsess = tf.Session()\nsess.run(tf.global_variables_initializer())"
    save = f"tf.train.Saver().save(sess, {{}}, write_meta_graph={random.random() < 0.8})"
    loads = [("weights", f"model.load_weights({WEIGHTS!r})", WEIGHTS)] * (root.kind != "module")
    loads += [("objects", _restore("model"), PREFIX)] * _is_trackable(root)
    model = Objects(root).source()
    conversions = [
        Conversion(format, "model.ckpt", save, program(f"{model}\n{load}", "newest"), output)
        for format, load, output in loads
    ]
    return _case(name, "1.15", "newest", root, build, conversions)


def refactored(name: str, random: Random, application: str) -> Case:
    kind = random.choice(["sequential", "functional", "model", "model", "model", "module"])
    drawing = Drawing(random, catalog.MODULES if kind == "module" else catalog.KERAS, ("Lookup",))
    release = "newest" if application or random.random() < 0.7 else "2.15"
    if application:
        backbone, head = _application(application), Node("leaf", "head", code="layers.Dense(3)")
        old = Node("model", "net", code="Net", shape=backbone.shape, members=[backbone, head])
        new = deepcopy(old)
        new.members[0].word, new.members[1].word = "features", "classifier"
        edits = ["rename"]
    else:
        old = drawing.model(kind)
        new = deepcopy(old)
        edits = [drawing.edit(new) for _ in range(random.randint(1, 3))]
    trained, compiled = ("", "") if application else _trained(random, old)
    model = f"# Edits: {', '.join(edits)}\n{Objects(new).source()}{compiled}"
    ways = []
    if old.kind != "module":
        weights = f"model.load_weights({WEIGHTS!r})"
        ways.append(("weights", "old.weights.h5", "model.save_weights({})", weights, WEIGHTS))
        ways.append(
            ("keras", "old.keras", "model.save({})", f"model.load_weights({WHOLE!r})", WHOLE)
        )
    if not _has_statistics(old) and (release == "2.15" or _is_trackable(old)):
        restore = _restore(random.choice(["model", "model", "net"]))
        ways.append(
            ("objects", "old", "tf.train.Checkpoint(model=model).write({})", restore, PREFIX)
        )
    conversions = [
        Conversion(format, saved, save, program(f"{model}\n{load}", release), output)
        for format, saved, save, load, output in ways
    ]
    return _case(name, release, release, old, Objects(old).source() + trained, conversions)


ROWS: dict[str, Callable[[str, Random, str], Case]] = {
    "keras2": keras_2_weights,
    "tf1": name_based,
    "refactored": refactored,
    "whole": whole_models,
}


def cases(seed: int, count: int, only: str = "") -> Iterator[Case]:
    """For each row, `count` models and five applications, if their names match `only`."""
    for row, draw in ROWS.items():
        applications = [*_APPLICATIONS, "DenseNet121" if row == "tf1" else "EfficientNetB0"]
        for turn, label in enumerate([*(f"{n:02}" for n in range(count)), *applications]):
            if re.search(only, name := f"{row}-{label}"):
                case = draw(name, Random(f"{seed} {name}"), label if turn >= count else "")
                if turn >= count:
                    # An application takes seconds to build, so the formats take turns.
                    case.conversions[:] = [case.conversions[(turn - count) % len(case.conversions)]]
                yield case
