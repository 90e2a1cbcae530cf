"""What a request is about."""

from typing import NamedTuple

from tflint_ckpt.commands.editing.sessions import CheckedProject, Outcomes
from tflint_ckpt.server.editor import OpenText
from tflint_ckpt.server.positions import Positions


class Subject(NamedTuple):
    target: OpenText
    check: CheckedProject
    """Of the project that holds it."""
    positions: Positions
    outcomes: Outcomes
    """Of all open projects, since the runs of another may reach it too."""
