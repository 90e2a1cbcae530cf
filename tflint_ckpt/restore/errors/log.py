"""The restore errors in a pasted log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tflint_ckpt.core.shape import Shape, format_shape, shape_of
from tflint_ckpt.restore.errors import messages, refusal_messages
from tflint_ckpt.restore.errors.kind import ErrorKind, Templates
from tflint_ckpt.restore.errors.log_text import LogText, TracebackLine, squeeze
from tflint_ckpt.restore.errors.symptoms import Symptom

_FIELD = re.compile(r"\{(\w+|\.\.\.)\}")
_NAME = r"[\w./-]{1,400}"
_PATH = r"(?:[A-Za-z]+:(?=/))?[\w./~=+@-]{1,400}"
_SIDES = {
    Symptom.MISSING: r"\d{1,9}",
    Symptom.SHAPE: r"[\[(](?:\d{1,18}L?,){0,32}(?:\d{1,18}L?)?[\])]",
    Symptom.DTYPE: r"(?:b?float|q?u?int|complex)(?:8|16|32|64|128)?|double|half|bool|string",
}
_DTYPES = {"float": "float32", "double": "float64", "half": "float16"}
# Skipped text stays within one error, so that a second error's key is not given to the first.
_SKIPPED = r"(?:(?!lhsshape=|Traceback).){0,400}?"
_OPENINGS = (messages.OPENINGS, refusal_messages.OPENINGS)


@dataclass(frozen=True, kw_only=True)
class LoggedError:
    """One error. What the message does not give is empty."""

    meaning: ErrorKind
    keys: tuple[str, ...] = ()
    """The readings of its key, longest first. Only a wrapped line gives more than one."""
    layer: str = ""
    names: tuple[str, ...] = ()
    """The readings of the class, function or argument that it is about."""
    paths: tuple[str, ...] = ()
    """The readings of its path."""
    wanted: str = ""
    """The program's shape, dtype or count."""
    saved: str = ""
    line: int = field(default=1, compare=False)

    @property
    def key(self) -> str:
        return self.keys[0] if self.keys else ""

    @property
    def shapes(self) -> tuple[Shape, Shape]:
        """The program's and the checkpoint's."""
        if self.meaning.symptom is not Symptom.SHAPE:
            return None, None
        return _shape(self.wanted), _shape(self.saved)

    def summary(self, subject: str = "") -> str:
        fallback = {Symptom.PATH: "the given path", Symptom.SHAPE: "a variable"}
        layer = self.layer and f"the layer {self.layer}"
        name = f"`{self.names[0]}`" if self.names else ""
        subject = subject or self.key or layer or name or next(iter(self.paths), "")
        subject = subject or fallback.get(self.meaning.symptom, "the model")
        return self.meaning.summary.format(subject=subject, wanted=self.wanted, saved=self.saved)


@dataclass(frozen=True)
class Log:
    errors: tuple[LoggedError, ...]
    frames: tuple[TracebackLine, ...]
    last_exception: str
    """The start of its message, whether or not it is among the errors."""
    mentions_load_model: bool = False


def parse_log(log: str) -> Log:
    text = LogText(log)
    in_context = (
        table
        for words, table in refusal_messages.IN_CONTEXT.items()
        if any(word in text.squeezed for word in words)
    )
    found = (
        list(_search(text, messages.MESSAGES, refusal_messages.MESSAGES))
        or list(_search(text, *in_context))
        or list(_search(text, messages.LAST_RESORT, refusal_messages.LAST_RESORT))
        or list(_search(text, *() if text.frames else _OPENINGS))
    )
    # A Saver that misses a key goes on to look for an object graph, and logs that failure too.
    consequences = [messages.NAME_BASED, messages.UNINITIALIZED]
    if any(each.meaning is messages.INDEX_AS_PREFIX for each in found):
        consequences.append(messages.ABSENT)
    causes = [each for each in found if each.meaning not in consequences] or found
    # Python prints an error again for each exception that wraps it, not always with its key.
    named = {(each.meaning, each.wanted, each.saved) for each in causes if each.key or each.layer}
    distinct = dict.fromkeys(
        each
        for each in causes
        if each.key or each.layer or (each.meaning, each.wanted, each.saved) not in named
    )
    return Log(tuple(distinct), text.frames, text.last_exception, "load_model" in text.squeezed)


def _search(text: LogText, *tables: Templates) -> Iterator[LoggedError]:
    matches = [
        (match, meaning)
        for table in tables
        for meaning, templates in table.items()
        for template in templates
        for match in re.finditer(_pattern(template, meaning.symptom), text.squeezed)
    ]
    covered = 0
    for match, meaning in sorted(matches, key=lambda pair: pair[0].start()):
        if match.start() >= covered:
            covered = match.end()
            yield _logged_error(text, match, meaning)


def _pattern(template: str, symptom: Symptom) -> str:
    parts = _FIELD.split(template)
    pattern = ""
    for index, part in enumerate(parts):
        is_last = index == len(parts) - 2 and not parts[-1]
        if index % 2 == 0:
            pattern += re.escape(squeeze(part))
        elif part == "...":
            pattern += _SKIPPED
        elif part in ("wanted", "saved"):
            pattern += f"(?P<{part}>{_SIDES[symptom]})"
        elif is_last:
            # Looking ahead leaves the next message to be found, should the name run on into it.
            pattern += f"(?=(?P<{part}>{_PATH if part == 'path' else _NAME}))"
        else:
            pattern += f"(?P<{part}>{_PATH if part == 'path' else _NAME}?)(?::0)?"
    return pattern


def _logged_error(text: LogText, match: re.Match[str], meaning: ErrorKind) -> LoggedError:
    fields = match.groupdict()

    def readings(name: str) -> tuple[str, ...]:
        if name not in fields:
            return ()
        return text.readings(*match.span(name)) if match.end(name) > match.end() else (match[name],)

    def side(name: str) -> str:
        value = fields.get(name, "")
        is_shape = meaning.symptom is Symptom.SHAPE
        return format_shape(_shape(value)) if is_shape else _DTYPES.get(value, value)

    return LoggedError(
        meaning=meaning,
        keys=readings("key"),
        layer=fields.get("layer", ""),
        names=tuple(map(text.without_package, readings("name"))),
        paths=readings("path"),
        wanted=side("wanted"),
        saved=side("saved"),
        line=text.line_at(match.start()),
    )


def _shape(text: str) -> Shape:
    return shape_of(map(int, re.findall(r"\d+", text)))
