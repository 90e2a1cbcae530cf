"""What a Python environment has installed, read from its files. Nothing in it is executed."""

import os
from collections.abc import Iterator
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.trace.user_python import find_python

_SITE_NAMES = ("site-packages", "dist-packages")


def site_folders(python: str, cwd: Path) -> list[Path]:
    """Where an interpreter, or an environment's folder, keeps its packages."""
    program = _behind_shim(Path(find_python(python)), cwd)
    prefix = _prefix(program)
    settings = dict(_venv_settings(prefix))
    if not settings:
        # Outside a virtual environment, a link such as `python3` leads to the real installation.
        program = program.resolve()
        prefix = _prefix(program)
    folders = _sites_below(prefix, program.resolve().name)
    if settings.get("include-system-site-packages", "").lower() == "true" and "home" in settings:
        folders += _sites_below(_prefix(Path(settings["home"], "python")), program.resolve().name)
    return folders


def is_site(folder: Path) -> bool:
    names = (entry.name for entry in observed.entries(folder))
    return folder.name in _SITE_NAMES or any(name.endswith(".dist-info") for name in names)


def _prefix(program: Path) -> Path:
    return program.parent.parent if program.parent.name in ("bin", "Scripts") else program.parent


def _sites_below(prefix: Path, program: str) -> list[Path]:
    """Several versions may share a prefix, and then the program's name says which is meant."""
    libraries = [*sorted(prefix.glob("local/lib/python*")), *sorted(prefix.glob("lib/python*"))]
    own = [library for library in libraries if f"{program}.".startswith(f"{library.name}.")]
    found = (each / name for each in (*(own or libraries), prefix / "Lib") for name in _SITE_NAMES)
    return list(dict.fromkeys(folder.resolve() for folder in found if folder.is_dir()))


def _venv_settings(prefix: Path) -> Iterator[tuple[str, str]]:
    for line in _text(prefix / "pyvenv.cfg").splitlines():
        key, _, value = line.partition("=")
        yield key.strip(), value.strip()


def _behind_shim(program: Path, cwd: Path) -> Path:
    """A shim of pyenv's is a script that picks a version, in this order."""
    if program.parent.name != "shims":
        return program
    home = program.parent.parent
    files = (*(folder / ".python-version" for folder in (cwd, *cwd.parents)), home / "version")
    chosen = os.environ.get("PYENV_VERSION") or next(filter(None, map(_text, files)), "")
    versions = chosen.replace(":", " ").split()
    candidates = (home / "versions" / version / "bin" / program.name for version in versions)
    return next(filter(Path.is_file, candidates), program)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    except OSError:
        return ""
