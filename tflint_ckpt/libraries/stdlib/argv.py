"""The command line as a list, whose entries are settings."""

import re

from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.core.run import Typed
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List, Sequence, Slice
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Elements, Unknown, Value, boolean, string

_ENTRY = re.compile(r"argv\[(\d{1,3})\]")


class CommandLine:
    """What a run knows of its arguments."""

    def __init__(self) -> None:
        self.argv = Argv()
        self.filled = False
        self.parsed = False
        """Whether argparse or a similar parser has read them."""
        self._origins: dict[str, Origin] = {}

    def origin(self, rt: Runtime, name: str) -> Origin:
        """Nothing defines an entry, so its first use stands in."""
        return self._origins.setdefault(name, Origin(Source.FLAG, name, rt.location))


class Argv(List):
    """`sys.argv` or a part of it. `start` is the position of its first item."""

    def __init__(self, content: Elements | None = None, start: int = 0) -> None:
        super().__init__(content or ())
        self.start = start

    def like(self, content: Elements) -> Sequence:
        return Argv(content, self.start)

    def tagged(self, origins: Origins) -> Value:
        return self

    def _followed_by(self, more: Elements) -> Elements:
        """The words that the program adds stay known, ahead of a discovered command's open end."""
        items, rest, origins = self.content
        return Elements(items + more.items, more.rest or rest, origins | more.origins)

    def extend(self, rt: Runtime, more: Elements) -> None:
        self.replace(rt, self._followed_by(more))

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op == "add" and isinstance(other, Sequence) and not reflected:
            return self.like(self._followed_by(other.content))
        return super().operate(rt, op, other, reflected)

    def _entry(self, rt: Runtime, index: int) -> Value:
        items, position = self.content.items, self.start + index
        given = index < len(items)
        value = items[index] if given else Unknown(exists=True)
        if position == 0:
            return value
        origin = rt.state(CommandLine).origin(rt, f"argv[{position}]")
        typed = [Typed("", (value.text(rt),))] if given else []
        return rt.settings.read(origin, value, given=given, typed=typed)

    def item(self, rt: Runtime, key: Value) -> Value:
        items, rest, _ = self.content
        try:
            index = key.plain()
        except NotKnown:
            return super().item(rt, key)
        if isinstance(key, Slice):
            part = super().item(rt, key)
            if isinstance(part, Argv) and index.start:
                part.start += index.start if index.start > 0 else max(len(items) + index.start, 0)
            return part
        if isinstance(index, int) and index < 0 and len(items) + index >= 0:
            last_is_script = self.start + len(items) + index == 0
            index = len(items) if rest and last_is_script else len(items) + index
        if isinstance(index, int) and index >= 0 and (rest or index < len(items)):
            return self._entry(rt, index)
        return super().item(rt, key)

    def elements(self, rt: Runtime) -> Elements:
        items, rest, origins = self.content
        return Elements(tuple(self._entry(rt, i) for i in range(len(items))), rest, origins)

    def truth(self, rt: Runtime) -> bool | None:
        return List(self.content).truth(rt)

    def length(self, rt: Runtime) -> Value:
        items, rest, _ = self.content
        return Const(len(items)) if rest is None else _AtLeast(len(items))

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        name = member.text(rt)
        if HOLE in name:
            return boolean(None)
        given = any(item.text(rt) == name for item in self.content.items)
        origin = rt.state(CommandLine).origin(rt, name)
        typed = [Typed(name)] if given else []
        return rt.settings.read(origin, Const(given), given=given, switch=True, typed=typed)


class _AtLeast(Unknown):
    """The length of a command line that may go on."""

    def __init__(self, minimum: int) -> None:
        super().__init__(exists=True)
        self.minimum = minimum

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if reflected or not (isinstance(other, Const) and isinstance(other.value, int)):
            return None
        bound = other.value - (op in ("ge", "lt"))
        if op in ("gt", "ge", "ne", "lt", "le", "eq") and self.minimum > bound:
            return Const(op in ("gt", "ge", "ne"))
        return None


def argv(rt: Runtime) -> Argv:
    """`sys.argv`. A discovered command may have been meant to go on."""
    state, command = rt.state(CommandLine), rt.command
    if not state.filled:
        words = [command.script, *command.args]
        for name, value in rt.settings.overrides.items():
            if entry := _ENTRY.fullmatch(name):
                position = int(entry[1])
                words += [HOLE] * (position + 1 - len(words))
                words[position] = str(value)
        rest = Unknown(exists=True) if command.discovered else None
        with rt.heap.preexisting():
            state.argv = Argv(Elements(tuple(map(string, words)), rest))
        state.filled = rt.settings.reads_arguments = True
    return state.argv


def words_of(rt: Runtime, arguments: Value) -> tuple[list[str], bool]:
    """The texts in an argument list, and whether they come from the command line."""
    if isinstance(arguments, Argv):
        return [item.text(rt) for item in arguments.content.items], True
    items, rest, _ = arguments.elements(rt)
    if rest is not None and not items:
        # A list that we lost track of was most likely made from `sys.argv`.
        return [item.text(rt) for item in argv(rt).content.items[1:]], True
    typed = any(origin.source is Source.FLAG for item in items for origin in item.origins)
    return [item.text(rt) for item in items], typed or rest is not None


def leftover(words: list[str], start: int, *, typed: bool) -> Value:
    """The arguments that a parser hands on."""
    content = Elements(tuple(map(string, words)))
    return Argv(content, start) if typed else List(content)
