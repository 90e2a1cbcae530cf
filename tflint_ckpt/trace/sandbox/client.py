"""Where traced programs run: in a view of the files, or on request among the real ones."""

import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tflint_ckpt.core.errors import UsageError

_PACKAGE_PARENT = str(Path(__file__).parents[3])
_START = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from tflint_ckpt.trace.sandbox.{} import main; main(*sys.argv[2:])"
)
_NEEDS = "It needs Linux with user namespaces and overlayfs, which some containers and hosts deny"


@dataclass(frozen=True)
class Launch:
    words: Sequence[str]
    cwd: Path


class Sandbox(Protocol):
    shared: Path
    """A folder in which the linter and the program see each other's files."""
    shared_inside: Path
    """The program's path to that folder."""

    def launch(self, words: Sequence[str], cwd: Path) -> Launch:
        """How to start the program."""


class Confined:
    """The programs see each other's writes, which are discarded together with this object."""

    def __init__(self, places: Iterable[Path]) -> None:
        """`places` are where the programs are most likely to write."""
        if sys.platform != "linux":
            raise _refusal("this is not Linux")
        scratch = _scratch_folder()
        self.shared, self.shared_inside = scratch / "shared", Path("/.tflint-ckpt")
        self.shared.mkdir()
        usual = (os.path.expanduser("~"), scratch.parent)
        keeper = subprocess.Popen(
            _helper("keeper", scratch, self.shared, self.shared_inside, *places, *usual),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        close = weakref.finalize(self, keeper.communicate, b"\n")
        assert keeper.stdout is not None
        self._holder = os.fsdecode(keeper.stdout.readline()).strip()
        if not self._holder.isdigit():
            close()
            raise _refusal(f"the system refused ({self._holder or 'no reason given'})")

    def launch(self, words: Sequence[str], cwd: Path) -> Launch:
        return Launch(_helper("enter", os.getpid(), self._holder, cwd, *words), Path("/"))


class Unconfined:
    def __init__(self) -> None:
        self.shared = self.shared_inside = _scratch_folder()
        weakref.finalize(self, shutil.rmtree, self.shared, ignore_errors=True)

    def launch(self, words: Sequence[str], cwd: Path) -> Launch:
        return Launch(words, cwd)


def _scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="tflint-ckpt-")).resolve()


def _helper(module: str, *arguments: object) -> list[str]:
    """It starts outside the view, so it must load nothing of the user's."""
    python = [sys.executable, "-I", "-S", "-B", "-c", _START.format(module), _PACKAGE_PARENT]
    return [*python, *map(str, arguments)]


def _refusal(reason: str) -> UsageError:
    return UsageError(
        f"--trace cannot keep the program from changing your files: {reason}. {_NEEDS}. "
        "Add --trace-unconfined to run it anyway, free to overwrite and delete them"
    )
