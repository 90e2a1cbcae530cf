"""A baseline that accepts one failure hides no other."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

BASELINE = ("--baseline", "accepted.json")
MODEL = """
    import tensorflow as tf
    def build():
        tf.get_variable("w", [3])
    def load():
        tf.train.Saver().restore(tf.Session(), "out/m")
"""
START = "import tensorflow as tf\nfrom model import build, load\nbuild()\n"
SAVE = 'tf.train.Saver().save(tf.Session(), "out/m")\n'


def run(*args):
    return CliRunner().invoke(main, args)


def project(asked, saved=""):
    files = {"train.py": f"{START}{saved}\n{SAVE}", "infer.py": f"{START}{asked}\nload()\n"}
    write(Path(), {"requirements.txt": "tensorflow==1.15.5", "model.py": MODEL, **files})


def accept():
    assert run(*BASELINE, "--update-baseline").exit_code == 0
    assert new_keys("ALL") == []


def new_keys(rules="CKP2"):
    result = run(*BASELINE, "--select", rules, "--format=json")
    return [each["keys"] for each in json.loads(result.stdout)["diagnostics"]]


def variables(*arguments):
    return "\n".join(f"tf.get_variable({each})" for each in arguments)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (['"old", [5]'], ['"new", [5]']),
        (['"layer_1/w", [5]'], ['"layer_2/w", [5]']),
        (['"x", [5]', '"y", [5]'], ['"z", [5]']),
        (['"a", [4]'], ['"a", [6]']),
        (['"a", [4]', '"b", [2]'], ['"a", [2]', '"b", [4]']),
        (['"a", [2], tf.float16'], ['"a", [2], tf.float64']),
        (['"old", [5]', '"a", [4]'], ['"old", [5]', '"a", [2], tf.float64']),
    ],
)
def test_another_failure_is_new(before, after):
    saved = variables('"a", [2]', '"b", [2]')
    project(variables(*before), saved)
    accept()
    project(variables(*after), saved)
    assert len(new_keys()) == 1


def test_fewer_failures_are_accepted():
    project(variables('"x", [5]', '"y", [5]'))
    accept()
    project(variables('"y", [5]'))
    assert new_keys() == []


def test_an_automatic_key_may_shift_but_not_pass_to_another_variable():
    shared = "first = tf.Variable(tf.zeros([2]))\n"
    project(f"{shared}extra = tf.Variable(tf.zeros([5]))", shared)
    accept()
    shared += "second = tf.Variable(tf.zeros([3]))\n"
    project(f"{shared}extra = tf.Variable(tf.zeros([5]))", shared)
    assert new_keys() == []
    project(f"{shared}other = tf.Variable(tf.zeros([5]))", shared)
    assert new_keys() == [["Variable_2"]]


@pytest.mark.parametrize("script", ["evaluate.py", "serve.py"])
@pytest.mark.parametrize("key", ["old", "new"])
def test_another_run_that_fails_at_the_same_line_is_new(script, key):
    project(variables('"old", [5]'))
    accept()
    write(Path(), {script: f'{START}tf.get_variable("{key}", [5])\nload()'})
    assert new_keys() == [[key]]
    assert f"run: {script}" in run(*BASELINE).stdout
    accept()


def test_another_command_of_the_same_script_is_new():
    project("import sys\ntf.get_variable(sys.argv[1], [5])")
    write(Path(), {"run.sh": "python infer.py old"})
    accept()
    write(Path(), {"run.sh": "python infer.py old\npython infer.py new"})
    assert new_keys() == [["new"]]


def test_a_fault_that_raises_nothing_is_known_by_its_keys():
    source = """
        import tensorflow as tf
        w = tf.get_variable("w", [3])
        cold = tf.get_variable("%s", [3])
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        tf.train.Saver([w]).restore(session, "out/m")
        session.run(w + cold)
    """
    project("", variables('"a", [3]', '"b", [3]'))
    write(Path(), {"infer.py": source % "a"})
    assert "CKP206" in run().stdout
    accept()
    write(Path(), {"infer.py": source % "b"})
    assert new_keys() == [["b"]]


@pytest.mark.parametrize(
    "line",
    [
        "if is_training: tf.get_variable(name, [])",
        "tf.get_variable(name, [2 if is_training else 3])",
    ],
)
def test_each_variable_that_differs_between_modes_counts(line):
    source = f"import tensorflow as tf\ndef build(is_training):\n  for name in %r:\n    {line}"
    write(Path(), {"model.py": source % ["a"]})
    accept()
    write(Path(), {"model.py": source % ["a", "b"]})
    assert new_keys("CKP105") == [["a", "b"]]


def twins(**keys):
    functions = (
        f"def {name}():\n"
        f"    tf.reset_default_graph(); build(); {variables(f'{key!r}, [5]') if key else 'pass'}\n"
        f'    tf.train.Saver().restore(tf.Session(), "out/m")\n'
        f"{name}()\n"
        for name, key in keys.items()
    )
    project("")
    write(Path(), {"infer.py": START + "".join(functions)})


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"f": "a", "g": ""}, {"f": "", "g": "a"}, [["a"]]),
        ({"f": "a", "g": "b"}, {"f": "b", "g": "a"}, [["b"], ["a"]]),
        ({"f": "a", "g": "b"}, {"f": "", "g": "b"}, []),
        ({"f": "a", "g": "b"}, {"g": "b", "f": "a"}, []),
        ({"g": "b"}, {"f": "a", "g": "b"}, [["a"]]),
        ({"f": "a"}, {"renamed": "a"}, []),
    ],
)
def test_twins_keep_their_own_entries(before, after, expected):
    twins(**before)
    accept()
    twins(**after)
    assert new_keys() == expected


def test_a_break_of_the_lock_is_known_by_its_keys():
    def build(size):
        write(Path(), {"train.py": f"{START}size = {size}\ntf.get_variable('v', [size])\n{SAVE}"})

    project("")
    build(2)
    run("lock")
    build(3)
    accept()
    build(4)
    assert new_keys("CKP301") == [["v"]]


@pytest.mark.parametrize("second", ["train.py", "other.py"])
def test_the_same_failure_against_another_checkpoint_is_new(second):
    start = f"import sys\n{START}saver = lambda: tf.train.Saver()\n"
    extra = variables('"x", [5]')
    train = f"{start}if sys.argv[1] == 'b/m': {extra}\nsaver().save(tf.Session(), sys.argv[1])"
    infer = f"{start}{extra}\nsaver().restore(tf.Session(), sys.argv[1])"
    lines = ("train.py a/m", f"{second} b/m", "infer.py a/m", "infer.py b/m")
    project("")
    write(Path(), {"train.py": train, second: train, "infer.py": infer})
    write(Path(), {"run.sh": "".join(f"python {line}\n" for line in lines)})
    accept()
    write(Path(), {second: train.replace(extra, "pass")})
    assert new_keys("CKP201") == [["x"]]
