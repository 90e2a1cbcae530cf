"""Loops of data are cut short, and followed exactly where a checkpoint depends on them."""

import json

import graphs
import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main
from tflint_ckpt.commands.check import check
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.interpreter import limits, program
from tflint_ckpt.interpreter.evaluation import speculation

COUNT = """
def count():
    total = 0
    for row in range(50):
        for column in range(50):
            total += 1
    return total
"""
START = f"""
import tensorflow as tf
{COUNT}
w, session = tf.get_variable("w", [2]), tf.Session()
session.run(tf.global_variables_initializer())
session.run(w + 1)
"""
SAVE = 'tf.train.Saver().save(session, "out/m")\n'
RESTORE = 'tf.train.Saver().restore(session, "out/m"); session.run(w + 1)\n'


@pytest.fixture
def checked(tmp_path, monkeypatch):
    def outcome(files):
        """The status of each restore, and the greatest effort of a run."""
        efforts, finish = [], program.finish
        monkeypatch.setattr(
            program, "finish", lambda rt, gap: efforts.append(rt.effort) or finish(rt, gap)
        )
        monkeypatch.chdir(write(tmp_path, {"requirements.txt": "tensorflow==1.15.5"} | files))
        return [each.status.value for each in check([open_project()]).report.restores], max(efforts)

    return outcome


@pytest.mark.parametrize(
    "end", [f"{SAVE}{RESTORE}print(count())", f"{SAVE}{RESTORE}print(count())\n{SAVE}"]
)
def test_an_evaluation_is_cut_short(checked, end):
    statuses, effort = checked({"train.py": START + end})
    assert statuses == ["verified"]
    assert effort < 1_000


@pytest.mark.parametrize(
    "extra",
    [
        'tf.get_variable("v", [count()])',
        'tf.get_variable(f"v{count()}", [2500])',
        'if count() == 2500: tf.get_variable("v", [2500])',
    ],
)
def test_a_variable_that_depends_on_a_late_loop_is_exact(checked, extra):
    name = "v2500" if "v{" in extra else "v"
    files = {
        "train.py": f"{START}{extra}\n{SAVE}",
        "fits.py": f'{START}tf.get_variable("{name}", [2500])\n{RESTORE}',
        "misfits.py": f'{START}tf.get_variable("{name}", [2501])\n{RESTORE}',
    }
    assert sorted(checked(files)[0]) == ["failed", "verified"]


INITIALIZE = "session.run(tf.global_variables_initializer())\n"
WIDER = START.replace("[2]", "[3]")
RETYPED = """
tf.reset_default_graph()
w = tf.get_variable("w", [2], dtype=[tf.float32, tf.float64][count() // 900])
session = tf.Session()
"""


@pytest.mark.parametrize(
    ("end", "other", "errors"),
    [
        (SAVE + RETYPED + RESTORE, "", ["CKP203"]),
        (f"if count() == 1: {SAVE}", WIDER + RESTORE, []),
        (f"if count() == 900: {SAVE}", WIDER + RESTORE, ["CKP202"]),
        (f"if count() != 1: raise SystemExit\n{SAVE}", WIDER + RESTORE, []),
        (f"{SAVE}tf.get_variable('v', [1])\nif count() == 1: {RESTORE}", "", []),
        (
            f"{SAVE}{RESTORE.split(';')[0]}\nif count() == 900: {INITIALIZE}session.run(w)",
            "",
            ["CKP208"],
        ),
        (
            SAVE.replace('"out/m"', 'f"{count()}/m"'),
            WIDER + RESTORE.replace("out/", "900/"),
            ["CKP202"],
        ),
        (
            f"{SAVE}tf.get_variable('v', [1])\ntry: [0][count()]; {RESTORE}except IndexError: pass",
            "",
            [],
        ),
    ],
    ids=["dtype", "no save", "save", "exit", "no restore", "initializer", "path", "raise"],
)
def test_what_a_late_loop_decides_is_exact(tmp_path, monkeypatch, end, other, errors):
    train = START.replace("range(50)", "range(30)") + end
    files = {"requirements.txt": "tensorflow==1.15.5", "train.py": train, "other.py": other}
    monkeypatch.chdir(write(tmp_path, files))
    found = json.loads(CliRunner().invoke(main, ["--no-cache", "--format=json"]).stdout)
    assert [d["code"] for d in found["diagnostics"] if d["severity"] == "error"] == errors


