"""How a program is started."""

import shlex
from dataclasses import dataclass, field, replace

from tflint_ckpt.core.detour import Detour
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.guard import GuardedCall
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.text import HOLE, display


@dataclass(frozen=True)
class Outlining:
    """Asks a run for outlines. Its loads accept whichever file they are given."""

    matching: Matching | None = None
    """That of the file which a Keras model is to load, whatever path the program has."""


@dataclass(frozen=True)
class Command:
    """A run. In `args` and `env`, text that a shell would fill in is `HOLE`.

    Both may hold secrets, so neither `str` nor `repr` has them. Show a run by `Run.label`.
    """

    script: str
    """The script as typed, relative to `cwd`; or a module's name, when `is_module`."""
    args: tuple[str, ...] = field(default=(), repr=False)
    cwd: str = "."
    """Relative to the project's root."""
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    is_module: bool = False
    function: str | None = None
    """Called without arguments once the module is imported, for a run spelled `module:function`."""
    name: str | None = None
    """Its name in the settings."""
    checkpoint: str | None = None
    """A file that its main restore is checked against, relative to the root."""
    python: int | None = field(default=None, compare=False)
    """The major version, where the command spells it, as `python2.7` does."""
    discovered: bool = False
    location: Location | None = None
    """Where a README, shell script or Makefile documents it."""
    detour: Detour | None = None
    """How the run departs from the command, to reach a save or restore that no command does."""
    guard: GuardedCall | None = None
    """The file is only imported, and this is called and saved."""
    outlining: Outlining | None = None

    @property
    def is_run_by_hand(self) -> bool:
        """People skip and repeat a notebook's cells. Only naming the run rules that out."""
        return self.discovered and is_notebook(self.script)

    @property
    def is_fully_known(self) -> bool:
        return not any(HOLE in word for word in (*self.args, *dict(self.env).values()))

    def __str__(self) -> str:
        return replace(self, args=(), env=()).with_all_values()

    def with_all_values(self) -> str:
        """As a shell would take it. Only that of `Run.shown` is fit to print."""
        start = ["-m"] * self.is_module + [self.script]
        words = [*([f"{self.script}:{self.function}"] if self.function else start), *self.args]
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.env]
        return display(" ".join([*settings, shlex.join(words)]))
