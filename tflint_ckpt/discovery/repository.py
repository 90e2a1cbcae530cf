"""What a git repository holds at a commit."""

import io
import os
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.cache import observed
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.git import run_git

LINK, SUBMODULE = "120000", "160000"

_STEPS_BACK = re.compile(r"[~^].*|@\{.*")
_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_HASH = re.compile(r"[0-9a-f]{7,39}")


class TreeEntry(NamedTuple):
    repository: "Repository"
    mode: str
    hash: str


@dataclass(frozen=True)
class Repository:
    """Its paths start at `top`."""

    top: Path

    @classmethod
    def holding(cls, folder: Path) -> "Repository":
        if found := observed.git(folder, "rev-parse", "--show-toplevel"):
            return cls(observed.resolved(Path(os.fsdecode(found.removesuffix(b"\n")))))
        complaint = run_git(str(folder), "rev-parse", "--show-toplevel").stderr
        raise UsageError(f"git finds no work tree at {folder}: {_message(complaint)}")

    def commit(self, name: str) -> str:
        """`REV...` is the commit at which HEAD left REV."""
        revision = name.removesuffix("...")
        if not revision or revision.startswith(("-", "^")) or ".." in revision or "\0" in name:
            raise UsageError("name one revision, such as main, or main... for the merge base")
        commit = self._resolve(revision)
        if commit is None:
            raise UsageError(self._how_to_get(revision))
        if revision == name:
            return commit
        if base := self._line("merge-base", commit, "HEAD"):
            return base
        if self._is_shallow():
            raise UsageError("this shallow clone lacks the merge base; run `git fetch --unshallow`")
        raise UsageError(f"HEAD shares no history with {revision}")

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        listed = run_git(str(self.top), "ls-tree", "-r", "-z", commit)
        if listed.returncode:
            raise self._incomplete(commit)
        rows = (os.fsdecode(row).partition("\t") for row in listed.stdout.split(b"\0")[:-1])
        return {path: TreeEntry(self, *about.split()[::2]) for about, _, path in rows}

    def tracked(self) -> dict[str, bool]:
        """The index's files, each with whether a sparse checkout may have left it out."""
        listed = observed.git(self.top, "ls-files", "-z", "-t")
        if listed is None:
            raise UsageError(f"git cannot read the index of {self.top}")
        return {os.fsdecode(row[2:]): row.startswith(b"S") for row in listed.split(b"\0")[:-1]}

    def blobs(self, hashes: Collection[str], commit: str, limit: int) -> dict[str, bytes]:
        """The contents of those that have at most `limit` bytes."""
        sizes = self._objects("--batch-check", hashes, commit).split()[2::3]
        if len(sizes) != len(hashes):
            raise self._incomplete(commit)
        small = {each: int(n) for each, n in zip(hashes, sizes, strict=True) if int(n) <= limit}
        stream, contents = io.BytesIO(self._objects("--batch", small, commit)), {}
        for each, size in small.items():
            stream.readline()
            contents[each] = stream.read(size + 1)[:-1]
        return contents

    def _objects(self, option: str, hashes: Collection[str], commit: str) -> bytes:
        asked = "".join(f"{each}\n" for each in hashes).encode()
        answer = run_git(str(self.top), "cat-file", option, stdin=asked)
        if answer.returncode:
            raise self._incomplete(commit)
        return answer.stdout

    def _incomplete(self, commit: str) -> UsageError:
        command = f"`git diff --stat {commit}`" if self._resolve(commit) else self._fetch(commit)
        return UsageError(f"the clone lacks its files; run {command} in {self.top} to fetch them")

    def _how_to_get(self, revision: str) -> str:
        remotes = self._line("remote").split()
        for spelling in (f"{remote}/{revision}" for remote in remotes):
            if self._resolve(spelling):
                return f"there is no such revision; did you mean '{spelling}'?"
        is_shallow, start = self._is_shallow(), _STEPS_BACK.sub("", revision)
        problem = "this shallow clone lacks it" if is_shallow else "there is no such revision"
        if self._resolve(start):
            return problem + "; run `git fetch --unshallow`" * is_shallow
        if not remotes or start == "HEAD":
            return problem
        return f"{problem}; run {self._fetch(start, shallow=is_shallow and start == revision)}"

    def _fetch(self, name: str, *, shallow: bool = False) -> str:
        """The command after which `name` is known here, in quotes."""

        def command(*words: str) -> str:
            return f"`{shlex.join(['git', 'fetch', *['--depth=1'] * shallow, *words])}`"

        remotes = self._line("remote").split()
        remote, _, branch = name.partition("/")
        if remote in remotes and branch:
            return command(remote, f"{branch}:refs/remotes/{name}")
        remote = "origin" if "origin" in remotes or not remotes else remotes[0]
        if _FULL_HASH.fullmatch(name):
            return command(remote, name)
        if _SHORT_HASH.fullmatch(name):  # A server takes no abbreviation.
            return f"`git fetch {'--unshallow ' * self._is_shallow()}{remote}`"
        return f"{command(remote, f'{name}:{name}')}, or for a tag {command(remote, 'tag', name)}"

    def _is_shallow(self) -> bool:
        return self._line("rev-parse", "--is-shallow-repository") == "true"

    def _resolve(self, revision: str) -> str | None:
        return self._line("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}") or None

    def _line(self, *arguments: str) -> str:
        return os.fsdecode(observed.git(self.top, *arguments) or b"").strip()


def _message(stderr: bytes) -> str:
    return " ".join(os.fsdecode(stderr).removeprefix("fatal: ").split())
