"""A restore is verified only if what training learned is what the run computes with."""

import pytest
from trees import write

import tflint_ckpt

V1 = """
import glob, os
import numpy as np
import tensorflow as tf
w, other = tf.get_variable("w", [2]), tf.get_variable("other", [2])
out = w * 2
count = tf.train.get_or_create_global_step()
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(out), count, [w])
ema = tf.train.ExponentialMovingAverage(0.9)
average = ema.apply([w])
saver = tf.train.Saver()
init = tf.global_variables_initializer()
s = tf.Session()
s.run(init)
fit = lambda: s.run(step)
save = lambda number=None, path="a/m", **options: saver.save(s, path, number, **options)
load = lambda path=None: saver.restore(s, path or tf.train.latest_checkpoint("a"))
found = lambda: glob.glob("a/*.index")
result = lambda: s.run(out)
"""
V2 = """
import glob, os, pathlib, sched
import numpy as np
import tensorflow as tf
from tensorflow import keras
K, x = keras.backend, np.ones((1, 4), "float32")
def make():
    layers = keras.layers.Dense(3), keras.layers.BatchNormalization(), keras.layers.Dense(2)
    net = keras.Sequential([keras.Input((4,)), *layers])
    net.compile("sgd", "mse")
    return net
model = make()
kernel = model.layers[0].kernel
fit = lambda **options: model.fit(x, np.ones((1, 2)), verbose=0, **options)
keep = lambda path: [keras.callbacks.ModelCheckpoint(path, save_weights_only=True)]
save = lambda path="m.h5": model.save_weights(path)
load = lambda path="m.h5": model.load_weights(path)
def blend(source, target):
    pairs = zip(source.get_weights(), target.get_weights())
    target.set_weights([0.1 * a + 0.9 * b for a, b in pairs])
later = lambda action: sched.scheduler().enter(0, 1, action)
result = lambda: model(x)
"""
WORKS, FAILS, OPEN = "verified", "failed", "unverified"
TRAIN = "fit(); save()"
AVERAGES = 'tf.train.Saver({ema.average_name(w): w}).restore(s, "a/m")'
BY_NAME, BY_TIME = "sorted(found())[-1][:-6]", "max(found(), key=os.path.getmtime)[:-6]"
NUMBERED = "for i in range({}): fit(); save(i)"
BY_HAND = "n = 0\nfor _ in range(50):\n    fit(); n += 1\n    if n % {} == 0: save(n)"
WHILE = "n = 0\nwhile n < 50:\n    fit(); n += 1\n    if n % {} == 0: save(n)"
UNTIL = WHILE.replace("n < 50", "True") + "\n    if n >= 50: break"
FREEZE = "tf.graph_util.convert_variables_to_constants(s, s.graph_def, [out.op.name])"
ZERO = "s.run(w.assign(tf.zeros([2]) * tf.ones([2])))"
FIRST = "load(next(glob.iglob('a/*.index'))[:-6])"
BEST = """
best = None
for i in range(50):
    fit(); {}
    if result()[0] < 0: best = {}
saver.restore(s, best)"""
EPOCHS = 'fit(epochs=12, callbacks=keep("m{}.h5"))'
TRACED = "serve = tf.function(lambda x: model(x)); result = lambda: serve(x)"
THREAD = "import threading; thread = threading.Thread(target=load); thread.start()"
TARGET = "target = make(); target.set_weights(model.get_weights())"
H5 = 'glob.glob("m*.h5")'

