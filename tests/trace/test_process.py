"""Starting and ending a traced program. None of this needs TensorFlow."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

HANGS = """
    import os, subprocess, sys, time
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    print("waiting for data")
    with open("pid", "w") as file:
        file.write(str(child.pid))
    time.sleep(60)
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trace(source, *options, run="main.py", python=sys.executable):
    write(Path(), {"main.py": source})
    return CliRunner().invoke(main, ["variables", run, "--trace", "--python", python, *options])


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def grandchild_is_gone():
    command = ["ps", "-o", "stat=", "-p", Path("pid").read_text()]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("print('loading')\n{}['words']", "raised KeyError: 'words'"),
        ("print('loading')\ninput('Continue?')", "asked for input"),
        ("print('loading')\nraise SystemExit(3)", "exited with 3"),
        ("import os\nprint('loading')\nos.kill(os.getpid(), 9)", "killed by signal 9"),
    ],
)
def test_a_failure_gives_one_note_with_the_output(source, message):
    result = trace(source)
    assert result.exit_code == 0
    assert result.stderr.count("note:") == 1
    assert message in result.stderr
    assert "\n    loading\n" in result.stderr
    assert "probe" not in result.stderr


def test_missing_tensorflow_points_at_the_option():
    result = trace("import sys\nsys.path.clear()\nimport tensorflow")
    assert "lacks; name another with --python" in result.stderr


def test_a_timeout_ends_the_process_group():
    result = trace(HANGS, "--trace-timeout=3")
    assert "stopped after 3 s" in result.stderr
    assert "waiting for data" in result.stderr
    assert eventually(grandchild_is_gone)


def test_an_interrupt_ends_the_process_group():
    write(Path(), {"main.py": HANGS})
    command = [sys.executable, "-m", "tflint_ckpt", "variables", "main.py", "--trace"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as tool:
        assert eventually(lambda: Path("pid").exists() and Path("pid").read_text())
        tool.send_signal(signal.SIGINT)
        assert tool.wait(20) == 130
    assert eventually(grandchild_is_gone)


def old_pythons():
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    found = [*versions.glob("2.7*/bin/python"), *versions.glob("3.[56].*/bin/python")]
    return [str(path) for path in found]


@pytest.mark.parametrize("python", [sys.executable, *old_pythons()])
def test_the_program_runs_as_it_would_alone(python):
    write(Path(), {"recorder.py": "NAME = 'mine'", "out/model.index": "", "cache/a.txt": ""})
    source = """
        import os, shutil, sys, recorder
        shutil.rmtree("cache")
        shutil.rmtree("out")
        os.makedirs("out")
        os.remove("out/model.index")
        facts = [__name__, recorder.NAME, os.environ["CUDA_VISIBLE_DEVICES"], os.environ["A"]]
        with open("facts", "w") as file:
            file.write(repr(facts + sys.argv))
    """
    assert trace(source, run="A=1 main.py --units=3", python=python).stderr == ""
    facts = ["__main__", "mine", "-1", "1", "main.py", "--units=3"]
    assert Path("facts").read_text() == repr(facts)
    assert Path("out/model.index").exists()
    assert not Path("cache").exists()


def test_a_function_is_a_run():
    source = """
        def touch():
            open("called", "w").close()

        def build():
            import tensorflow as tf
            tf.get_variable("weights", [3])

        if __name__ == "__main__":
            raise RuntimeError
    """
    assert trace(source, run="main:touch").stderr == ""
    assert Path("called").exists()
    (listing,) = tflint_ckpt.variables("main:build")
    assert (listing.run, list(listing.inventory.by_key)) == ("main:build", ["weights"])


def test_settings_cannot_turn_it_on():
    write(Path(), {"main.py": "open('ran', 'w')", "tflint-ckpt.toml": "trace = true"})
    assert CliRunner().invoke(main, ["--run", "main.py"]).exit_code == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--python", sys.executable], "only with --trace"),
        (["--trace", "--python", "no-such-python"], "neither a program nor an environment"),
        (["--trace", "--trace-timeout=0"], "positive number"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    write(Path(), {"main.py": ""})
    result = CliRunner().invoke(main, ["variables", "main.py", *options])
    assert result.exit_code == 2
    assert message in result.stderr
