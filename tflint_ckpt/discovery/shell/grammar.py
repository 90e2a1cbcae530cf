"""Enough of the shell's grammar to read a command line."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tflint_ckpt.core.text import HOLE

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
MAX_VALUE_LENGTH = 2**17
"""Stops a variable that doubles on each line. Linux allows no longer argument."""
MAX_NESTING = 50
CUT = "\ue001"
"""Stands for text that is beyond a limit. Unlike `HOLE`, it may be any number of arguments."""

_CLOSERS = {'"': '"', "'": "'", "`": "`", "$(": ")", "${": "}", "(": ")"}
_BLANK = re.compile(r"(?:[^\S\n]|\\\n|#[^\n]*)+")
_REDIRECTION = re.compile(r"(?:\d*(?:<<<|<<-?|>>|[<>][&|]?)|&>>?)[ \t]*")
_SEPARATOR = re.compile(r"[\n;&|()]")
_PLAIN = re.compile(r"[^\s;&|()<>'\"`\\$]+|\\.?|\$(?![({])", re.DOTALL)
_SPECIAL = re.compile(r"['\"`\\$]")
_NAME = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?!$])")
_BRACED = re.compile(r"(\w+(?:\[0\])?|[@*])(?::?[-=](.*))?", re.DOTALL)


class Statement(NamedTuple):
    """A simple command, without its redirections. A subshell's bracket is one of its own."""

    line: int
    words: tuple[str, ...]
    """As written, with quotes and `$`."""


class UnclosedQuote(ValueError):
    """A quote or substitution has no end."""


class TooDeep(ValueError):
    """Quotes and substitutions are nested beyond the limit."""


def bounded(text: str) -> str:
    return text if len(text) <= MAX_VALUE_LENGTH and CUT not in text else CUT


def statements(text: str, line: int = 1) -> Iterator[Statement]:
    """The simple commands in shell text that starts at `line`."""
    words: list[str] = []
    delimiters: list[str] = []
    position, first_line = 0, line
    while position < len(text):
        start = position
        if blank := _BLANK.match(text, position):
            position = blank.end()
        elif redirection := _REDIRECTION.match(text, position):
            position = _end_of_word(text, redirection.end())
            if redirection[0].strip() in ("<<", "<<-"):
                delimiters.append(text[redirection.end() : position].strip("'\"\\"))
        elif separator := _SEPARATOR.match(text, position):
            position = separator.end()
            if words:
                yield Statement(first_line, tuple(words))
                words.clear()
            if separator[0] in "()":
                yield Statement(line, (separator[0],))
            while separator[0] == "\n" and delimiters:
                position = _end_of_here_document(text, position, delimiters.pop(0))
        else:
            position = _end_of_word(text, position)
            first_line = first_line if words else line
            words.append(text[start:position])
        line += text.count("\n", start, position)
    if words:
        yield Statement(first_line, tuple(words))


class ShellScope(NamedTuple):
    """What expansion can know. Anything else becomes `HOLE`."""

    variables: Mapping[str, str]
    output_of: Callable[[str], str] = lambda command: HOLE

    def fields(self, word: str) -> list[str]:
        """The arguments that a word stands for: an unquoted variable may give several, or none."""
        if word.strip('"') in ("$@", "$*", "${@}", "${*}"):
            return []  # A script is read as if it was started without arguments.
        fields: list[str] = []
        is_open = False
        for text, splits in self._pieces(word, quoted=False):
            for index, part in enumerate(re.split(r"\s+", text) if splits else [text]):
                is_open = is_open and index == 0
                if is_open:
                    fields[-1] += part
                elif part or not splits:
                    fields.append(part)
                    is_open = True
        return fields

    def value(self, word: str, *, quoted: bool = False) -> str:
        """A word as the right side of an assignment, where nothing is split."""
        return bounded("".join(text for text, _ in self._pieces(word, quoted=quoted)))

    def _pieces(self, word: str, *, quoted: bool) -> Iterator[tuple[str, bool]]:
        """Each part's text, and whether white space in it separates arguments."""
        position = 0
        while position < len(word):
            opener = _opener(word, position, inside='"' if quoted else "")
            if opener:
                end = _end_of_group(word, position, opener)
                inner = word[position + len(opener) : end - 1]
                yield self._group(opener, inner), opener not in "'\""
            elif name := _NAME.match(word, position):
                end = name.end()
                yield self.variables.get(name[1], HOLE), True
            elif word[position] == "\\":
                end = position + 2
                escaped = word[position + 1 : end]
                if escaped != "\n":
                    yield ("\\" if quoted and escaped not in '$`"\\' else "") + escaped, False
            else:
                special = _SPECIAL.search(word, position + 1)
                end = special.start() if special else len(word)
                yield word[position:end], False
            position = end

    def _group(self, opener: str, inner: str) -> str:
        if opener == "'":
            return inner
        if opener == '"':
            return self.value(inner, quoted=True)
        if opener != "${":
            return self.output_of(inner)
        braced = _BRACED.fullmatch(inner)
        if braced is None:
            return HOLE
        name, default = braced.groups()
        if default is None:
            return self.variables.get(name, HOLE)
        return self.variables.get(name) or self.value(default)


def _opener(text: str, position: int, inside: str) -> str | None:
    """The quote or substitution that starts here, given the one that is already open."""
    if inside in ("'", "`"):
        return None
    openers = {'"': ("$(", "${", "`"), "$(": _CLOSERS, "(": _CLOSERS}.get(
        inside, ("$(", "${", "`", '"', "'")
    )
    return next((opener for opener in openers if text.startswith(opener, position)), None)


def _end_of_group(text: str, position: int, opener: str) -> int:
    stack = [opener]
    position += len(opener)
    while position < len(text):
        if len(stack) > MAX_NESTING:
            raise TooDeep
        if text[position] == _CLOSERS[stack[-1]]:
            stack.pop()
            position += 1
            if not stack:
                return position
        elif inner := _opener(text, position, inside=stack[-1]):
            stack.append(inner)
            position += len(inner)
        else:
            position += 2 if text[position] == "\\" and stack[-1] != "'" else 1
    raise UnclosedQuote(f"{opener} is never closed")


def _end_of_word(text: str, position: int) -> int:
    while True:
        if plain := _PLAIN.match(text, position):
            position = plain.end()
        elif opener := _opener(text, position, inside=""):
            position = _end_of_group(text, position, opener)
        else:
            return position


def _end_of_here_document(text: str, position: int, delimiter: str) -> int:
    last_line = re.compile(rf"^\t*{re.escape(delimiter)}$", re.MULTILINE).search(text, position)
    return last_line.end() if last_line else len(text)
