"""A restore is verified only if it reads the file that the save left."""

import shutil

import pytest
from checkpoints.samples import BUNDLE
from trees import write

import tflint_ckpt

V1 = """
import os, pathlib, shutil
import tensorflow as tf
w = tf.get_variable("w", [2])
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(w))
saver = tf.train.Saver(max_to_keep=2)
s = tf.Session()
s.run(tf.global_variables_initializer())
latest = tf.train.latest_checkpoint
"""
V2 = """
import os, shutil
import numpy as np
import tensorflow as tf
from tensorflow import keras
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
root = tf.train.Checkpoint(model=model)
def fit(metrics=None, options={}, path="m.weights.h5", **callback):
    model.compile("sgd", "mse", metrics=metrics)
    keep = keras.callbacks.ModelCheckpoint(path, save_weights_only=True, **callback)
    model.fit(np.ones((8, 4)), np.ones((8, 1)), callbacks=[keep], verbose=0, **options)
SPLIT = {"validation_split": 0.5}
"""
SAVE = 's.run(step); saver.save(s, "a/m")'
STEPS = 'for i in {}:\n    s.run(step); saver.save(s, "a/m", i)'
LESS = 's.run(step); tf.train.Saver({"v": w}).save(s, "a/m")'
TEMPORARY = "import tempfile; d = tempfile.mkdtemp()"
LOAD = 'model.load_weights("m.weights.h5")'
BEST = "save_best_only=True"
MANAGER = 'manager = tf.train.CheckpointManager(root, "a", 2)\n'
CHECKED = ".assert_existing_objects_matched()"
WORKS, FAILS, OPEN = "verified", "failed", "unverified"


def restore(path):
    return f"saver.restore(s, {path})"


def latest(arguments):
    return restore(f"latest({arguments})")


def when(condition, number="i"):
    save = f'saver.save(s, "a/m", {number})'
    return f"for i in range(500):\n    s.run(step)\n    if {condition}:\n        {save}"


def either(one, other):
    return f"if os.getpid():\n    {one}\nelse:\n    {other}"


def epochs(count, more=""):
    return f'fit(None, {{"epochs": {count}, **SPLIT}}, "m{{epoch:02d}}.h5", {more})'


def named_in_loop(name):
    return f"for i in range(9):\n    model.save_weights({name})"


def copied(*parts):
    return f'{SAVE}\nfor part in {parts}:\n    shutil.copy("a/m" + part, "b/m" + part)'


def listed(index):
    return restore(f'tf.train.get_checkpoint_state("a").all_model_checkpoint_paths[{index}]')


