"""A run that has been made is repeated only where that can change a verdict."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.interpreter import program
from tflint_ckpt.interpreter.evaluation import speculation
from tflint_ckpt.repair.remap.advice import rehearsals

MODEL = """
import os, tensorflow as tf
from tensorflow import keras
model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2)])
"""
FIT = "model.compile(keras.optimizers.Adam(), 'mse')\nmodel.fit(x, y)\n"
STEP = """
optimizer = keras.optimizers.Adam()
{}
with tf.GradientTape() as tape:
    loss = model(tf.ones([1, 3]))
weights = model.trainable_variables
optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
"""
KERAS_2 = "tensorflow>=2.7,<2.16"


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Gives the restores' statuses, and how often each script is started, restarts included."""
    counts, start = Counter(), program._start

    def counted(rt):
        counts[rt.command.script] += 1
        start(rt)

    def checked(releases, **scripts):
        files = {f"{name}.py": code for name, code in scripts.items()}
        monkeypatch.chdir(write(tmp_path, files | {"requirements.txt": releases}))
        counts.clear()
        result = CliRunner().invoke(main, ["--no-cache", "--format=json"])
        statuses = [each["status"] for each in json.loads(result.stdout)["restores"]]
        return statuses, {name: counts[f"{name}.py"] for name in scripts}

    monkeypatch.setattr(program, "_start", counted)
    # The advice to convert a file reads its run once more, and changes no verdict.
    monkeypatch.setattr(rehearsals, "MOST_REHEARSALS", 0)
    return checked


@pytest.mark.parametrize(
    ("releases", "path"),
    [("tensorflow==2.15", "m.h5"), ("tensorflow==2.15", "m"), ("keras==3.8", "m.weights.h5")],
)
def test_a_file_that_changes_nothing_needs_no_second_run(check, releases, path):
    train = MODEL + FIT + f"model.save_weights('{path}')"
    predict = MODEL + f"model.load_weights('{path}')\nmodel.predict(x)"
    assert check(releases, train=train, predict=predict) == (
        ["verified"],
        {"train": 1, "predict": 1},
    )


def test_a_file_in_another_format_is_seen_in_a_second_run(check):
    train = MODEL + FIT + "model.save_weights('m', save_format='h5')"
    predict = MODEL + "model.load_weights('m')\nmodel.predict(x)"
    statuses, counts = check("tensorflow==2.15", train=train, predict=predict)
    assert (statuses, counts["predict"]) == (["verified"], 2)


@pytest.mark.parametrize(
    ("train", "predict"),
    [
        (STEP.format("") + "model.save_weights('m')", "model.load_weights('m')"),
        (FIT + "model.save('m.h5')", "model = keras.models.load_model('m.h5')"),
    ],
)
def test_a_file_without_an_optimizer_is_read_for_one_kind_of_them(check, train, predict):
    statuses, counts = check(
        KERAS_2, train=MODEL + train, predict=MODEL + predict + "\nmodel.predict(x)"
    )
    assert (statuses, counts["train"]) == (["verified"], 1)


@pytest.mark.parametrize(
    ("assertion", "readings"), [("", 1), (".assert_existing_objects_matched()", 2)]
)
def test_an_optimizer_takes_its_own_state_back_on_any_release(check, assertion, readings):
    resume = "state = tf.train.Checkpoint(model=model, optimizer=optimizer)\n"
    resume += f"if os.path.exists('resume'):\n    state.read('m'){assertion}"
    train = MODEL + STEP.format(resume) + "state.write('m')"
    assert check(KERAS_2, train=train) == (["verified"], {"train": readings})


def test_what_all_of_keras_3_refuses_is_read_on_one_of_its_releases(check):
    nested = MODEL + "model = keras.Sequential([model])\nmodel.load_weights('m')\nmodel.predict(x)"
    assert check("keras>=3", predict=nested) == (["failed"], {"predict": 1})


