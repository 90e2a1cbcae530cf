"""Restores that no command reaches are judged all the same, and say what that assumes."""

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

MODEL = """\
import tensorflow as tf
def build(units=4):
    return tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(units)])
"""
AGENT = """\
from model import build
class Agent:
    def __init__(self, units=4):
        self.model = build(units)
    def save(self, path):
        self.model.save_weights(path)
    def load(self, path):
        self.model.load_weights(path)
"""
TRAIN = "from model import build\nbuild().save_weights('out/m.h5')\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    def run(**files):
        write(tmp_path, {f"{name}.py": code for name, code in {"model": MODEL, **files}.items()})
        monkeypatch.chdir(tmp_path)
        return tflint_ckpt.check(tensorflow_version="2.15", select=["CKP2"])

    return run


def outcomes(report):
    return [(restore.status.value, *restore.assumes) for restore in report.restores]


@pytest.mark.parametrize(
    ("definition", "test", "assumed"),
    [
        ("RESUME = False", "RESUME", "`RESUME` is set"),
        ("class cfg: fresh = True", "not cfg.fresh", "`fresh` is not set"),
        ("cfg = {'epoch': 0}", "cfg['epoch'] > 0", "`epoch` is set"),
        ("cfg = {'stage': 'a'}", "cfg.get('stage') in ('b', 'c')", "`stage` is 'b'"),
        ("start = None", "start is not None and len('a')", "`start` is set"),
    ],
)
def test_an_arm_behind_a_constant_is_taken(check, definition, test, assumed):
    code = f"{TRAIN}{definition}\nif {test}:\n    build().load_weights('out/m.h5')\n"
    assert outcomes(check(train=code)) == [("verified", assumed)]


def test_a_switch_holds_wherever_it_is_read(check):
    code = (
        "from model import build\nRESUME = False\nmodel = build(8 if RESUME else 4)\n"
        "if RESUME:\n    model.load_weights('out/m.h5')\n"
    )
    report = check(train=TRAIN, resume=code)
    assert outcomes(report) == [("failed", "`RESUME` is set")]
    assert [each.severity.value for each in report.diagnostics] == ["warning"]


def test_a_switch_may_be_an_argument_far_from_the_restore(check):
    code = """\
from model import build
class Net:
    def __init__(self, warm=False):
        self.model = build()
        self.prepare(warm)
    def prepare(self, warm):
        if not warm:
            return
        self.read()
    def read(self):
        self.model.load_weights('out/m.h5')
Net()
"""
    assert outcomes(check(train=TRAIN, net=code)) == [("verified", "`warm` is set")]


def test_a_run_gets_past_its_own_check(check):
    code = (
        "from model import build\nSTAGE = None\nif STAGE is None:\n    raise ValueError\n"
        "build().load_weights('out/m.h5')\n"
    )
    assert outcomes(check(train=TRAIN, use=code)) == [("verified", "`STAGE` is set")]


def test_a_method_is_called_on_the_instance_that_was_trained(check):
    report = check(agent=AGENT, train="from agent import Agent\nAgent(9).save('out/m.h5')\n")
    assert outcomes(report) == [
        ("verified", "`Agent.load` is called on the instance that the run made")
    ]


def test_a_class_that_nothing_uses_is_held_against_its_own_save(check):
    ((status, *assumes),) = outcomes(check(agent=AGENT))
    assert status == "verified"
    assert {"`Agent.load` is called on a new instance", "`Agent` is called, with its defaults"} < {
        *assumes
    }


def test_the_outermost_caller_gives_the_arguments(check):
    code = """\
from model import build
def read(model):
    model.load_weights('out/m.h5')
def serve():
    read(build())
"""
    report = check(train=TRAIN, serve=code)
    assert outcomes(report) == [("verified", "`serve` is called first")]


def test_a_function_takes_the_place_and_arguments_of_its_sibling(check):
    code = """\
from model import build
def train(units):
    build(units).save_weights('out/m.h5')
def test(units):
    build(units).load_weights('out/m.h5')
if __name__ == '__main__':
    train(7)
"""
    assert outcomes(check(main=code)) == [("verified", "`test` is called in the place of `train`")]


