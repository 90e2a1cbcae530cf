"""What was learned by interpreting one command."""

import json
import posixpath
import re
import shlex
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.detour import Assumptions
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.events import ConfigRead, Event, FileChange, Matching, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap, Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source, names_a_mode
from tflint_ckpt.core.size_names import SizeNames
from tflint_ckpt.core.sketch import Sketch
from tflint_ckpt.core.text import (
    HOLE,
    PIECE,
    display,
    may_equal,
    may_hold,
    same_file,
    without_credentials,
)

Overrides = Mapping[str, object]
"""Other values for settings, by the name of their origin."""
Documents = Mapping[str, Mapping[str, object]]
"""The settings that were stored as JSON or YAML, by path. A value that is not known is `...`."""

_FLAG = re.compile(r"^(--[^=]*|-\w[^=]*(?==)|-\w)=?")
SHORTEST_SECRET = 6
"""A shorter value would also match parts of ordinary words and numbers."""


class Load(NamedTuple):
    """A call that reads a model from a file, and the path that it is given."""

    location: Location
    path: str
    origins: Origins = NO_ORIGINS


class Past(NamedTuple):
    """What other runs have written."""

    saves: tuple[Save, ...] = ()
    documents: Documents = MappingProxyType({})
    presumed: Mapping[Load, Save | Mapping[str, object]] = MappingProxyType({})
    """The save, or the model's config, that a file from outside is taken to be."""
    sketches: Mapping[str, Sketch] = MappingProxyType({})
    locked: Mapping[ConfigRead, Save] = MappingProxyType({})
    """An older model, with a contract for its config, that a call is to load."""


class Lookup(NamedTuple):
    """A run asks what is saved at a path, or below it."""

    path: str
    harmless: frozenset[Matching] = frozenset()
    """The formats under which the run goes on as it does without a save."""

    def is_changed_by(self, save: Save) -> bool:
        is_saved_model = save.matching is Matching.OBJECT and (save.config or save.offer)
        if save.matching in self.harmless and not is_saved_model:
            return False
        if self.path.startswith(HOLE):
            return self.path == save.path
        files = (save.path, *save.files)
        return may_equal(self.path, save.path) or any(may_hold(self.path, each) for each in files)


class Typed(NamedTuple):
    """One place where a command gives a setting. A positional argument has no flag."""

    flag: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setting:
    """The value that a flag, environment variable or config entry has in a run."""

    origin: Origin
    value: object = field(repr=False)
    """It may be a secret. Print `shown`, and store `public`."""
    known: bool = True
    given: bool = False
    """The command sets it, as opposed to leaving the default."""
    alternatives: tuple[object, ...] = ()
    """Its `choices`, and the literals that the code compares it with."""
    default: object = field(default=..., repr=False)
    """None where the user has to fill it in, and `...` where it is not known."""
    one_of: tuple[object, ...] = ()
    """Its `choices`, if a command has to pick one of them."""
    switch: bool | None = None
    """For a flag that takes no value, the value that passing it gives."""
    typed: tuple[Typed, ...] = field(default=(), repr=False)
    keyed: bool = False
    """A command gives it as `name=value`, as it does to Hydra."""
    public: object = HOLE
    """Its value, with `HOLE` for any text that is not seen at work in the run."""
    tested: bool = False
    """A condition depends on it."""
    matters: bool = False
    """The run's variables, its way to a save or restore, or such a path may depend on it."""

    @property
    def shown(self) -> str:
        """Its value, as a report may have it."""
        return display(as_text(self.public)) if self.known else "?"

    def words(self, value: object) -> list[str]:
        """What a command needs to give it this value."""
        name = self.origin.name
        if self.switch is not None:
            return [name] if value == self.switch else []
        if self.keyed:
            key = next((each.flag for each in self.typed if each.flag.startswith("+")), name)
            text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
            return [f"{key}={value if isinstance(value, str) else text}"]
        if self.origin.source is not Source.FLAG:
            return [f"{name}={as_text(value)}"]
        flag = [name] if name.startswith("-") else []
        if isinstance(value, list | tuple):
            return [*flag, *map(str, value)]
        return ["=".join([*flag, str(value)])]

    def spell(self, value: object) -> str:
        """The same, to be pasted into a shell."""
        if self.origin.source is Source.ENVIRONMENT:
            return f"{self.origin.name}={shlex.quote(display(as_text(value)))}"
        return shlex.join(map(display, self.words(value)))


def as_text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


class Decision(NamedTuple):
    """A condition, loop bound or lookup that depends on settings."""

    location: Location
    origins: Origins
    arms: tuple[tuple[Variable, ...], ...]
    """The variables that each way creates, the one taken first. A loop or lookup has one arm."""
    transfers: tuple[frozenset[type[Transfer]], ...]
    """For each arm, whether it saves, and whether it restores."""
    forked: bool = False
    """The condition is not known, so that both arms are taken."""


class Disagreement(NamedTuple):
    """A save or restore at which a trace contradicts the source."""

    location: Location
    differences: tuple[tuple[str, str], ...]
    """Each key, and how it differs."""


