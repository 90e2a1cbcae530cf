"""Trying other settings against a log, which tells much less than a checkpoint does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.commands.why.candidates import Candidate
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Overrides, Setting
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.restore.causes.settings_search import Change, search
from tflint_ckpt.restore.matching.difference import compare

_MAX_RERUNS = 6
"""How many times a run is interpreted again to see whether a key goes away."""


@dataclass(frozen=True)
class SettingSearch:
    analysis: Analysis
    candidate: Candidate

    def settings(self, origins: Sequence[Origin]) -> list[Setting]:
        run = self.candidate.run
        found = (run.settings.get(origin) for origin in dict.fromkeys(origins))
        return [setting for setting in found if setting and setting.origin not in run.modes]

    def giving_shape(self, variable: Variable, shape: Shape) -> list[Change]:
        """Changes to the settings that were checked to give a variable this shape."""
        run = self.candidate.run

        def alone(overrides: Overrides) -> Inventory | None:
            again = self._inventory_with(overrides).by_key.get(variable.key)
            return Inventory((again,)) if again else None

        saved = Variable(variable.key, shape, variable.dtype)
        difference = compare(Inventory((replace(variable, certain=True),)), Inventory((saved,)))
        if not difference.reshaped or run not in self.analysis.runs:
            return []
        others = [other for other in self.analysis.runs if other is not run and other.saves]
        return search(difference, run, None, others, alone) or []

    def dropping_key(self, variable: Variable, settings: Sequence[Setting]) -> Change | None:
        """A change to one setting that was checked to build a model without this key."""
        if self.candidate.run not in self.analysis.runs:
            return None
        for change in islice(self._single_changes(settings), _MAX_RERUNS):
            inventory = self._inventory_with({change.setting.origin.name: change.value})
            is_model = any(each.is_model_state for each in inventory.variables)
            if is_model and not inventory.gaps and variable.key not in inventory.by_key:
                return change
        return None

    def _single_changes(self, settings: Sequence[Setting]) -> Iterator[Change]:
        for setting in settings:
            if setting.origin.source is Source.STORED or not setting.known:
                continue
            in_other_runs = (run.setting(setting.origin.name) for run in self.analysis.runs)
            changes = [Change(setting, t.value, t.public) for t in in_other_runs if t and t.known]
            changes += [Change(setting, value, value) for value in setting.alternatives]
            if isinstance(setting.value, bool):
                changes = [Change(setting, not setting.value, not setting.value)]
            yield from {repr(c.value): c for c in changes if c.value != setting.value}.values()

    def _inventory_with(self, overrides: Overrides) -> Inventory:
        run, restore, runs = self.candidate.run, self.candidate.restore, self.analysis.runs
        earlier = () if run.command.discovered else runs[: runs.index(run)]
        settings = {**run.overrides, **overrides}
        again = Runner(self.analysis.project, self.analysis.cache).run(
            run.command, settings, earlier
        )
        if restore is None:
            return Inventory(again.made, (*again.gaps, *filter(None, [again.stopped])))
        same = [each.inventory for each in again.restores if each.location == restore.location]
        return same[-1] if same else Inventory()
