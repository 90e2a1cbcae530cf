"""The outline of the model that a converted checkpoint is for."""

import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from tflint_ckpt.commands.sources import open_old_code, open_restored
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.shape import sizes_of

FIXTURES = Path(__file__).parents[1] / "checkpoints/fixtures"
SAVED = str(FIXTURES / "tf2/weights.h5")
"""A `Dense` of the shape (3, 2), and a `BatchNormalization`."""
QUICK = str(FIXTURES / "tf2/objects/ckpt-1")
"""For a test that any file serves, since an HDF5 file is read by a process of its own."""
VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"

NETS = """
import os, sys
import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers as L

def small(name=None):
    return keras.Sequential([keras.Input((3,)), L.Dense(2, name=name), L.BatchNormalization()])

class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.stem = L.Dense(2)
        self.blocks = [L.Dropout(0.1), L.Dense(5, name="head")]
    def call(self, x):
        return self.blocks[1](self.blocks[0](self.stem(x)))
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def restored(code, output="new.weights.h5", saved=QUICK, **options):
    Path("nets.py").write_text(NETS)
    Path("load.py").write_text(f"from nets import *\n{dedent(code)}")
    return open_restored(saved, "load.py", output, Options(**options))


def weights(outline):
    return {w.variable.key: w for owner in outline.walk() for w in owner.weights}


def gaps(outline):
    return " ".join(gap.message for owner in outline.walk() for gap in owner.gaps)


@pytest.mark.parametrize(
    "load",
    [
        "m.load_weights('new.weights.h5')",
        "m.load_weights(sys.argv[1])",
        "m.load_weights('old/ckpt').expect_partial()",
        "m.load_weights('old.h5', by_name=True)",
        "m.load_weights(tf.train.latest_checkpoint('old'))",
        "if os.path.exists('new.weights.h5'): m.load_weights('new.weights.h5')",
        "m.save_weights('prefix')",
        "m.predict(np.load('x.npy'))",
    ],
)
def test_the_output_decides_the_format_whatever_the_program_loads(load):
    found = restored(f"m = small()\n{load}")
    assert found.format is Format.KERAS_WEIGHTS
    assert not gaps(found.outline)
    assert [(key, weight.name) for key, weight in weights(found.outline).items()][:3] == [
        ("layers/dense/vars/0", "kernel"),
        ("layers/dense/vars/1", "bias"),
        ("layers/batch_normalization/vars/0", "gamma"),
    ]


@pytest.mark.parametrize(
    ("output", "form", "key"),
    [
        ("new/ckpt", Format.OBJECT_GRAPH, f"layer_with_weights-0/kernel{VALUE}"),
        ("new.h5", Format.KERAS_H5, "dense/sequential/dense/kernel"),
        ("new.keras", Format.KERAS_ARCHIVE, "layers/dense/vars/0"),
        ("new/", Format.KERAS_WEIGHTS, "layers/dense/vars/0"),
    ],
)
def test_other_formats(output, form, key):
    found = restored("small().load_weights(sys.argv[1])", output)
    assert (found.format, next(iter(weights(found.outline)))) == (form, key)


def test_a_script_that_insists_on_an_argument():
    found = restored("if len(sys.argv) != 3: sys.exit('usage')\nsmall().load_weights(sys.argv[1])")
    assert len(weights(found.outline)) == 6


def test_a_stale_pin_gives_way_to_keras_3_and_an_option_does_not():
    Path("requirements.txt").write_text("tensorflow==2.15.0\n")
    code = "m = Net(); m(np.zeros((1, 3))); m.load_weights('new.weights.h5')"
    found = restored(code)
    assert "layers/dense/vars/0" in weights(found.outline)
    assert "for Keras 3" in found.notes[0]
    assert "stem/vars/0" in weights(restored(code, tensorflow_version="2.15").outline)


def test_a_model_that_is_built_later_from_unknown_data():
    found = restored("m = Net(); m.load_weights('new.weights.h5'); m.predict(np.load('x.npy'))")
    stem, blocks = found.outline.children
    assert (found.outline.kind, found.outline.is_custom) == ("Net", True)
    assert (stem.attribute, stem.is_numbered, stem.config["units"]) == ("stem", True, 2)
    assert sizes_of(stem.weights[0].variable.shape) == (None, 2)
    assert [(each.attribute, each.kind) for each in blocks.children] == [
        ("0", "Dropout"),
        ("1", "Dense"),
    ]
    assert not gaps(found.outline)
    assert "must be built" in found.notes[0]


def test_wiring_passes_through_ops_and_differs_from_the_order_of_construction():
    found = restored("""
        i = keras.Input((3,))
        second, first = L.Dense(3, name="second"), L.Dense(3, name="first")
        keras.Model(i, second(first(i) * 2 + i))
    """)
    start, first, second = found.outline.children
    assert (first.name, second.name) == ("first", "second")
    assert second.inputs == (first.place, start.place)
    assert second.order < first.order


def test_a_deferred_restore_of_modules():
    code = """
        class Lazy(tf.Module):
            def __call__(self):
                self.parts = {"a": [tf.Variable([1.0, 2.0])]}
        m = Lazy()
        tf.train.Checkpoint(net=m).restore(tf.train.latest_checkpoint("new"))
        m()
    """
    found = restored(code, "new/ckpt")
    assert [each.place for each in found.outline.walk()] == ["", "net", "net/parts", "net/parts/a"]
    assert weights(found.outline)[f"net/parts/a/0{VALUE}"].name == "0"


def test_an_unpinned_checkpoint_serves_keras_2_and_3():
    found = restored("tf.train.Checkpoint(model=small()).restore('new/ckpt')", "new/ckpt")
    kernel = weights(found.outline)[f"model/_functional/_operations/1/_kernel{VALUE}"]
    assert f"model/layer_with_weights-0/kernel{VALUE}" in kernel.variable.aliases


def test_a_weight_that_two_layers_store_belongs_to_the_one_that_made_it():
    found = restored("keras.Sequential([keras.Input((3,)), L.SpectralNormalization(L.Dense(2))])")
    (wrapper,) = found.outline.children
    kernel = wrapper.children[0].weights[0]
    assert [each.name for each in wrapper.weights] == ["vector_u"]
    assert kernel.variable.key == "layers/spectral_normalization/layer/vars/0"
    assert kernel.repeats == ("layers/spectral_normalization/vars/0",)


def test_slots_know_their_weights():
    found = restored("""
        m = small()
        m.compile("adam", "mse")
        m.optimizer.build(m.trainable_weights)
        m.load_weights("new.weights.h5")
    """)
    (optimizer,) = (each for each in found.outline.children if each.is_optimizer)
    assert [(each.name, each.slot_of) for each in optimizer.weights[:4]] == [
        ("iteration", ""),
        ("learning_rate", ""),
        ("momentums", "layers/dense/vars/0"),
        ("velocities", "layers/dense/vars/0"),
    ]


@pytest.mark.parametrize(
    ("code", "output", "reason"),
    [
        ("Net().load_weights('x')", "new.weights.h5", "never built"),
        ("m = small(); m.gain = tf.Variable(1.0)", "new.weights.h5", "no file can fill"),
        ("keras.Sequential([keras.Input((1,)), L.IntegerLookup()])", "n.weights.h5", "vocabulary"),
        ("import other; m = small(); m.add(other.Layer())", "new.weights.h5", "not all known"),
        (
            "m = Net(); tf.train.Checkpoint(m).restore('c'); m(np.zeros((1, 3)))",
            "c",
            "too late",
        ),
    ],
)
def test_what_cannot_be_filled_is_a_gap(code, output, reason):
    assert reason in gaps(restored(code, output, keras_version="3").outline)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("small('a').load_weights('x'); small('b').load_weights('new.weights.h5')", "b"),
        (f"small('a').load_weights({SAVED!r}); small('b').load_weights('x')", "a"),
        ("keras.Sequential([keras.Input((9,)), L.Dense(9)]); small('b')", "b"),
    ],
)
def test_one_of_several_models_is_chosen(code, name):
    assert restored(code, saved=SAVED).outline.children[0].name == name


def test_models_that_are_equally_likely_are_named():
    with pytest.raises(UsageError, match=r"several models.*\(x\).*\(y\)"):
        restored("small('a').load_weights('x'); small('b').load_weights('y')")


def test_load_model_is_told_apart():
    assert restored("keras.models.load_model('new.keras')", "new.keras").builds_model
    assert not restored("small().load_weights('new.keras')", "new.keras").builds_model


def test_a_graph_goes_by_its_scopes():
    code = """
        tf.layers.dense(tf.placeholder(tf.float32, (None, 3)), 2, name="head")
        tf.train.Saver().restore(tf.Session(), "new/ckpt")
    """
    found = restored(code, "new/ckpt")
    (head,) = found.outline.children
    assert (found.format, head.name) == (Format.BUNDLE, "head")
    assert [each.name for each in head.weights] == ["kernel", "bias"]


def test_old_code_is_read_at_a_revision_on_the_release_of_the_file():
    Path("requirements.txt").write_text("keras>=3\n")
    Path("train.py").write_text(NETS + "small()")
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@b.c commit -qm old"):
        subprocess.run(["git", *words.split()], check=True)
    Path("train.py").write_text("print()")
    outline = open_old_code(SAVED, "train.py", Options(), "HEAD")
    assert "dense/dense/kernel:0" in weights(outline)
    with pytest.raises(UsageError, match="builds no model"):
        open_old_code(SAVED, "train.py", Options())
