"""`re`, on known strings. A match that might take long is not attempted."""

import math
import re
import warnings

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import Iterator
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import NONE, Const, Essence, Value, origins_of
from tflint_ckpt.libraries.adapters import ZERO, integer, known_text, pure

models = Models("re")

_LONGEST_PATTERN = 1_000
_LONGEST_SUBJECT = 10_000
_MOST_ATTEMPTS = 100_000_000
_LITERAL = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?<=\()\?", re.DOTALL)
_REPEATED_GROUP = re.compile(r"\)\s*[*+{]")
_FLAGS = ("A", "ASCII", "I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "U", "UNICODE")

for _name in _FLAGS:
    models.define(int(getattr(re, _name)), _name)
models.function("escape")(pure(re.escape))


def _is_affordable(pattern: re.Pattern[str], length: int) -> bool:
    """Bound the backtracking by the ways to share the subject out among the repeats."""
    skeleton = _LITERAL.sub("x", pattern.pattern)
    if length > _LONGEST_SUBJECT or pattern.flags & re.VERBOSE or _REPEATED_GROUP.search(skeleton):
        return False
    repeats = 1 + sum(map(skeleton.count, "*+{"))
    bars = skeleton.count("|")
    choices: int = 2 ** skeleton.count("?") * (bars + 1) ** min(bars, skeleton.count("(") + 1)
    return math.comb(length + repeats, repeats) * choices <= _MOST_ATTEMPTS


class Match(Value):
    types = ("re.Match",)

    def __init__(self, match: re.Match[str], origins: Origins) -> None:
        self.match = match
        self.origins = origins

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name not in ("group", "groups", "groupdict", "start", "end", "span"):
            return super().attribute(rt, name)
        compute = pure(getattr(self.match, name))

        def model(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
            return lift(compute(rt, *args, **kwargs), self.origins)

        return Builtin(f"re.Match.{name}", model)

    def item(self, rt: Runtime, key: Value) -> Value:
        return rt.invoke(self, "group", key)


class Pattern(Native):
    types = ("re.Pattern",)

    def __init__(self, pattern: re.Pattern[str], origins: Origins) -> None:
        super().__init__()
        self.pattern = pattern
        self.origins = origins
        self.attributes["pattern"] = Const(pattern.pattern, origins)

    def essence(self, rt: Runtime) -> Essence:
        return "pattern", self.pattern.pattern, self.pattern.flags

    def _subject(self, string: Value) -> str:
        text = known_text(string)
        if not _is_affordable(self.pattern, len(text)):
            raise NotKnown
        return text

    def _wrap(self, match: re.Match[str] | None, string: Value) -> Value:
        origins = self.origins | string.origins
        return NONE.tagged(origins) if match is None else Match(match, origins)

    @method()
    def match(self, rt: Runtime, string: Value) -> Value:
        return self._wrap(self.pattern.match(self._subject(string)), string)

    @method()
    def fullmatch(self, rt: Runtime, string: Value) -> Value:
        return self._wrap(self.pattern.fullmatch(self._subject(string)), string)

    @method()
    def search(self, rt: Runtime, string: Value) -> Value:
        return self._wrap(self.pattern.search(self._subject(string)), string)

    @method()
    def finditer(self, rt: Runtime, string: Value) -> Value:
        return Iterator(self._wrap(m, string) for m in self.pattern.finditer(self._subject(string)))

    @method()
    def findall(self, rt: Runtime, string: Value) -> Value:
        return lift(self.pattern.findall(self._subject(string)), origins_of(self, string))

    @method()
    def split(self, rt: Runtime, string: Value, maxsplit: Value = ZERO) -> Value:
        most = min(integer(maxsplit), _LONGEST_SUBJECT)
        return lift(self.pattern.split(self._subject(string), most), origins_of(self, string))

    @method()
    def sub(self, rt: Runtime, repl: Value, string: Value, count: Value = ZERO) -> Value:
        size = 0

        def substitute(match: re.Match[str]) -> str:
            nonlocal size
            if not isinstance(repl, Const):
                text = known_text(rt.call(repl, self._wrap(match, string)))
            elif len(known_text(repl)) <= _LONGEST_PATTERN:
                text = match.expand(repl.value)
            else:
                raise NotKnown
            if (size := size + len(text)) > limits.TEXT:
                raise NotKnown
            return text

        try:
            most = min(integer(count), _LONGEST_SUBJECT)
            result = self.pattern.sub(substitute, self._subject(string), most)
        except (re.error, IndexError):
            return rt.fail("error")
        return Const(result, origins_of(self, repl, string))


@models.function("compile")
def compile_(rt: Runtime, pattern: Value, flags: Value = ZERO) -> Value:
    if isinstance(pattern, Pattern):
        return pattern
    if len(known_text(pattern)) > _LONGEST_PATTERN or integer(flags) & re.DEBUG:
        raise NotKnown
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Pattern(re.compile(known_text(pattern), integer(flags)), pattern.origins)
    except (re.error, OverflowError, ValueError):
        return rt.fail("error")


def _shortcut(name: str, arity: int) -> Model:
    """A function of the module, which takes a pattern, the method's arguments, then flags."""

    def model(rt: Runtime, pattern: Value, *args: Value, flags: Value = ZERO, **kw: Value) -> Value:
        compiled = compile_(rt, pattern, args[arity] if len(args) > arity else flags)
        return rt.invoke(compiled, name, *args[:arity], **kw)

    return model


for _name in ("match", "fullmatch", "search", "finditer", "findall", "split", "sub"):
    models.function(_name)(_shortcut(_name, {"split": 2, "sub": 3}.get(_name, 1)))