@pytest.mark.parametrize(
    ("parameters", "status", "severities"),
    [("", "failed", ["warning"]), ("units=5", "unverified", [])],
)
def test_a_failure_is_reported_only_if_the_code_shows_it(check, parameters, status, severities):
    code = f"from model import build\nunits = 5\ndef serve({parameters}):\n"
    report = check(train=TRAIN, serve=code + "    build(units).load_weights('out/m.h5')\n")
    assert [each.status.value for each in report.restores] == [status]
    assert [each.severity.value for each in report.diagnostics] == severities


def test_an_unused_save_does_not_excuse_a_real_failure(check):
    spare = "from model import build\ndef keep():\n    build(5).save_weights('out/m.h5')\n"
    use = "from model import build\nbuild(5).load_weights('out/m.h5')\n"
    report = check(train=TRAIN, spare=spare, use=use)
    assert [each.severity.value for each in report.diagnostics] == ["error"]


def test_an_unused_save_serves_a_restore_that_has_no_other(check):
    spare = "from model import build\ndef keep():\n    build().save_weights('out/m.h5')\n"
    use = "from model import build\nbuild().load_weights('out/m.h5')\n"
    assert outcomes(check(spare=spare, use=use)) == [("verified", "`keep` is called first")]


def test_a_model_that_is_an_argument_is_not_verified(check):
    code = "import model\ndef read(net):\n    net.load_weights('out/m.h5')\n"
    assert ("verified",) not in [each[:1] for each in outcomes(check(train=TRAIN, read=code))]


CONFIGURED = """\
import argparse, json, model
parser = argparse.ArgumentParser()
parser.add_argument("--config", required=True)
config = json.load(open(parser.parse_args().config))
net = getattr(model, config["kind"])(config["units"])
net.{}_weights(config["path"])
"""


@pytest.mark.parametrize("readme", ["", "    python train.py --config configs/a.json\n"])
def test_an_open_config_flag_is_given_a_committed_file(check, tmp_path, readme):
    config = '{"kind": "build",\n"units": 6,\n"path": "out/m.h5"}'
    other = '{"name": "x",\n"version": 1,\n"main": "y"}'
    write(tmp_path, {"configs/a.json": config, "a_package.json": other, "README.md": readme})
    report = check(train=CONFIGURED.format("save"), use=CONFIGURED.format("load"))
    assert outcomes(report) == [("verified", "`--config` is 'configs/a.json'")]


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("pyproject.toml", '[project.scripts]\nuse = "cli:main"\n'),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n    use = cli:main\n"),
        ("setup.py", "setup(entry_points={'console_scripts': ['use=cli:main']})\n"),
    ],
)
def test_an_installed_command_is_a_run_and_no_detour(check, tmp_path, manifest, text):
    write(tmp_path, {manifest: text})
    cli = "from model import build\ndef main():\n    build(5).load_weights('out/m.h5')\n"
    report = check(train=TRAIN, cli=cli)
    assert [(each.run, each.assumes) for each in report.restores] == [("cli:main", ())]
    assert [each.severity.value for each in report.diagnostics] == ["error"]


def test_a_method_that_builds_a_graph_does_not_follow_another(check):
    code = """\
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
class Net:
    def build(self):
        tf.Variable(tf.zeros([3]))
    def train(self):
        self.build()
        tf.train.Saver().save(tf.Session(), 'out/m')
    def test(self):
        self.build()
        tf.train.Saver().restore(tf.Session(), 'out/m')
Net().train()
"""
    assumed = "`Net.test` is called in the place of `Net.train`"
    assert outcomes(check(net=code)) == [("verified", assumed)]


def test_a_path_that_defaults_to_none_is_taken_from_a_save(check):
    code = (
        "from model import build\ndef main(start):\n    net = build()\n    if start:\n"
        "        net.load_weights(start)\n    net.save_weights('out/m.h5')\nmain(None)\n"
    )
    assert outcomes(check(train=code)) == [
        ("verified", "the file at `start` was saved by train.py:6", "`start` is set")
    ]


def test_verbose_lists_a_detour(check):
    check(train=TRAIN, use="import model\ndef serve(): model.build().load_weights('out/m.h5')\n")
    result = CliRunner().invoke(main, ["check", "--verbose", "--tensorflow-version=2.15"])
    assert "run `use.py (calling serve)` in .: a detour" in result.output


