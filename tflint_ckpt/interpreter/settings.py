"""The flags, environment variables and config entries that a run reads."""

import re
from collections.abc import Iterable
from dataclasses import replace

from tflint_ckpt.core.identity import outside
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.core.run import Overrides, Setting, Typed
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Value, string

_PATH = re.compile(r"(dir|path|file|ckpt|checkpoint)$")
"""What an open path is compared with is some part of it, and no value for the whole."""


class SettingsLog:
    def __init__(self, overrides: Overrides) -> None:
        self.overrides = overrides
        self.seen: dict[Origin, Setting] = {}
        self.tested: set[Origin] = set()
        """Those in a condition. What it selects gets their origin, but nothing of their value."""
        self.lists: set[Origin] = set()
        """Those that take several words. What is compared is their length, or one of the words."""
        self.reads_arguments = False
        self.refuses_words = False

    def read(
        self,
        origin: Origin,
        value: Value,
        *,
        given: bool = False,
        default: object = ...,
        choices: Iterable[object] = (),
        required: bool = False,
        switch: bool | None = None,
        typed: Iterable[Typed] = (),
        keyed: bool = False,
    ) -> Value:
        if origin.name in self.overrides:
            override = self.overrides[origin.name]
            value = string(override) if isinstance(override, str) else lift(override)
        try:
            plain, known = value.plain(), True
        except NotKnown:
            plain, known = None, False
        earlier = self.seen.get(origin)
        choices = tuple(choices)
        self.seen[origin] = Setting(
            origin,
            plain,
            known,
            given,
            alternatives=earlier.alternatives if earlier else choices,
            default=None if required else default,
            one_of=choices if required else (),
            switch=switch,
            typed=tuple(typed),
            keyed=keyed,
        )
        origins = frozenset({origin})
        if known:
            return lift(plain, origins)
        name = origin.name.lstrip("-").replace("-", "_")
        identity = outside(name, premise=f"`{origin.name}`", place=origin.location)
        value = value.tagged(origins)
        return value.labelled(identity) if value.lacks_identity else value

    def stored(self, origins: Origins, path: str) -> None:
        for origin in origins:
            entry = Origin(Source.STORED, origin.word, Location(path))
            self.seen[entry] = Setting(entry, None, known=False)

    def compared(self, value: Value, literals: Iterable[Value]) -> None:
        origins = [origin for origin in value.origins if origin.source is not Source.MODE]
        setting = self.seen.get(origins[0]) if len(origins) == 1 else None
        if setting is None or setting.origin in self.lists:
            return
        if (value.is_vague or not setting.known) and _PATH.search(setting.origin.word):
            return
        found = [item.value for item in literals if isinstance(item, Const) and not item.origins]
        try:
            if setting.known and _folded(value.plain()) != _folded(setting.value):
                return
        except NotKnown:
            # A number is then the result of a sum, such as `step % every`.
            found = [item for item in found if isinstance(item, str)]
        fresh = [x for x in found if x is not None and x not in setting.alternatives]
        if fresh:
            self.seen[origins[0]] = replace(setting, alternatives=(*setting.alternatives, *fresh))


def _folded(value: object) -> str:
    return str(value).lower()
