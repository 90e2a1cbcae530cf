"""A limit either is not met, or says so and leaves what it may affect unverified."""

import pytest
from trees import write

from tflint_ckpt.analysis import modes
from tflint_ckpt.commands import check as command
from tflint_ckpt.core.routes import MAX_PATHS
from tflint_ckpt.discovery import files
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.interpreter import limits
from tflint_ckpt.syntax import parsing

MODEL = """
import tensorflow as tf
F = tf.flags.FLAGS
tf.flags.DEFINE_integer("units", 4, "")
tf.flags.DEFINE_integer("seed", 0, "")
tf.flags.DEFINE_integer("work", 0, "")
tf.flags.DEFINE_string("job", "j0", "")
tf.get_variable("w", [F.units])
def work(count):
    for n in range(count):
        with tf.Graph().as_default():
            tf.get_variable(f"v{n}", [1])
work(F.work)
"""
HEAD = "from model import *\n"
SAVE = 'tf.train.Saver().save(tf.Session(), "out/m")\n'
RESTORE = 'tf.train.Saver().restore(tf.Session(), "out/m")\n'
PROJECT = {
    "requirements.txt": "tensorflow==1.15.5",
    "model.py": MODEL,
    "train.py": HEAD + SAVE,
    "infer.py": HEAD + RESTORE,
}
WIDER = 'tf.get_variable("extra", [1])\n'


@pytest.fixture
def check(tmp_path, monkeypatch):
    def outcome(changes):
        """The status of each run's restore, and the notes on what is not verified."""
        monkeypatch.chdir(write(tmp_path, PROJECT | changes))
        report = command.check([open_project()]).report
        notes = "\n".join(d.message for d in report.diagnostics if d.code in ("CKP001", "CKP003"))
        return {each.run: each.status.value for each in report.restores}, notes

    return outcome


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(limits, "RUN_EFFORT", 1000)
    monkeypatch.setattr(limits, "LEAST_EFFORT", 1000)


def script(*commands):
    return {"go.sh": "".join(f"python {command}\n" for command in commands)}


def failed(statuses):
    return [run for run, status in statuses.items() if status != "verified"]


def test_every_documented_command_is_followed(check):
    pairs = [f"{name}.py --units={n}" for n in range(1, 101) for name in ("train", "infer")]
    statuses, _ = check(script(*pairs, "infer.py --units=999"))
    assert len(statuses) == 101
    assert failed(statuses) == ["infer.py --units=999"]
    assert statuses["infer.py --units=999"] == "failed"


def test_documented_commands_outlast_the_budget_of_their_script(check, monkeypatch):
    monkeypatch.setattr(limits, "SCRIPT_EFFORT", 3000)
    monkeypatch.setattr(limits, "LEAST_EFFORT", 1)
    commands = (f"infer.py --work=60 --seed={n}" for n in range(12))
    statuses, notes = check(script("train.py", *commands, "infer.py --work=60 --units=9"))
    assert (sorted(statuses.values()), notes) == (["failed", "verified"], "")


@pytest.mark.parametrize(("units", "status"), [(8, "verified"), (9, "failed")])
def test_a_saver_that_its_script_cannot_afford_is_repeated(check, monkeypatch, units, status):
    monkeypatch.setattr(limits, "SCRIPT_EFFORT", 1000)
    monkeypatch.setattr(limits, "LEAST_EFFORT", 1000)
    restore = f"infer.py --units={units}"
    statuses, _ = check(script("train.py", "train.py --units=8 --work=500", restore))
    assert statuses == {restore: status}


@pytest.mark.parametrize("values", [" ".join(map(str, range(1, 31))), "{1..30}", "$(seq 1 30)"])
def test_a_loop_is_followed_for_each_value(check, values):
    text = f"for n in {values}; do\n python train.py --units=$n\ndone\n"
    text += "for n in 30 31; do python infer.py --units=$n; done\n"
    statuses, _ = check({"go.sh": text})
    assert statuses == {"infer.py --units=30": "verified", "infer.py --units=31": "failed"}


