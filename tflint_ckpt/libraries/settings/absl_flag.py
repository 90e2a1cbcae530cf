"""One flag of absl, and how absl finds it among the words."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import partial

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
    opaque,
    string,
)
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Occurrence, Option, Words
from tflint_ckpt.libraries.settings.readers import Reader

_FLAG = re.compile(r"--?([^=\d-][^=]*)(?:=(.*))?", re.DOTALL)
_STATE = ("value", "default", "present", "using_default_value")
_BUILT_IN = re.compile(r"(also)?logtostderr|log_dir|v|verbosity|stderrthreshold|undefok")


class Flag(Reader):
    """A flag, which also serves as the holder that its definition returns."""

    types = ("absl.flags.Flag",)
    unmodelled = frozenset({"_value", "parser", "unparse"})

    def __init__(self, option: Option) -> None:
        super().__init__()
        self.option = option
        self.is_final = False
        """Another library has made its value, from the words that were read last."""
        self._words: list[list[str]] = []
        self._is_early = Cell(False, operator.or_)
        self.attributes["name"] = Const(option.dest)
        self.attributes["default"] = option.default or NONE

    @property
    def value(self) -> Value:
        value = self.attributes.own("value") or Unknown()
        return opaque(value) if self.is_lost else value

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.value if name == "value" else super().attribute(rt, name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        super().set_attribute(rt, name, value)
        if name == "value":
            self._is_early.set(rt.heap, False)
            super().set_attribute(rt, "using_default_value", FALSE)

    def remember(self, rt: Runtime) -> Callable[[], None]:
        """Gives the function that puts it back as it is."""
        state = {name: self.attributes.own(name) for name in _STATE}
        is_early = self._is_early.get()

        def put_back() -> None:
            for name, value in state.items():
                self.set_attribute(rt, name, value)
            self._is_early.set(rt.heap, is_early)

        return put_back

    def read_early(self, rt: Runtime) -> None:
        """Look at the command before the program parses it, unless it has set a value."""
        if self._is_early.get() or "value" not in self.attributes:
            words = with_flag_files(rt, Words.of(rt, NONE))
            self._read(rt, scan([self], words.texts)[0], typed=True, is_known=words.complete)
            self._is_early.set(rt.heap, True)

    def read(self, rt: Runtime, uses: list[Occurrence], words: Words) -> None:
        """The program parses these words, which need not be those of the command."""
        is_stale = self._is_early.get() and bool(rt.getattr(self, "present").truth(rt))
        if self.is_final:
            if [use.words for use in uses] != self._words:
                self.lose_track(rt)
        elif uses or is_stale:
            self._read(rt, uses, typed=words.typed)

    def _read(
        self, rt: Runtime, uses: list[Occurrence], *, typed: bool, is_known: bool = True
    ) -> None:
        option, self._words = self.option, [use.words for use in uses]
        value = NONE if uses else self._parsed(rt, self.attributes.own("default") or NONE)
        for use in uses:
            value = option.apply(rt, option.argument(rt, use), value)
        value = value if is_known else opaque(value)
        self.set_attribute(rt, "value", option.read(rt, value, uses) if typed else value)
        self.set_attribute(rt, "present", Const(len(uses)))
        self.set_attribute(rt, "using_default_value", Const(not uses))

    def _parsed(self, rt: Runtime, value: Value) -> Value:
        option = self.option
        if is_none(value):
            return value
        if option.action == "append":
            items = Elements((value,)) if isinstance(value, Const) else value.elements(rt)
            return List(items.map(partial(option.converted, rt)))
        # The oldest TensorFlow leaves `DEFINE_integer("n", 1e4, "")` alone, and absl refuses it.
        is_ready = not isinstance(value, Const) or isinstance(value.value, float)
        return value if is_ready else option.converted(rt, value)

    @method()
    def parse(self, rt: Runtime, argument: Value) -> None:
        if self.option.action == "append":
            raise NotKnown
        self.set_attribute(rt, "value", self._parsed(rt, argument))

    @method("_set_default")
    def set_default(self, rt: Runtime, value: Value) -> None:
        self.set_attribute(rt, "default", value)
        if self._is_early.get():
            self.read_early(rt)
        elif (is_default := rt.getattr(self, "using_default_value").truth(rt)) is not False:
            self._read(rt, [], typed=False, is_known=bool(is_default))


def with_flag_files(rt: Runtime, words: Words) -> Words:
    def split(line: Value) -> Value:
        text = line.text(rt).strip()
        return List([string(text)] if text and not text.startswith(("#", "//")) else [])

    def path_in(word: str) -> str | None:
        match = _FLAG.fullmatch(word)
        return match[2] if match and match[1] == "flagfile" else None

    texts: list[str] = []
    for word in words.texts:
        is_path = texts[-1:] in (["--flagfile"], ["-flagfile"])
        texts.append(f"{texts.pop()}={word}" if is_path else word)
    return options.with_files(rt, words._replace(texts=texts), path_in, split)


def scan(flags: Iterable[Flag], words: list[str]) -> tuple[list[Occurrence], list[str], list[str]]:
    """The uses of the flags, the words that none takes, and the flags among those."""
    named = {name: f.option for f in flags for name in (*f.option.negations, *f.option.flags)}
    uses: list[Occurrence] = []
    rest: list[str] = []
    unknown: list[str] = []
    remaining = iter(words)
    for word in remaining:
        match = _FLAG.fullmatch(word)
        if word == "--":
            rest += remaining
        elif match is None:
            rest.append(word)
        elif option := named.get(f"--{match[1]}"):
            given = [] if match[2] is None else [match[2]]
            given = given if given or option.negations else [next(remaining, HOLE)]
            uses.append(Occurrence(option, f"--{match[1]}", given))
        elif not _BUILT_IN.fullmatch(match[1]):
            rest.append(word)
            unknown.append(word)
    return uses, rest, unknown
