"""What depends on each setting, and how much that matters."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Severity
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.wording import some
from tflint_ckpt.rules.shared.dependencies import Aspect, Dependency, dependencies
from tflint_ckpt.rules.shared.joining import model_of
from tflint_ckpt.rules.shared.setting_risks import risk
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

    def diagnostic(self, analysis: Analysis, rule: Rule, effect: str, there: str) -> Diagnostic:
        """`effect` is followed by the keys, and `there` is said of the place where it acts."""
        others = sorted({o.location for o in self.origins} - {self.origin.location})
        again = (Related(location, "also defined here") for location in others)
        name = self.origin.name if self.word and "*" not in self.word else self.subject
        why = risk(analysis, self.origins, self.found)
        return rule.diagnostic(
            self.origin.location,
            f"{self.subject} {effect} {some(self.keys, 2)}",
            severity=Severity.WARNING if why else Severity.INFO,
            help="store the value beside the checkpoint, and read it back before restoring",
            keys=self.keys,
            details=[f"{name} may differ: {why}"] if why else [],
            related=[Related(self.found[0].location, there), *again],
            subject=self.word,
            group=model_of(analysis, {d.run for d in self.found}, (d.variable for d in self.found)),
            name=name,
        )


def listed(settings: Sequence[Diagnostic]) -> str:
    return some((setting.name for setting in settings), len(settings))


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
