"""Asking git, in a way that writes nothing, fetches nothing and runs no program of a repository."""

import os
import subprocess

from tflint_ckpt.core.errors import UsageError

_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
"""They hold only in the folder where the hook started."""
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}


def run_git(folder: str, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """For plumbing that reads objects, references or the index, but not the work tree."""
    inherited = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    try:
        return subprocess.run(
            ["git", "-C", folder, "-c", "core.fsmonitor=", *arguments],
            input=stdin,
            capture_output=True,
            env=inherited | _ENVIRONMENT,
            check=False,
        )
    except OSError as error:
        raise UsageError(f"git cannot be run: {error.strerror}") from error
