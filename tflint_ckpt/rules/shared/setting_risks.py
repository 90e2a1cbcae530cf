"""How a restoring run could come by another value of a setting than the saving run had."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.events import Purpose, Restore
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Run, Setting
from tflint_ckpt.rules.shared.dependencies import Dependency, dependencies

_TYPED = (Source.FLAG, Source.ENVIRONMENT)


@dataclass
class _Side:
    """One run's use of a setting."""

    run: Run
    origins: set[Origin] = field(default_factory=set)
    places: set[Location | None] = field(default_factory=set)
    """Where the variables are made that depend on it."""

    @cached_property
    def settings(self) -> list[Setting]:
        return list(filter(None, map(self.run.settings.get, sorted(self.origins))))

    @cached_property
    def is_passed(self) -> bool:
        return any(setting.given for setting in self.settings)

    @cached_property
    def definitions(self) -> set[object]:
        return set(map(_definition, self.origins))


_Sources = Sequence[tuple[_Side, list[_Side]]]
"""Each side that restores, with the sides whose saves it may read."""


def risk(analysis: Analysis, origins: Collection[Origin], found: Sequence[Dependency]) -> str:
    """In a clause. Empty where nothing in the project lets the two sides differ."""
    sides = {each.run: _Side(each.run) for each in found if each.run in analysis.runs}
    for each in found:
        if side := sides.get(each.run):
            side.origins |= each.origins.intersection(origins)
            side.places.add(each.variable.location)
    if _names_checkpoint(sides.values(), origins):
        return ""
    savers = [side for side in sides.values() if side.run.saves]
    readers = [side for side in sides.values() if any(map(_fills_own_model, side.run.restores))]
    paired = {(v.saving_run.key, v.run.key) for v in analysis.verdicts if v.saving_run}

    def savers_for(reader: _Side) -> list[_Side]:
        # Training that is only resumed is started with the same command again.
        places = set() if reader.run.saves else reader.places
        return [
            saver
            for saver in savers
            if not places.isdisjoint(saver.places) or (saver.run.key, reader.run.key) in paired
        ]

    sources = [(reader, savers_for(reader)) for reader in readers]
    risks = chain(
        _defined_apart(sources),
        _passed_unevenly(sources),
        _unknown_to_reader(analysis, sides.values(), {each.variable.key for each in found}),
    )
    return next(risks, "")


def _fills_own_model(restore: Restore) -> bool:
    """As opposed to one that the file describes."""
    return restore.config is None and not restore.imported


def _script(run: Run) -> str:
    return run.command.script


def _definition(origin: Origin) -> object:
    """Equal for two origins that have one default, or one file, behind them."""
    if origin.source is Source.DATA:
        return origin.name
    return origin.location if origin.source in _TYPED else origin.location.path


def _defined_apart(sources: _Sources) -> Iterator[str]:
    for reader, savers in sources:
        others = [saver for saver in savers if saver is not reader]
        # A reader that can share one saver's definition is presumably meant for that saver.
        if others and all(reader.definitions.isdisjoint(each.definitions) for each in others):
            yield f"{_script(others[0].run)} and {_script(reader.run)} each have their own"


def _passed_unevenly(sources: _Sources) -> Iterator[str]:
    for reader, savers in sources:
        if savers and not reader.run.saves and not any(_agree(each, reader) for each in savers):
            yield f"`{savers[0].run.label}` and `{reader.run.label}` do not pass it alike"


def _agree(a: _Side, b: _Side) -> bool:
    if a.is_passed != b.is_passed:
        return False
    settings = product(a.settings, b.settings) if a.is_passed else ()
    return all(x.value == y.value for x, y in settings if x.known and y.known)


def _unknown_to_reader(
    analysis: Analysis, sides: Collection[_Side], keys: set[str]
) -> Iterator[str]:
    """The reader asks for these variables, and has a constant or another file for the setting."""
    using = {side.run.key: side for side in sides}
    for verdict in analysis.verdicts:
        saver = using.get(verdict.saving_run.key) if verdict.saving_run else None
        if saver is None or verdict.run.key in using or not _fills_own_model(verdict.restore):
            continue
        wanted = keys.intersection(verdict.restore.inventory.by_key)
        # Behind a gap, the reader may get the value in a way that is not seen.
        is_fixed = verdict.status is not Status.UNVERIFIED
        if any(origin.source in _TYPED for origin in saver.origins):
            may_differ = bool(wanted) and is_fixed
        else:
            theirs = {
                _definition(origin)
                for each in dependencies(analysis)
                if each.run is verdict.run and each.variable.key in wanted
                for origin in each.settings
                if origin.source not in _TYPED
            }
            may_differ = bool(theirs) and saver.definitions.isdisjoint(theirs)
        if may_differ:
            yield f"{_script(saver.run)} reads it, and {_script(verdict.run)} does not"


def _names_checkpoint(sides: Collection[_Side], origins: Collection[Origin]) -> bool:
    """Whether both sides spell the value into the path, so that another reads another file."""
    saves = [save for side in sides for save in side.run.saves]
    restores = [r for side in sides for r in side.run.restores if r.purpose is Purpose.LOAD]
    values = {str(setting.value) for side in sides for setting in side.settings}
    # A folder that holds both the data and the checkpoints says nothing about the data.
    if not values or any("/" in value for value in values):
        return False
    return bool(saves and restores) and all(
        not transfer.path_origins.isdisjoint(origins) for transfer in (*saves, *restores)
    )
