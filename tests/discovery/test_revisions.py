"""Which files differ from those of a revision, in repositories as people have them."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from repositories import commit, git
from trees import write

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.old_project import with_revision
from tflint_ckpt.discovery.opening import open_project

OLD, NEW = b"a = 1\n", b"a = 2\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def changed(folder=".", against="main"):
    return with_revision(open_project([folder], Options(against=against))).revision.changed


def refusal(folder=".", against="main"):
    with pytest.raises(UsageError, match=re.escape(f"against '{against}'")) as raised:
        changed(folder, against)
    return str(raised.value)


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_edits_additions_and_deletions(algorithm):
    odd = 'a b/é\t"\n:*.py'
    files = dict.fromkeys(["same.py", "crlf.py", "gone/a.py", odd], OLD)
    commit(files | {".gitignore": "local.py"}, ".", f"--object-format={algorithm}")
    shutil.rmtree("gone")
    write(Path(), dict.fromkeys([odd, "new.py", "local.py", "added.json", "data.json"], NEW))
    write(Path(), {"crlf.py": b"a = 1\r\n"})
    git("add", "added.json")
    assert changed() == {odd: OLD, "gone/a.py": OLD, "new.py": None, "added.json": None}


def test_a_file_differs_under_each_name_that_a_link_gives_it():
    write(Path(), {"lib/a.py": OLD, "other.py": NEW})
    for link, target in {"b.py": "lib/a.py", "pkg": "lib", "c.py": "b.py", "lib/up": ".."}.items():
        os.symlink(target, link)
    commit({})
    assert not changed()
    os.remove("c.py")
    os.symlink("other.py", "c.py")
    assert changed() == {"c.py": OLD}
    write(Path(), {"lib/a.py": NEW})
    assert changed() == dict.fromkeys(["b.py", "c.py", "lib/a.py", "pkg/a.py"], OLD)


def test_a_submodule_is_read_at_its_old_commit_and_another_clone_is_not():
    commit({"a.py": OLD}, "library")
    commit({"main.py": OLD}, "top")
    git("submodule", "add", "../library", cwd="top")
    commit({}, "top")
    git("clone", "library", "top/vendor")
    assert not changed("top")
    commit({"a.py": NEW}, "top/library")
    assert changed("top") == {"library/a.py": OLD}
    git("submodule", "deinit", "--all", "--force", cwd="top")
    assert not changed("top")


def test_a_subfolder_of_a_linked_work_tree_in_a_hook(monkeypatch):
    commit({"sub/a.py": OLD, "sub/tflint-ckpt.toml": "", "b.py": OLD}, "first")
    git("worktree", "add", "../second", cwd="first")
    write(Path("second"), {"sub/a.py": NEW, "b.py": NEW})
    monkeypatch.setenv("GIT_DIR", str(Path("first/.git/worktrees/second").resolve()))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert changed("second/sub") == {"a.py": OLD}


def test_what_a_sparse_checkout_leaves_out_is_not_deleted():
    commit({"a/a.py": OLD, "b/b.py": OLD})
    git("sparse-checkout", "set", "a")
    assert not Path("b").exists() and not changed()


def test_three_dots_name_the_merge_base():
    commit({"a.py": OLD})
    git("branch", "topic")
    commit({"a.py": NEW})
    git("switch", "topic")
    assert changed() == {"a.py": NEW} and not changed(against="main...")


def test_nothing_is_written_and_no_program_of_the_repository_runs():
    commit({"a.py": OLD, "b.py": OLD, ".gitattributes": "* filter=x diff=x"})
    spy = write(Path(), {".git/spy": f"#!/bin/sh\ntouch {Path('ran').resolve()}\n"}) / ".git/spy"
    spy.chmod(0o755)
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        git("config", key, spy.resolve())
    write(Path(), {"a.py": NEW, "b.py": OLD})

    def everything():
        return {
            p: p.is_file() and (p.read_bytes(), p.stat().st_mtime_ns) for p in Path().rglob("*")
        }

    before = everything()
    assert changed(against="main...") == {"a.py": OLD}
    assert everything() == before


def follow(advice, which=0):
    git(*shlex.split(re.findall(r"`git (.*?)`", advice)[which]), cwd="clone")


@pytest.mark.parametrize("name", ["main", "origin/main", "HEAD~1", "v1", "{}", "{:.9}"])
def test_a_shallow_clone_is_told_what_to_fetch(name):
    name = name.format(commit({"a.py": OLD}, "source"))
    git("tag", "--annotate", "--message=first", "v1", cwd="source")
    git("switch", "--create", "topic", cwd="source")
    commit({"a.py": NEW}, "source")
    git("clone", "--depth=1", Path("source").resolve().as_uri(), "clone")
    advice = refusal("clone", name)
    assert "shallow" in advice
    follow(advice, which=name == "v1")
    assert changed("clone", name) == {"a.py": OLD}


def test_a_partial_clone_fetches_nothing_by_itself():
    first = commit({"a.py": OLD}, "source")
    commit({"a.py": NEW}, "source")
    git("config", "uploadpack.allowFilter", "true", cwd="source")
    git("clone", "--filter=blob:none", Path("source").resolve().as_uri(), "clone")
    assert not changed("clone")
    follow(refusal("clone", first))
    assert changed("clone", first) == {"a.py": OLD}


def test_a_branch_that_only_the_remote_has_is_suggested():
    commit({"a.py": OLD}, "source")
    git("branch", "release", cwd="source")
    git("clone", "source", "clone")
    assert "did you mean 'origin/release'?" in refusal("clone", "release")


@pytest.mark.parametrize("name", ["", "--output=x", "-h", "^main", "main..HEAD", "a\0b"])
def test_what_is_not_one_revision_is_refused(name):
    commit({"a.py": OLD})
    assert "name one revision" in refusal(against=name)


def test_without_a_repository_or_git(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "not a git repository" in refusal()
    monkeypatch.setenv("PATH", "")
    assert "git cannot be run" in refusal()
