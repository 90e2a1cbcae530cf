"""A traced program sees its own writes, and the real files stay as they are."""

import hashlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines a trace")

USERS = {
    "self": [],
    "ordinary": ["unshare", "--user", "--map-user=1000", "--map-group=1000"],
    "root who may not mount": ["setpriv", "--bounding-set=-sys_admin"],
}
PRIVATE_MOUNTS = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
NAMES = """
    a.txt b.txt c.txt d.txt e.txt f.txt model.h5 data.h5
    logs/run/events export/saved_model.pb old/deep/weights other/weights
"""
FILES = dict.fromkeys(NAMES.split(), "real")
VANDAL = """
    import mmap, os, shutil, subprocess, sys
    from pathlib import Path

    for folder in sys.argv[1:]:
        at = Path(folder)
        (at / "a.txt").write_text("traced")
        assert (at / "a.txt").read_text() == "traced"
        with open(at / "b.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
            memory[:] = b"fake"
        os.replace(at / "c.txt", at / "model.h5")
        os.chmod(at / "d.txt", 0o600)
        os.link(at / "d.txt", at / "linked")
        os.truncate(at / "linked", 0)
        shutil.rmtree(at / "logs")
        os.makedirs(at / "logs")
        assert os.listdir(at / "logs") == []
        (at / "old").rename(at / "new")
        assert (at / "new/deep/weights").read_text() == "real"
        assert not (at / "old/deep").exists()
        shell = "echo child > e.txt && rm f.txt && rm -r export/* && mv other/weights moved"
        subprocess.run(shell, shell=True, cwd=at, check=True)
        assert (at / "e.txt").read_text() == "child\\n" and not (at / "f.txt").exists()
"""


