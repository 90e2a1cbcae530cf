"""A pasted log, freed of what terminals, mail programs and web pages did to it.

A line may have been broken anywhere, or joined to the next, so white space says nothing reliable.
Keys contain none, which lets messages be matched with all of it taken out.
"""

import html
import re
from bisect import bisect_right
from typing import NamedTuple

_COLOUR = re.compile(
    r"\x1b[\s>]*\[[0-9;?\s>]*[A-Za-z]|(?:\^\[|\\x1b|\\u001b|\\033)?\[\d{1,2}(?:;\d{1,3})*m"
)
_ENTITY = re.compile(r"&(?:\w+|#\d+);")
_ESCAPE = re.compile(r"\\(?=[\"'\[\]]|_(?!_))")
# Quotes come in many styles, `>` and `|` quote lines, and `*` and `#` are Markdown's.
_NOISE = re.compile(r"[^\s!-~]|[\"'`<>|*#]")
_FRAMES = (
    re.compile(r"File(?P<path>[^,()]{1,300}?\.py)(?:,line|:)(?P<line>\d{1,7})"),
    re.compile(r"definedat(?P<path>[^,()]{1,300}?\.py):(?P<line>\d{1,7})"),
    re.compile(r"(?P<path>(?:/[\w.-]{1,60}){1,20}\.py)in[\w.]{1,60}\("),
)
_EXCEPTION = re.compile(r"\b\w{0,60}(?:Error|Exception): [ -~]{1,200}")
_REGISTERED = re.compile(r"(?<=['\"])([\w.]{1,100})>(\w{1,100})")
_CAPITALIZED = re.compile(r"[A-Z][a-z]+")
_LOG_LEVELS = ("INFO:", "WARNING:", "ERROR:")
_INSTALLED = re.compile(r"(site|dist)-packages/|tensorflow(_core)?/(python|contrib)/|/lib/python")


class TracebackLine(NamedTuple):
    """A line of a traceback, with the path that it had on the user's machine."""

    path: str
    line: int | None


def squeeze(text: str) -> str:
    return "".join(_NOISE.sub("", text).split())


class LogText:
    def __init__(self, log: str) -> None:
        log = re.sub(r"\r+\n?", "\n", log.replace("\0", ""))
        log = _COLOUR.sub(lambda colour: "\n" * colour[0].count("\n"), log)
        log = _ENTITY.sub(lambda entity: html.unescape(entity[0]), log)
        self.last_exception: str = ["", *_EXCEPTION.findall(log)][-1]
        self._registered = {package + name: name for package, name in _REGISTERED.findall(log)}
        log = _NOISE.sub("", _ESCAPE.sub("", log)).replace("\\", "/")
        # A message that is cut short may have lost the full stop that its template ends with.
        log = f"{log.rstrip()}."
        words: list[str] = []
        self._ends: list[int] = []
        self._lines: list[int] = []
        length = 0
        for number, line in enumerate(log.split("\n"), 1):
            for word in line.split():
                length += len(word)
                words.append(word)
                self._ends.append(length)
                self._lines.append(number)
        self.squeezed = "".join(words)

    def line_at(self, offset: int) -> int:
        return self._lines[bisect_right(self._ends, offset)]

    def without_package(self, name: str) -> str:
        """`module.Name`, or Keras's `package>Name`, whose `>` was taken out as noise."""
        return self._registered.get(name) or name.rpartition(".")[2]

    def readings(self, start: int, end: int) -> tuple[str, ...]:
        """Where a name that ends its sentence may stop, longest first.

        A space ends it for sure, while a line break may be either its end or a wrap.
        """
        stops = []
        for index in range(bisect_right(self._ends, start), len(self._ends)):
            stops.append(min(self._ends[index], end))
            if stops[-1] == end or self._lines[index + 1] == self._lines[index]:
                break
            if self._starts_sentence(index + 1):
                break
        names = (self.squeezed[start:stop].rstrip(".") for stop in reversed(stops))
        return tuple(dict.fromkeys(filter(None, names)))

    def _starts_sentence(self, index: int) -> bool:
        word = self.squeezed[self._ends[index - 1] : self._ends[index]]
        goes_on = self._lines[index + 1 : index + 3] == [self._lines[index]] * 2
        is_capitalized = _CAPITALIZED.fullmatch(word) is not None
        return word.startswith(_LOG_LEVELS) or (goes_on and is_capitalized)

    @property
    def frames(self) -> tuple[TracebackLine, ...]:
        """The traceback lines outside installed packages, outermost first."""
        found = (match for pattern in _FRAMES for match in pattern.finditer(self.squeezed))
        frames = (
            TracebackLine(
                match["path"], int(match["line"]) if "line" in match.groupdict() else None
            )
            for match in sorted(found, key=lambda match: match.start())
            if not _INSTALLED.search(match["path"])
        )
        return tuple(dict.fromkeys(frames))
