"""A Keras model with parts that are not known fits only one that is put together the same way."""

# ruff: noqa: E501

from textwrap import dedent

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.discovery.opening import open_project

HEAD = """
import argparse
import numpy as np, tensorflow as tf, tensorflow_addons as tfa, tensorflow_hub as hub, keras_cv
from tensorflow.keras import Input, Model, Sequential, layers as L
parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, required=True)
parser.add_argument("--depth", type=int, required=True)
args = parser.parse_args()
x = inputs = Input((8,))
"""
FIT = '\nmodel.compile("sgd", "mse")\nmodel.fit(np.zeros((32, 8)), np.zeros((32, 2)))\n'
FORMATS = {
    "h5": ("2.15.0", 'model.save_weights("m.h5")', 'model.load_weights("m.h5")'),
    "by path": ("2.18.0", 'model.save_weights("m.weights.h5")', 'model.load_weights("m.weights.h5")'),
    "objects": ("2.15.0", 'tf.train.Checkpoint(net=model).write("m")', 'tf.train.Checkpoint(net=model).read("m")'),
}  # fmt: skip


@pytest.fixture(params=FORMATS)
def judge(request, tmp_path, monkeypatch):
    version, save, restore = FORMATS[request.param]

    def verdict(saved, restored, training=FIT):
        files = {
            "requirements.txt": f"tensorflow=={version}",
            "train.py": HEAD + completed(saved) + training + save,
            "infer.py": f"{HEAD}{completed(restored)}\n{restore}\nmodel.predict(np.zeros((1, 8)))",
        }
        monkeypatch.chdir(write(tmp_path, files))
        [result] = command.check([open_project()]).report.restores
        return result

    return verdict


def completed(code):
    code = dedent(code)
    return code if "model = " in code else f"{code}\nmodel = Model(inputs, L.Dense(2)(x))"


def subclass(init, call):
    return f"""
class Net(Model):
    def __init__(self):
        super().__init__()
        {init}
        self.head = L.Dense(2)
    def call(self, x, training=False):
        {call}
        return self.head(x)
model = Net()
model(tf.zeros((1, 8)))
"""


def listed(call):
    return subclass("self.blocks = [L.Dense(8) for _ in range(args.depth)]", call)


NOISY = "x = tfa.layers.NoisyDense(4)(x)"
POLICY = "tf.keras.mixed_precision.set_global_policy('@')"
OWN_CELL = """
class Cell(tfa.layers.NoisyDense):
    def __init__(self, size, **kwargs):
        super().__init__(**kwargs)
        self.size = size
"""