def _is_choice(setting: Setting | None) -> bool:
    if setting is None or setting.origin.source not in (Source.FLAG, Source.ENVIRONMENT):
        return False
    values = (setting.value, *setting.alternatives)
    return any(isinstance(value, str) and names_a_mode("mode", value) for value in values)


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    command: Command
    shown: Command | None = None
    """The command with only the settings that matter, and their public values."""
    withheld: frozenset[str] = field(default=frozenset(), repr=False)
    """The words in its settings that may be secrets."""
    overrides: Overrides = field(default_factory=dict, repr=False)
    events: tuple[Event, ...] = ()
    variables: tuple[Variable, ...] = ()
    """All that were created, also in arms that the run only looked into."""
    made: tuple[Variable, ...] = ()
    """Those that were created on the paths that it may take."""
    settings: Mapping[Origin, Setting] = field(default_factory=dict)
    reads_arguments: bool = True
    """False where nothing that is modelled looks at them, so that any others give the same run."""
    refuses_words: bool = False
    """Its parser finds no place for the word that its arguments start with, which is no flag."""
    decisions: tuple[Decision, ...] = ()
    importing: Origins = frozenset()
    """The settings that decide whether it imports a saved graph."""
    gaps: tuple[Gap, ...] = ()
    stopped: Gap | None = None
    """Why it ended before the end of its script."""
    cutoff: Gap | None = None
    """Where it first met a limit of ours, so that it may do more than is seen."""
    unexplored: Origins = frozenset()
    """The settings that select an arm which was too long to look into."""
    env: Environment = field(default_factory=Environment)
    assumed: frozenset[Behaviour] = frozenset()
    """What it took the releases to do, where their range leaves that open."""
    inputs: frozenset[str] = frozenset()
    """The files that it read."""
    sought: frozenset[str] = frozenset()
    """Paths that it looked for and that are not on disk."""
    lookups: frozenset[Lookup] = frozenset()
    documents: Documents = field(default_factory=dict)
    sketches: Mapping[str, Sketch] = field(default_factory=dict)
    """Of the values that it stored beside a save, by path."""
    entered: frozenset[Location] = frozenset()
    """The functions that it called."""
    passed_over: frozenset[Location] = frozenset()
    """The restores in arms that its settings did not select."""
    visited: frozenset[tuple[str, int, bool]] = frozenset()
    """The path and line of each `if` with an outcome that it had, and of each `def` that it ran."""
    assumptions: Mapping[Location, Assumptions] = field(default_factory=dict)
    """For a detour, those of each save and restore."""
    disagreements: tuple[Disagreement, ...] = ()
    size_names: SizeNames = field(default_factory=SizeNames, repr=False)

    @cached_property
    def transfers(self) -> list[Transfer]:
        return [event for event in self.events if isinstance(event, Transfer)]

    @cached_property
    def saves(self) -> list[Save]:
        return [event for event in self.events if isinstance(event, Save) and not event.rejection]

    @cached_property
    def file_changes(self) -> list[FileChange]:
        return [event for event in self.events if isinstance(event, FileChange)]

    @property
    def traceable(self) -> list[Transfer]:
        """The transfers that a trace reports. A loaded SavedModel fills no variable of the run."""
        return [*self.saves, *(each for each in self.restores if each.demands is None)]

    @cached_property
    def restores(self) -> list[Restore]:
        return [event for event in self.events if isinstance(event, Restore)]

    @property
    def graph(self) -> Inventory:
        """What a Saver would cover if it were made at the end."""
        variables = {v.key: v for v in self.made if not v.local}.values()
        return Inventory(tuple(variables), (*self.gaps, *filter(None, [self.stopped])))

    @cached_property
    def selectors(self) -> frozenset[Origin]:
        """The settings that decide whether it saves or restores."""
        return frozenset(o for d in self.decisions if any(d.transfers) for o in d.origins)

    @cached_property
    def modes(self) -> frozenset[Origin]:
        """The settings that tell training from inference."""
        named = (o for o, setting in self.settings.items() if names_a_mode(o.word, setting.value))
        selecting = (o for o in self.selectors if _is_choice(self.settings.get(o)))
        return frozenset((*named, *selecting))

    def is_changed_by(self, other: "Run") -> bool:
        """Whether it may go another way if it finds the files that the other run writes."""
        read, written = self.sought | self.inputs, (*other.documents, *other.sketches)
        return any(
            same_file(each, path) or each == path for each in written for path in read
        ) or any(lookup.is_changed_by(save) for lookup in self.lookups for save in other.saves)

    def setting(self, name: str) -> Setting | None:
        return next((s for s in self.settings.values() if s.origin.name == name), None)

    @cached_property
    def folder(self) -> str:
        """Where its script lies."""
        return posixpath.normpath(posixpath.join(self.command.cwd, self.command.script, ".."))

    @property
    def key(self) -> Hashable:
        """What it is known by in another analysis. Different runs may have one label."""
        return self.command, repr(self.overrides)

    @cached_property
    def label(self) -> str:
        if self.command.detour:
            return f"{self.spelled} ({self.command.detour})"
        return self.spelled if self.command.name is None else self.command.name

    @cached_property
    def spelled(self) -> str:
        """Its command and mode for a shell, as far as they matter."""
        words = [self.shown.with_all_values() if self.shown else str(self.command)]
        for setting in filter(None, map(self.setting, self.overrides)):
            is_variable = setting.origin.source is Source.ENVIRONMENT
            words.insert(0 if is_variable else len(words), setting.spell(setting.public))
        return " ".join(filter(None, words))

    def censored(self, text: str, inherited: Iterable[str] = ()) -> str:
        """What the real program printed, without the values that its label withholds."""
        args = (_FLAG.sub("", word) for word in self.command.args)
        values = {*args, *dict(self.command.env).values()}
        entries = (s for s in self.settings.values() if s.keyed or s.origin.source is Source.CONFIG)
        values |= {s.value for s in entries if isinstance(s.value, str) and s.public == HOLE}
        values |= {piece for value in values for piece in PIECE.findall(value)} | {*inherited}
        text = without_credentials(text)
        for value in sorted(values, key=len, reverse=True):
            if len(value) >= SHORTEST_SECRET and value not in self.spelled:
                text = text.replace(value, "*")
        return text
