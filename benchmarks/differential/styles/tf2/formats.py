"""The ways to write a model, and the ways to read each of them back."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.differential.choices import Choices
from benchmarks.differential.program import CHECKPOINT

ENDINGS = [
    *["", ".expect_partial()"] * 3,
    ".assert_consumed()",
    ".assert_existing_objects_matched()",
    ".assert_nontrivial_match()",
]
LOAD_OPTIONS = [*[""] * 9, ", skip_mismatch=True", ", skip_mismatch=True", ", by_name=True"]
H5_OPTIONS = [*[""] * 6, *[", by_name=True", ", by_name=True, skip_mismatch=True"] * 2]


@dataclass(frozen=True)
class Format:
    path: str
    """The prefix, file or folder that is written."""
    save: str
    loads: Callable[[Choices], str]
    """An expression that reads it into `model` or `root`."""
    rooted: bool = False
    """It is written or read through `root`, a `tf.train.Checkpoint`."""
    has_status: bool = False
    whole: bool = False
    """It is a file for `load_model`."""


def root(c: Choices, *, optimizer: bool) -> str:
    parts = [c.pick("root", ["model=model", "model=model", "net=model", "model"])]
    if optimizer and not c.one_in("saved optimizer", 4):
        parts.append("optimizer=optimizer")
    if c.one_in("counter", 4):
        parts.append("step=tf.Variable(0)")
    return f"root = tf.train.Checkpoint({', '.join(parts)})"


def _checkpoint(path: str, save: str, *readers: str) -> Format:
    # An index file, or the latest checkpoint after `write`, restores nothing without a word.
    readers = (*readers * 12, f"root.restore('{path}.index')", LATEST)
    return Format(path, save, lambda c: c.settle("reader", readers), rooted=True, has_status=True)


def _keras(path: str, method: str, options: list[str], *, has_status: bool = False) -> Format:
    return Format(
        path,
        f"model.{method}('{path}')",
        lambda c: f"model.load_weights('{path}'{c.pick('load options', options)})",
        has_status=has_status,
        whole=method == "save",
    )


MANAGER = "tf.train.CheckpointManager(root, 'out', max_to_keep=2)"
LATEST = "root.restore(tf.train.latest_checkpoint('out'))"
CHECKPOINTS = [
    _checkpoint(
        f"{CHECKPOINT}-1", f"root.save('{CHECKPOINT}')", LATEST, f"root.restore('{CHECKPOINT}-1')"
    ),
    _checkpoint(
        CHECKPOINT,
        f"root.write('{CHECKPOINT}')",
        f"root.read('{CHECKPOINT}')",
        f"root.restore('{CHECKPOINT}')",
    ),
    _checkpoint(
        "out/ckpt-1", f"{MANAGER}.save()", LATEST, f"root.restore({MANAGER}.latest_checkpoint)"
    ),
]
SAVED_MODULE = Format(
    CHECKPOINT,
    f"tf.saved_model.save(model, '{CHECKPOINT}')",
    lambda _: f"root.restore('{CHECKPOINT}')",
    rooted=True,
    has_status=True,
)
WEIGHTS = _keras(f"{CHECKPOINT}.weights.h5", "save_weights", LOAD_OPTIONS)
ARCHIVE = _keras(f"{CHECKPOINT}.keras", "save", LOAD_OPTIONS)
WHOLE_H5 = _keras(f"{CHECKPOINT}.h5", "save", H5_OPTIONS)
H5 = _keras(f"{CHECKPOINT}.h5", "save_weights", H5_OPTIONS)
PREFIX = _keras(CHECKPOINT, "save_weights", [*[""] * 20, ", by_name=True"], has_status=True)
SAVED_MODEL = _keras(CHECKPOINT, "save", [""], has_status=True)

MODULES = [*CHECKPOINTS * 4, SAVED_MODULE]
# A SavedModel of a Keras model takes seconds to trace, so it is rare.
KERAS_2 = [*[*CHECKPOINTS, *[PREFIX, H5] * 4, *[WEIGHTS, ARCHIVE, WHOLE_H5] * 2] * 2, SAVED_MODEL]
KERAS_3 = [*CHECKPOINTS, *[WEIGHTS] * 5, *[ARCHIVE] * 3, *[WHOLE_H5] * 2]
