"""`--fix`, `--diff` and `--unsafe-fixes`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.writing import write_atomically

HEAD = "import sys\nimport tensorflow as tf\nx = tf.zeros([2, 3])\n"
TAIL = "\ntf.train.Saver().save(tf.Session(), 'out/model')\n"
SCRIPT = Path("train.py")


def run(*args):
    return CliRunner().invoke(main, args)


def keys():
    return [v.key for each in tflint_ckpt.variables("train.py") for v in each.inventory.variables]


def maps():
    return json.loads(Path("tflint-ckpt.map.json").read_text())["maps"]


def fixed(body, *options):
    SCRIPT.write_text(HEAD + body + TAIL)
    result = run("--fix", *options)
    assert result.exit_code < 2, result.output
    once = SCRIPT.read_text()
    run("--fix", *options)
    assert SCRIPT.read_text() == once
    return once.removeprefix(HEAD).removesuffix(TAIL)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "a = tf.Variable(x)\nb = tf.Variable(x,)",
            'a = tf.Variable(x, name="Variable")\nb = tf.Variable(x, name="Variable_1",)',
        ),
        (
            "tf.Variable(x, name='w')\ntf.Variable(x, name='w')",
            "tf.Variable(x, name='w')\ntf.Variable(x, name='w_1')",
        ),
        (
            "if x is not None:\n  a = tf.Variable(\n      x  # why\n  )",
            'if x is not None:\n  a = tf.Variable(\n      x, name="Variable"  # why\n  )',
        ),
        (
            "tf.layers.dense(tf.layers.dense(x, 4), 2)",
            'tf.layers.dense(tf.layers.dense(x, 4, name="dense"), 2, name="dense_1")',
        ),
        (
            "tf.contrib.layers.fully_connected(x, 4)",
            'tf.contrib.layers.fully_connected(x, 4, scope="fully_connected")',
        ),
        (
            "x = tf.keras.layers.Dense(4)(x)\nx = tf.keras.layers.Dense(4)(x)",
            'x = tf.keras.layers.Dense(4, name="dense")(x)\n'
            'x = tf.keras.layers.Dense(4, name="dense_1")(x)',
        ),
        ("print 'old'; tf.Variable(x)", "print 'old'; tf.Variable(x, name=\"Variable\")"),
    ],
)
def test_a_safe_fix_pins_todays_names(body, expected):
    SCRIPT.write_text(HEAD + body + TAIL)
    before = keys()
    assert fixed(body) == expected
    assert keys() == before
    assert run("--select=CKP101,CKP102", "--fail-on=info").exit_code == 0


@pytest.mark.parametrize(
    "body",
    [
        "for _ in range(2): tf.Variable(x)",
        "if input(): tf.get_variable('Variable', [1])\ntf.Variable(x)",
        "import os\nfor _ in range(int(os.getenv('N', 2))): tf.Variable(x)\ntf.Variable(x)",
        "import sonnet\nsonnet.Linear(3)(x)\ntf.Variable(x)",
        "def never_called(): return tf.Variable(x)",
        "tf.Variable(x, **{})",
        "tf.Variable(x)  # noqa: CKP101",
    ],
)
def test_there_is_no_safe_fix(body):
    assert fixed(body) == body


def test_a_number_that_a_flag_shifts_is_not_pinned():
    body = "import os\nif os.getenv('GATE', '1'): tf.Variable(x)\ntf.Variable(x)"
    assert fixed(body) == body.replace("(x)\n", '(x, name="Variable")\n')


@pytest.mark.parametrize(
    ("encoding", "mark", "end"),
    [
        ("utf-8", "\ufeff", "\r\n"),
        ("latin-1", "", "\n"),
        ("cp1252", "# coding: cp1252\r", "\r"),
        ("utf-16-le", "\ufeff", "\r\n"),
    ],
)
def test_every_other_byte_stays(encoding, mark, end):
    def spelled(call):
        return (mark + f"{HEAD}\fs = 'é';  {call}\t# ü{TAIL}".replace("\n", end)).encode(encoding)

    SCRIPT.write_bytes(spelled("tf.Variable(x)"))
    SCRIPT.chmod(0o751)
    run("--fix")
    assert SCRIPT.read_bytes() == spelled('tf.Variable(x, name="Variable")')
    assert SCRIPT.stat().st_mode & 0o777 == 0o751
    assert [path.name for path in Path().iterdir()] == ["train.py"]


def test_diff_changes_nothing_and_applies():
    source = HEAD + "tf.Variable(x)" + TAIL.rstrip()
    SCRIPT.write_text(source)
    result = run("--diff")
    assert result.exit_code == 1 and SCRIPT.read_text() == source
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert 'name="Variable"' in SCRIPT.read_text()
    assert run("--diff").exit_code == 0


UNNAMED = HEAD + "tf.Variable(x)" + TAIL
NAMED = UNNAMED.replace("(x)", '(x, name="Variable")')
posix = pytest.mark.skipif(sys.platform == "win32", reason="it takes links and odd file names")


def git(*words, **options):
    subprocess.run(["git", *words], check=True, capture_output=True, **options)


@pytest.mark.parametrize("autocrlf", ["false", "true"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").rstrip().encode(),
        lambda text: text.replace("\n", "\r", 2).replace("\n", "\r\n", 1).encode(),
        lambda text: text.replace("\nx", "\n\f\n# \x85\x1cé\nx").encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_patch_applies_whatever_the_line_ends(spell, autocrlf):
    git("init")
    SCRIPT.write_bytes(spell(UNNAMED))
    git("-c", f"core.autocrlf={autocrlf}", "apply", input=run("--diff").stdout_bytes)
    if autocrlf == "false":
        assert SCRIPT.read_bytes() == spell(NAMED)
    assert run("--diff").exit_code == 0


@posix
@pytest.mark.parametrize("name", ["my train.py", "a b/träin.py", 'q"\\.py', "tab\t.py"])
def test_a_patch_applies_whatever_the_name(name):
    write(Path(), {name: UNNAMED})
    git("apply", input=run("--diff").stdout_bytes)
    assert Path(name).read_text() == NAMED


@pytest.mark.parametrize(
    ("made_in", "applied_in"), [("src", "src"), ("src", "."), ("docs", "."), (".", ".")]
)
def test_a_patch_from_a_subfolder_applies(made_in, applied_in):
    git("init")
    write(Path(), {"src/train.py": UNNAMED, "docs/index.md": ""})
    top = Path.cwd()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(made_in)
        result = run("--diff", str(top))
    assert (f"apply it in {top}" in result.stderr) == (made_in == "docs")
    git("apply", input=result.stdout_bytes, cwd=applied_in)
    assert Path("src/train.py").read_text() == NAMED


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_linked_file_is_fixed_under_each_name(link):
    SCRIPT.write_text(UNNAMED)
    link(SCRIPT, "other.py")
    git("apply", "--check", input=run("--diff", "other.py").stdout_bytes)
    run("--fix", "other.py")
    assert SCRIPT.samefile("other.py") and SCRIPT.read_text() == NAMED


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_fix_that_changes_keys_through_a_link_is_left_out(link):
    model = "import tensorflow as tf\ntf.Variable(0)\n"
    first, second = f"{HEAD}import model{TAIL}", f"{HEAD}tf.Variable(x)\nimport twin{TAIL}"
    write(Path(), {"model.py": model, "train.py": second, "first.py": first})
    link("model.py", "twin.py")
    run("--fix")
    assert Path("model.py").read_text() == model


def test_a_failed_write_undoes_the_others(monkeypatch):
    def write_unless_last(path, data):
        if path.name == "train.py":
            raise UsageError("the disk is full")
        write_atomically(path, data)

    files = {"a.py": f"{HEAD}a = tf.Variable(x)", "train.py": f"import a\n{UNNAMED}"}
    write(Path(), files)
    monkeypatch.setattr("tflint_ckpt.commands.fix.write_atomically", write_unless_last)
    result = run("--unsafe-fixes")
    assert result.exit_code == 2 and "full; nothing was changed" in result.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_only_the_given_paths_are_fixed():
    model = "import tensorflow as tf\ntf.Variable(0)\n"
    write(Path(), {"model.py": model, "train.py": f"import model\n{HEAD}tf.Variable(x){TAIL}"})
    run("--fix", "train.py")
    assert Path("model.py").read_text() == model and "Variable_1" in SCRIPT.read_text()


def test_unsafe_fixes_give_meaningful_names_and_a_map():
    body = (
        "w = {'h1': tf.Variable(x)}\n"
        "b = tf.Variable(tf.zeros([3], name='bias'))\n"
        "logits = tf.layers.dense(w['h1'] + b, 2)\n"
        "tf.train.MomentumOptimizer(0.1, 0.9).minimize(logits, var_list=[b])"
    )
    result = fixed(body, "--unsafe-fixes")
    assert 'tf.Variable(x, name="h1")' in result and "tf.zeros([3]), name='bias')" in result
    (written,) = maps()
    assert written.keys() == {"run", "keys"} and written["run"] == "train.py"
    assert written["keys"] == {
        "Variable": "h1",
        "Variable_1": "bias",
        "dense/kernel": "logits/kernel",
        "dense/bias": "logits/bias",
        "Variable_1/Momentum": "bias/Momentum",
    }
    fixed("scale = tf.Variable(x)", "--unsafe-fixes")
    assert "h1" in Path("tflint-ckpt.map.json").read_text()
    assert "scale" in Path("tflint-ckpt.map.2.json").read_text()


def test_unsafe_fixes_never_part_two_sides():
    infer = f"{HEAD}other = tf.Variable(x){TAIL.replace('save', 'restore')}"
    write(Path(), {"infer.py": infer})
    assert fixed("w = tf.Variable(x)", "--unsafe-fixes") == "w = tf.Variable(x)"
    assert Path("infer.py").read_text() == infer


def test_checkpoints_that_disagree_on_a_key_get_a_map_each():
    fixed(
        f"a = tf.Variable(x){TAIL}tf.reset_default_graph()\nb = tf.Variable(0.0)", "--unsafe-fixes"
    )
    assert [each["keys"] for each in maps()] == [{"Variable": "a"}, {"Variable": "b"}]


def test_a_map_from_a_run_with_a_gap_says_so():
    SCRIPT.write_text(f"{HEAD}import sonnet\nsonnet.Linear(3)(x)\nw = tf.Variable(x){TAIL}")
    assert "check the old keys" in run("--unsafe-fixes").stderr
    assert maps() == [{"run": "train.py", "keys": {"Variable": "w"}, "uncertain": True}]


def test_a_name_that_the_code_looks_up_stays():
    body = (
        "a = tf.Variable(x)\nb = tf.layers.dense(a, 2)\n"
        "tf.get_default_graph().get_tensor_by_name('dense/BiasAdd:0')"
    )
    assert 'dense(a, 2, name="dense")' in fixed(body, "--unsafe-fixes")
    assert [each["keys"] for each in maps()] == [{"Variable": "a"}]


def test_a_read_only_file_stops_all_writing():
    files = {
        "model.py": "import tensorflow as tf\na = tf.Variable(0)\n",
        "train.py": f"import model\n{HEAD}b = tf.Variable(x){TAIL}",
    }
    write(Path(), files)
    SCRIPT.chmod(0o444)
    result = run("--unsafe-fixes")
    assert result.exit_code == 2 and "train.py is read-only" in result.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


@pytest.mark.parametrize("caller", ["", "\nimport helpers"])
def test_code_that_no_run_reaches_adds_no_map(caller):
    spare = "\ndef spare():\n    unused = tf.Variable(1.0)\n"
    write(Path(), {"helpers.py": f"import tensorflow as tf{spare}"})
    fixed(f"w = tf.Variable(x){caller}{spare}", "--unsafe-fixes")
    assert maps() == [{"run": "train.py", "keys": {"Variable": "w"}}]


@pytest.mark.tensorflow("1.15")
def test_an_old_checkpoint_neither_stops_unsafe_fixes_nor_hides_parted_sides(tf_python):
    body = "w = tf.Variable(x)"
    SCRIPT.write_text(
        f"{HEAD}{body}\ns = tf.Session()\ns.run(w.initializer)\n"
        "tf.train.Saver().save(s, 'out/model')"
    )
    subprocess.run([tf_python.python, SCRIPT], check=True, capture_output=True)
    restore = TAIL.replace("save", "restore")
    write(Path(), {"infer.py": f"{HEAD}other = tf.Variable(x){restore}"})
    assert fixed(body, "--unsafe-fixes") == body
    write(Path(), {"infer.py": f"{HEAD}{body}{restore}"})
    assert fixed(body, "--unsafe-fixes") == 'w = tf.Variable(x, name="w")'
    assert [each["keys"] for each in maps()] == [{"Variable": "w"}] * 2