V1_CASES = {
    "other state file": (FAILS, 'saver.save(s, "a/m", None, "best")', latest('"a"')),
    "same state file": (WORKS, 'saver.save(s, "a/m", None, "best")', latest('"a", "best"')),
    "state file only read": (FAILS, SAVE, latest('"a", "best"')),
    "no state": (FAILS, 'saver.save(s, "a/m", write_state=False)', latest('"a"')),
    "no state, by name": (WORKS, 'saver.save(s, "a/m", write_state=False)', restore('"a/m"')),
    "no state, through the state": (
        FAILS,
        'saver.save(s, "a/m", write_state=False)',
        restore('tf.train.get_checkpoint_state("a").model_checkpoint_path'),
    ),
    "unlisted save of less": (
        WORKS,
        f'{SAVE}; tf.train.Saver({{"v": w}}).save(s, "a/n", write_state=False)',
        latest('"a"'),
    ),
    "listed save of less": (
        FAILS,
        f'{SAVE}; tf.train.Saver({{"v": w}}).save(s, "a/n")',
        latest('"a"'),
    ),
    "moved": (WORKS, f'{SAVE}; os.rename("a", "b")', latest('"b"')),
    "moved away": (FAILS, f'{SAVE}; shutil.move("a", "b")', restore('"a/m"')),
    "moved by another run": (WORKS, SAVE, 'import os; os.rename("a", "b")', restore('"b/m"')),
    "moved, absolute": (
        FAILS,
        'saver.save(s, os.path.abspath("a/m")); os.rename("a", "b")',
        latest('"b"'),
    ),
    "copied, absolute": (
        WORKS,
        'saver.save(s, os.path.abspath("a/m")); shutil.copytree("a", "b")',
        latest('"b"'),
    ),
    "moved into a folder": (
        WORKS,
        f'{SAVE}; os.mkdir("b"); shutil.move("a", "b")',
        restore('"b/a/m"'),
    ),
    "a script is copied beside it": (WORKS, f'{SAVE}; shutil.copy("net.py", "a")', latest('"a"')),
    "starts afresh on purpose": (
        WORKS,
        f'shutil.rmtree("a", True)\nif latest("a"):\n    {latest(repr("a"))}\n{SAVE}',
    ),
    "folder deleted": (FAILS, SAVE, 'shutil.rmtree("a"); ' + restore('"a/m"')),
    "folder deleted before": (WORKS, f'shutil.rmtree("a", True); {SAVE}', restore('"a/m"')),
    "folder perhaps deleted": (
        OPEN,
        f'{SAVE}\nif os.getpid():\n    tf.gfile.DeleteRecursively("a")',
        restore('"a/m"'),
    ),
    "index deleted": (FAILS, f'{SAVE}; pathlib.Path("a/m.index").unlink()', restore('"a/m"')),
    "graph deleted": (WORKS, f'{SAVE}; os.remove("a/m.meta")', latest('"a"')),
    "state deleted": (FAILS, f'{SAVE}; os.remove("a/checkpoint")', latest('"a"')),
    "state deleted, by name": (WORKS, f'{SAVE}; os.remove("a/checkpoint")', restore('"a/m"')),
    "state rewritten": (OPEN, f'{SAVE}; open("a/checkpoint", "w").close()', latest('"a"')),
    "rotated out": (FAILS, STEPS.format((1, 2, 3)), restore('"a/m-1"')),
    "still kept": (WORKS, STEPS.format((1, 2, 3)), restore('"a/m-2"')),
    "rotated out in a loop": (FAILS, STEPS.format("range(50)"), restore('"a/m-20"')),
    "last of a loop": (WORKS, STEPS.format("range(50)"), restore('"a/m-49"')),
    "beyond the loop": (FAILS, STEPS.format("range(50)"), restore('"a/m-50"')),
    "on the period": (WORKS, when("(i + 1) % 100 == 0", "i + 1"), restore('"a/m-400"')),
    "off the period": (FAILS, when("i % 100 == 0"), restore('"a/m-450"')),
    "early period": (FAILS, when("i and not i % 100"), restore('"a/m-100"')),
    "period or last": (WORKS, when("i % 100 == 0 or i == 499"), restore('"a/m-499"')),
    "period and luck": (OPEN, when("i % 100 == 0 and os.getpid() > 1"), restore('"a/m-400"')),
    "may stop early": (
        OPEN,
        when("i % 100 == 0") + "\n    if os.getpid() < 1:\n        break",
        restore('"a/m-400"'),
    ),
    "unknown step": (OPEN, 'saver.save(s, "a/m", os.getpid())', restore('"a/m-0"')),
    "period too long": (FAILS, when("i % 1000 == 0 and i > 0"), latest('"a"')),
    "period too long, but for step 0": (WORKS, when("i % 1000 == 0"), latest('"a"')),
    "period too long, saved besides": (WORKS, f"{when('i == 1000')}\n{SAVE}", latest('"a"')),
    "period too long, by continue": (
        FAILS,
        f"for i in range(1, 500):\n    s.run(step)\n    if i % 1000:\n        continue\n    {SAVE}",
        latest('"a"'),
    ),
    "one arm saves less": (OPEN, either(LESS, SAVE), restore('"a/m"')),
    "the other arm saves less": (OPEN, either(SAVE, LESS), restore('"a/m"')),
    "an arm of its own run": (OPEN, either(LESS, SAVE) + "\n" + restore('"a/m"')),
    "both arms save less": (FAILS, either(LESS, LESS.replace('"v"', '"u"')), restore('"a/m"')),
    "both arms fit": (WORKS, either(SAVE, SAVE), restore('"a/m"')),
    "saved over both arms": (WORKS, f"{either(LESS, SAVE)}\n{SAVE}", restore('"a/m"')),
    "one of two folders deleted": (
        OPEN,
        f'{SAVE}; shutil.rmtree("a" if os.getpid() else "b")',
        restore('"a/m"'),
    ),
    "unknown folder deleted": (
        OPEN,
        f'{TEMPORARY}; saver.save(s, d + "/m"); shutil.rmtree(d); ' + restore('d + "/m"'),
    ),
    "another unknown folder deleted": (
        WORKS,
        f"{TEMPORARY}; {SAVE}; shutil.rmtree(d)",
        restore('"a/m"'),
    ),
    "deleted through the same setting": (
        OPEN,
        'd = os.getenv("OUT", "a"); saver.save(s, d + "/m")\n'
        "import urllib.parse; shutil.rmtree(urllib.parse.unquote(d))",
        restore('"a/m"'),
    ),
    "unpacked over": (OPEN, SAVE, 'shutil.unpack_archive("x.zip", "a")', restore('"a/m"')),
    "archived": (WORKS, SAVE, 'shutil.make_archive("x", "zip", "a")', restore('"a/m"')),
    "logs beside it": (WORKS, f'{SAVE}; tf.summary.FileWriter("a")', restore('"a/m"')),
    "all parts copied": (WORKS, copied(".index", ".data-00000-of-00001"), restore('"b/m"')),
    "no data copied": (OPEN, copied(".index", ".meta"), restore('"b/m"')),
    "oldest of unlike saves": (OPEN, f'{LESS}; saver.save(s, "a/n")', listed(0)),
    "newest of unlike saves": (WORKS, f'{LESS}; saver.save(s, "a/n")', listed(-1)),
    "oldest of like saves": (OPEN, STEPS.format((1, 2)), listed(0)),
    "latest of many": (WORKS, STEPS.format("range(50)"), latest('"a"')),
    "another folder": (OPEN, SAVE, restore('"pretrained/net"')),
    "initial values over it": (FAILS, SAVE, 'saver.save(s, "a/m"); ' + restore('"a/m"')),
    "initial values from another run": (FAILS, SAVE, 'saver.save(s, "a/m")', restore('"a/m"')),
    "initial values beside it": (WORKS, SAVE, 'saver.save(s, "a/n"); ' + restore('"a/m"')),
}
V2_CASES = {
    "no validation": (FAILS, f"fit({BEST})", LOAD),
    "validation": (WORKS, f"fit(None, SPLIT, {BEST})", LOAD),
    "training loss": (WORKS, f'fit(monitor="loss", {BEST})', LOAD),
    "every epoch": (WORKS, 'fit(monitor="val_auc")', LOAD),
    "old spelling": (FAILS, f'fit(["accuracy"], SPLIT, monitor="val_acc", {BEST})', LOAD),
    "same spelling": (WORKS, f'fit(["mae"], SPLIT, monitor="val_mae", {BEST})', LOAD),
    "metric object": (
        WORKS,
        f'fit([keras.metrics.MeanAbsoluteError()], monitor="mean_absolute_error", {BEST})',
        LOAD,
    ),
    "named metric": (WORKS, f'fit([keras.metrics.Hinge("h")], monitor="h", {BEST})', LOAD),
    "function": (WORKS, f'def gap(a, b): return a - b\nfit([gap], monitor="gap", {BEST})', LOAD),
    "by batch": (FAILS, f"fit(None, SPLIT, save_freq=1, {BEST})", LOAD),
    "too seldom": (OPEN, "fit(save_freq=100)", LOAD),
    "last epoch": (WORKS, epochs(3), 'model.load_weights("m03.h5")'),
    "beyond the epochs": (FAILS, epochs(3), 'model.load_weights("m04.h5")'),
    "epoch without padding": (FAILS, epochs(3), 'model.load_weights("m3.h5")'),
    "epoch off the period": (FAILS, epochs(4, "period=2"), 'model.load_weights("m03.h5")'),
    "epoch that may not be best": (OPEN, epochs(3, BEST), 'model.load_weights("m03.h5")'),
    "first epoch is best": (WORKS, epochs(3, BEST), 'model.load_weights("m01.h5")'),
    "never validated": (FAILS, f'fit(None, {{"validation_freq": 2, **SPLIT}}, {BEST})', LOAD),
    "validated once": (
        WORKS,
        f'fit(None, {{"validation_freq": 2, "epochs": 2, **SPLIT}}, {BEST})',
        LOAD,
    ),
    "f-string": (WORKS, named_in_loop('f"m{i + 1:02}.h5"'), 'model.load_weights("m09.h5")'),
    "percent": (FAILS, named_in_loop('"m%02d.h5" % i'), 'model.load_weights("m09.h5")'),
    "a step's folder": (WORKS, named_in_loop('f"e{i}/m"'), 'model.load_weights("e8/m")'),
    "no step's folder": (FAILS, named_in_loop('f"e{i}/m"'), 'model.load_weights("e9/m")'),
    "str": (WORKS, named_in_loop('"m" + str(i) + ".h5"'), 'model.load_weights("m8.h5")'),
    "a manager's last": (
        WORKS,
        f"{MANAGER}for _ in range(9):\n    manager.save()",
        'root.restore("a/ckpt-9")',
    ),
    "a manager's next": (FAILS, f"{MANAGER}manager.save()", 'root.restore("a/ckpt-2")'),
    "no epoch": (FAILS, 'fit(None, {"epochs": 2, "initial_epoch": 2})', LOAD),
    "saved besides": (WORKS, f'fit({BEST}); model.save_weights("m.weights.h5")', LOAD),
    "saved only before": (OPEN, f'model.save_weights("m.weights.h5"); fit({BEST})', LOAD),
    "renamed into place": (
        WORKS,
        'model.save_weights("t.weights.h5"); os.replace("t.weights.h5", "m.weights.h5")',
        LOAD,
    ),
    "replaced": (OPEN, 'fit(); shutil.copy("net.py", "m.weights.h5")', LOAD),
    "weights beside a manager's": (
        WORKS,
        f'{MANAGER}manager.save(); model.save("a/best.h5")',
        f"{MANAGER}root.restore(manager.latest_checkpoint){CHECKED}",
    ),
    "resumes, and later saves both": (
        WORKS,
        f"{MANAGER}if manager.latest_checkpoint:\n    root.restore(manager.latest_checkpoint)\n"
        'manager.save(); model.save("a/best.h5")',
    ),
    "managers share a folder": (
        WORKS,
        f"{MANAGER}other = tf.train.Checkpoint(v=tf.Variable(1.0))\nmanager.save()\n"
        'tf.train.CheckpointManager(other, "a", 2, checkpoint_name="other").save()\n'
        f"root.restore(manager.latest_checkpoint){CHECKED}",
    ),
    "a manager's first": (
        FAILS,
        f"{MANAGER}for _ in range(9):\n    manager.save()",
        'root.restore("a/ckpt-1")',
    ),
    "a manager's only": (WORKS, f"{MANAGER}manager.save()", 'root.restore("a/ckpt-1")'),
    "backbone, and another program's whole model": (
        OPEN,
        'model.add(keras.layers.Dense(2)); model.save_weights("whole.h5")',
        'model.load_weights("backbone.h5"); keras.Sequential([model, keras.layers.Dense(2)])',
    ),
    "backbone": (
        OPEN,
        'model.load_weights("backbone.h5")\n'
        'keras.Sequential([model, keras.layers.Dense(2)]).save_weights("whole.h5")',
    ),
}
OTHER = 'keras.Sequential([keras.Input((4,)), keras.layers.Dense(3)]).save_weights("m.weights.h5")'
TOOLS = 'import h5py, logging, pathlib, tarfile, urllib.request, weakref; p = "m.weights.h5"'
WRITERS = (
    'pathlib.Path(p).unlink(); pathlib.Path(p).symlink_to("x")',
    "weakref.finalize(root, model.save_weights, p)",
    'h5py.File(p, "r+")',
    'open(p, "wb")',
    'tarfile.open("x.tar").extractall()',
    'urllib.request.urlretrieve("file:x", p)',
    'os.system(f"gunzip -c x.gz > {p}")',
    "os.truncate(p, 0)",
)
READERS = (
    'h5py.File(p, "r"); open(p, "rb"); os.stat(p); os.path.getsize(p)',
    'logging.getLogger().info(p); os.system(f"ls -l {p}")',
    'tarfile.open("x.tar").extractall("data"); tarfile.open("y.tar", "w").add(p)',
)
for code in WRITERS:
    V2_CASES[f"fits, then {code}"] = (OPEN, f"fit(); {TOOLS}; {code}", LOAD)
    V2_CASES[f"differs, then {code}"] = (OPEN, f"{OTHER}; {TOOLS}; {code}", LOAD)
