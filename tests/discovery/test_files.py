import os
from pathlib import Path

import pytest
from trees import write

from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.files import MAX_FILE_SIZE, DiskFiles
from tflint_ckpt.discovery.opening import open_project


def test_nothing_outside_the_root_is_read_unless_allowed(tmp_path: Path) -> None:
    root = write(tmp_path, {"app/a.py": "a", "app2/b.py": "b", "lib/c.py": "c"}) / "app"
    (root / "link.py").symlink_to(tmp_path / "app2/b.py")
    files = DiskFiles(root, ["../lib"])
    assert (files.read("a.py"), files.read("../lib/c.py")) == (b"a", b"c")
    for path in ("../app2/b.py", str(tmp_path / "app2/b.py"), "link.py", "absent", "nul\0"):
        assert (files.read(path), files.is_file(path)) == (None, False)
    assert (files.listing(".."), files.listing(".")) == ((), ("a.py", "link.py"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe.py")
    assert DiskFiles(tmp_path).read("pipe.py") is None
    assert open_project(cwd=tmp_path).paths == ()


def test_modules_are_parsed_once_and_failures_remembered(tmp_path: Path) -> None:
    write(tmp_path, {"good.py": "x = 1", "bad.py": "x = (", "huge.py": ""})
    os.truncate(tmp_path / "huge.py", MAX_FILE_SIZE + 1)
    project = open_project(cwd=tmp_path)
    assert project.module("good.py") is project.module("good.py") is project.parsed["good.py"]
    assert [project.module(path) for path in ("bad.py", "huge.py", "absent.py")] == [None] * 3
    assert list(project.unreadable) == ["bad.py", "huge.py"]
    assert "32 MiB" in project.unreadable["huge.py"].message


def test_the_walk_skips_what_is_not_the_users_code(tmp_path: Path) -> None:
    skipped = [".hidden/a.py", "env/pyvenv.cfg", "env/a.py", "conda/conda-meta/x", "conda/a.py"]
    write(tmp_path, dict.fromkeys([*skipped, "site-packages/a.py", "é f/a.py", "venv/a.py"], ""))
    (tmp_path / "é f/loop").symlink_to(tmp_path)
    assert open_project(cwd=tmp_path).paths == ("venv/a.py", "é f/a.py")


def test_gitignore_files_nest(tmp_path: Path) -> None:
    sources = ["a.py", "gen_a.py", "out/a.py", "sub/gen_a.py", "sub/gen_b.py", "sub/a.py"]
    ignores = {".gitignore": "gen_*\r\nout/\r\nbad\\", "sub/.gitignore": "!gen_b.py\n/a.py"}
    write(tmp_path, {**dict.fromkeys(sources, ""), **ignores})
    assert open_project(cwd=tmp_path).sources == ("a.py", "sub/gen_b.py")


def test_a_gitignore_may_list_what_to_keep(tmp_path: Path) -> None:
    write(tmp_path, {".gitignore": "*\n!*/\n!*.py", "sub/a.py": "", "sub/data.bin": ""})
    assert open_project(cwd=tmp_path).paths == ("sub/a.py",)


def test_naming_a_path_beats_gitignore_but_not_exclude(tmp_path: Path) -> None:
    write(tmp_path, {".gitignore": "out/\nb.py", "out/a.py": "", "b.py": "", "old/c.py": ""})
    project = open_project(["out", "b.py", "old/c.py"], Options(exclude=["old"]), tmp_path)
    assert project.sources == ("b.py", "out/a.py")
