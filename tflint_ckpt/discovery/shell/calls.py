"""The arguments that documents give to the project's shell scripts."""

import posixpath
import re
from itertools import dropwhile
from typing import NamedTuple

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.files import join, read_text
from tflint_ckpt.discovery.shell.grammar import ASSIGNMENT, CUT
from tflint_ckpt.discovery.shell.snippets import is_shell_script
from tflint_ckpt.discovery.shell.state import ShellState, seen_from

_STARTERS = frozenset({"bash", "env", "nohup", "sbatch", "sh", "time", "zsh"})
_REBINDS_ARGUMENTS = re.compile(r"\bgetopts?\b|\bset +--|\w *\(\)|^\s*function\b", re.MULTILINE)
_SHIFT = re.compile(r"\bshift\b")
_LOOP = re.compile(r"\bdone\b")


class ScriptCall(NamedTuple):
    path: str
    args: tuple[str, ...]
    env: tuple[tuple[str, str], ...]


def script_call(shell: ShellState, words: list[str]) -> ScriptCall | None:
    """The script that a command starts, if an argument is known and `$1` stays that argument."""

    def is_prefix(word: str) -> bool:
        return posixpath.basename(word) in _STARTERS or bool(ASSIGNMENT.fullmatch(word))

    name, *args = list(dropwhile(is_prefix, words)) or [""]
    if not is_shell_script(name) or all(HOLE in arg for arg in args) or CUT in "".join(words):
        return None
    paths = (join(cwd, seen_from(cwd, name)) for cwd in (shell.cwd, *shell.fallbacks))
    inside = (path for path in paths if not path.startswith(("/", "..")))
    if (path := next(filter(shell.files.is_file, inside), None)) is None:
        return None
    text = read_text(shell.files, path)
    if _REBINDS_ARGUMENTS.search(text) or (_SHIFT.search(text) and _LOOP.search(text)):
        return None
    settings = filter(None, map(ASSIGNMENT.fullmatch, words[: -len(args)]))
    env = shell.environment | {each[1]: each[2] for each in settings}
    return ScriptCall(path, tuple(args), tuple(env.items()))