@pytest.mark.parametrize(
    "loop",
    [
        "for n in {1..5000}; do",
        "for n in $(seq 1 5000); do",
        "for n in 4 5; do [ $n = 5 ] && continue;",
        "for n in sizes/*; do",
    ],
)
def test_the_variable_of_another_loop_is_unknown(check, loop):
    statuses, notes = check({"go.sh": f"python train.py\n{loop} python infer.py --units=$n; done"})
    assert list(statuses.values()) == ["unverified"]
    assert "not fully known" in notes


def test_a_loop_over_seeds_is_one_run(check):
    statuses, _ = check({"go.sh": "for n in {1..50}; do python infer.py --seed=$n; done"})
    assert list(statuses.values()) == ["verified"]


def jobs(count, last):
    arms = (f'elif F.job == "j{n}":\n    {RESTORE}' for n in range(1, count))
    return f'{HEAD}if F.job == "j0":\n    {RESTORE}{"".join(arms)}elif F.job == "last":\n{last}'


def test_every_mode_is_tried(check):
    statuses, _ = check({"infer.py": jobs(20, f"    {WIDER}    {RESTORE}")})
    assert len(statuses) == 21
    assert failed(statuses) == ["infer.py --job=last"]
    assert statuses["infer.py --job=last"] == "failed"


def test_a_mode_beyond_the_limit_may_be_the_save_that_fits(check, monkeypatch):
    changes = {"other.py": jobs(5, f"    {WIDER}    {SAVE}"), "infer.py": HEAD + WIDER + RESTORE}
    assert check(changes)[0]["infer.py"] == "verified"
    monkeypatch.setattr(modes, "MAX_MODES", 2)
    statuses, notes = check(changes)
    assert statuses["infer.py"] == "unverified"
    assert "some runs are not verified: only 2 modes of other.py" in notes


@pytest.mark.parametrize("limit", ["SPECULATION_STEPS", "ALL_SPECULATION_STEPS"])
def test_an_arm_that_is_too_long_to_speculate_on_gets_a_run(check, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 20)
    infer = f'{HEAD}if F.job == "long":\n    work(50)\n    {WIDER}    {RESTORE}'
    assert check({"infer.py": infer})[0] == {"infer.py --job=long": "failed"}


def test_a_callback_that_is_too_long_to_speculate_on_leaves_a_gap(check, monkeypatch):
    monkeypatch.setattr(limits, "SPECULATION_STEPS", 20)
    body = "import atexit\ndef late():\n" + "    len([])\n" * 30
    infer = f"{HEAD}{body}    {WIDER}atexit.register(late)\n{RESTORE}"
    assert check({"infer.py": infer})[0] == {"infer.py": "unverified"}


def test_a_run_over_its_budget_may_be_the_save_that_fits(check, small_budget):
    commands = "train.py", "train.py --units=8 --work=500", "infer.py --units=8", "infer.py"
    statuses, notes = check(script(*commands))
    assert statuses == {"infer.py --units=8": "unverified", "infer.py": "verified"}
    assert "may be saved beyond a limit" in notes


def test_a_run_over_its_budget_that_cannot_save_hides_no_failure(check, small_budget):
    statuses, notes = check(script("train.py", "infer.py --units=8", "infer.py --work=500"))
    assert statuses == {"infer.py --units=8": "failed", "infer.py --work=500": "unverified"}
    assert "the budget is spent" in notes


def test_a_mode_over_its_budget_is_reported(check, small_budget, monkeypatch):
    monkeypatch.setattr(limits, "SPECULATION_STEPS", 20)
    _, notes = check({"infer.py": f'{HEAD}if F.job == "long":\n    work(500)\n    {RESTORE}'})
    assert "the rest of this run is not verified: the budget is spent" in notes


def test_a_named_run_over_its_budget_may_replace_the_save(check, monkeypatch):
    monkeypatch.setattr(limits, "RUN_STEPS", 500)
    runs = {"a": "train.py", "b": "train.py --units=8 --work=500", "c": "infer.py"}
    table = "".join(f'{name}.command = "{command}"\n' for name, command in runs.items())
    statuses, _ = check({"pyproject.toml": f"[tool.tflint-ckpt.runs]\n{table}"})
    assert statuses == {"c": "unverified"}