def test_a_mode_that_was_read_serves_the_search_for_a_setting(check):
    script = """
import argparse, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--net", default="small", choices=["small", "large"])
if parser.parse_args().net == "small":
    tf.get_variable("w", [1])
    tf.train.Saver().restore(tf.Session(), "m")
else:
    tf.get_variable("w", [2])
    tf.train.Saver().restore(tf.Session(), "m")
"""
    train = """
import tensorflow as tf
tf.get_variable("w", [2])
session = tf.Session()
session.run(tf.global_variables_initializer())
tf.train.Saver().save(session, "m")
"""
    statuses, counts = check("tensorflow==1.15", train=train, predict=script)
    assert (sorted(statuses), counts["predict"]) == (["failed", "verified"], 2)


@pytest.mark.parametrize(
    ("members", "use", "readings"),
    [
        ("model=model", STEP.format(""), 1),
        ("model=model, optimizer=optimizer", "model.predict(x)", 1),
        ("model=model, optimizer=optimizer", "model.compile(optimizer, 'mse')\nmodel.fit(x, y)", 2),
    ],
)
def test_a_saved_optimizer_counts_only_for_a_run_that_trains_with_it(check, members, use, readings):
    train = MODEL + STEP.format("")
    train += "tf.train.Checkpoint(model=model, optimizer=optimizer).write('m')"
    other = MODEL + "optimizer = keras.optimizers.Adam()\n"
    other += f"tf.train.Checkpoint({members}).read('m')\n{use}"
    statuses, counts = check(KERAS_2, train=train, other=other)
    assert (statuses, counts["train"]) == (["verified"], readings)


def test_older_releases_do_not_look_into_an_arm_that_is_known_to_transfer(check, monkeypatch):
    on_keras_3, speculate = [], speculation.speculate

    def noted(rt, *args):
        on_keras_3.append(rt.env.may_have(Behaviour.IS_KERAS_3))
        return speculate(rt, *args)

    monkeypatch.setattr(speculation, "speculate", noted)
    modes = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--mode", default="train", choices=["train", "test"])
if parser.parse_args().mode == "train":
    model.compile(keras.optimizers.Adam(), "mse")
    model.fit(x, y)
    model.save("m.h5")
else:
    model.load_weights("m.h5")
    model.predict(x)
"""
    assert check("tensorflow>=2.15", main=MODEL + modes) == (["verified"], {"main": 4})
    assert set(on_keras_3) == {True}


def test_a_path_that_is_not_known_is_changed_by_no_save(check):
    train = MODEL + FIT + "model.save_weights('m')"
    predict = MODEL + "os.path.exists(input())\nmodel.load_weights('m')\nmodel.predict(x)"
    statuses, counts = check("tensorflow==2.15", train=train, predict=predict)
    assert (statuses, counts["predict"]) == (["verified"], 1)


def test_a_name_that_a_module_picks_for_keras_2_does_not_rule_out_keras_3(check):
    names = "def name(model):\n    is_old = model.weights[0].name.endswith(':0')\n"
    names += "    return 'm.ckpt' if is_old else 'm.weights.h5'\n"
    train = MODEL + "from names import name\n"
    train += "model.save_weights(name(model))\nmodel.load_weights(name(model))\n"
    assert check("tensorflow", train=train, names=names)[0] == ["verified"]


def test_a_gap_of_a_script_for_keras_2_does_not_repeat_its_rivals_on_each_release(check):
    resume = "import random" + MODEL.replace("Dense(2)", "Dense(random.randint(1, 9))")
    resume += "root = tf.train.Checkpoint(model=model)\nroot.restore(os.environ['FILE'])\n"
    resume += FIT.replace("fit(x, y)", "fit_generator(x)") + "root.save('a')"
    rival = MODEL + FIT + "model.save_weights('b.weights.h5')"
    assert check("tensorflow", resume=resume, rival=rival) == (
        ["unverified"],
        {"resume": 3, "rival": 2},
    )


def test_a_model_of_which_the_kinds_of_layers_are_known_is_presumed(check):
    train = """
import sys
from tensorflow import keras
x = start = keras.Input([3])
for _ in range(int(sys.argv[1])):
    x = keras.layers.Dense(2)(x)
keras.Model(start, x).save("m.h5")
"""
    predict = "import sys\nfrom tensorflow import keras\nkeras.models.load_model(sys.argv[1])"
    assert check("tensorflow==2.15", train=train, predict=predict)[0] == ["verified"]
