"""A restore is verified only if its path is followed, and its values last until they are used."""

import pytest
from trees import write

import tflint_ckpt

V1 = """
import glob, os
import tensorflow as tf
w = tf.get_variable("w", [2])
other = tf.get_variable("other", [2])
out = w * 2
saver = tf.train.Saver([w])
s = tf.Session()
s.run(tf.global_variables_initializer())
load = lambda path="a/best": saver.restore(s, path)
meta = lambda: sorted(glob.glob("a/*.meta"))[-1]
result = lambda: s.run(out)
"""
V2 = """
import copy, glob, os, pickle
import numpy as np
import tensorflow as tf
from tensorflow import keras
class Scale(keras.layers.Layer):
    def build(self, shape):
        self.kernel = self.add_weight(name="kernel", shape=(4, 4), initializer="glorot_uniform")
    def call(self, x):
        return tf.matmul(x, self.kernel)
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.body = Scale()
        self.head = keras.layers.Dense(2)
    def call(self, x):
        return self.head(self.body(x))
x = np.ones((1, 4), "float32")
def make():
    net = Net()
    net(x)
    return net
model = make()
load = lambda path="a.h5": model.load_weights(path)
result = lambda: model(x)
"""
WORKS, FAILS, OPEN = "verified", "failed", "unverified"
BEST, STEP = 'saver.save(s, "a/best")', 'saver.save(s, "a/m", int(s.run(tf.constant(3))))'
H5 = 'model.save_weights("a.h5")'
NOTE = 'open("note", "w").write("7")'
FIT = 'model.compile("sgd", "mse"); model.fit(x, np.ones((1, 2)), verbose=0)'
PREDICT = "result = lambda: model.predict(x)"
LISTED = '[f for f in os.listdir("a") if f.endswith(".meta")][0]'

GRAPH = [
    (BEST, 'load(meta().rstrip(".meta"))', OPEN),
    (BEST, "load(meta()[:-4])", OPEN),
    (BEST, "load(meta()[:-6])", OPEN),
    (BEST, "load(meta()[:-5])", WORKS),
    (BEST, 'load(meta().replace(".meta", ""))', WORKS),
    (BEST, "load(os.path.splitext(meta())[0])", WORKS),
    (BEST, 'load(tf.train.latest_checkpoint("a"))', WORKS),
    (BEST, 'load(os.path.join("a", sorted(os.listdir("a"))[-1]))', OPEN),
    (BEST, f'load("a/" + {LISTED}.rstrip(".meta"))', OPEN),
    (BEST, 'load(sorted(glob.glob("a/best*"))[-1])', OPEN),
    (f"{STEP}; {NOTE}", 'load("a/m-" + open("note").read())', OPEN),
    (f"{STEP}; {NOTE}", 'load(open("note").read().strip())', OPEN),
    (STEP, 'load("a/m-" + tf.train.latest_checkpoint("a").split("-")[-1])', WORKS),
    (BEST, "load(); s.run(tf.assign(w, other))", FAILS),
    (BEST, "load(); w.load(s.run(other), s)", FAILS),
    (BEST, "load(); s.run(tf.assign(other, w))", WORKS),
    (BEST, "s.run(tf.assign(w, other)); load()", WORKS),
    (BEST, "load(); s.run(w.assign(tf.zeros([2])))", OPEN),
    (BEST, "load(); s.run(w.assign_add(tf.ones([2])))", OPEN),
]
EAGER = [
    (H5, "load(); model.set_weights(make().get_weights())", FAILS),
    (H5, "first = model.get_weights(); load(); model.set_weights(first)", FAILS),
    (H5, "load(); model.set_weights(model.get_weights())", WORKS),
    (H5, "load(); new = make(); new.set_weights(model.get_weights()); model = new", WORKS),
    (H5, "new = make(); load()\nfor a, b in zip(model.weights, new.weights): a.assign(b)", FAILS),
    (H5, "new = make(); load(); model.head.kernel.assign(new.head.kernel.numpy())", FAILS),
    (H5, "load(); model.set_weights([np.zeros(v.shape) for v in model.weights])", OPEN),
    (H5, "load(); model.head = keras.layers.Dense(2)", OPEN),
    (H5, f"load(); model.head = keras.layers.Dense(2); {PREDICT}", OPEN),
    (H5, "load(); model.body.build((None, 4))", OPEN),
    (H5, f"load(); model.body.build((None, 4)); {PREDICT}", OPEN),
    (H5, "old = copy.deepcopy(model); load(); model = old", OPEN),
    (H5, "old = copy.copy(model); load(); model = old", OPEN),
    (H5, "old = copy.deepcopy({'m': [model]}); load(); model = old['m'][0]", OPEN),
    (H5, "old = pickle.loads(pickle.dumps(model)); load(); model = old", OPEN),
    (H5, "old = copy.deepcopy(model.body.kernel); load(); result = lambda: x @ old", OPEN),
    (H5, "options = copy.deepcopy({'dtype': tf.float32, 'x': x}); load()", WORKS),
    (H5, "load(); kept = copy.deepcopy(model.body.kernel)", WORKS),
    (f"{H5}; {FIT}", "load()", FAILS),
    (f'{H5}; {FIT}; model.save_weights("b.h5")', "load()", OPEN),
    (f'{H5}; make().save_weights("b.h5")', "load(); make()(x)", FAILS),
    (H5, "load(); baseline = make()(x)", WORKS),
    (H5, 'load(max(glob.glob("*.h5")))', WORKS),
    (
        'model = Scale(); model(x); tf.train.Checkpoint(m=model).write("c")',
        'model = Scale(); model(x); tf.train.Checkpoint(m=model).read("c"); model.build(None)',
        FAILS,
    ),
    (
        f'root = tf.train.Checkpoint(m=model); model = make(); {FIT}; root.write("c")',
        'tf.train.Checkpoint(m=model).read("c")',
        FAILS,
    ),
]
CASES = [("1.15.5", V1, *case) for case in GRAPH] + [("2.15.1", V2, *case) for case in EAGER]


@pytest.mark.parametrize(
    ("version", "shared", "train", "infer", "status"), CASES, ids=[case[3] for case in CASES]
)
def test_status(version, shared, train, infer, status, tmp_path, monkeypatch):
    files = {
        "requirements.txt": f"tensorflow=={version}\n",
        "train.py": f"{shared}{train}\n",
        "infer.py": f"{shared}{infer}\nprint(result())\n",
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    restores = tflint_ckpt.check(["."], runs=["train.py", "infer.py"]).restores
    assert [restore.status.value for restore in restores] == [status], restores
