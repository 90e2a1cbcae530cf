"""A written file keeps all but its content, and an interruption leaves it old or new."""

import os
import signal
import subprocess
import sys

import pytest

from tflint_ckpt.core.writing import write_atomically

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it takes Linux's files")
OLD, NEW = b"old" * 100, b"new" * 5_000
PROGRAM = """
import os, resource, sys
from tflint_ckpt.core.writing import write_atomically
def signal_in(name, number):
    real = getattr(os, name)
    setattr(os, name, lambda *a, **k: (os.kill(os.getpid(), number), real(*a, **k))[1])
%s
write_atomically(sys.argv[1], b"new" * 5_000)
"""


@pytest.fixture(params=["alone", "linked"])
def file(request, tmp_path):
    path = tmp_path / "folder" / "file"
    path.parent.mkdir()
    path.write_bytes(OLD)
    if request.param == "linked":
        os.link(path, tmp_path / "twin")
    return path


def write_after(setup, file):
    return subprocess.run([sys.executable, "-c", PROGRAM % setup, file], capture_output=True)


def contents(file):
    return [path.read_bytes() for path in file.parent.iterdir()]


def metadata(file):
    status = file.stat()
    return status.st_uid, status.st_gid, status.st_mode, status.st_nlink


@pytest.mark.parametrize("data", [NEW, b"short"], ids=["longer", "shorter"])
def test_the_owner_mode_and_links_stay(file, tmp_path, data):
    if os.getuid() == 0:
        os.chown(file, 1000, 1001)
    file.chmod(0o750)
    (link := tmp_path / "link").symlink_to(file)
    before = metadata(file)
    write_atomically(link, data)
    assert (contents(file), metadata(file), link.is_symlink()) == ([data], before, True)


def test_attributes_stay(file):
    try:
        os.setxattr(file, "user.origin", b"lab")
    except OSError:
        pytest.skip("this file system has no attributes")
    write_atomically(file, NEW)
    assert os.getxattr(file, "user.origin") == b"lab"


def test_a_file_whose_owner_cannot_be_given_is_changed_in_place(file, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "fchown", refuse)
    inode = file.stat().st_ino
    write_atomically(file, NEW)
    assert (contents(file), file.stat().st_ino) == ([NEW], inode)


@pytest.mark.parametrize("setup", ["", "os.O_TMPFILE = os.O_DIRECTORY"], ids=["nameless", "named"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_request_to_end_waits_for_the_file(file, name, setup):
    number = int(signal.Signals[name])
    # A test run in the background inherits some signals as ignored.
    default = f"import signal; signal.signal({number}, signal.SIG_DFL)"
    done = write_after(f"{setup}\n{default}\nsignal_in('fsync', {number})", file)
    assert (done.returncode, contents(file)) == (-number, [NEW])


def test_a_kill_leaves_no_draft(file):
    done = write_after("signal_in('fsync', 9)", file)
    assert done.returncode == -9 and contents(file) in ([OLD], [NEW])


@pytest.mark.parametrize("room", [100, 1_000])
def test_a_write_without_room_leaves_the_old_file(file, room):
    done = write_after(f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))", file)
    assert b"UsageError: cannot write" in done.stderr
    assert contents(file) == [OLD]


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, OLD)
        assert reader.read() == OLD and pipe.is_fifo()
