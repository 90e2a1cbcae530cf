"""Enough of the shell's grammar to read a command line."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tflint_ckpt.core.text import HOLE

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
MAX_VALUE_LENGTH = 2**17
"""Stops a variable that doubles on each line. Linux allows no longer argument."""
MAX_NESTING = 50
CUT = "\ue001"
"""Stands for text that is beyond a limit. Unlike `HOLE`, it may be any number of arguments."""
END_OF_ARM = ";;"
ARGUMENTS = "@"
"""The name of the array that holds a script's arguments."""

_END_OF_ITEM = "\ue002"
_CLOSERS = {'"': '"', "'": "'", "`": "`", "$(": ")", "${": "}", "(": ")"}
_BLANK = re.compile(r"(?:[^\S\n]|\\\n|#[^\n]*)+")
_REDIRECTION = re.compile(r"(?:\d*(?:<<<|<<-?|>>|[<>][&|]?)|&>>?)[ \t]*")
_SEPARATOR = re.compile(r";;|[\n;&|()]")
_BEFORE_ARRAY = re.compile(r"(?:(?:then|else|do|declare|local|readonly|-a) )*(\w+\+?=)")
_ITEMS = re.compile(r"(#?)(?:[@*]|(\w+)\[[@*]\])(?::([$\w{}]+)(?::([$\w{}]+))?)?")
_ITEM = re.compile(r"(\w+)\[(\d{1,9})\]")
_REPLACEMENT = re.compile(r"(\w+)/(/?)([\w ,.+-]+)/([\w ,.+-]*)")
_PLAIN = re.compile(r"[^\s;&|()<>'\"`\\$]+|\\.?|\$(?![({])", re.DOTALL)
_SPECIAL = re.compile(r"['\"`\\$]")
_NAME = re.compile(r"\$([A-Za-z_]\w*|[\d@*#?!$])")
_DEFAULTED = re.compile(r"(\w+(?:\[0\])?|[@*]):?[-=](.*)", re.DOTALL)


class Statement(NamedTuple):
    """A simple command, without its redirections. A subshell's bracket is one of its own.

    So is the `;;` of a `case`. An array's assignment is the word `name=(`, and then its items.
    """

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
            is_attached = separator[0] == "(" and text[start - 1] == "="
            if is_attached and (opened := _BEFORE_ARRAY.fullmatch(" ".join(words))):
                words = [f"{opened[1]}("]
                continue
            is_array = bool(words) and words[0].endswith("=(")
            if is_array and separator[0] == "\n":
                line += 1
                continue
            if words:
                yield Statement(first_line, tuple(words))
                words.clear()
            if separator[0] in ("(", ")", END_OF_ARM) and not is_array:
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


def array(name: str, items: Iterable[str]) -> dict[str, str]:
    """The variable that holds these items."""
    return {f"{name}[@]": bounded("".join(item + _END_OF_ITEM for item in items))}


class ShellScope(NamedTuple):
    """What expansion can know. Anything else becomes `HOLE`."""

    variables: Mapping[str, str]
    output_of: Callable[[str], str] = lambda command: HOLE

    def fields(self, word: str) -> list[str]:
        """The arguments that a word stands for: an unquoted variable may give several, or none."""
        bare = word.strip('"')
        if bare in ("$@", "$*", "${@}", "${*}") and self.items(ARGUMENTS) is None:
            return []  # A script that nothing calls is read as if it had no arguments.
        if word == f'"{bare}"' and "@" in bare and bare.startswith("$"):
            items = self._selected(bare[1:].removeprefix("{").removesuffix("}"))
            if items is not None:
                return items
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

    def items(self, name: str) -> list[str] | None:
        """Those of an array, if their number is known."""
        *items, rest = self.variables.get(f"{name}[@]", HOLE).split(_END_OF_ITEM)
        return None if rest else items

    def _selected(self, reference: str) -> list[str] | None:
        """What `@`, `name[@]:1:2` or `#name[@]` stands for."""
        found = _ITEMS.fullmatch(reference)
        if found is None or (items := self.items(found[2] or ARGUMENTS)) is None:
            return None
        if found[1]:
            return [str(len(items))]
        if not found[3]:
            return items
        items = items if found[2] else [self._text("0"), *items]
        start, count = self.value(found[3]), self.value(found[4] or str(len(items)))
        are_numbers = all(each.isdecimal() and len(each) < 10 for each in (start, count))
        return items[int(start) :][: int(count)] if are_numbers else None

    def _get(self, reference: str) -> str | None:
        """A variable, an argument or items of an array. None if nothing has set it."""
        if reference in self.variables and not reference.endswith("[@]"):
            return self.variables[reference]
        if reference.isdecimal() and 0 < len(reference.lstrip("0")) < 10:
            name, index = ARGUMENTS, int(reference) - 1
        elif item := _ITEM.fullmatch(reference):
            name, index = item[1], int(item[2])
        else:
            selected = self._selected("#@" if reference == "#" else reference)
            return None if selected is None else " ".join(selected)
        items = self.items(name)
        return None if items is None else "".join(items[index : index + 1])

    def _text(self, reference: str) -> str:
        return HOLE if (text := self._get(reference)) is None else text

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
                yield self._text(name[1]), True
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
        if replacement := _REPLACEMENT.fullmatch(inner):
            name, everywhere, old, new = replacement.groups()
            text = self._text(name)
            if HOLE in text or len(text) * len(new) > MAX_VALUE_LENGTH:
                return HOLE
            return text.replace(old, new, -1 if everywhere else 1)
        if defaulted := _DEFAULTED.fullmatch(inner):
            return self._get(defaulted[1]) or self.value(defaulted[2])
        return self._text(inner)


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