for code in READERS:
    V2_CASES[code] = (WORKS, f"fit(); {TOOLS}; {code}", LOAD)
CASES = [
    *(pytest.param("1.15.5", V1, *[c[0], c[1:]], id=name) for name, c in V1_CASES.items()),
    *(pytest.param("2.15.1", V2, *[c[0], c[1:]], id=name) for name, c in V2_CASES.items()),
    pytest.param("2.22.0", V2, WORKS, (f"fit({BEST})", LOAD), id="Keras 3 saves all the same"),
]


@pytest.mark.parametrize(("version", "shared", "status", "steps"), CASES)
def test_the_verdict(version, shared, status, steps, tmp_path, monkeypatch):
    scripts = {f"step{n}.py": f"from net import *\n{step}\n" for n, step in enumerate(steps)}
    write(tmp_path, {"requirements.txt": f"tensorflow=={version}", "net.py": shared, **scripts})
    monkeypatch.chdir(tmp_path)
    report = tflint_ckpt.check(["."], runs=list(scripts), select=["CKP2"])
    assert [restore.status.value for restore in report.restores] == [status]


@pytest.mark.parametrize(
    ("recorded", "status"), [("model.ckpt-7", WORKS), ("/far/model.ckpt-7", FAILS)]
)
def test_a_state_file_on_disk_has_to_name_the_checkpoint(recorded, status, tmp_path, monkeypatch):
    shutil.copytree(BUNDLE, tmp_path / "a")
    script = (
        "import tensorflow as tf\n"
        "tf.get_variable('table', [5, 2])\n"
        "tf.train.Saver().restore(tf.Session(), tf.train.latest_checkpoint('a'))"
    )
    write(tmp_path, {"infer.py": script, "a/checkpoint": f'model_checkpoint_path: "{recorded}"\n'})
    monkeypatch.chdir(tmp_path)
    report = tflint_ckpt.check(["."], runs=["infer.py"], select=["CKP2"])
    assert [restore.status.value for restore in report.restores] == [status]
