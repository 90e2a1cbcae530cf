"""From a command line to the run that it starts."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.core.spelling import did_you_mean
from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.discovery.files import join, relative_path
from tflint_ckpt.discovery.shell.grammar import ASSIGNMENT, ShellScope, UnclosedQuote, statements

_PYTHON = re.compile(r"(?:.*[/\\])?(?:i?python[\d.]*|py)(?:\.exe)?")
_MAJOR = re.compile(r"python([23])[^/\\]*$")
_MODULE_OPTION = re.compile(r"-[bBdEiIOPqsSuv]*m(.*)")
_FUNCTION = re.compile(r"(\w+(?:[./]\w+)*?)(?:\.py)?:(\w+)")
_SCRIPT = re.compile(r"[\w./-]+\.(py|ipynb|sh)")
_SHELLS = frozenset({"bash", "make", "sh", "zsh"})


def is_python(word: str) -> bool:
    return _PYTHON.fullmatch(word) is not None


def command_of(words: Sequence[str]) -> Command | None:
    """The run in `[VAR=x...] [python [OPTION...]] (SCRIPT | -m MODULE) [ARG...]`, if any."""
    rest = list(words)
    env = {}
    while rest and (assignment := ASSIGNMENT.fullmatch(rest[0])):
        env[assignment[1]] = assignment[2]
        del rest[0]
    major = _MAJOR.search(rest.pop(0)) if rest and is_python(rest[0]) else None
    is_module = False
    while rest and rest[0].startswith("-") and not is_module:
        option = rest.pop(0)
        if option in ("-", "-c"):
            return None
        if option in ("-W", "-X"):
            del rest[:1]
        elif module := _MODULE_OPTION.fullmatch(option):
            is_module = True
            rest[:0] = filter(None, [module[1]])
    if not rest:
        return None
    return Command(
        rest[0],
        tuple(rest[1:]),
        env=tuple(env.items()),
        is_module=is_module,
        python=int(major[1]) if major else None,
    )


def parse_command(
    text: str,
    root: Path,
    cwd: str = ".",
    *,
    env: Iterable[tuple[str, str]] = (),
    name: str | None = None,
) -> Command:
    """A named run, from `--run` or the settings. `cwd` is relative to the root."""
    label = f"run '{name or _safe_label(text)}'"
    folder = os.path.normpath(root / cwd)
    if not observed.is_dir(folder):
        raise UsageError(f"{label}: its folder '{cwd}' does not exist")
    variables = dict(env)
    scope = ShellScope({"PWD": folder, **variables})
    try:
        found = list(statements(text))
        words = [field for each in found for word in each.words for field in scope.fields(word)]
    except UnclosedQuote as error:
        raise UsageError(f"{label}: {error}") from error
    if len(found) > 1:
        raise UsageError(f"{label} must be one command; put any & | ; ( ) in an argument in quotes")
    command = command_of(words)
    if command is None or command.script in _SHELLS or command.script.endswith(".sh"):
        raise UsageError(f"{label} must name a Python script, or a module after -m")
    if entry := _FUNCTION.fullmatch(command.script):
        module = entry[1].replace("/", ".")
        command = replace(command, script=module, is_module=True, function=entry[2])
    script = command.script
    if is_notebook(script) and observed.is_file(notebook := os.path.join(folder, script)):
        # Jupyter starts a kernel in the notebook's folder.
        folder, script = os.path.split(observed.real_path(notebook))
    return replace(
        command,
        script=relative_path(observed.real_path(script), folder)
        if os.path.isabs(script)
        else script,
        cwd=relative_path(folder, root),
        env=tuple({**variables, **dict(command.env)}.items()),
        name=name,
    )


def _safe_label(text: str) -> str:
    """What tells a run that could not be parsed from others, without any of its values."""
    first, *rest = text.split() or [""]
    script = next((word for word in (first, *rest) if _SCRIPT.fullmatch(word)), None)
    return (script or first.partition("=")[0]) + " ..." * bool(rest)


def python_path(command: Command) -> tuple[str, ...]:
    """The known folders in a run's PYTHONPATH, relative to the root unless absolute."""
    entries = dict(command.env).get("PYTHONPATH", "").split(":")
    return tuple(join(command.cwd, entry) for entry in entries if entry and HOLE not in entry)


def script_path(command: Command, files: Files, import_paths: Iterable[str] = ()) -> str | None:
    """The file that a run starts, relative to the root; None when there is none."""
    if command.is_module:
        stem = command.script.replace(".", "/")
        folders = (command.cwd, *python_path(command), *import_paths, ".", "src")
        endings = ("/__init__.py" if command.function else "/__main__.py", ".py")
        candidates = [join(folder, stem + ending) for folder in folders for ending in endings]
    else:
        candidates = [join(command.cwd, command.script)]
    return next(filter(files.is_file, candidates), None)


def require_script(command: Command, files: Files, import_paths: Iterable[str]) -> None:
    if script_path(command, files, import_paths) is not None:
        return
    label = f"run '{command.name or command}'"
    if command.is_module:
        raise UsageError(f"{label}: there is no module '{display(command.script)}' in the project")
    folder = posixpath.dirname(command.script)
    neighbours = files.listing(join(command.cwd, folder))
    scripts = (
        posixpath.join(folder, name) for name in neighbours if name.endswith((".py", ".ipynb"))
    )
    hint = did_you_mean(command.script, scripts)
    raise UsageError(f"{label}: the script '{display(command.script)}' does not exist{hint}")
