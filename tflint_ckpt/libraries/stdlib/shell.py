"""Shell commands that copy, move or delete files."""

import posixpath
import re
import shlex
from contextlib import suppress
from itertools import pairwise

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import overwrites
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, opaque, origins_of, string
from tflint_ckpt.libraries.stdlib import shutil_

models = Models()

_SEPARATOR = re.compile(r"[;\n]")
_OTHER_SYNTAX = re.compile(r"[|&<>$`(){}~#]|\bcd\b")
_READER = re.compile(
    r"(ls|du|echo|cat|stat|mkdir|chmod|zip|tar -?c\w*|\w+sum|tensorboard"
    r"|tensorflowjs_converter(?=.* --output_format[ =]tfjs_)) [^;&|>\n]*&?"
)
_WORD = re.compile(r"""[^\s;&|<>=()'"`]+""")
_PLAIN_OPTION = re.compile(r"-[afprRv]+")


@models.function(
    "os.system",
    "subprocess.call",
    "subprocess.check_call",
    "subprocess.check_output",
    "subprocess.run",
    "subprocess.Popen",
    "subprocess.getoutput",
    "subprocess.getstatusoutput",
    "os.popen",
)
def run(rt: Runtime, args: Value, *rest: Value, **options: Value) -> Value:
    rt.may_raise()
    commands = [] if "cwd" in options else _commands(rt, args)
    for words in commands:
        if not _perform(rt, words, origins_of(args)):
            _mention(rt, " ".join(words))
    if not commands:
        words = [w.text(rt) for w in (args.content.all if isinstance(args, Sequence) else [args])]
        _mention(rt, " ".join(words), options["cwd"].text(rt) if "cwd" in options else "")
    return opaque(args)


def _mention(rt: Runtime, command: str, folder: str = "") -> None:
    """A command that is not followed may change whatever it names."""
    if not _READER.fullmatch(command):
        words = _WORD.findall(command.replace("*", HOLE))
        paths = []
        for previous, word in pairwise(["", *words]):
            if previous == "cd":
                folder = posixpath.join(folder, word)
            elif word != "cd":
                paths.append(posixpath.join(folder, word))
        overwrites.touch(rt, paths)


def _commands(rt: Runtime, command: Value) -> list[list[str]]:
    """The words of each command, or nothing where more than a simple list is written."""
    if isinstance(command, Sequence):
        items, rest, _ = command.content
        return [[item.text(rt) for item in items]] if items and rest is None else []
    if not _OTHER_SYNTAX.search(text := command.text(rt).replace("&&", ";")):
        with suppress(ValueError):
            parts = _SEPARATOR.split(text.replace("*", HOLE))
            return [words for words in map(shlex.split, parts) if words]
    return []


def _perform(rt: Runtime, words: list[str], origins: Origins) -> bool:
    """Whether the command is one that is followed."""
    program, operands = words[0], [word for word in words[1:] if not _PLAIN_OPTION.fullmatch(word)]
    if not operands or any(word.startswith(("-", HOLE)) for word in operands):
        return False
    paths = [string(word, origins) for word in operands]
    if program == "rm":
        is_recursive = any(word.startswith("-") and "r" in word.lower() for word in words)
        for path in paths:
            # Without an extension it may be a folder, which only a recursive `rm` deletes.
            if is_recursive or "." in posixpath.basename(path.text(rt)):
                shutil_.remove(rt, path)
    elif program in ("cp", "mv"):
        for path in paths[:-1]:
            (shutil_.copy_into if program == "cp" else shutil_.move_into)(rt, path, paths[-1])
    return program in ("rm", "cp", "mv")
