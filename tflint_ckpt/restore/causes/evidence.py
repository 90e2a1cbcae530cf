"""What a diagnosis rests on, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.run import Run, Setting
from tflint_ckpt.restore.causes.settings_search import Change, Reinterpret, involved, search
from tflint_ckpt.restore.matching.difference import Difference

RENAMINGS = (Cause.SCOPE, Cause.AUTO_NAME, Cause.API_RENAME, Cause.BUILT_TWICE)
"""The causes under which the checkpoint holds the right values, but under other keys."""

NEARLY_NOTHING = 0.2
"""Fine-tuning leaves out some layers on purpose, but loads more than this share of a model."""


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    reason: str
    help: str
    related: tuple[Related, ...] = ()
    settings: tuple[Setting, ...] = ()
    """The restoring run's settings that the fault rests on."""

    def as_skipped(self) -> "Diagnosis":
        """For a loader that passes over what would make another raise."""
        return replace(self, reason=f"the loader skips them; {self.reason}")


@dataclass(frozen=True)
class Evidence:
    difference: Difference
    run: Run | None = None
    """The restoring run."""
    saving_run: Run | None = None
    """None when the saved side is a file."""
    other_runs: Sequence[Run] = ()
    """Runs whose settings are worth trying."""
    reinterpret: Reinterpret | None = None

    @cached_property
    def missing(self) -> list[Variable]:
        """The missing variables, less the slots and shadows that merely follow them."""
        own = [v for v in self.difference.missing if not follows(v)]
        return own or list(self.difference.missing)

    @cached_property
    def spare(self) -> list[Variable]:
        return [v for v in self.difference.unused if not follows(v)]

    @property
    def by_name(self) -> bool:
        return self.difference.loader.matching is Matching.NAME

    @cached_property
    def suspects(self) -> list[Setting]:
        return involved(self.difference, self.run) if self.run else []

    @cached_property
    def changes(self) -> list[Change] | None:
        if self.run is None or self.reinterpret is None:
            return None
        others = [self.saving_run] if self.saving_run else self.other_runs
        return search(self.difference, self.run, self.saving_run, others, self.reinterpret)


def follows(variable: Variable) -> bool:
    return variable.role in (Role.SLOT, Role.SHADOW) or is_shadow(variable)


def is_shadow(variable: Variable) -> bool:
    # A Saver can also read a weight from its shadow's key.
    remapped = variable.name and variable.key.startswith(f"{variable.name}/")
    return variable.role is Role.SHADOW or bool(remapped and "Average" in variable.key)
