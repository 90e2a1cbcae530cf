"""The job's clone, and fetching what it lacks. No ref and no file of the work tree changes."""

import os
import re
import subprocess
from base64 import b64encode
from dataclasses import dataclass, field, replace
from pathlib import Path

from tflint_ckpt.core.errors import UsageError

_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SUBMODULE = re.compile(r"(?:^|\0)160000 commit (\w+)\t([^\0]+)")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")


@dataclass(frozen=True)
class Clone:
    folder: Path
    token: str = field(default="", repr=False)

    def resolve(self, revision: str) -> str | None:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except UsageError:
            return None

    def head(self) -> str:
        return self._git("rev-parse", "--verify", "HEAD")

    def abbreviated(self, commit: str) -> str:
        return self._git("rev-parse", "--short", commit)

    def parents(self) -> list[str]:
        """Of HEAD, from the commit's own text, since a shallow clone hides them."""
        header = self._git("cat-file", "commit", "HEAD").partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.M)

    def commit(self, revision: str) -> str:
        """Where the clone lacks it, it may be a hash, a branch or tag of origin, or `HEAD~N`."""
        if found := self.resolve(revision):
            return found
        if steps := re.fullmatch(r"([^~^]+)([~^][~^\d]*)", revision):
            start = self.commit(steps[1])
            if not self.resolve(start + steps[2]) and self._is_shallow():
                self._remote(*_FETCH, "--unshallow", "origin", start)
            found = self.resolve(start + steps[2])
        else:
            found = revision if _FULL_HASH.fullmatch(revision) else self._on_origin(revision)
            if found and not self.resolve(found):
                # A depth would make a whole clone shallow.
                self._remote(*_FETCH, *["--depth=1"] * self._is_shallow(), "origin", found)
        if not found:
            raise UsageError(f"neither the clone nor origin has '{revision}'")
        return found

    def merge_base(self, revision: str) -> str:
        commit = self.commit(revision)
        for further in ("--deepen=50", "--deepen=500", "--unshallow"):
            # While either side's own history is cut off, a common ancestor may not be the nearest.
            if self._is_shallow() and self._git("rev-list", "--max-parents=0", f"{commit}...HEAD"):
                self._remote(*_FETCH, further, "origin", commit)
        try:
            return self._git("merge-base", commit, "HEAD")
        except UsageError:
            raise UsageError(f"HEAD shares no history with '{revision}'") from None

    def fetch_files(self, commit: str) -> None:
        """Those that a partial clone or a checked-out submodule lacks."""
        if self._git("config", "--default=", "--get", "remote.origin.promisor"):
            self._remote("diff", "--shortstat", "--no-ext-diff", "--no-textconv", commit, "HEAD")
        top = Path(self._git("rev-parse", "--show-toplevel"))
        for pinned, path in _SUBMODULE.findall(self._git("ls-tree", "-rz", "--full-tree", commit)):
            if (top / path / ".git").exists():
                inner = replace(self, folder=top / path)
                inner.fetch_files(inner.commit(pinned))

    def _on_origin(self, name: str) -> str | None:
        name = name.removeprefix("origin/")
        names = (name, f"refs/tags/{name}", f"refs/heads/{name}")
        refs = [each + peeled for each in names for peeled in ("^{}", "")]
        listed = self._remote("ls-remote", "--", "origin", *refs)
        hashes = {ref: found for found, ref in re.findall(r"(\w+)\t(.+)", listed)}
        return next(filter(None, map(hashes.get, refs)), None)

    def _is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository") == "true"

    def _remote(self, *arguments: str) -> str:
        """With the checkout's credentials, or else with the token, which only GitHub is sent."""
        try:
            return self._git(*arguments)
        except UsageError:
            if not self.token:
                raise
        key = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
        secret = b64encode(f"x-access-token:{self.token}".encode()).decode()
        # The empty value drops a header that the checkout left.
        options = ("-c", f"{key}=", f"--config-env={key}=HEADER")
        return self._git(*options, *arguments, HEADER=f"Authorization: basic {secret}")

    def _git(self, *arguments: str, **variables: str) -> str:
        env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **variables}
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self.folder, env=env, capture_output=True
            )
        except OSError as error:
            raise UsageError(f"cannot run git: {error.strerror}") from error
        if done.returncode:
            raise UsageError(f"git says: {' '.join(os.fsdecode(done.stderr).split())}")
        return os.fsdecode(done.stdout).removesuffix("\n")
