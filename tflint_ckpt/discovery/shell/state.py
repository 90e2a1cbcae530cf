"""The folder and variables of an imagined shell, as it follows a document."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from tflint_ckpt.core.files import Files
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.files import join
from tflint_ckpt.discovery.shell import branches, loops
from tflint_ckpt.discovery.shell.grammar import (
    ARGUMENTS,
    ASSIGNMENT,
    CUT,
    ShellScope,
    Statement,
    TooDeep,
    UnclosedQuote,
    array,
    statements,
)
from tflint_ckpt.discovery.shell.snippets import Snippet

ROOT = "\ue000"
"""Stands for the root's absolute path, so that `$PWD` puts no machine's path in a result."""

_ROOTED = re.compile(rf"{ROOT}([^:,{ROOT}]*)")
_SEQ = re.compile(r"-?\d{1,9}(?: -?\d{1,9}){0,2}")
_KEYWORDS = frozenset({"!", "{", "do", "elif", "else", "if", "then", "until", "while"})
_DECLARATIONS = frozenset({"declare", "export", "local", "readonly"})


def seen_from(cwd: str, text: str) -> str:
    """`text`, with each path from `ROOT` made relative to `cwd`."""

    def relative(match: re.Match[str]) -> str:
        slash = "/" if match[1].endswith("/") else ""
        return posixpath.relpath(join("/", f".{match[1]}"), join("/", cwd)) + slash

    return _ROOTED.sub(relative, text)


def _statements(snippets: Iterable[Snippet]) -> Iterator[Statement]:
    for snippet in snippets:
        try:
            yield from statements(snippet.text, snippet.line)
        except UnclosedQuote:
            continue
        except TooDeep:
            yield Statement(snippet.line, (CUT,))


@dataclass
class ShellState:
    files: Files
    cwd: str
    fallbacks: Sequence[str] = ()
    """Folders that a reader may have gone back to without being told."""
    variables: dict[str, str] = field(default_factory=dict)
    exported: tuple[str, ...] = ("PYTHONPATH",)
    iterations: int = 0
    """How many it may still follow one by one. Beyond that, a loop's variable is unknown."""
    _subshells: list["ShellState"] = field(default_factory=list, init=False)
    _branches: list[dict[str, str]] = field(default_factory=list, init=False)

    @property
    def environment(self) -> dict[str, str]:
        return {name: self.variables[name] for name in self.exported if name in self.variables}

    def follow(self, snippets: Iterable[Snippet]) -> Iterator[tuple[int, list[str]]]:
        """Each program that is started, with its line. Meanwhile, the state is as it sees it."""
        return self._block(list(_statements(snippets)))

    def _block(self, block: Sequence[Statement]) -> Iterator[tuple[int, list[str]]]:
        position = 0
        while position < len(block):
            # Only a call decides a condition. The script is also read without one, with all arms.
            is_called = f"{ARGUMENTS}[@]" in self.variables
            rest = branches.decided(block[position:], self._scope()) if is_called else None
            if rest is not None:
                block, position = rest, 0
                continue
            line, words = statement = block[position]
            position += 1
            values = self._loop_values(statement)
            if values and (length := loops.body_length(block[position:])):
                self.iterations -= len(values)
                for value in values:
                    self.variables[loops.without_keywords(statement)[1]] = value
                    yield from self._block(block[position : position + length])
                position += length
            elif program := self._step(words):
                yield line, program

    def _loop_values(self, statement: Statement) -> list[str] | None:
        match loops.without_keywords(statement):
            case ["for", _, "in", *words] if self.iterations:
                scope = self._scope()
                values = loops.values_of([each for word in words for each in scope.fields(word)])
                return values if values and len(values) <= self.iterations else None
        return None

    def _step(self, words: Sequence[str]) -> list[str]:
        self._track_blocks(words)
        words = list(dropwhile(_KEYWORDS.__contains__, words))
        if words and words[0].endswith("=("):
            self._assign_array(words[0].removesuffix("=("), words[1:])
        elif words and words[0] in _DECLARATIONS:
            if words[0] == "export":
                self.exported += tuple(word.partition("=")[0] for word in words[1:])
            self._assign(words[1:])
        elif all(map(ASSIGNMENT.fullmatch, words)):
            self._assign(words)
        else:
            return self._execute(self._expand(words))
        return []

    def _track_blocks(self, words: Sequence[str]) -> None:
        first = words[1] if words[0] in ("then", "else", "do") and words[1:] else words[0]
        if first == "(":
            self._subshells.append(replace(self, variables=dict(self.variables)))
        elif first == ")" and self._subshells:
            outer = self._subshells.pop()
            self.cwd, self.variables, self.exported = outer.cwd, outer.variables, outer.exported
        elif first in ("if", "case"):
            self._branches.append(dict(self.variables))
        elif first in ("fi", "esac") and self._branches:
            before = self._branches.pop()
            # Which arm ran is not known.
            self.variables = {
                name: value if before.get(name) == value else HOLE
                for name, value in self.variables.items()
            }

    def _scope(self) -> ShellScope:
        defaults = {"PYTHON": "python", "PYTHONPATH": ""}
        return ShellScope(
            {**defaults, **self.variables, "PWD": join(ROOT, self.cwd)}, self._output_of
        )

    def _assign(self, words: Iterable[str]) -> None:
        for assignment in filter(None, map(ASSIGNMENT.fullmatch, words)):
            self.variables[assignment[1]] = self._scope().value(assignment[2])

    def _assign_array(self, target: str, words: Sequence[str]) -> None:
        name, scope = target.removesuffix("+"), self._scope()
        before = [] if name == target else scope.items(name)
        added = (field for word in words for field in scope.fields(word))
        items = [*([HOLE] if before is None else before), *added]
        self._set_items(name, None if before is None else items)
        self.variables[name] = "".join(items[:1])

    def _set_items(self, name: str, items: Sequence[str] | None) -> None:
        self.variables |= {f"{name}[@]": HOLE} if items is None else array(name, items)

    def _expand(self, words: Sequence[str]) -> list[str]:
        scope = self._scope()
        count = len(words) - len(list(dropwhile(ASSIGNMENT.fullmatch, words)))
        arguments = (field for word in words[count:] for field in scope.fields(word))
        return [*map(scope.value, words[:count]), *arguments]

    def _execute(self, words: list[str]) -> list[str]:
        """Apply a command of the shell's own, or return the words of any other."""
        match words:
            case ["cd", "-"] | ["popd"]:
                self._change_folder(self.variables.get("OLDPWD", "."))
            case ["cd" | "pushd", *_, folder]:
                self._change_folder(folder)
            case ["for", name, *_]:
                self.variables[name] = HOLE
            case ["shift", *counts] if items := self._scope().items(ARGUMENTS):
                count = "".join(counts) or "1"
                is_known = count.isdecimal() and len(count) < 10
                self._set_items(ARGUMENTS, items[int(count) :] if is_known else None)
            case ["read" | "unset", *names]:
                self.variables = {k: v for k, v in self.variables.items() if k not in names}
            case _:
                return words
        return []

    def _change_folder(self, target: str) -> None:
        self.variables["OLDPWD"] = join(ROOT, self.cwd)
        # `cd my-clone/src` and `cd $HOME/my-clone/src` start above the project.
        parts = seen_from(self.cwd, target).split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        bases = (self.cwd, *self.fallbacks)
        folders = (join(base, ending) for ending in endings if ending for base in bases)
        inside = (folder for folder in folders if not folder.startswith(("/", "..")))
        self.cwd = next(filter(self.files.is_dir, inside), self.cwd)

    def _output_of(self, command: str) -> str:
        """What `seq` prints, and the usual ways for a script to find its own folder."""
        subshell = replace(self, variables=dict(self.variables))
        programs = [words for _, words in subshell.follow([Snippet(1, command)])]
        match programs[-1] if programs else None:
            case ["pwd", *_]:
                return join(ROOT, subshell.cwd)
            case ["dirname", *_, path] if HOLE not in path:
                return posixpath.dirname(path) or "."
            case ["readlink" | "realpath", *_, path] if HOLE not in path:
                return path if path.startswith(ROOT) else join(ROOT, join(subshell.cwd, path))
            case ["seq", *bounds] if _SEQ.fullmatch(" ".join(bounds)) and self.iterations:
                *start, last = map(int, bounds)
                first, step, *_ = (*start, 1, 1)
                return loops.sequence(first, step, last)
            case ["git", "rev-parse", "--show-toplevel"]:
                return ROOT
        return HOLE