@pytest.mark.parametrize(("extra", "status"), [("", "verified"), (" + 1", "unverified")])
def test_an_undocumented_script_gets_the_flags_of_training(check, tmp_path, extra, status):
    head = """\
import argparse, gym
from model import build
parser = argparse.ArgumentParser()
parser.add_argument("--env", default="Pong-v0")
actions = gym.make(parser.parse_args().env).action_space.n
"""
    write(tmp_path, {"README.md": "```\npython train.py --env CartPole-v1\n```\n"})
    report = check(
        train=f"{head}build(actions).save_weights('out/m.h5')",
        play=f"{head}build(actions{extra}).load_weights('out/m.h5')",
    )
    [(found, *assumes)] = outcomes(report)
    assert found == status
    assert ("both runs get the same `--env`" in assumes) == (status == "verified")


def test_each_model_that_a_positional_argument_picks_is_judged(check, tmp_path):
    def kind(units):
        return f"""\
import tensorflow as tf
def run():
    model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense({units})])
    model.save("{units}.h5")
    tf.keras.models.load_model("{units}.h5")
"""

    main = """\
import os, sys, small, wide
if not os.path.exists(sys.argv[1]):
    import tensorflow as tf
    tf.random.set_seed(0)
if sys.argv[2] == "small":
    small.run()
elif sys.argv[2] == "wide":
    wide.run()
"""
    write(tmp_path, {"README.md": "```\npython main.py out small\n```\n"})
    report = check(main=main, small=kind(2), wide=kind(9))
    assert outcomes(report) == [("verified",), ("verified",)]


def test_a_function_may_wait_for_another_to_set_its_globals(check):
    serve = """\
from model import build
UNITS = 1
def configure(units):
    global UNITS
    UNITS = units
def load():
    build(UNITS).load_weights('out/m.h5')
"""
    report = check(train=TRAIN, serve=serve)
    assert [each.status.value for each in report.restores] == ["unverified"]


def test_training_resumes_through_a_restore_that_is_open_for_other_runs(check):
    script = """\
import argparse, corpus
from model import build
parser = argparse.ArgumentParser()
parser.add_argument("--mode", default="train")
args, RESUME = parser.parse_args(), False
model = build(corpus.size(args.mode))
if RESUME or args.mode == "test":
    model.load_weights("out/m.h5")
if args.mode == "train":
    model.save_weights("out/m.h5")
"""
    assert sorted(status for status, *_ in outcomes(check(main=script))) == [
        "unverified",
        "verified",
    ]


def test_training_resumes_under_its_documented_config(check, tmp_path):
    train = """\
import argparse, json, tensorflow.compat.v1 as tf
tf.disable_eager_execution()
parser = argparse.ArgumentParser()
parser.add_argument("--recipe")
config = json.load(open(parser.parse_args().recipe))
cells = [tf.nn.rnn_cell.GRUCell(4)] * config["depth"]
tf.nn.dynamic_rnn(tf.nn.rnn_cell.MultiRNNCell(cells), tf.zeros((1, 2, 4)), dtype=tf.float32)
saver, session = tf.train.Saver(), tf.Session()
start = config.get("start")
if start is not None:
    saver.restore(session, start)
else:
    session.run(tf.global_variables_initializer())
saver.save(session, "out/model")
"""
    readme = "```\npython train.py --recipe a.json\n```\n"
    write(tmp_path, {"README.md": readme, "a.json": '{"depth": 2}'})
    resumed = ("verified", "the file at `start` was saved by train.py:14", "`start` is set")
    assert outcomes(check(train=train)) == [("unverified",), resumed]


def test_a_saved_model_that_is_loaded_behind_a_constant_is_judged(check):
    code = (
        "import tensorflow as tf\nfrom model import build\n"
        "tf.saved_model.save(build(), 'out/m')\n"
        "TEST = False\nif TEST:\n    loaded = tf.saved_model.load('out/m')\n"
        "    loaded(tf.ones([1, 3]))\n"
    )
    assert [each[:2] for each in outcomes(check(train=code))] == [("verified", "`TEST` is set")]
