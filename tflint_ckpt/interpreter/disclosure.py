"""Which of a run's values may be shown, given that any of the others may be a secret.

A setting's name plays no part. That a result has a setting among its origins is not enough either:
`download(url, token=token)` gives an unknown path that has both, and `if token:` only asks whether
there is one. So a text is shown where it is seen at work, and is `HOLE` otherwise.
"""

import re
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.core.run import Run, Setting, Typed
from tflint_ckpt.core.text import HOLE, PIECE, flag_name, without_credentials

_WORD = re.compile(r"[\w+-]+")
_QUOTED = re.compile(r"`[^`]*`")
_PLAIN = re.compile(
    r"[-+]?\d{1,7}(e[-+]?\d+|(x\d{1,4})+)?|true|false|yes|no|on|off|none|null|[tfyn]", re.I
)
_ENTRY = re.compile(r"""([\w.-]+["']?\s*[=:]\s*)("[^"]*"|'[^']*'|[^\s,;{}\[\]]+)""")
"""In a value that holds several settings, as `units=8,cell=gru` or JSON does."""
_STAGE = re.compile(r"(train|test|eval|predict|infer)(ing|uate|ence)?")
"""An `else` arm never spells its mode."""
_ARGV = re.compile(r"argv\[(\d+)\]")
_IMPORTING = ("PYTHONPATH", "TF_USE_LEGACY_KERAS")
"""The variables that decide what an `import` gives, without the program's reading them."""


def disclosed(run: Run, tested: Set[Origin], files: Files) -> Run:
    """The run with its `shown` command, and with the `public` value of each setting."""
    uses = _Uses(run, tested, files)
    settings = {
        origin: replace(
            each,
            public=uses.public(each, each.value),
            matters=uses.matters(each),
            tested=origin in tested,
        )
        for origin, each in run.settings.items()
    }
    withheld = frozenset(word for each in settings.values() for word in uses.withheld(each))
    return replace(run, settings=settings, shown=_reduced(run.command, uses), withheld=withheld)


def without_words(text: str, withheld: Set[str]) -> str:
    """A message whose quoted parts, such as a data file's path, have `*` for what holds those."""
    secrets = [word.lower() for word in withheld]

    def masked(word: re.Match[str]) -> str:
        return "*" if any(secret in word[0].lower() for secret in secrets) else word[0]

    return _QUOTED.sub(lambda quoted: _WORD.sub(masked, quoted[0]), text) if secrets else text


class _Uses:
    """What a run does with its settings."""

    def __init__(self, run: Run, tested: Set[Origin], files: Files) -> None:
        self.run, self._files = run, files
        self._certain: set[Origin] = set()
        """They give a known size, name or number of variables."""
        self._vague = {origin for transfer in run.transfers for origin in transfer.path_origins}
        """They go into something that may not be known."""
        self._steering = {*run.modes, *run.importing}
        transferred = (v for transfer in run.transfers for v in transfer.inventory.variables)
        for variable in (*run.variables, *transferred):
            self._steering |= variable.control_origins
            self._note(variable.name_origins, is_known=HOLE not in variable.key)
            for dim in variable.shape or ():
                self._note(dim.origins, is_known=dim.size is not None)
        for _, origins, arms, transfers, forked in run.decisions:
            if any(arms) or any(transfers):
                self._steering |= origins
            if forked or len(arms) == 1:
                is_known = not forked and any(arms) and all(v.certain for v in arms[0])
                self._note(origins, is_known=is_known)
        self._deciding = self._certain | self._vague | self._steering
        self._certain -= tested

    def _note(self, origins: Origins, *, is_known: bool) -> None:
        (self._certain if is_known else self._vague).update(origins)

    def matters(self, setting: Setting) -> bool:
        if setting.origin in self._deciding:
            return True
        return setting.given and any(self._names_a_source(str(each)) for each in _values(setting))

    def public(self, setting: Setting, value: object) -> object:
        if isinstance(value, list | tuple):
            return type(value)(self.public(setting, item) for item in value)
        if isinstance(value, dict):
            return {key: self.public(setting, item) for key, item in value.items()}
        if isinstance(value, str):
            return self.text(setting, value)
        return HOLE if isinstance(value, bytes | set | frozenset) else value

    def withheld(self, setting: Setting) -> set[str]:
        if setting.public == setting.value:
            return set()
        words = {*_WORD.findall(str(setting.value))} - {*_WORD.findall(str(setting.public))}
        return {word for word in words if not self._is_familiar(word)}

    def text(self, setting: Setting, text: str) -> str:
        origin, text = setting.origin, without_credentials(text)
        if text in setting.alternatives:
            return text
        if origin.source is Source.CONFIG and origin not in self._deciding:
            return text if all(map(_PLAIN.fullmatch, _WORD.findall(text))) else HOLE
        is_at_work = origin in self._certain
        if self._is_familiar(text) or (is_at_work and PIECE.fullmatch(text)):
            return text
        if is_at_work or self._is_familiar(_ENTRY.sub(r"\1", text)):
            return PIECE.sub(lambda piece: piece[0] if self._is_familiar(piece[0]) else HOLE, text)
        return HOLE

    def _is_familiar(self, text: str) -> bool:
        """Whether it tells nothing that the code, the paths and the keys do not."""
        return all(
            _PLAIN.fullmatch(word)
            or _STAGE.fullmatch(word)
            or word in self._results
            or word in self._code_words
            for word in _WORD.findall(text)
        )

    def _names_a_source(self, text: str) -> bool:
        """Whether it picks a module or a config file, whose contents have origins of their own."""
        words = set(_WORD.findall(text))
        return bool(words) and any(words <= each for each in self._sources)

    @cached_property
    def _sources(self) -> list[set[str]]:
        """The words in the path of each module, and of each file that the variables depend on."""
        paths = {o.location.path for o in self._deciding if o.source is Source.CONFIG}
        paths |= {o.name for o in self._deciding if o.source is Source.DATA}
        paths |= {path for path in self.run.inputs if path.endswith(".py")}
        return [set(_WORD.findall(without_credentials(path))) for path in paths]

    @cached_property
    def _results(self) -> str:
        paths = (without_credentials(transfer.path) for transfer in self.run.transfers)
        keys = (variable.key for variable in self.run.variables)
        return "\n".join([*paths, *keys, self._files.root, *set[str]().union(*self._sources)])

    @cached_property
    def _code_words(self) -> set[str]:
        # A notebook is left out, since it holds shell commands too.
        code = (self._files.read(path) for path in self.run.inputs if path.endswith(".py"))
        return set(_WORD.findall(b"\n".join(filter(None, code)).decode(errors="replace")))


