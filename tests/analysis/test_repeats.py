"""How often a check interprets a script."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.analysis import runner
from tflint_ckpt.cli import main

KERAS = """
import argparse
from tensorflow import keras
parser = argparse.ArgumentParser()
parser.add_argument("--out", default="a")
args = parser.parse_args()
model = keras.Sequential([keras.Input([3]), keras.layers.Dense({units})])
"""
FIT = "model.compile(keras.optimizers.Adam(), 'mse')\nmodel.fit(x, y)\n"
TRAIN = KERAS.format(units=2) + FIT + "model.save(args.out + '/m.h5')\n"
PREDICT = KERAS + "model.load_weights(args.out + '/m.h5')\nmodel.predict(x)\n"
MODES = """
import argparse, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--mode", default="train", choices=["train", "test"])
parser.add_argument("--rate", type=float, default=0.1)
parser.add_argument("--is_training", action="store_true")
args = parser.parse_args()
tf.layers.dropout(tf.get_variable("w", [1]), training=args.is_training)
saver, session = tf.train.Saver(), tf.Session()
if args.mode == "train":
    session.run(tf.global_variables_initializer())
    saver.save(session, "m")
else:
    saver.restore(session, "m")
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Gives the restores' statuses, and the number of interpretations of each script."""
    counts, interpret = Counter(), runner.interpret

    def counted(context, command, *args, **kwargs):
        counts[command.script] += 1
        return interpret(context, command, *args, **kwargs)

    def checked(files, *commands, options=()):
        readme = "```sh\n" + "".join(f"python {each}\n" for each in commands) + "```\n"
        monkeypatch.chdir(write(tmp_path, files | {"README.md": readme}))
        counts.clear()
        result = CliRunner().invoke(main, ["--no-cache", "--format=json", *options])
        return [each["status"] for each in json.loads(result.stdout)["restores"]], dict(counts)

    monkeypatch.setattr(runner, "interpret", counted)
    return checked


def test_saves_that_nothing_restores_are_read_on_one_release(check):
    assert check({"train.py": TRAIN}) == ([], {"train.py": 1})


@pytest.mark.parametrize(("units", "status"), [(2, "verified"), (5, "failed")])
def test_only_the_runs_behind_a_verdict_are_read_on_older_releases(check, units, status):
    files = {"train.py": TRAIN, "predict.py": PREDICT.format(units=units)}
    statuses, counts = check(files | {"other.py": TRAIN.replace("m.h5", "other.h5")})
    assert statuses == [status]
    assert counts["other.py"] == 1 < counts["train.py"]


def test_a_load_of_layers_is_not_repeated_for_optimizers_or_other_layouts(check):
    files = {"train.py": TRAIN, "predict.py": PREDICT.format(units=2)}
    files["requirements.txt"] = "tensorflow>=2.7,<2.16"
    statuses, counts = check(files)
    assert (statuses, counts["train.py"]) == (["verified"], 1)


def test_one_of_several_like_verdicts_is_read_on_older_releases(check):
    files = {"train.py": TRAIN, "predict.py": PREDICT.format(units=2)}
    _, one = check(files, "train.py --out a", "predict.py --out a")
    commands = [f"{script} --out {folder}" for script in files for folder in "abc"]
    statuses, three = check(files, *commands)
    assert statuses == ["verified"] * 3
    # A restoring command is read without the saved file, and with it.
    assert three == {"train.py": one["train.py"] + 2, "predict.py": one["predict.py"] + 4}


@pytest.mark.parametrize(
    ("commands", "interpretations"),
    [
        ((), 2),
        (("main.py --rate 0.5",), 2),
        (("main.py --rate 0.5", "main.py --mode=test"), 2),
        (("main.py --mode test",), 2),
    ],
)
def test_a_documented_run_stands_in_for_the_mode_that_it_selects(check, commands, interpretations):
    assert check({"main.py": MODES}, *commands) == (["verified"], {"main.py": interpretations})


def test_the_defaults_are_read_when_a_documented_value_picks_a_class(check):
    script = """
import argparse, tensorflow as tf
class Small:
    def keep(self):
        tf.train.Saver().save(tf.Session(), "m")
class Large:
    def keep(self):
        tf.train.Saver().restore(tf.Session(), "m")
parser = argparse.ArgumentParser()
parser.add_argument("--net", default="large")
tf.get_variable("w", [1])
{"small": Small, "large": Large}[parser.parse_args().net]().keep()
"""
    assert check({"main.py": script}, "main.py --net small")[0] == ["verified"]
