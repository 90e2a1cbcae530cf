"""The `remap` command that `check`, `diff` and `why` print for Keras and object-based files."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.cli import main
from tflint_ckpt.repair.remap.advice import rehearsals

FIXTURES = Path(__file__).parents[1] / "checkpoints" / "fixtures"
KERAS_3 = {"requirements.txt": "tensorflow==2.19.0\nkeras==3.9.0"}
SEQUENTIAL = """
    import keras
    from keras.layers import BatchNormalization, Dense
    model = keras.Sequential([keras.Input([3]), Dense(2), BatchNormalization()])
    model.load_weights("%s")
"""
SUBCLASSED = """
    import keras
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.fc = keras.layers.Dense(2)
            self.norm = keras.layers.BatchNormalization()
        def call(self, x):
            return self.norm(self.fc(x))
    model = Net()
    model(keras.ops.zeros([1, 3]))
    model.%s_weights("net.weights.h5")
"""
OBJECTS = """
    import tensorflow as tf
    net = tf.Module()
    net.fc = tf.keras.layers.Dense(2)
    net.norm = tf.keras.layers.BatchNormalization()
    net.norm(net.fc(tf.zeros([1, 3])))
    tf.train.Checkpoint(net=net).%s
"""
UNSUPPORTED = "ValueError: File format not supported: filepath=old/ckpt. Keras 3 only supports V3"
NO_VARIABLES = "ValueError: Layer 'dense' expected 2 variables, but received 0 variables during"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The folder of the fixtures' Keras 2 model in TensorFlow's format, which is quick to read."""
    folder = tmp_path_factory.mktemp("prefix")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write(folder, {"load.py": SEQUENTIAL % "old/ckpt"})
        words = str(FIXTURES / "tf2" / "weights.h5"), "load.py", "--tensorflow-version=2.15"
        assert run("remap", *words, "--output=old/ckpt").exit_code == 0
    return folder / "old"


@pytest.fixture(autouse=True)
def project(empty_folder, prefix):
    shutil.copy(FIXTURES / "tf2" / "weights.h5", "old weights.h5")
    shutil.copytree(prefix, "source")
    write(Path(), KERAS_3)


def run(*words, log=None):
    return CliRunner().invoke(main, words, input=log, catch_exceptions=False)


def helps(*words, log=None):
    findings = json.loads(run(*words, "--format=json", log=log).stdout)["diagnostics"]
    failures = [each["help"] for each in findings if each["code"][3] in "23"]
    assert failures
    return " ".join(failures)


def command_in(text):
    (command,) = set(re.findall("`tflint-ckpt (remap [^`]*)`", text))
    return shlex.split(command)


def convert(text):
    """Run the printed command, which must ask for a map exactly if the text says so."""
    words = command_in(text)
    result = run(*words)
    if "map that it prints" in text or (result.exit_code and "map if it prints" in text):
        assert result.exit_code == 2
        Path("map.json").write_text(result.stdout)
        result = run(*words, "--map=map.json")
    assert result.exit_code == 0, result.stderr
    return words[-1]


def is_verified(script, file):
    report = json.loads(
        run("check", f"--run={script}", "--checkpoint", file, "--format=json").stdout
    )
    return [each["status"] for each in report["restores"]] == ["verified"]


def save_as(source, output):
    write(Path(), {"maker.py": source})
    words = ["remap", "source/ckpt", "maker.py", "--output", output]
    convert(f"`tflint-ckpt {shlex.join(words)}`, and confirm the map if it prints one")
    Path("maker.py").unlink()


def save_prefix():
    shutil.copytree("source", "old")


@pytest.mark.parametrize(("command", "is_given"), [("check", False), ("why", True)])
def test_a_prefix_that_keras_3_refuses(command, is_given):
    save_prefix()
    write(Path(), {"load it.py": SEQUENTIAL % ("elsewhere/ckpt" if is_given else "old/ckpt")})
    words = [command, *["-"] * (command == "why"), *["--checkpoint=old/ckpt"] * is_given]
    text = helps(*words, log=UNSUPPORTED)
    assert "To convert" in text and convert(text) == "remapped/ckpt.weights.h5"
    assert command_in(helps(*words, log=UNSUPPORTED))[-1] == "remapped/ckpt_2.weights.h5"


def test_a_file_that_is_not_at_hand_makes_it_a_condition():
    write(Path(), {"load.py": SEQUENTIAL % "old/ckpt"})
    text = helps("check")
    assert "If it holds this model's weights from Keras 2" in text
    save_prefix()
    convert(text)


def test_a_changed_size_gets_no_command():
    save_prefix()
    write(Path(), {"load.py": (SEQUENTIAL % "old/ckpt").replace("Dense(2)", "Dense(5)")})
    assert "remap" not in helps("check") + helps("why", "-", log=UNSUPPORTED)