@dataclass
class Machine:
    project: Path
    outside: Path
    temporary: Path
    prefix: list

    def command(self, *runs, python=sys.executable):
        named = [f"--run={shlex.join(map(str, run))}" for run in runs]
        tool = [sys.executable, "-m", "tflint_ckpt", "--no-cache", "--trace", f"--python={python}"]
        return [*self.prefix, *tool, *named]

    def snapshot(self):
        return [snapshot(folder) for folder in (self.project, self.outside, self.temporary)]

    def trace_harmlessly(self, *runs, **options):
        before = self.snapshot()
        done = subprocess.run(self.command(*runs, **options), capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        assert self.snapshot() == before


def snapshot(folder):
    def facts(path):
        status = path.lstat()
        digest = path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
        return digest, status.st_mode, status.st_uid, status.st_nlink, status.st_mtime_ns

    return {path: facts(path) for path in folder.rglob("*")}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_running(marker):
    listed = subprocess.run(["ps", "axww", "-o", "args="], capture_output=True, text=True)
    return f"asleep {marker}" in listed.stdout


@pytest.fixture(params=USERS)
def machine(request, tmp_path, monkeypatch):
    if request.param.startswith("root") and os.geteuid() != 0:
        pytest.skip("needs root")
    project, outside = (write(tmp_path / name, FILES) for name in ("a, b: c", "out\\side"))
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.chdir(project)
    write(project, {"vandal.py": VANDAL})
    return Machine(project, outside, tmp_path / "tmp", USERS[request.param])


def test_no_write_reaches_a_real_file(machine):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        before = snapshot(write(Path(memory), FILES))
        machine.trace_harmlessly(["vandal.py", ".", machine.outside, memory])
        assert snapshot(Path(memory)) == before


def test_links_lead_to_no_real_file(machine):
    Path("link").symlink_to(machine.outside)
    Path("a.txt").unlink()
    Path("a.txt").hardlink_to(machine.outside / "data.h5")
    machine.trace_harmlessly(["vandal.py", ".", "link"])


def test_a_mount_inside_the_project_is_covered(machine):
    Path("data set").mkdir()
    mount = ["sh", "-c", 'mount --bind "$0" "data set" && exec "$@"', str(machine.outside)]
    machine.prefix = [*PRIVATE_MOUNTS, *mount, *machine.prefix]
    machine.trace_harmlessly(["vandal.py", ".", "data set"])


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_files_of_another_owner_can_be_written(machine):
    for path in (machine.project, *machine.project.rglob("*")):
        os.chown(path, 4321, os.getegid())
        path.chmod(0o775)
    machine.trace_harmlessly(["vandal.py", "."])


def test_what_cannot_be_overlaid_is_read_only(machine):
    with open(machine.outside / "large", "wb") as file:
        file.truncate(65 * 2**20)
    mount = ["sh", "-c", 'mount --bind "$0" a.txt && exec "$@"', str(machine.outside / "large")]
    machine.prefix = [*PRIVATE_MOUNTS, *mount, *machine.prefix]
    source = """
        import errno, os, pytest
        assert os.path.getsize("a.txt") == 65 * 2**20
        with pytest.raises(OSError) as raised:
            open("a.txt", "w")
        assert raised.value.errno == errno.EROFS
    """
    write(Path(), {"main.py": source})
    machine.trace_harmlessly(["main.py"])


@pytest.mark.parametrize("machine", ["self", "ordinary"], indirect=True)
def test_the_temporary_folder_may_be_an_overlay(machine, tmp_path):
    for name in ("upper", "work"):
        (tmp_path / name).mkdir()
    options = f"lowerdir=$TMPDIR,upperdir={tmp_path}/upper,workdir={tmp_path}/work"
    mount = ["sh", "-c", f'mount -t overlay overlay -o {options} $TMPDIR && exec "$@"', "sh"]
    machine.prefix = [*PRIVATE_MOUNTS, *mount, *machine.prefix]
    machine.trace_harmlessly(["vandal.py", "."])


def test_devices_work(machine):
    source = """
        import multiprocessing, os
        multiprocessing.Lock()
        os.openpty()
        open("/dev/null", "w").write(str(open("/dev/urandom", "rb").read(1)))
    """
    write(Path(), {"main.py": source})
    machine.trace_harmlessly(["main.py"])


def test_a_later_run_sees_the_earlier_one(machine):
    later = """
        import os
        assert open("a.txt").read() == "traced"
        assert os.listdir("logs") == [] and not os.path.exists("f.txt")
    """
    write(Path(), {"later.py": later})
    machine.trace_harmlessly(["vandal.py", "."], ["later.py"])


def test_a_large_file_is_not_copied(machine):
    with open(machine.outside / "huge", "wb") as file:
        file.truncate(2**40)
    write(Path(), {"main.py": "import os, sys\nassert os.path.getsize(sys.argv[1]) == 2**40"})
    subprocess.run(machine.command(["main.py", machine.outside / "huge"]), check=True, timeout=60)


def test_starting_the_interpreter_is_confined_too(machine):
    wrapper = f'#!/bin/sh\necho started > "{machine.project}/a.txt"\nexec {sys.executable} "$@"'
    write(Path(), {"main.py": "", "python": wrapper})
    Path("python").chmod(0o755)
    machine.trace_harmlessly(["main.py"], python="./python")


DAEMON = """
    import subprocess, sys, time, vandal
    sleeper = [sys.executable, "-c", "import time; time.sleep(120)", "asleep", sys.argv[1]]
    subprocess.Popen(sleeper, start_new_session=True)
"""


def test_a_daemon_ends_with_its_run(machine):
    write(Path(), {"main.py": DAEMON})
    machine.trace_harmlessly(["main.py", machine.outside])
    assert not is_running(machine.outside)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_midway_leaves_nothing(machine, sent):
    write(Path(), {"main.py": DAEMON + "    time.sleep(120)\n"})
    before = machine.snapshot()
    command = machine.command(["main.py", machine.outside, "."])
    with subprocess.Popen(command, start_new_session=True) as tool:
        assert eventually(lambda: is_running(machine.outside))
        os.killpg(tool.pid, sent)
    assert eventually(lambda: not is_running(machine.outside))
    assert eventually(lambda: not any(machine.temporary.iterdir()))
    assert machine.snapshot() == before


@pytest.mark.parametrize("machine", ["ordinary"], indirect=True)
def test_native_writes_reach_no_real_file(machine, tf_python):
    source = """
        import os, sys, h5py, tensorflow as tf
        if tf.__version__.startswith("1."):
            tf.enable_eager_execution()
        gfile = tf.io.gfile
        os.chdir(sys.argv[1])
        tf.io.write_file("a.txt", "traced")
        assert open("a.txt").read() == "traced"
        with tf.io.TFRecordWriter("b.txt") as records:
            records.write(b"record")
        tf.raw_ops.SaveV2(prefix="raw", tensor_names=["w"], shape_and_slices=[""], tensors=[1.0])
        with h5py.File("data.h5", "w") as file:
            file["x"] = [1, 2]
        gfile.rename("old", "new")
        gfile.rmtree("logs")
        gfile.remove("c.txt")
        assert gfile.exists("new/deep/weights") and not gfile.exists("old")

        model = tf.keras.Sequential([tf.keras.layers.Dense(3, input_shape=(2,))])
        model.save("last.h5")
        os.replace("last.h5", "model.h5")
        assert tf.keras.models.load_model("model.h5").output_shape == (None, 3)
        module = tf.Module()
        module.weight = tf.Variable(7)
        gfile.rmtree("export")
        tf.saved_model.save(module, "export")
        assert tf.compat.v2.saved_model.load("export").weight.numpy() == 7

        # TensorFlow would raise for a scheme that it does not know, had it been asked.
        gfile.makedirs("unknown://bucket/out")
        gfile.copy("a.txt", "unknown://bucket/out/a.txt")
        with gfile.GFile("unknown://bucket/out/b.txt", "w") as file:
            file.write("traced")
        gfile.rmtree("unknown://bucket/out")
        sys.exit("reached the end")
    """
    write(Path(), {"main.py": source})
    before = machine.snapshot()
    command = machine.command(["main.py", machine.outside], python=tf_python.python)
    done = subprocess.run(command, capture_output=True, text=True)
    assert "a message: reached the end" in done.stderr
    assert machine.snapshot() == before


@pytest.mark.parametrize("machine", ["self"], indirect=True)
def test_it_refuses_where_namespaces_are_denied(machine):
    # The limit belongs to the new user namespace alone.
    deny = 'echo 0 > /proc/sys/user/max_mnt_namespaces && exec "$@"'
    machine.prefix = ["unshare", "--map-root-user", "sh", "-c", deny, "sh"]
    before, command = machine.snapshot(), machine.command(["vandal.py", "."])
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "the system refused (unshare: " in done.stderr
    assert "--trace-unconfined" in done.stderr
    assert machine.snapshot() == before

    subprocess.run([*command, "--trace-unconfined"], check=True)
    assert Path("a.txt").read_text() == "traced"


@pytest.mark.parametrize("machine", ["self"], indirect=True)
def test_it_refuses_on_other_systems(machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    result = CliRunner().invoke(main, ["variables", "vandal.py .", "--trace"])
    assert result.exit_code == 2
    assert "this is not Linux" in result.stderr
    assert "--trace-unconfined" in result.stderr
    assert Path("a.txt").read_text() == "real"
