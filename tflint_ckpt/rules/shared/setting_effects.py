"""What depends on each setting, and how much that matters."""

from collections import defaultdict
from dataclasses import dataclass, field

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Related, Severity
from tflint_ckpt.core.events import Purpose
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.rules.shared.dependencies import Aspect, Dependency, dependencies
from tflint_ckpt.rules.shared.saved_variables import never_checkpointed
from tflint_ckpt.rules.shared.stored_settings import read_back


@dataclass
class SettingEffects:
    """What depends on one setting, however many scripts define it."""

    origins: dict[Origin, None] = field(default_factory=dict)
    found: list[Dependency] = field(default_factory=list)

    @property
    def origin(self) -> Origin:
        return min(self.origins, key=lambda origin: (origin.location, origin.name.count("*")))

    @property
    def subject(self) -> str:
        source, name, _ = self.origin
        if "*" not in name and name != ".":
            return f"the {source.value} {name}"
        one = f"{'an' if source is Source.ENVIRONMENT else 'a'} {source.value}"
        return f"{one} that matches {name}" if any(map(str.isalnum, name)) else one

    @property
    def word(self) -> str:
        """Empty for a data file, whose path differs from one command to the next."""
        return "" if self.origin.source is Source.DATA else self.origin.word

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(each.variable.key for each in self.found))

    def related(self, message: str) -> list[Related]:
        others = sorted({o.location for o in self.origins} - {self.origin.location})
        again = (Related(location, "also defined here") for location in others)
        return [Related(self.found[0].location, message), *again]

    def severity(self, analysis: Analysis) -> Severity:
        """An entry of a committed file that both sides read changes only with a commit."""
        path = self.origin.location.path
        committed = self.origin.source is Source.CONFIG and not path.endswith((".py", ".ipynb"))
        readers = [each.run for each in self.found if path in each.run.inputs]
        both = any(run.saves for run in readers) and any(run.restores for run in readers)
        shared = committed and both and len(self.origins) == 1 and path in analysis.paths
        runs = {each.run for each in self.found}
        harmless = shared or never_checkpointed(runs) or self._names_checkpoint(runs)
        return Severity.INFO if harmless else Severity.WARNING

    def _names_checkpoint(self, runs: set[Run]) -> bool:
        """Whether both sides spell the value into the path, so that another reads another file."""
        saves = [save for run in runs for save in run.saves]
        restores = [r for run in runs for r in run.restores if r.purpose is Purpose.LOAD]
        values = {
            str(setting.value)
            for run in runs
            for setting in filter(None, map(run.settings.get, self.origins))
        }
        # A folder that holds both the data and the checkpoints says nothing about the data.
        if not values or any("/" in value for value in values):
            return False
        return bool(saves and restores) and all(
            not transfer.path_origins.isdisjoint(self.origins) for transfer in (*saves, *restores)
        )


def _saving_whole_models(analysis: Analysis) -> set[Run]:
    """The runs that save whole Keras models, which every reader builds from the file's config."""
    if any(restore.config is None for run in analysis.runs for restore in run.restores):
        return set()
    savers = (run for run in analysis.all_runs if run.saves)
    return {run for run in savers if all(save.config is not None for save in run.saves)}


def by_setting(analysis: Analysis, *aspects: Aspect) -> dict[object, SettingEffects]:
    described = _saving_whole_models(analysis)
    everything = [each for each in dependencies(analysis) if each.run not in described]
    safe = read_back(analysis.runs, ((each.run, each.origins) for each in everything))
    # One `open` call reads another path under each command, and is still one hazard.
    opened_at: dict[str, Location] = {}
    for origin in sorted({o for each in everything for o in each.origins}):
        if origin.source is Source.DATA:
            opened_at.setdefault(origin.word, origin.location)
    grouped: dict[object, SettingEffects] = defaultdict(SettingEffects)
    for dependency in everything:
        for origin in dependency.settings if dependency.aspect in aspects else ():
            if origin.word not in safe:
                effects = grouped[opened_at.get(origin.word, origin.word)]
                effects.origins[origin] = None
                effects.found.append(dependency)
    return dict(grouped)
