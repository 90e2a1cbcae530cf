"""Working programs that look faulty or unclear, and are not called so."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.discovery.opening import open_project

MODEL = """
import tensorflow as tf, tensorflow_addons as tfa
class Net(tf.Module):
    def __init__(self):
        self.blocks = [tf.Variable(tf.zeros([n, 2])) for n in (2, 3)]
    def __call__(self, x):
        return x @ self.blocks[0]
def build():
    net = Net()
    return net
"""


@pytest.fixture
def status(tmp_path, monkeypatch):
    def of(train, infer):
        files = {"requirements.txt": "tensorflow==2.10.1", "model.py": MODEL}
        files |= {"train.py": f"from model import *\n{train}"}
        files |= {"infer.py": f"from model import *\n{infer}"}
        monkeypatch.chdir(write(tmp_path, files))
        [result] = command.check([open_project()]).report.restores
        return result.status.value

    return of


SAVE = "net = build()\ntf.train.Checkpoint(net=net).write('out/m')"
RESTORE = "tf.train.Checkpoint(net=net).read('out/m')"


def test_a_twin_is_loaded_by_the_name_that_it_was_saved_under(status):
    train = "generator = build()\nclone = build()\n"
    train += "tf.train.Checkpoint(generator=generator, clone=clone).write('out/m')"
    infer = "generator = build()\ntf.train.Checkpoint(clone=generator).read('out/m')"
    assert status(train, infer) == "verified"


def test_either_of_two_strategies_gives_the_same_variables(status):
    infer = """
many = len(tf.config.list_physical_devices("GPU")) > 1
strategy = tf.distribute.MirroredStrategy() if many else tf.distribute.OneDeviceStrategy("cpu")
with strategy.scope():
    net = build()
"""
    assert status(SAVE, infer + RESTORE) == "verified"


@pytest.mark.parametrize("op", ["tfa.image.rotate", "tf.load_op_library('a.so').blur"])
def test_ops_from_other_libraries_create_no_variable(status, op):
    assert status(SAVE, f"net = build()\n{op}(net.blocks[0])\n{RESTORE}") == "verified"


def test_a_warm_start_fills_an_eager_variable_at_once(status):
    train = "tf.compat.v1.train.Saver({'w': build().blocks[0]}).save(None, 'out/m')"
    infer = "net = build()\ntf.compat.v1.train.init_from_checkpoint('out/m', {'w': net.blocks[0]})"
    assert status(train, f"{infer}\nnet(tf.ones((1, 2)))") == "verified"


def test_an_eager_variable_that_is_left_out_has_a_value(status, tmp_path):
    train = "tf.compat.v1.train.Saver({'w': build().blocks[0]}).save(None, 'out/m')"
    infer = "net = build()\ntf.compat.v1.train.init_from_checkpoint('out/m', {'w': net.blocks[0]})"
    status(train, f"{infer}\nnet(tf.ones((1, 2))) + tf.reduce_sum(net.blocks[1])")
    findings = command.check([open_project()]).report.diagnostics
    assert "error" not in [each.severity.value for each in findings]


@pytest.mark.parametrize(
    ("path", "expected"), [("PATH/TO/FILE", "unverified"), ("out/m", "failed")]
)
def test_a_documented_placeholder_has_no_wrong_suffix(tmp_path, monkeypatch, path, expected):
    infer = "import keras, sys\n"
    infer += "net = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])\n"
    files = {"infer.py": f"{infer}net.load_weights(sys.argv[1])"}
    files["requirements.txt"] = "keras==3.8.0"
    monkeypatch.chdir(write(tmp_path, files | {"README.md": f"`python infer.py {path}`"}))
    [result] = command.check([open_project()]).report.restores
    assert result.status.value == expected


def test_a_refused_save_does_not_fail_the_restore_of_another_file(tmp_path, monkeypatch):
    code = """
from tensorflow import keras
net = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
other = keras.models.load_model("published.keras")
net.save_weights("out.h5")
net.load_weights("out.h5")
"""
    monkeypatch.chdir(write(tmp_path, {"main.py": code}))
    restores = command.check([open_project()]).report.restores
    statuses = {each.location.line: each.status.value for each in restores}
    assert [status for _, status in sorted(statuses.items())] == ["unverified", "failed"]


@pytest.mark.parametrize(("axis", "expected"), [("", "verified"), ("axis=-1", "failed")])
def test_contribs_instance_normalization_has_one_scale_or_one_a_channel(status, axis, expected):
    net = """from keras_contrib.layers import InstanceNormalization
net = tf.keras.Sequential([tf.keras.Input(({0}, {0}, 3)), InstanceNormalization({1})])
net.{2}_weights("m.h5")"""
    assert status(net.format(8, "", "save"), net.format(16, axis, "load")) == expected


def test_resizing_keeps_the_channels(status):
    net = """x = tf.ones((1, {0}, {0}, 3))
x = tf.keras.backend.resize_images(x, 2, 2, "channels_last", "bilinear")
net = tf.keras.layers.Conv2D(4, 1)
net(x)
tf.train.Checkpoint(net=net).{1}("out/m")"""
    assert status(net.format(8, "write"), net.format(16, "read")) == "verified"
