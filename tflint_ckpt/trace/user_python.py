"""The interpreter that a trace runs in."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tflint_ckpt.cache import observed
from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.target import Version

if TYPE_CHECKING:
    from tflint_ckpt.trace.sandbox.client import Sandbox

NO_TENSORFLOW = re.compile(r"(ModuleNotFound|Import)Error: No module named '?tensorflow'?")

_PRINT_PATH = "import sys; print('\\n'.join(sys.path))"
_DISTRIBUTION = re.compile(
    r"(?:([Kk]eras)|tensorflow|tf_nightly)(?:_(?:[cg]pu|macos|intel|rocm|aarch64|cpu_aws))?"
    r"-(\d+)\.(\d+)\..*-info"
)
_SECONDS = 20


def find_python(name: str | None) -> str:
    if name is None:
        active = filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
        return next(filter(None, map(_python_in, active)), sys.executable)
    found = _python_in(name) if os.path.isdir(name) else shutil.which(name)
    if found is None:
        raise UsageError(f"--python: '{name}' is neither a program nor an environment")
    # Resolving a link would leave the virtual environment.
    return os.path.abspath(found)


def _python_in(environment: str) -> str | None:
    folders = (os.path.join(environment, name) for name in ("bin", "Scripts", ""))
    return shutil.which("python", path=os.pathsep.join(folders))


def installed_versions(python: str, sandbox: "Sandbox") -> dict[Product, Version]:
    """Read from the name of its metadata, since importing TensorFlow takes seconds."""
    # Starting an interpreter runs its `.pth` files and `sitecustomize`.
    launch = sandbox.launch([python, "-c", _PRINT_PATH], Path.cwd())
    try:
        done = subprocess.run(
            launch.words,
            cwd=launch.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return installed_in(os.fsdecode(done.stdout).splitlines())


def installed_in(folders: Iterable[str | os.PathLike[str]]) -> dict[Product, Version]:
    installed: dict[Product, Version] = {}
    for folder in folders:
        for entry in observed.entries(folder):
            if found := _DISTRIBUTION.fullmatch(entry.name):
                product = Product.KERAS if found[1] else Product.TENSORFLOW
                installed.setdefault(product, (int(found[2]), int(found[3])))
    return installed
