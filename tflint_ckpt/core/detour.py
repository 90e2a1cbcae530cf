"""A way to a save or restore that no command takes."""

from enum import Enum
from typing import NamedTuple


class Need(Enum):
    TRUE = "set"
    FALSE = "not set"
    EQUAL = "equal"
    UNEQUAL = "unequal"


class Switch(NamedTuple):
    """What a condition needs of the variables, attributes and entries that have one name."""

    name: str
    need: Need
    literal: str | int | None = None

    def __str__(self) -> str:
        if self.need in (Need.TRUE, Need.FALSE):
            return f"`{self.name}` is {self.need.value}"
        return f"`{self.name}` is {'not ' * (self.need is Need.UNEQUAL)}{self.literal!r}"


class Callee(NamedTuple):
    """A function at the top of a file, or a method of a class there."""

    path: str
    owner: str
    name: str

    def __str__(self) -> str:
        return ".".join(filter(None, (self.owner, self.name)))


class Moment(Enum):
    """When a detour makes its calls."""

    IMPORTED = "imported"
    """Once the file is imported. A method gets a new instance."""
    END = "end"
    """When the command ends, on the instances that it made."""
    INSTEAD = "instead"
    """In the place of a call that the command makes, with that call's arguments."""
    TEST = "test"
    """Once the file is imported, as a runner of unit tests does."""


class Detour(NamedTuple):
    switches: tuple[Switch, ...] = ()
    calls: tuple[Callee, ...] = ()
    """Each starts from the same state."""
    moment: Moment = Moment.END
    replaced: Callee | None = None
    config: Switch | None = None
    """The flag that is given a committed config file."""
    is_fresh: bool = False
    """Training finds no model to resume from."""

    def __str__(self) -> str:
        calls = ", ".join(map(str, self.calls))
        if calls:
            return f"calling {calls}"
        if self.is_fresh:
            return "starting afresh"
        return "with a committed config file" if self.config else "with other switches"


class Assumptions(NamedTuple):
    """What a detour took for granted on its way to one save or restore."""

    clauses: tuple[str, ...] = ()
    """Each can follow "if"."""
    is_invented: bool = False
    """It chose arguments, or the moment of a call, which the code does not show."""