def test_a_lost_layer_gets_no_command():
    source = (SEQUENTIAL % "old weights.h5").replace(", BatchNormalization()", "")
    write(Path(), {"load.py": source})
    assert "remap" not in helps("check")


def test_layers_that_were_nested():
    nested = "keras.Sequential([Dense(2), BatchNormalization()])"
    source = (SEQUENTIAL % "old weights.h5").replace("Dense(2), BatchNormalization()", nested)
    write(Path(), {"load.py": source})
    log = "ValueError: Layer count mismatch when loading weights from file. Model expected 1 "
    text = helps("why", "-", log=log + "layers, found 2 saved layers.")
    assert command_in(helps("diff", "old weights.h5", "load.py")) == command_in(text)
    assert convert(text) == "remapped/old weights.weights.h5"


def test_a_whole_model_under_the_wrong_suffix():
    shutil.copy(FIXTURES / "tf2" / "model.h5", "model.keras")
    write(Path(), {"load.py": 'import keras\nkeras.models.load_model("model.keras")'})
    output = convert(helps("check"))
    write(Path(), {"load.py": f'import keras\nkeras.models.load_model("{output}")'})
    assert is_verified("load.py", output)


def test_a_log_alone_gives_a_condition():
    write(Path(), {"load.py": SEQUENTIAL % "a.weights.h5"})
    text = helps("why", "-", log=NO_VARIABLES)
    assert "If Keras 2 saved it" in text
    shutil.copy("old weights.h5", "a.weights.h5")
    assert run(*command_in(text), "--dry-run").exit_code == 0


def test_a_log_without_its_project_names_no_script():
    assert command_in(helps("why", "-", log=UNSUPPORTED))[1:3] == ["old/ckpt", "SCRIPT"]


def test_a_save_of_another_run_is_the_evidence():
    loads = OBJECTS % 'read("out/net").assert_consumed()'
    files = {"train.py": OBJECTS % 'write("out/net")', "load.py": loads.replace("fc", "hidden")}
    write(Path(), files | {"requirements.txt": "tensorflow==2.15.1"})
    text = helps("check")
    assert command_in(text)[1:5] == ["out/net", "load.py", "--saved-by", "train.py"]
    save_as(loads, "out/net")
    assert is_verified("load.py", convert(text))


@pytest.mark.parametrize(
    ("evidence", "has_reader", "is_keras"),
    [
        ("lock", True, False),
        ("lock", False, False),
        ("revision", False, True),
        ("revision", True, False),
    ],
)
def test_an_edit_that_renames(evidence, has_reader, is_keras):
    saves, loads, path = SUBCLASSED % "save", SUBCLASSED % "load", "net.weights.h5"
    if not is_keras:
        write(Path(), {"requirements.txt": "tensorflow==2.15.1"})
        saves, loads, path = OBJECTS % 'write("out/net")', OBJECTS % 'read("out/net")', "out/net"
    files = {"train.py": saves} | ({"load.py": loads} if has_reader else {})
    write(Path(), files)
    if evidence == "lock":
        run("lock")
    else:
        for words in ("init -q", "add *.py *.txt", "-c user.name=a -c user.email=a@b commit -qm a"):
            subprocess.run(["git", *words.split()], check=True)
    words = ["check", *["--against=HEAD"] * (evidence == "revision")]
    write(Path(), {name: text.replace("fc", "hidden") for name, text in files.items()})
    text = helps(*words)
    assert ("--against" in command_in(text)) == (evidence == "revision")
    write(Path(), {n: t.replace("fc", "hidden").replace("2", "5") for n, t in files.items()})
    assert "remap" not in helps(*words)
    write(Path(), {name: text.replace("fc", "hidden") for name, text in files.items()})
    save_as(loads, path)
    assert any("hidden" in key for key in open_checkpoint(convert(text)).inventory.by_key)


def test_planning_is_bounded(monkeypatch):
    monkeypatch.setattr(rehearsals, "MOST_REHEARSALS", 2)
    write(Path(), {f"load{n}.py": SEQUENTIAL % f"old/ckpt{n}" for n in range(4)})
    assert helps("check").count("tflint-ckpt remap") == 2


def test_a_check_without_such_a_finding_loads_no_planner():
    write(Path(), {"train.py": SUBCLASSED % "save", "load.py": SUBCLASSED % "load"})
    program = """if True:
        import sys
        from tflint_ckpt.cli import main
        main(["check"], standalone_mode=False)
        assert not {"numpy", "tflint_ckpt.repair.remap.advice.rehearsals"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def test_files_of_one_name_get_an_output_each():
    for name in "ab":
        shutil.copytree("source", name)
        write(Path(), {f"{name}.py": SEQUENTIAL % f"{name}/ckpt"})
    commands = re.findall("`tflint-ckpt remap [^`]*`", helps("check"))
    assert len({convert(each) for each in commands}) == 2
