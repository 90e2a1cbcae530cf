"""The first runs that a check does without, and their twins that it has to make."""

import pytest
from trees import write

import tflint_ckpt
from tflint_ckpt.analysis import runner
from tflint_ckpt.rules.shared import setting_risks

START = """
import argparse, importlib, json, tensorflow as tf
def build(units=2):
    tf.get_variable("w", [units])
def save(units=2):
    build(units)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "m")
def restore(units=2):
    build(units)
    tf.train.Saver().restore(tf.Session(), "m")
p = argparse.ArgumentParser()
"""


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Gives the first runs of a script, by what they set."""
    made, interpret = {}, runner.interpret

    def noted(context, command, overrides, *args, **kwargs):
        run = interpret(context, command, overrides, *args, **kwargs)
        words = (*command.args, *(f"{name}:{value}" for name, value in run.overrides.items()))
        if not command.detour:
            made.setdefault(" ".join(words), run)
        return run

    def checked(code, *commands, files=()):
        readme = "```sh\n" + "".join(f"python main.py {each}\n" for each in commands) + "```\n"
        project = {"main.py": START + code, "README.md": readme, **dict(files)}
        monkeypatch.chdir(write(tmp_path, project))
        tflint_ckpt.check(tensorflow_version="1.15", no_cache=True)
        return made

    monkeypatch.setattr(runner, "interpret", noted)
    return checked


def test_a_remainder_is_no_value_of_the_flag_that_divides(runs):
    code = """
p.add_argument("--every", type=int, default=100)
args = p.parse_args()
for step in range(100000):
    if step % args.every == 0:
        save()
"""
    assert [*runs(code)] == [""]


def test_a_number_that_a_flag_is_compared_with_is_tried(runs):
    code = """
p.add_argument("--stage", type=int, default=1)
restore() if p.parse_args().stage == 2 else save()
"""
    assert [*runs(code)] == ["", "--stage:2"]


def test_a_length_is_no_value_of_a_list(runs):
    code = """
p.add_argument("folders", nargs="+")
save(2) if len(p.parse_args().folders) == 1 else save(3)
"""
    assert [*runs(code)] == [""]


DISPATCH = """
args = p.parse_args()
if args.task == "fit":
    save()
elif args.task == "look":
    print("nothing")
elif args.task == "use":
    restore()
"""


def test_a_command_that_spells_the_default_stands_in_for_it(runs):
    made = runs("p.add_argument('--task', default='fit')" + DISPATCH, "--task fit")
    assert [*made] == ["--task fit", "--task:look", "--task:use"]


def test_an_arm_that_a_run_has_taken_is_not_looked_into(runs):
    made = runs("p.add_argument('--task')" + DISPATCH, "--task fit", "--task use")
    assert len(made["--task use"].variables) == 1
    assert made["--task use"].selectors


def test_the_values_behind_an_arm_that_was_taken_are_still_tried(runs):
    code = "p.add_argument('--task', default='fit')" + DISPATCH.replace(
        'print("nothing")', "save()"
    )
    assert "--task:look" in runs(code, "--task use")


@pytest.mark.parametrize(
    "flag",
    [
        "p.add_argument('task', choices=['fit', 'look', 'use'])",
        "s = p.add_subparsers(dest='task')\nfor n in ['fit', 'look', 'use']:\n    s.add_parser(n)",
    ],
)
def test_a_dispatcher_is_not_run_without_a_subcommand(runs, flag):
    made = runs(flag + DISPATCH, "fit")
    assert [*made] == ["fit", "task:look", "task:use"]
    assert made["task:use"].restores


@pytest.mark.parametrize(("values", "count"), [(["cpu", "gpu"], 1), (["train", "test"], 3)])
def test_a_mode_that_names_no_phase_and_selects_nothing_is_not_tried(runs, values, count):
    code = f"p.add_argument('--mode', required=True, choices={values})\np.parse_args()\nsave()"
    assert len(runs(code)) == count


@pytest.mark.parametrize(("default", "count"), [("None", 1), ("'small.json'", 2)])
def test_a_missing_config_file_stands_in_for_none(runs, default, count):
    code = f"p.add_argument('--cfg', default={default})\n"
    code += "save(json.load(open(p.parse_args().cfg))['units'])"
    made = runs(code, "--cfg /path/to/run.json", files={"small.json": '{"units": 2}'})
    assert len(made) == count


@pytest.mark.parametrize(("second", "count"), [("12", 1), ("08", 2)])
def test_values_that_the_code_never_spells_make_one_run(runs, second, count):
    code = (
        "p.add_argument('--area')\nif p.parse_args().area == '08':\n    print('held out')\nsave()"
    )
    made = runs(code, "--area 11", f"--area {second}")
    assert len(made.keys() - {""}) == count


@pytest.mark.parametrize(
    ("code", "is_read"),
    [
        ("import net\ndef pick(name):\n    return getattr(net, name)()", False),
        ("import keras\ndef labels(y):\n    return keras.utils.to_categorical(y)", False),
        ("from keras.preprocessing import image\ndef read(p):\n    image.load_img(p)", False),
        ("import net\ndef pick():\n    return net.small()", True),
        ("from keras.utils import get_file\ndef read(p):\n    get_file(p, p)", True),
    ],
)
def test_code_that_names_no_model_is_not_read(runs, monkeypatch, code, is_read):
    found, interpret = {}, runner.interpret_unreached

    def noted(context, path, *args, **kwargs):
        found[path] = interpret(context, path, *args, **kwargs)
        return found[path]

    monkeypatch.setattr(runner, "interpret_unreached", noted)
    net = "import tensorflow as tf\ndef small():\n    tf.Variable(1.0)"
    runs("import helpers\nsave()", files={"helpers.py": code, "net.py": net})
    assert (found["helpers.py"] is not None) is is_read
    assert found["net.py"] is None if "net.small" in code else found["net.py"].variables


def test_an_unreached_class_is_built_once_for_all_its_methods(runs, monkeypatch):
    found, interpret = {}, runner.interpret_unreached

    def noted(context, path, *args, **kwargs):
        found[path] = interpret(context, path, *args, **kwargs)
        return found[path]

    monkeypatch.setattr(runner, "interpret_unreached", noted)
    net = """