GRAPH = {
    "averages never updated": (FAILS, TRAIN, AVERAGES),
    "averages updated": (WORKS, "fit(); s.run(average); save()", AVERAGES),
    "initialized before the save": (OPEN, "fit(); s.run(init); save()", "load()"),
    "initialized for each fold": (WORKS, "for _ in 'ab': s.run(init); fit(); save()", "load()"),
    "redrawn": (OPEN, "fit(); s.run(w.assign(tf.random_normal([2]))); save()", "load()"),
    "clipped": (WORKS, "fit(); s.run(w.assign(tf.clip_by_value(w, 0, 1))); save()", "load()"),
    "only the early save is listed": (OPEN, "save(0); fit(); save(1, write_state=False)", "load()"),
    "uses what was never trained": (OPEN, TRAIN, "load(); out = other * 2"),
    "untrained sorts last": (OPEN, "save(900); fit(); save(1000)", f"load({BY_NAME})"),
    "9 sorts after 10": (OPEN, NUMBERED.format(11), f"load({BY_NAME})"),
    "as many digits": (WORKS, NUMBERED.format(30), f"load({BY_NAME})"),
    "unknown steps by name": (OPEN, "for _ in range(99): fit(); save(count)", f"load({BY_NAME})"),
    "by time": (WORKS, NUMBERED.format(11), f"load({BY_TIME})"),
    "oldest by time": (OPEN, NUMBERED.format(11), f"load({BY_TIME.replace('max', 'min')})"),
    "unsorted": (OPEN, NUMBERED.format(3), "load(found()[-1][:-6])"),
    "unsorted, of one": (WORKS, TRAIN, "load(found()[0][:-6])"),
    "each in turn": (WORKS, NUMBERED.format(3), "for f in found(): load(f[:-6]); result()"),
    "hand-kept counter falls short": (FAILS, BY_HAND.format(100), "load()"),
    "hand-kept counter": (WORKS, BY_HAND.format(10), 'load("a/m-50")'),
    "hand-kept counter, other step": (FAILS, BY_HAND.format(10), 'load("a/m-45")'),
    "best is pruned": (OPEN, "", BEST.format("path = save(i)", "path")),
    "best step is pruned": (OPEN, "", BEST.format("save(i)", '"a/m-%d" % i')),
    "only the best is saved": (WORKS, "", BEST.format("pass", "save(i)")),
    "perhaps initialized": (OPEN, TRAIN, "load()\nif os.getpid(): s.run(init)"),
    "initialized if it fails": (WORKS, TRAIN, "try: load()\nexcept Exception: s.run(init)"),
    "initialized after a warm-up": (OPEN, TRAIN, "load(); result(); s.run(init)"),
    "fed": (OPEN, TRAIN, "load(); w.load(np.zeros(2), s)"),
    "averages swapped in": (
        WORKS,
        f"s.run(average); {TRAIN}",
        "load(); s.run(w.assign(ema.average(w)))",
    ),
    "fetched too early": (OPEN, TRAIN, "c = tf.constant(s.run(w)); load(); out = c * 2"),
    "fetched before and after": (WORKS, TRAIN, "print(s.run(w)); load()"),
    "step 0": (OPEN, "for i in range(3): save(i); fit()", 'load("a/m-0")'),
    "counter in nested loops": (
        WORKS,
        "n = 0\nfor _ in range(20):\n  for _ in range(50):\n    fit(); n = n + 1\n"
        "    if n % 300 == 0: save(n)",
        "load()",
    ),
    "run too early": (OPEN, TRAIN, "y = result(); load(); result = lambda: y"),
    "run before and after": (WORKS, TRAIN, "print(result()); load()"),
    "frozen too early": (OPEN, TRAIN, f"g = {FREEZE}; load(); result = lambda: g"),
    "frozen": (WORKS, TRAIN, f"load(); g = {FREEZE}; result = lambda: g"),
    "weight in feed_dict": (OPEN, TRAIN, "load(); result = lambda: s.run(out, {w: [0, 0]})"),
    "weight fed by name": (OPEN, TRAIN, "load(); result = lambda: out.eval({'w:0': [0, 0]}, s)"),
    "counter in feed_dict": (WORKS, TRAIN, "load(); result = lambda: s.run(out, {count: 0})"),
    "zeroed and saved": (OPEN, f"fit(); {ZERO}; save()", "load()"),
    "zeroed and trained": (WORKS, f"{ZERO}; fit(); save()", "load()"),
    "restored, zeroed and saved": (OPEN, TRAIN, f"load(); {ZERO}; save(path='b/m')"),
    "restored and saved": (WORKS, TRAIN, "load(); save(path='b/m')"),
    "restored, zeroed and averaged": (OPEN, TRAIN, f"load(); {ZERO}; s.run(average)"),
    "restored and averaged": (WORKS, TRAIN, "load(); s.run(average)"),
    "initialized and averaged": (OPEN, "fit(); s.run(init); s.run(average); save()", AVERAGES),
    "averaged in each fold": (
        WORKS,
        "for _ in 'ab': s.run(init); fit(); s.run(average); save()",
        AVERAGES,
    ),
    "next of several": (OPEN, NUMBERED.format(3), FIRST),
    "next of one": (WORKS, TRAIN, FIRST),
    "while falls short": (FAILS, WHILE.format(100), "load()"),
    "while": (WORKS, WHILE.format(10), 'load("a/m-50")'),
    "while, other step": (FAILS, WHILE.format(10), 'load("a/m-45")'),
    "break comes first": (FAILS, UNTIL.format(100), "load()"),
    "break comes later": (WORKS, UNTIL.format(10), "load()"),
    "counter reset": (WORKS, TRAIN, "load(); s.run(count.assign(0))"),
}
EAGER = {
    "traced, then rebound": (OPEN, TRAIN, f"{TRACED}; result(); model = make(); load()"),
    "traced, then loaded": (WORKS, TRAIN, f"{TRACED}; result(); load()"),
    "rebound, then traced": (WORKS, TRAIN, f"{TRACED}; model = make(); load()"),
    "traced for each model": (
        WORKS,
        TRAIN,
        "f = tf.function(lambda m: m(x)); f(make()); load(); f(model)",
    ),
    "initializer": (OPEN, TRAIN, "load(); K.set_value(kernel, keras.initializers.Ones()((4, 3)))"),
    "several set": (OPEN, TRAIN, "load(); K.batch_set_value([(kernel, np.ones((4, 3)))])"),
    "one layer set": (OPEN, TRAIN, "load(); model.layers[2].set_weights(np.load('w.npy'))"),
    "statistics reset": (OPEN, TRAIN, "load(); model.layers[1].moving_mean.assign(tf.zeros(3))"),
    "a row set": (OPEN, TRAIN, "load(); kernel[0].assign(tf.zeros(3))"),
    "noise added": (OPEN, TRAIN, "load(); kernel.assign_add(tf.random.normal((4, 3)))"),
    "learning rate": (WORKS, TRAIN, "load(); K.set_value(model.optimizer.lr, 0.1)"),
    "soft update": (WORKS, TRAIN, "load(); blend(model, make())"),
    "reversed soft update": (OPEN, TRAIN, "load(); blend(make(), model)"),
    "soft updates in training": (WORKS, TRAIN, "load(); fit(); blend(make(), model)"),
    "new head, trained": (WORKS, TRAIN, "load(); kernel.assign(tf.zeros((4, 3))); fit()"),
    "put back": (
        WORKS,
        TRAIN,
        "load(); old = kernel.numpy(); kernel.assign(old * 0); kernel.assign(old)",
    ),
    "loaded again": (WORKS, TRAIN, "for _ in 'ab': load(); result()"),
    "copied too early": (
        OPEN,
        TRAIN,
        "twin = make(); twin.set_weights(model.get_weights()); load(); result(); model = twin",
    ),
    "a callback resets": (OPEN, TRAIN, "load(); later(lambda: kernel.assign(tf.zeros((4, 3))))"),
    "a callback saves over it": (
        OPEN,
        f"{TRAIN}; later(lambda: make().save_weights('m.h5'))",
        "load()",
    ),
    "a callback saves beside it": (WORKS, f"{TRAIN}; later(lambda: save('n.h5'))", "load()"),
    "a callback deletes it": (OPEN, f"{TRAIN}; later(lambda: os.remove('m.h5'))", "load()"),
    "initial values put back": (
        OPEN,
        "old = model.get_weights(); fit(); model.set_weights(old); save()",
        "load()",
    ),
    "best values put back": (
        WORKS,
        "fit(); old = model.get_weights(); fit(); model.set_weights(old); save()",
        "load()",
    ),
    "zeroed before the save": (OPEN, "fit(); kernel.assign(tf.zeros((4, 3))); save()", "load()"),
    "the early file": (OPEN, "save(); fit(); save('n.h5')", "load()"),
    "a fresh model saved last": (OPEN, f"{TRAIN}; model = make(); save()", "load()"),
    "a thread loads": (OPEN, TRAIN, THREAD),
    "a thread loads, and is waited for": (WORKS, TRAIN, f"{THREAD}; thread.join()"),
    "rebuilt after a warm-up": (OPEN, TRAIN, "load(); result(); model = make()"),
    "a weight is rebound": (OPEN, TRAIN, "load(); model.layers[0].kernel = tf.zeros((4, 3))"),
    "changed as an array": (OPEN, TRAIN, "load(); a = kernel.numpy(); a[0] = 0; kernel.assign(a)"),
    "another weight": (OPEN, TRAIN, "load(); norm = model.layers[1]; norm.gamma.assign(norm.beta)"),
    "an array before the save": (OPEN, "fit(); kernel.assign(np.ones((4, 3))); save()", "load()"),
    "clipped as an array": (WORKS, "fit(); kernel.assign(kernel.numpy() / 2); save()", "load()"),
    "stale target": (OPEN, f"{TARGET}; fit(); target.save_weights('m.h5')", "load()"),
    "updated target": (
        WORKS,
        f"{TARGET}; fit(); blend(model, target); target.save_weights('m.h5')",
        "load()",
    ),
    "backwards": (WORKS, EPOCHS.format("{epoch:02d}"), f"load(sorted({H5})[::-1][0])"),
    "padded epochs": (WORKS, EPOCHS.format("{epoch:02d}"), f"load(sorted({H5})[-1])"),
    "plain epochs": (OPEN, EPOCHS.format("{epoch}"), f"load(max({H5}))"),
    "first epoch": (OPEN, EPOCHS.format("{epoch:02d}"), f"load(sorted({H5})[0])"),
    "descending": (WORKS, EPOCHS.format("{epoch:02d}"), f"load(sorted({H5}, reverse=True)[0])"),
    "least loss": (WORKS, EPOCHS.format("{loss:.3f}"), f"load(min({H5}))"),
    "greatest loss": (OPEN, EPOCHS.format("{loss:.3f}"), f"load(max({H5}))"),
    "last epoch, with loss": (WORKS, EPOCHS.format("{epoch:02d}-{loss:.3f}"), f"load(max({H5}))"),
    "first epoch, with loss": (OPEN, EPOCHS.format("{epoch:02d}-{loss:.3f}"), f"load(min({H5}))"),
    "called too early": (OPEN, TRAIN, "y = model(x); load(); result = lambda: y"),
    "an early array": (OPEN, TRAIN, "y = model(x).numpy(); load(); result = lambda: y"),
    "an early tensor": (OPEN, TRAIN, "y = kernel * 2; load(); result = lambda: y + 1"),
    "predicted too early": (OPEN, TRAIN, "y = model.predict(x); load(); result = lambda: y"),
    "compared with an early call": (WORKS, TRAIN, "y = model(x); load(); print(y)"),
    "printed too early": (OPEN, TRAIN, "y = model(x); load(); print(y); result = lambda: model"),
    "mixed with an early call": (OPEN, TRAIN, "y = model(x); load(); print(y + model(x))"),
    "called only to build": (WORKS, TRAIN, "y = model(x); load(); result = lambda: model"),
    "a symbolic output": (WORKS, TRAIN, "y = model.output * 2; load(); result = lambda: y"),
    "paths": (OPEN, EPOCHS.format("{epoch}"), "load(sorted(pathlib.Path().glob('m*.h5'))[-1])"),
    "sorted in place": (OPEN, EPOCHS.format("{epoch}"), f"all = {H5}; all.sort(); load(all[-1])"),
    "filtered": (
        OPEN,
        EPOCHS.format("{epoch}"),
        "load(max(f for f in os.listdir('.') if f.endswith('.h5')))",
    ),
    "popped": (OPEN, EPOCHS.format("{epoch}"), f"load(sorted({H5}).pop())"),
}
CASES = [
    pytest.param(version, shared, *case, id=name)
    for version, shared, cases in (("1.15.5", V1, GRAPH), ("2.15.1", V2, EAGER))
    for name, case in cases.items()
]


