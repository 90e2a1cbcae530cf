"""Small git repositories."""

import os
import subprocess
from pathlib import Path

from trees import write

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


def git(*arguments, cwd="."):
    outside = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=outside | _ENVIRONMENT, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit(files, folder=".", *init):
    """Write the files, and commit the whole folder. The first commit starts `main`."""
    root = write(Path(folder), files)
    if not (root / ".git").exists():
        git("init", "--initial-branch=main", *init, cwd=root)
    git("add", "--all", cwd=root)
    git("commit", "--allow-empty", "--message=edit", cwd=root)
    return git("rev-parse", "HEAD", cwd=root)
