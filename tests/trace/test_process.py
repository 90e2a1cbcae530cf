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
    assert result.exit_code == 2
    assert result.stderr.count("note:") == 1
    assert message in result.stderr
    assert "\n    loading\n" in result.stderr
    assert "probe" not in result.stderr


@pytest.mark.parametrize("end", ["int", "sys.exit"])
def test_a_failure_tells_no_secret(monkeypatch, end):
    monkeypatch.setenv("INHERITED", "xyzzy_1")
    known = "os.environ['INHERITED'], sys.argv[1][2:], sys.argv[2].split(':')[1]"
    source = f"import os, sys\n{end}(str([{known}, 'read_from_' + 'a_file']))"
    result = trace(source, run="main.py -kxyzzy_2 me:xyzzy_3")
    assert "gap: " in result.stdout and "read_from_a_file" not in result.stdout
    assert "['*', '*', '*', 'read_from_a_file']" in result.stderr and "xyzzy" not in result.output


def test_a_patched_function_keeps_its_name():
    assert trace("import os\nassert os.rename.__name__ == 'rename'").exit_code == 0


def test_missing_tensorflow_points_at_the_option():
    result = trace("import sys\nsys.path.clear()\nimport tensorflow")
    assert "lacks; name another with --python" in result.stderr


def test_a_timeout_ends_a_confined_run():
    result = trace(HANGS, "--trace-timeout=6")
    assert "stopped after 6 s" in result.stderr
    assert "waiting for data" in result.stderr


def test_a_timeout_ends_the_process_group():
    result = trace(HANGS, "--trace-timeout=3", "--trace-unconfined")
    assert "stopped after 3 s" in result.stderr
    assert "waiting for data" in result.stderr
    assert eventually(grandchild_is_gone)


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_ends_the_process_group(sent, code):
    write(Path(), {"main.py": HANGS})
    command = [sys.executable, "-m", "tflint_ckpt", "variables", "main.py", "--trace"]
    command.append("--trace-unconfined")
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as tool:
        assert eventually(lambda: Path("pid").exists() and Path("pid").read_text())
        tool.send_signal(sent)
        assert tool.wait(20) == code
    assert eventually(grandchild_is_gone)


def test_the_active_environment_is_the_default(monkeypatch):
    write(Path(), {"main.py": "", "env/bin/python": "#!/bin/sh\necho chosen; exit 7"})
    Path("env/bin/python").chmod(0o755)
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("env").absolute()))
    assert "chosen" in CliRunner().invoke(main, ["variables", "main.py", "--trace"]).stderr


def test_the_source_is_read_for_the_installed_version(monkeypatch):
    write(Path(), {"main.py": "", "site/tensorflow_cpu-2.13.1.dist-info/METADATA": ""})
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    target = tflint_ckpt.check(runs=["main.py"], trace=True, python=sys.executable).target
    assert (target.low, target.high) == ((2, 13), (2, 13))


def old_pythons():
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    found = [*versions.glob("2.7*/bin/python"), *versions.glob("3.[5-7].*/bin/python")]
    return [str(path) for path in found]


@pytest.mark.parametrize("python", [sys.executable, *old_pythons()])
def test_the_program_runs_as_it_would_alone(python):
    write(Path(), {"recorder.py": "NAME = 'mine'"})
    source = """
        import os, sys, recorder
        facts = [__name__, recorder.NAME, os.environ["CUDA_VISIBLE_DEVICES"], os.environ["A"]]
        sys.exit(repr(facts + sys.argv))
    """
    facts = ["__main__", "mine", "-1", "1", "main.py", "--units=3"]
    assert f"a message: {facts}" in trace(source, run="A=1 main.py --units=3", python=python).stderr


@pytest.mark.parametrize("python", [sys.executable, *old_pythons()])
def test_checkpoints_are_replaced_only_for_the_program(python):
    write(Path(), {"best.h5": "best", "last.h5": "last", "out/model.index": ""})
    source = """
        import os, shutil, sys
        shutil.copy("last.h5", "best.h5")
        assert open("best.h5").read() == "last"
        os.rename("out", "old")
        shutil.rmtree("old")
        os.makedirs("out")
        if sys.version_info >= (3, 6):
            from pathlib import Path
            Path("logs").mkdir()
            Path("logs").rmdir()
            Path("last.h5").replace("best.h5")
            Path("best.h5").unlink()
    """
    assert trace(source, python=python).stderr == ""
    assert {p.stem: p.read_text() for p in Path().glob("*.h5")} == {"best": "best", "last": "last"}
    assert Path("out/model.index").exists()


def test_a_function_is_a_run():
    source = """
        def touch():
            raise SystemExit("called")

        def build():
            import tensorflow as tf
            tf.get_variable("weights", [3])

        if __name__ == "__main__":
            raise RuntimeError
    """
    assert "a message: called" in trace(source, run="main:touch").stderr
    (listing,) = tflint_ckpt.variables("main:build")
    assert (listing.run, list(listing.inventory.by_key)) == ("main:build", ["weights"])


def test_settings_cannot_turn_it_on():
    write(Path(), {"main.py": "open('ran', 'w')", "tflint-ckpt.toml": "trace = true"})
    assert CliRunner().invoke(main, ["--run", "main.py"]).exit_code == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--trace-timeout", "5"], "only with --trace"),
        (["--trace-unconfined"], "only with --trace"),
        (["--trace", "--python", "no-such-python"], "neither a program nor an environment"),
        (["--trace", "--trace-timeout=0"], "positive number"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    write(Path(), {"main.py": ""})
    result = CliRunner().invoke(main, ["variables", "main.py", *options])
    assert result.exit_code == 2
    assert message in result.stderr