def _values(setting: Setting) -> list[object]:
    """As they were typed, since a parser may have made an open file or a path of them."""
    return [word for typed in setting.typed for word in typed.values] or [setting.value]


def _reduced(command: Command, uses: _Uses) -> Command:
    given = [setting for setting in uses.run.settings.values() if setting.given]
    read = {s.origin.name: s for s in given if s.origin.source is Source.ENVIRONMENT}
    env = tuple(
        (name, text if name in _IMPORTING else uses.text(read[name], text))
        for name, text in command.env
        if name in _IMPORTING or (name in read and uses.matters(read[name]))
    )
    placed = sorted(_placed(command.args, given, uses), key=lambda each: each[0])
    args = [word for _, words in dict.fromkeys(placed) for word in words]
    return replace(command, args=tuple(args), env=env)


def _placed(
    args: tuple[str, ...], given: list[Setting], uses: _Uses
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The words to show, each group with its place among the arguments."""
    positional: dict[int, tuple[str, ...] | None] = {}
    entries: dict[int, str] = {}
    for setting in given:
        matters = uses.matters(setting)
        for typed in setting.typed:
            values = tuple(uses.text(setting, word) for word in typed.values) if matters else ()
            place, is_joined = _find(typed, args, taken=set(positional))
            if entry := _ARGV.fullmatch(setting.origin.name):
                entries.update(dict.fromkeys([int(entry[1])] if matters else [], "".join(values)))
            elif not typed.flag:
                positional[place] = values or None
            elif matters:
                yield place, (f"{typed.flag}={values[0]}",) if is_joined else (typed.flag, *values)
    # A positional argument is known by its place, so those before it leave a mark.
    last = max((place for place, values in positional.items() if values), default=-1)
    yield from ((at, values or (HOLE,)) for at, values in positional.items() if at <= last)
    if entries:
        numbers = range(1, max(entries) + 1)
        is_unparsed = all(args[n - 1 : n] == (word,) for n, word in entries.items())
        marks = [flag_name(args[n - 1]) if is_unparsed else HOLE for n in numbers]
        yield len(args), tuple(entries.get(n, marks[n - 1]) for n in numbers)


def _find(typed: Typed, args: tuple[str, ...], taken: set[int]) -> tuple[int, bool]:
    """Its place, which is the end if it was abbreviated, and whether it is `--flag=value`."""
    words = (typed.flag, *typed.values) if typed.flag else typed.values
    for place, word in enumerate(args):
        if place not in taken and args[place : place + len(words)] == words:
            return place, False
        if typed.flag and len(typed.values) == 1 and word == "=".join(words):
            return place, True
    return len(args) + len(taken), len(typed.values) == 1