def test_unreached_code_over_its_budget_is_reported(check, monkeypatch):
    monkeypatch.setattr(limits, "FUNCTION_STEPS", 100)
    _, notes = check({"serve.py": f"{HEAD}def handle():\n    work(500)\n    {RESTORE}"})
    assert "a part of this run is not verified: the budget of steps is spent" in notes


def test_a_save_below_the_deepest_call_may_be_the_one_that_fits(check):
    calls = "".join(f"def f{n}(): f{n + 1}()\n" for n in range(100))
    deep = f"{HEAD}{WIDER}{calls}def f100(): {SAVE}f0()\n"
    statuses, notes = check({"deep.py": deep, "infer.py": HEAD + WIDER + RESTORE})
    assert statuses == {"infer.py": "unverified"}
    assert "a part of this run is not verified: the recursion of" in notes


@pytest.mark.parametrize(
    ("module", "limit", "size"), [(files, "MAX_FILE_SIZE", 1000), (parsing, "MAX_TOKENS", 300)]
)
def test_a_script_beyond_a_limit_may_hold_the_save(check, monkeypatch, module, limit, size):
    monkeypatch.setattr(module, limit, size)
    large = HEAD + WIDER + SAVE + "x = 1\n" * 200
    statuses, notes = check({"large.py": large, "infer.py": HEAD + WIDER + RESTORE})
    assert statuses == {"infer.py": "unverified"}
    assert "this file is not checked" in notes


def test_a_document_beyond_the_limit_is_reported(check, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_SIZE", 1000)
    readme = "`python train.py --units=8`\n" + "words\n" * 200
    statuses, notes = check({"README.md": readme} | script("train.py", "infer.py --units=8"))
    assert statuses == {"infer.py --units=8": "unverified"}
    assert "README.md cannot be opened, or is larger than" in notes


def test_a_long_command_is_read_to_its_end(check):
    readme = "```\npython train.py \\\n" + "  --seed=1 \\\n" * 2000 + "  --units=8\n```\n"
    statuses, notes = check({"README.md": readme} | script("infer.py --units=8"))
    assert (statuses, notes) == ({"infer.py --units=8": "verified"}, "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "```\npython train.py \\\n" + f"--job={'x' * 999} \\\n" * 200 + "--units=8"),
        ("deep.sh", f"echo {'$(echo ' * 60}{')' * 60}\npython train.py --units=8"),
        ("long.sh", "A='--units=8 '\n" + 'A="$A$A"\n' * 20 + "python train.py $A"),
        (
            "Makefile",
            "".join(f"A{n} = $(A{n + 1})\n" for n in range(60))
            + "A60 = --units=8\nall:\n\tpython train.py $(A0)",
        ),
    ],
    ids=["continued", "nested", "doubled", "indirect"],
)
def test_a_command_beyond_a_limit_is_reported(check, name, text):
    statuses, notes = check({name: text} | script("train.py", "infer.py --units=8"))
    assert statuses == {"infer.py --units=8": "unverified"}
    assert f"a command in {name} is too long or too deeply nested" in notes


def objects(saved, restored):
    head = "import tensorflow as tf\nv = tf.Variable([1.0])\n"
    return {
        "requirements.txt": "tensorflow==2.15.0",
        "model.py": "",
        "train.py": f"{head}tf.train.Checkpoint({saved}).write('out/m')",
        "infer.py": f"{head}tf.train.Checkpoint({restored}).read('out/m').assert_consumed()",
    }


@pytest.mark.parametrize(("count", "status"), [(20, "verified"), (MAX_PATHS + 1, "unverified")])
def test_a_variable_may_be_found_along_its_last_path(check, count, status):
    changes = objects(", ".join(f"p{n:02}=v" for n in range(count)), f"p{count - 1}=v")
    assert check(changes)[0] == {"infer.py": status}


def test_a_path_beyond_the_longest_leaves_a_gap(check):
    nested = f"a=v, {'x' * 1100}=tf.train.Checkpoint(w=tf.Variable([0.0] * SIZE))"
    statuses, notes = check(objects(nested.replace("SIZE", "2"), nested.replace("SIZE", "3")))
    assert statuses == {"infer.py": "unverified"}
    assert "1,024 characters" in notes