# Each program, with two texts for its `@` that may make it build different variables.
CASES = {
    "choice of input": ("if args.@ > 2:\n    inputs = Input((4,))\n    x = L.Dense(3)(inputs)", "depth", "width"),
    "layer in each arm": ("if args.depth > 2:\n    x = L.Dense(@)(L.PReLU()(x))\nelse:\n    x = L.Dense(3)(x)", "4", "5"),
    "argument": ("x = tfa.layers.NoisyDense(@)(x)", "4", "5"),
    "input": ("x = tfa.layers.NoisyDense(4)(x[:, :@])", "4", "5"),
    "place": ("a, b = @\nx = b(a(x))", "L.PReLU(), hub.KerasLayer('a')", "hub.KerasLayer('a'), L.PReLU()"),
    "wrapped layer": ("x = tfa.layers.WeightNormalization(L.Dense(@))(x)", "4", "5"),
    "shared": ("a = hub.KerasLayer('a')\nx = @(a(x))", "a", "hub.KerasLayer('a')"),
    "changed later": ("a = hub.KerasLayer('a')\nx = a(x)\n@", "", "a.grow()"),
    "wrapper": ("x = L.TimeDistributed(tfa.layers.NoisyDense(3))(L.RepeatVector(2)(x[:, :@]))", "4", "5"),
    "backbone": ("base = keras_cv.Net(@)\ninputs, x = base.input, base.output", "4", "5"),
    "own subclass": (OWN_CELL + "x = Cell(@, units=3)(x)", "4", "5"),
    "base's argument": (OWN_CELL + "x = Cell(4, units=@)(x)", "4", "5"),
    "own layer's output": (
        "class Pad(L.Layer):\n    def call(self, x):\n        return tf.pad(x, [[0, 0], [0, args.@]])\nx = Pad()(x)",
        "width",
        "depth",
    ),
    "sequential": ("model = Sequential([Input((8,)), tfa.layers.NoisyDense(@), L.Dense(3), L.Dense(2)])", "4", "5"),
    "first layer": ("model = Sequential([hub.KerasLayer('@', input_shape=(8,)), L.Dense(2)])", "a", "b"),
    "attribute": (subclass("self.body = hub.KerasLayer('@')", "x = self.body(x, training=training)"), "a", "b"),
    "attribute's input": (subclass("self.body = hub.KerasLayer('a')", "self.body(x[:, :@])"), "4", "5"),
    "condition": ("if args.@:\n    x = L.BatchNormalization()(x)", "width", "depth"),
    "count": ("for _ in range(args.@):\n    x = L.Dense(8)(x)", "width", "depth"),
    "added if": ("model = Sequential([Input((8,))])\nif args.@:\n    model.add(L.Dense(8))\nmodel.add(L.Dense(2))", "width", "depth"),
    "added often": ("model = Sequential([Input((8,))])\nfor _ in range(args.@):\n    model.add(L.Dense(8))\nmodel.add(L.Dense(2))", "width", "depth"),
    "added if, and widens": ("model = Sequential([Input((8,))])\nif args.@:\n    model.add(L.Dense(4))\nmodel.add(L.Dense(2))", "width", "depth"),
    "added often, and widens": ("model = Sequential([Input((8,))])\nfor _ in range(args.@):\n    model.add(L.Dense(4))\nmodel.add(L.Dense(2))", "width", "depth"),
    "data format": ("tf.keras.backend.set_image_data_format('channels_@')\n" + NOISY, "last", "first"),
    "floatx": ("tf.keras.backend.set_floatx('@')\nlayer = tfa.layers.NoisyDense(4)\ntf.keras.backend.set_floatx('float32')\nx = layer(x)", "float64", "float16"),
    "policy": (POLICY + "\n" + NOISY + "\n" + POLICY.replace("@", "float32"), "float32", "float64"),
    "slice of a list": (listed("for block in self.blocks[@]: x = block(x)"), "1:", ":"),
    "some of a list": (listed("for i, block in enumerate(self.blocks): x = block(x) if i > @ else x"), "4", "3"),
    "indexes of a list": (listed("for i in range(args.@): x = self.blocks[i](x)"), "width", "depth"),
    "late iteration": ("for i in range(args.depth):\n    x = L.Dense(8 + (i > @))(x)", "5", "6"),
    "appended": (
        subclass("self.blocks = []\n        for _ in range(args.@):\n            self.blocks.append(L.Dense(8))", "for block in self.blocks:\n            x = block(x)"),
        "width",
        "depth",
    ),
    "optional call": (subclass("self.norm = L.BatchNormalization()", "x = self.norm(x) if args.@ else x"), "width", "depth"),
    "optional layer's input": (subclass("self.side = L.Dense(2) if args.width else None", "self.side and self.side(x[:, :@])"), "4", "5"),
    "optional attribute": (
        subclass("self.norm = L.BatchNormalization() if args.@ else None", "x = self.norm(x) if self.norm else x"),
        "width",
        "depth",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("code", "one", "other"), CASES.values(), ids=CASES)
def test_only_the_same_construction_is_verified(judge, code, one, other):
    same = judge(code.replace("@", one), code.replace("@", one))
    assert (same.status.value, same.gaps) == ("verified", ())
    assert judge(code.replace("@", one), code.replace("@", other)).status.value == "unverified"


def test_mixed_precision_changes_no_variable(judge):
    assert (
        judge(POLICY.replace("@", "mixed_float16") + "\n" + NOISY, NOISY).status.value == "verified"
    )


BY_OBJECTS = pytest.mark.parametrize("judge", ["objects"], indirect=True)


@BY_OBJECTS
@pytest.mark.parametrize(
    ("call", "one", "other"),
    [("x = self.blocks[@](x)", "0", "1"), ("[block(x) for block in self.blocks[@]]", "1:", ":")],
)
def test_a_checkpoint_has_only_the_layers_of_a_list_that_were_called(judge, call, one, other):
    saved = listed(call.replace("@", one))
    assert judge(saved, saved).status.value == "verified"
    assert judge(saved, listed(call.replace("@", other))).status.value == "unverified"


@BY_OBJECTS
def test_a_list_is_called_alike_in_training_and_inference(judge):
    code = listed("for block in self.blocks: x = block(x, training=training)")
    assert judge(code.replace("8)))\n", "8)), training=True)\n"), code).status.value == "verified"


def test_a_choice_between_outputs_may_leave_a_layer_out(judge):
    code = "a = L.Dense(8)(x)\nb = L.Dense(8)(a)\nx = a if args.{} else b"
    assert judge(code.format("width"), code.format("depth")).status.value == "unverified"


def test_a_sealed_layer_does_not_hide_a_mismatch_beside_it(judge):
    code = "model = Model(inputs, L.Dense(@)(hub.KerasLayer('a')(x)))"
    assert judge(code.replace("@", "2"), code.replace("@", "3")).status.value == "failed"


ELSEWHERE = {
    "metric": 'model.compile("sgd", tfa.losses.GIoULoss(), metrics=[tfa.metrics.F1Score(2)])',
    "callback": 'model.compile("sgd", "mse")\nmodel.fit(np.zeros((4, 8)), callbacks=[tfa.callbacks.TimeStopping(9)])',
    "optimizer": 'model.compile(tfa.optimizers.Lookahead(tf.keras.optimizers.Adam()), "mse")',
    "another model": "teacher = hub.KerasLayer('a')(inputs)\nmodel.compile('sgd', 'mse')",
}  # fmt: skip


@pytest.mark.parametrize("code", ELSEWHERE.values(), ids=ELSEWHERE)
def test_a_gap_elsewhere_neither_clouds_a_model_nor_hides_a_mismatch(judge, code):
    training = f"\n{code}\nmodel.fit(np.zeros((32, 8)))\n"
    assert judge("x = L.Dense(4)(x)", "x = L.Dense(4)(x)", training).status.value == "verified"
    assert judge("x = L.Dense(4)(x)", "x = L.Dense(5)(x)", training).status.value == "failed"


def test_code_that_is_handed_the_model_clouds_it(judge):
    assert judge("", completed("") + "\nkeras_cv.prune(model)").status.value == "unverified"


def checked(tmp_path, monkeypatch, version, train, infer):
    files = {"requirements.txt": f"tensorflow=={version}", "train.py": train, "infer.py": infer}
    monkeypatch.chdir(write(tmp_path, files))
    [result] = command.check([open_project()]).report.restores
    return result


@pytest.mark.parametrize(("name", "status"), [("a", "verified"), ("b", "unverified")])
def test_a_checkpoint_holds_a_model_that_is_not_known(tmp_path, monkeypatch, name, status):
    code = HEAD + "net = keras_cv.Net({!r})\nnet(x)\ntf.train.Checkpoint(net=net{}).{}('m')"
    train = code.format("a", ", teacher=keras_cv.Net('c')", "write")
    result = checked(tmp_path, monkeypatch, "2.15.0", train, code.format(name, "", "read"))
    assert result.status.value == status


@pytest.mark.parametrize(("units", "status"), [(2, "verified"), (3, "failed")])
def test_the_state_of_an_unknown_optimizer_is_assumed(tmp_path, monkeypatch, units, status):
    code = HEAD + dedent("""
        net, opt = Model(x, L.Dense({})(x)), tfa.optimizers.NovoGrad(0.1)
        tf.train.Checkpoint(net=net, optimizer=opt).{}("m")
    """)
    scripts = code.format(2, "write"), code.format(units, "read")
    result = checked(tmp_path, monkeypatch, "2.10.0", *scripts)
    assert result.status.value == status
    assert status == "failed" or any("optimizer" in each for each in result.assumes)


@pytest.mark.parametrize(("count", "status"), [(1, "verified"), (2, "failed")])
def test_an_unknown_optimizer_hides_no_weight_from_a_saver(tmp_path, monkeypatch, count, status):
    code = dedent("""
        import tensorflow as tf, horovod.tensorflow as hvd
        x = tf.placeholder(tf.float32, [None, 8])
        for _ in range({}):
            x = tf.layers.dense(x, 8)
        {}
        tf.train.Saver().{}(tf.Session(), "out/m")
    """)
    train = code.format(1, "hvd.DistributedOptimizer(tf.train.AdamOptimizer()).minimize(x)", "save")
    result = checked(tmp_path, monkeypatch, "1.15.5", train, code.format(count, "", "restore"))
    assert result.status.value == status


@pytest.mark.parametrize(("before", "status"), [("", "verified"), ("L.Dense(4)", "failed")])
def test_an_order_needs_no_names(tmp_path, monkeypatch, before, status):
    code = HEAD + "{}\nSequential([L.Dense(8, input_shape=(8,)), {}]).{}_weights('m.h5')"
    train = code.format("if args.width:\n    L.Dense(1)(x)", "", "save")
    result = checked(tmp_path, monkeypatch, "1.15.5", train, code.format("", before, "load"))
    assert result.status.value == status


@pytest.mark.parametrize(
    ("network", "status"), [("MobileNet", "verified"), ("MobileNetV2", "unverified")]
)
def test_an_application_of_an_old_release(tmp_path, monkeypatch, network, status):
    code = HEAD + dedent("""
        base = tf.keras.applications.{}(include_top=False, weights=None, input_shape=(128, 128, 3))
        Model(base.input, L.Dense(2)(L.Flatten()(base.output))).{}_weights("m.h5")
    """)
    scripts = code.format("MobileNet", "save"), code.format(network, "load")
    assert checked(tmp_path, monkeypatch, "1.15.5", *scripts).status.value == status


@pytest.mark.parametrize(
    ("code", "status"), [("", "verified"), ("a.trainable = False", "unverified")]
)
def test_freezing_a_sealed_layer_may_reorder_an_h5_file(tmp_path, monkeypatch, code, status):
    script = (
        HEAD
        + "a = hub.KerasLayer('a', trainable=True)\nmodel = Model(x, a(x))\n{}\nmodel.{}_weights('m.h5')"
    )
    scripts = script.format(code, "save"), script.format("", "load")
    assert checked(tmp_path, monkeypatch, "2.15.0", *scripts).status.value == status