import tensorflow as tf
class Net:
    def __init__(self):
        self.units, self.w = 2, tf.get_variable("w", [1])
    def grow(self):
        self.units += 1
        tf.get_variable("grown", [self.units])
    def head(self):
        tf.get_variable("head", [self.units])
"""
    runs("save()", files={"net.py": net})
    made = [(variable.key, variable.shape[0].size) for variable in found["net.py"].variables]
    assert made == [("w", 1), ("grown", 3), ("head", 2)]


def test_each_restoring_command_is_held_against_each_saving_one_once(runs, monkeypatch):
    compared, agree = [], setting_risks._agree
    monkeypatch.setattr(setting_risks, "_agree", lambda *sides: compared.append(1) or agree(*sides))
    code = "p.add_argument('--task')\np.add_argument('--units', type=int)"
    code += DISPATCH.replace("save()", "save(args.units)").replace(
        "restore()", "restore(args.units)"
    )
    runs(code, *(f"--task {task} --units {n}" for n in range(1, 7) for task in ("fit", "use")))
    assert 0 < len(compared) <= 6 * 6


def test_words_that_the_parser_has_no_place_for_make_one_run(runs):
    code = "p.add_argument('--units', type=int, default=2)\nsave(p.parse_args().units)"
    assert [*runs(code, "fit", "use", "look", "use --units 3")] == ["fit", "use --units 3"]


@pytest.mark.parametrize(
    "code",
    [
        "s = p.add_subparsers(dest='task')\ns.add_parser('use')\ntask = p.parse_args().task",
        "import sys\ntask = sys.argv.pop() if 'use' in sys.argv else None\np.parse_args()",
    ],
)
def test_a_refused_word_says_nothing_of_one_that_the_script_knows(runs, code):
    made = runs(code + "\nrestore() if task == 'use' else save()", "gone", "use")
    assert made["use"].restores


PHASES = """
for phase in ("train", "eval", "predict"):
    p.add_argument("--do_" + phase, action="store_true")
args = p.parse_args()
if not args.do_train and not args.do_eval and not args.do_predict:
    raise ValueError(open("usage").read())
if args.do_train:
    with tf.Graph().as_default():
        save()
if args.do_eval:
    with tf.Graph().as_default():
        restore()
if args.do_predict:
    with tf.Graph().as_default():
        build()
        tf.train.Saver().restore(tf.Session(), "m")
"""


def test_two_phases_that_come_to_no_new_line_are_not_joined_by_a_third(runs):
    assert max(len(run.overrides) for run in runs(PHASES).values()) == 2


def test_three_phases_are_combined_for_a_line_that_needs_them_all(runs):
    code = """
if args.do_train:
    if args.do_eval:
        if args.do_predict:
            build()
            tf.train.Saver().save(tf.Session(), "all")
"""
    assert any(save.path == "all" for run in runs(PHASES + code).values() for save in run.saves)
