"""The ways in which a path stops running straight ahead."""

import builtins

from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location


class Raised(Exception):
    """The interpreted program raises. `names` are those of the class and its bases."""

    def __init__(self, names: tuple[str, ...], location: Location) -> None:
        self.names = names
        self.location = location


class Halt(Exception):
    """Interpretation ends here: a budget is spent, or a speculation has seen enough."""

    def __init__(self, gap: Gap) -> None:
        self.gap = gap


class TooNew(Exception):
    """The program uses an API that rules out a version assumed so far, so the run starts again."""

    def __init__(self, env: Environment) -> None:
        self.env = env


class NotKnown(Exception):
    """A model needs a concrete value, and has none. Its call then gives `Unknown`."""


def exception_names(name: str) -> tuple[str, ...]:
    """The ancestry of a built-in or library exception."""
    builtin = getattr(builtins, name, None)
    if isinstance(builtin, type):
        return tuple(base.__name__ for base in builtin.__mro__)
    return (name, "Exception", "BaseException")