def restores(folder, monkeypatch, version, shared, train, infer):
    files = {
        "requirements.txt": f"tensorflow=={version}\n",
        "train.py": f"{shared}{train}\n",
        "infer.py": f"{shared}{infer}\nprint(result())\n",
    }
    write(folder, files)
    monkeypatch.chdir(folder)
    return tflint_ckpt.check(["."], runs=["train.py", "infer.py"]).restores


@pytest.mark.parametrize(("version", "shared", "status", "train", "infer"), CASES)
def test_status(version, shared, status, train, infer, tmp_path, monkeypatch):
    found = restores(tmp_path, monkeypatch, version, shared, train, infer)
    assert [restore.status.value for restore in found] == [status], [r.gaps for r in found]


@pytest.mark.parametrize(
    ("train", "assumes"),
    [(TRAIN, ()), ("fit()\nif result()[0] < 1: save()", ("training got as far as saving it",))],
)
def test_a_save_under_an_unknown_test_is_assumed(train, assumes, tmp_path, monkeypatch):
    (found,) = restores(tmp_path, monkeypatch, "1.15.5", V1, train, "load()")
    assert (found.status.value, found.assumes) == (WORKS, assumes)


@pytest.mark.parametrize(
    ("key", "assumes"),
    [("a", ()), ("b", (f"infer.py:{len(V1.splitlines())} raises no KeyError",))],
)
def test_an_uncaught_error_is_assumed_away(key, assumes, tmp_path, monkeypatch):
    infer = f"print({{'a': 1}}['{key}']); load()"
    (found,) = restores(tmp_path, monkeypatch, "1.15.5", V1, TRAIN, infer)
    assert (found.status.value, found.assumes) == (WORKS, assumes)


