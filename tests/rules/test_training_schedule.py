"""What a file holds, and whether it exists, depends on when training saves it."""

import pytest
from trees import write

import tflint_ckpt

GRAPH = """
import time
import tensorflow as tf
w = tf.get_variable("w", [2])
count = tf.train.get_or_create_global_step()
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(w), count)
saver = tf.train.Saver()
"""
SESSION = "s = tf.Session(); s.run(tf.global_variables_initializer())\n"
SAVE = 'saver.save(s, "a/m")'
INFER = 's = tf.Session(); saver.restore(s, tf.train.latest_checkpoint("a")); print(s.run(w))'
STEPS = "\n    for i in range(5): s.run(step)"
KERAS = "import numpy as np, keras\nfrom keras.layers import *\n"
KEEP = 'callbacks=[keras.callbacks.ModelCheckpoint("w{epoch}.h5")]'


def status(folder, monkeypatch, requirements, train, infer):
    write(folder, {"requirements.txt": requirements, "train.py": train, "infer.py": infer})
    monkeypatch.chdir(folder)
    restores = tflint_ckpt.check(["."], runs=["train.py", "infer.py"]).restores
    return restores[-1].status.value


def loop(rounds, condition):
    return f"{SESSION}for i in range({rounds}):\n    if {condition}: {SAVE}\n    s.run(step)"


@pytest.mark.parametrize(
    ("train", "expected"),
    [
        (f"{SESSION}{SAVE}; s.run(step)", "failed"),
        (loop(5, "i % 10 == 0"), "failed"),
        (loop(500, "i % 1000 == 0"), "failed"),
        (loop(11, "i % 10 == 0"), "verified"),
        (loop(3, "i % 2 == 0"), "verified"),
        (loop(4, "i % 3 == 0"), "verified"),
        (loop(500, "time.time() % 2"), "verified"),
        (f"{SESSION}while s.run(count) < 9:\n    {SAVE}; s.run(step)", "verified"),
        (f"{SESSION}{SAVE}; s.run(step); {SAVE}", "verified"),
        (f'with tf.train.MonitoredTrainingSession(checkpoint_dir="a") as s:{STEPS}', "verified"),
        (f'with tf.train.Supervisor(logdir="a").managed_session() as s:{STEPS}', "verified"),
        (
            f's = tf.train.Supervisor(logdir="a").prepare_or_wait_for_session()\nif s:{STEPS}',
            "verified",
        ),
    ],
)
def test_saving_before_training(train, expected, tmp_path, monkeypatch):
    found = status(tmp_path, monkeypatch, "tensorflow==1.15.5", GRAPH + train, GRAPH + INFER)
    assert found == expected


@pytest.mark.parametrize(
    ("fit", "bias", "expected"),
    [
        ("fit(x, x, nb_epoch=2", False, "verified"),
        ("fit(x, x, nb_epoch=2", True, "failed"),
        ("fit(x, x, nb_epoch=1", False, "failed"),
        ("fit_generator(iter([(x, x)] * 9), 1, 2, nb_worker=1", False, "verified"),
        ("fit(x, x, rounds=2", False, "unverified"),
        ("fit(x, x, **eval(input())", False, "unverified"),
    ],
)
def test_keras_1_arguments(fit, bias, expected, tmp_path, monkeypatch):
    train = f"""{KERAS}
model = keras.Sequential([Dense(output_dim=4, input_dim=4, bias=False, init="uniform")])
model.compile("sgd", "mse")
x = np.ones((8, 4))
model.{fit}, {KEEP})
"""
    infer = f"""{KERAS}
model = keras.Sequential([Dense(4, input_dim=4, use_bias={bias})])
model.load_weights("w2.h5")
"""
    found = status(tmp_path, monkeypatch, "tensorflow==1.15.5\nkeras==2.2.4", train, infer)
    assert found == expected
