"""How often a check interprets a script."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.analysis import runner
from tflint_ckpt.cli import main
from tflint_ckpt.interpreter import limits, program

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
    assert three == {"train.py": one["train.py"] + 2, "predict.py": one["predict.py"] + 2}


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


GRAPH = """
import argparse, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--units", type=int, default=2)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", default="m")
parser.add_argument("--hparams", default="")
args = parser.parse_args()
tf.get_variable("w", [args.units])
saver, session = tf.train.Saver(), tf.Session()
"""
SAVING = GRAPH + "session.run(tf.global_variables_initializer())\nsaver.save(session, args.out)\n"
RESTORING = GRAPH + "saver.restore(session, args.out)\n"
LIBRARY = """
import tensorflow as tf
def write_records():
    tf.python_io.TFRecordWriter("a").write(tf.train.Example())
def build(units):
    tf.get_variable("w", [units])
def train(units, path):
    build(units)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, path)
def test(units, path):
    build(units)
    tf.train.Saver().restore(tf.Session(), path)
"""


def report(*options):
    return CliRunner().invoke(main, ["--verbose", *options]).output


@pytest.mark.parametrize(
    ("code", "is_read"),
    [
        ("import lib\nlib.write_records()", False),
        ("from lib import build, write_records\nwrite_records()", False),
        ("import lib\nlib.build(2)", True),
        ("from lib import build as make\nmake(2)", True),
        ("import lib\ngetattr(lib, 'bu' + 'ild')(2)", True),
        ("import importlib\nimportlib.import_module('l' + 'ib').build(2)", True),
        ("import lib, shutil\nshutil.rmtree('m')", True),
    ],
)
def test_a_script_that_comes_to_no_variable_is_not_read(check, code, is_read):
    _, counts = check({"lib.py": LIBRARY, "tool.py": code}, "tool.py")
    assert ("tool.py" in counts) is is_read


def test_a_script_that_is_named_is_read(check):
    files = {"lib.py": LIBRARY, "tool.py": "import lib\nlib.write_records()"}
    assert check(files, options=["tool.py"])[1]["tool.py"] == 1


@pytest.mark.parametrize(
    ("second", "interpretations"),
    [
        ("train.py --seed 2", 1),
        ("train.py", 1),
        ("-m train --seed=1", 1),
        ("train.py --seed 2 --units 3", 2),
        ("train.py --seed 2 --out other", 2),
        ("train.py --seed 1 --hparams units=3", 2),
    ],
)
def test_commands_that_differ_in_idle_settings_are_one(check, second, interpretations):
    _, counts = check({"train.py": SAVING}, "train.py --seed 1", second)
    assert sum(counts.values()) == interpretations


def test_the_defaults_are_not_read_where_commands_leave_nothing_open(check):
    script = SAVING.replace("[args.units]", "[args.units], dtype=args.hparams or 'float32'")
    assert check({"train.py": script}, "train.py --hparams float64")[1] == {"train.py": 1}


@pytest.fixture
def siblings(monkeypatch):
    monkeypatch.setattr(limits, "SPARE_EFFORT", 1)
    both = "import lib\nlib.train(2, '{0}')\nlib.tf.reset_default_graph()\nlib.test(2, '{0}')\n"
    return {"lib.py": LIBRARY} | {f"run{n}.py": both.format(n) for n in range(9)}


def test_a_tight_budget_goes_to_lines_that_no_run_has_reached(check, siblings):
    statuses, counts = check(siblings | {"train.py": SAVING, "use.py": RESTORING})
    assert statuses == ["verified"] * 2
    assert counts == {"run0.py": 1, "train.py": 1, "use.py": 1}
    assert report().count("the project's budget is spent") == 1
    assert report() == report("--no-cache")


def test_a_tight_budget_leaves_out_saves_that_nothing_reads(check, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_EFFORT", 1)
    save = "import tensorflow as tf\ntf.Variable(1.0)\ns = tf.train.Saver()\n"
    save += "s.save(tf.Session(), '{0}')\n"
    files = {f"convert{n}.py": save.format(n) for n in range(4)}
    statuses, counts = check(files | {"trip.py": save.format("m") + "s.restore(tf.Session(), 'm')"})
    assert (statuses, set(counts)) == (["verified"], {"convert0.py", "trip.py"})


def test_a_tight_budget_still_finds_the_save_that_fits(check, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_EFFORT", 1)
    files = {f"train{n}.py": f"import lib\nlib.train({n}, 'm')" for n in range(1, 6)}
    statuses, counts = check(files | {"lib.py": LIBRARY, "use.py": "import lib\nlib.test(3, 'm')"})
    assert statuses == ["verified"]
    assert "train4.py" not in counts


def test_a_save_that_is_left_out_may_excuse_a_failure(check, monkeypatch):
    files = {f"train{n}.py": f"import lib\nlib.train({n}, 'm')" for n in range(1, 7)}
    files |= {"lib.py": LIBRARY, "use.py": "import lib\nlib.test(9, 'm')"}
    assert check(files)[0] == ["failed"]
    monkeypatch.setattr(limits, "SPARE_EFFORT", 1)
    assert check(files)[0] == ["unverified"]


def test_undocumented_runs_that_are_left_out_excuse_no_documented_pair(check, monkeypatch):
    flag = "import argparse, lib\np = argparse.ArgumentParser()\np.add_argument('--n', type=int)\n"
    flag += "p.add_argument('--fresh', action='store_true')\nargs = p.parse_args()\n"
    files = {
        "lib.py": LIBRARY,
        "train.py": flag + "lib.train(args.n, 'm')\nif args.fresh:\n    lib.train(args.n, 'o')",
        "use.py": flag + "lib.test(args.n, 'm')",
    }
    monkeypatch.setattr(limits, "SPARE_EFFORT", 1)
    assert "failed" in check(files, "train.py --n 2", "use.py --n 9")[0]


def test_a_spent_budget_ends_the_detours_and_says_so(check, monkeypatch):
    files = {"lib.py": LIBRARY, "train.py": "import lib\nlib.train(2, 'm')"}
    assert sum(check(files)[1].values()) > 1
    for name, effort in {"PROJECT_EFFORT": 1, "EFFORT_PER_LINE": 0, "STAGE_EFFORT": 0}.items():
        monkeypatch.setattr(limits, name, effort)
    assert check(files)[1] == {"train.py": 1}
    assert "budget is spent, so lib.py" in report()


def test_a_lock_has_every_run_whatever_the_budget(check, siblings, tmp_path):
    check(siblings)
    CliRunner().invoke(main, ["lock"])
    assert check(siblings)[1].keys() >= {f"run{n}.py" for n in range(9)}


def test_a_command_meets_an_old_api_once(check, monkeypatch):
    starts, agree = [], program.until_versions_agree

    def noting(context, attempt):
        return agree(context, lambda each: starts.append(each.env.is_open) or attempt(each))

    monkeypatch.setattr(program, "until_versions_agree", noting)
    old = "keras.optimizers.legacy.Adam()\n"
    files = {"train.py": KERAS.format(units=2) + old + FIT + "model.save('m.h5')\n"}
    files["predict.py"] = KERAS.format(units=2) + old + "keras.models.load_model('m.h5')\n"
    statuses, counts = check(files)
    assert statuses == ["verified"] and counts["predict.py"] > 1
    assert starts.count(True) == 2


def test_unreached_code_is_read_without_the_work_of_its_script(check, monkeypatch):
    found, interpret = {}, runner.interpret_unreached

    def noting(context, path, *args, **kwargs):
        found[path] = interpret(context, path, *args, **kwargs)
        return found[path]

    monkeypatch.setattr(runner, "interpret_unreached", noting)
    unused = "SIZE = 5\ndef unused():\n    tf.get_variable('v', [SIZE])\n"
    idle = "import tensorflow as tf\ndef loss(x):\n    return tf.reduce_mean(x)\n"
    check({"train.py": LIBRARY + unused + "train(2, 'm')\n", "losses.py": idle})
    assert found["losses.py"] is None
    assert not found["train.py"].saves
    assert [v.shape[0].size for v in found["train.py"].variables if v.key == "v"] == [5]


def test_a_model_file_that_is_left_out_still_shows_its_hazards(check, siblings):
    check(siblings | {"net.py": "import tensorflow as tf\ndef build():\n    tf.Variable(1.0)\n"})
    assert "net.py:3" in report()


def test_a_spent_budget_names_the_releases_that_a_verdict_assumes(tmp_path, monkeypatch):
    code = "import keras\nnet = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])\n"
    code += "net.save_weights('a.weights.h5')\nnet.load_weights('a.weights.h5')"
    monkeypatch.chdir(write(tmp_path, {"train.py": code}))
    assert tflint_ckpt.check().restores[0].assumes == ()
    for name, effort in {"PROJECT_EFFORT": 1, "EFFORT_PER_LINE": 0, "STAGE_EFFORT": 0}.items():
        monkeypatch.setattr(limits, name, effort)
    [restore] = tflint_ckpt.check(no_cache=True).restores
    assert restore.status.value == "verified"
    assert restore.assumes == ("it runs on TensorFlow 2.16 or later",)


def test_the_modes_of_one_script_leave_room_for_the_next(check, monkeypatch):
    flags = "".join(f"p.add_argument('--f{n}', action='store_true')\n" for n in range(30))
    arms = "".join(f"if args.f{n}:\n    saver.save(session, 'm{n}')\n" for n in range(30))
    many = f"import argparse, tensorflow as tf\np = argparse.ArgumentParser()\n{flags}"
    many += "args = p.parse_args()\ntf.get_variable('w', [1])\n"
    many += f"saver, session = tf.train.Saver(), tf.Session()\n{arms}"
    for name, effort in {"SPARE_EFFORT": 1, "PROJECT_EFFORT": 1500, "EFFORT_PER_LINE": 0}.items():
        monkeypatch.setattr(limits, name, effort)
    monkeypatch.setattr(limits, "STAGE_EFFORT", 0)
    _, counts = check({"many.py": many, "other.py": MODES})
    assert 1 < counts["many.py"] < 30
    assert "other.py" in counts


def test_arguments_that_nothing_modelled_reads_make_no_further_run(check):
    script = "import some_parser, tensorflow as tf\nargs = some_parser.parse()\n"
    script += "tf.train.Checkpoint(w=tf.Variable(tf.zeros([args.units]))).save('out/c')\n"
    files = {"requirements.txt": "tensorflow==2.15.0", "train.py": script}
    commands = "train.py --units 2", "train.py --units 3"
    assert check(files, *commands) == ([], {"train.py": 1})
    files["train.py"] = "import sys\n" + script.replace("args.units", "int(sys.argv[2])")
    assert check(files, *commands)[1]["train.py"] >= 2


def test_a_documented_loader_is_read_although_the_budget_is_spent(check, monkeypatch):
    for name, effort in {"SPARE_EFFORT": 1, "PROJECT_EFFORT": 1, "EFFORT_PER_LINE": 0}.items():
        monkeypatch.setattr(limits, name, effort)
    files = {"a.py": PREDICT.format(units=2), "b.py": PREDICT.format(units=3)}
    assert {*check(files, "a.py", "b.py")[1]} == {"a.py", "b.py"}


def test_the_run_of_a_command_with_a_placeholder_is_kept_on_a_spent_budget(check, monkeypatch):
    for name, effort in {"SPARE_EFFORT": 1, "PROJECT_EFFORT": 1, "EFFORT_PER_LINE": 0}.items():
        monkeypatch.setattr(limits, name, effort)
    script = TRAIN + "model.load_weights(args.out + '/m.h5')\n"
    assert check({"train.py": script}, "train.py --out <folder>/run")[0] == ["verified"]