def test_a_first_batch_is_assumed(tmp_path, monkeypatch):
    shared = f"{V2}model = keras.Sequential([keras.layers.Dense(2)]); model.compile('sgd', 'mse')\n"
    train = "for batch in glob.glob('*.npy'): model.train_on_batch(x, np.ones((1, 2)))\nsave()"
    (found,) = restores(tmp_path, monkeypatch, "2.15.1", shared, train, "result(); load()")
    line = len(shared.splitlines())
    assert found.status.value == WORKS
    assert f"the loop at train.py:{line} runs at least once" in found.assumes


OUT = """
import argparse, shutil
parser = argparse.ArgumentParser()
parser.add_argument("--out", required=True)
parser.add_argument("--weights", required=True)
args = parser.parse_args()
"""
SAVE, LOAD = "fit(); save(None, args.out + '/m')", "load(args.out + '/{}')"
LATEST = "load(tf.train.latest_checkpoint(args.out))"
ASSUMED = {
    "one name": (WORKS, SAVE, LOAD.format("m")),
    "another name": (OPEN, SAVE, LOAD.format("best")),
    "any file": (WORKS, SAVE, "load(args.weights)"),
    "any folder": (WORKS, SAVE, "load(args.weights + '/m')"),
    "another suffix": (OPEN, SAVE, "load(args.weights + '/m.ckpt')"),
    "the state file": (OPEN, SAVE, "load(args.weights + '/checkpoint')"),
    "no step": (OPEN, SAVE.replace("None", "count"), "load(args.weights + '/m')"),
    "a folder": (OPEN, SAVE.replace("/m", "/run/m"), "load(args.weights + '/run')"),
    "its own folder": (OPEN, "", f"{SAVE}; load(args.out)"),
    "listed": (WORKS, SAVE, LATEST),
    "not listed": (OPEN, SAVE.replace("')", "', write_state=False)"), LATEST),
    "deleted": (OPEN, f"{TRAIN}; shutil.rmtree('a')", "load(args.weights)"),
    "another folder is deleted": (WORKS, f"{TRAIN}; shutil.rmtree('b')", "load(args.weights)"),
}


@pytest.mark.parametrize(("status", "train", "infer"), ASSUMED.values(), ids=ASSUMED)
def test_an_assumed_save_can_be_read(status, train, infer, tmp_path, monkeypatch):
    shared = V1.replace('path or tf.train.latest_checkpoint("a")', "path") + OUT
    files = {"train.py": shared + train, "infer.py": f"{shared}{infer}\nprint(result())"}
    write(tmp_path, {"requirements.txt": "tensorflow==1.15.5\n", **files})
    monkeypatch.chdir(tmp_path)
    found = tflint_ckpt.check(["."]).restores
    assert {each.status.value for each in found} == {status}, [each.gaps for each in found]
