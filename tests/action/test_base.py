"""Which commit each event is checked against, in the clones that actions/checkout makes."""

import json
import os
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from repositories import commit, git

from tflint_ckpt.action.base import NoBase, find_base
from tflint_ckpt.action.clone import Clone
from tflint_ckpt.core.errors import UsageError

ABSENT = "1" * 40


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """`topic` left `main` at `fork`. The event knows `stale`, and the merge is into `tip`."""
    folder = tmp_path_factory.mktemp("origin")
    commits = {"first": commit({"a": "0"}, folder), "fork": commit({"a": "1"}, folder)}
    git("config", "uploadpack.allowFilter", "true", cwd=folder)
    git("tag", "--message=v1", "v1", commits["first"], cwd=folder)
    commits |= {"stale": commit({"a": "2"}, folder), "tip": commit({"a": "3"}, folder)}
    git("checkout", "-b", "topic", commits["fork"], cwd=folder)
    commits |= {"pushed": commit({"b": "1"}, folder), "head": commit({"b": "2"}, folder)}
    git("checkout", "-b", "merged", "main", cwd=folder)
    git("merge", "--message=merge", "topic", cwd=folder)
    git("checkout", "-b", "updated", "topic", cwd=folder)
    git("merge", "--message=merge", commits["stale"], cwd=folder)
    return folder, commits


@pytest.fixture(autouse=True)
def runner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GITHUB_EVENT_PATH", "event.json")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "any")
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")


def checkout(folder, branch, *options):
    git("init", "work")
    git("remote", "add", "origin", folder.as_uri(), cwd="work")
    git("fetch", "--no-tags", "--refmap=", *options, "origin", branch, cwd="work")
    git("checkout", "--detach", "FETCH_HEAD", cwd="work")


def base(event=None, against="", token=""):
    event = {"repository": {"default_branch": "main"}, **(event or {})}
    Path("event.json").write_text(json.dumps(event))
    refs = git("for-each-ref", cwd="work")
    found = find_base(Clone(Path("work"), token), against)
    assert git("for-each-ref", cwd="work") == refs
    git("cat-file", "-e", f"{found}^{{tree}}", cwd="work")
    return found


def pull_request(base, head):
    return {"pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": head}}}


@pytest.mark.parametrize("depth", [["--depth=1"], []], ids=["shallow", "whole"])
@pytest.mark.parametrize(
    ("branch", "head", "expected"),
    [("merged", "topic", "tip"), ("topic", "topic", "fork"), ("updated", "updated", "stale")],
    ids=["merge ref", "head", "a head that is a merge"],
)
def test_a_pull_request(origin, branch, head, expected, depth):
    folder, commits = origin
    checkout(folder, branch, *depth)
    event = pull_request(commits["stale"], git("rev-parse", head, cwd=folder))
    assert base(event) == commits[expected]
    assert depth or git("rev-parse", "--is-shallow-repository", cwd="work") == "false"


def test_a_merge_ref_that_is_newer_than_the_event(origin):
    folder, commits = origin
    checkout(folder, "merged:refs/remotes/pull/7/merge", "--depth=1")
    assert base(pull_request(commits["stale"], commits["pushed"])) == commits["tip"]


def test_a_check_of_the_base_does_not_pass_for_one_of_the_pull_request(origin, monkeypatch):
    folder, commits = origin
    checkout(folder, "main", "--depth=1")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    monkeypatch.setenv("GITHUB_SHA", commits["tip"])
    with pytest.raises(UsageError, match="not the pull request's code"):
        base(pull_request(commits["tip"], commits["head"]))


def test_a_merge_queue(origin):
    folder, commits = origin
    checkout(folder, "merged", "--depth=1")
    assert base({"merge_group": {"base_sha": commits["tip"]}}) == commits["tip"]


@pytest.mark.parametrize(("branch", "before"), [("main", "fork"), ("topic", "pushed")])
def test_a_push(origin, monkeypatch, branch, before):
    folder, commits = origin
    checkout(folder, branch, "--depth=1")
    monkeypatch.setenv("GITHUB_REF", f"refs/heads/{branch}")
    assert base({"before": commits[before]}) == commits["fork"]


def test_only_a_push_may_lack_its_base(origin):
    checkout(origin[0], "main", "--depth=1")
    for event in ({}, {"before": "0" * 40}, {"before": ABSENT}):
        with pytest.raises(NoBase):
            base(event)
    with pytest.raises(NoBase):
        base(pull_request(ABSENT, ABSENT), against="none")
    with pytest.raises(UsageError, match=ABSENT):
        base(pull_request(ABSENT, ABSENT))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("v1", "first"), ("main", "tip"), ("origin/main...", "fork"), ("main~1", "stale")],
)
def test_a_named_revision(origin, name, expected):
    folder, commits = origin
    checkout(folder, "topic", "--depth=1")
    assert base(against=name) == commits[expected]


def test_a_partial_clone_gets_the_old_files(origin):
    folder, commits = origin
    checkout(folder, "main", "--depth=1", "--filter=blob:none")
    found = base({"before": commits["fork"]})
    assert "?" not in git("rev-list", "--objects", "--missing=print", "-1", found, cwd="work")


def test_a_submodule_gets_its_old_commit(origin):
    folder, commits = origin
    commit({"a": ""}, "work")
    git("submodule", "add", "--depth=1", folder.as_uri(), "a b", cwd="work")
    git("update-index", "--cacheinfo", "160000", commits["first"], "a b", cwd="work")
    git("commit", "--message=pin", cwd="work")
    base(against="HEAD")
    assert git("show", f"{commits['first']}:a", cwd="work/a b") == "0"


@pytest.mark.parametrize("is_github", [True, False])
def test_the_token_goes_only_to_github(monkeypatch, is_github):
    seen = []

    class Private(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.extend(self.headers.get_all("Authorization", []))
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Private) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GITHUB_SERVER_URL", address if is_github else f"{address}/other")
        commit({"a": ""}, "work")
        git("remote", "add", "origin", f"{address}/a/b", cwd="work")
        with pytest.raises(UsageError, match="not found"):
            base(against=ABSENT, token="secret")
        server.shutdown()
    assert seen == [f"basic {b64encode(b'x-access-token:secret').decode()}"] * is_github
    assert "extraheader" not in Path("work/.git/config").read_text()