def test_the_dtype_that_a_late_loop_gives_a_save_is_exact(checked):
    train = START.replace("range(50)", "range(30)") + RETYPED + INITIALIZE + SAVE
    assert checked({"train.py": train, "test.py": START + RESTORE})[0] == ["failed"]


def interpret(source):
    return graphs.interpret(f"import tensorflow as tf\n{COUNT}{source}").rt


def test_an_arm_that_is_not_taken_hurries_through_its_data():
    rt = interpret("if flag('more', False): tf.zeros([count()])")
    assert 0 < rt.record.speculation_steps < 1_000


def test_an_arm_that_is_not_taken_shows_exact_variables():
    [decision] = interpret(
        "if flag('more', False): tf.get_variable('v', [count()])"
    ).record.decisions
    assert [list(sizes_of(variable.shape)) for variable in decision.arms[1]] == [[2500]]


def test_an_arm_does_not_hurry_through_the_model_that_it_builds(monkeypatch):
    arms, attempt = [], speculation._attempt
    monkeypatch.setattr(speculation, "_attempt", lambda *a: arms.append(a) or attempt(*a))
    interpret("""
if flag('more', False):
    x = tf.get_variable('u', [1])
    tf.get_variable('v', tf.concat([x for _ in range(900)], 0).shape)
""")
    assert len(arms) == 1


def test_a_loop_that_is_bound_to_pass_its_limit_is_not_waited_for():
    rt = interpret(f"for line in ['a'] * {limits.LOOP_STEPS}:\n x = line.strip()")
    assert rt.steps < 2 * limits.FORESIGHT_STEPS


def test_nested_loops_that_carry_nothing_over_run_once():
    loops = "".join(f"{' ' * depth}for i{depth} in unknown:\n" for depth in range(1, 6))
    assert interpret(f"def show():\n{loops}      print(i5)\nshow()").steps < 30


def test_what_an_iteration_leaves_to_a_function_is_seen_by_the_next():
    rt = interpret("""
def build():
    size = last = 1
    def previous():
        return last
    for _ in unknown:
        size = previous()
        last = 2
    tf.get_variable('v', [size])
build()
""")
    assert list(sizes_of(rt.record.made[0].shape)) == [None]


def test_a_further_iteration_over_data_is_looked_into_once():
    def steps(calls):
        source = "def f():\n for _ in range(flag('n', 1)): print(1)\n" + "f()\n" * calls
        return interpret(source).record.speculation_steps

    assert steps(5) == steps(1) > 0


def test_a_loop_that_built_nothing_is_looked_into_again_when_it_may_build():
    rt = interpret("""
def repeat(make):
    for i in range(flag('n', 1)):
        make(i)
repeat(print)
repeat(lambda i: tf.get_variable(f'v{i}', [1]) if i else None)
""")
    assert [v.key for each in rt.record.decisions for arm in each.arms for v in arm] == ["v1"]


def test_an_arm_that_a_run_has_taken_is_not_speculated_in(checked, monkeypatch):
    arms, attempt = [], speculation._attempt
    monkeypatch.setattr(speculation, "_attempt", lambda *a: arms.append(a) or attempt(*a))
    flags = 'tf.flags.DEFINE_boolean("test", False, "")\nif tf.flags.FLAGS.test:\n'
    assert checked({"main.py": f"{START}{flags} {RESTORE}else:\n {SAVE}"})[0] == ["verified"]
    assert len(arms) == 1


@pytest.mark.parametrize(("stake", "is_exact"), [(5_000, True), (50_000, False)])
def test_a_long_run_is_not_staked_on_a_short_loop(checked, monkeypatch, stake, is_exact):
    monkeypatch.setattr(limits, "BETTING_EFFORT", stake)
    monkeypatch.setattr(limits, "VARIABLE_EFFORT", 10_000)
    statuses, effort = checked({"train.py": f"{START}{SAVE}{RESTORE}print(count())"})
    assert statuses == ["verified"]
    assert (effort > 12_000) is is_exact
