"""Searching for the settings under which a restore would fit.

Where settings are involved, the restoring run is interpreted again under other values, at most 24
times: the saving run's, documented ones, `choices`, literals that the code compares with, flipped
booleans, and integers solved from the checkpoint's dimensions. The help names a value only after
everything was seen to fit under it, and quotes it for a POSIX shell. Where nothing fits, it names
the settings.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Overrides, Run, Setting, as_text
from tflint_ckpt.core.shape import Dim, shape_origins, sizes_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.restore.matching.difference import Difference, compare
from tflint_ckpt.restore.matching.sameness import Relation

Reinterpret = Callable[[Overrides], Inventory | None]
"""What the restore asks for under other settings; None when it is then not reached."""

BUDGET = 24
"""How many times one search may interpret the run again."""


@dataclass(frozen=True)
class Change:
    setting: Setting
    value: object = field(repr=False)
    public: object
    """The value as a report may have it."""
    model: Run | None = None
    """The run that uses this value."""

    @property
    def is_withheld(self) -> bool:
        """Whether a command with its public value would give another."""
        text = as_text(self.public)
        return HOLE in text or text.count("*") > as_text(self.value).count("*")


def involved(difference: Difference, run: Run) -> list[Setting]:
    """The settings that the failing variables depend on, those behind their shapes first."""
    origins: list[Origin] = []
    for wanted, saved in difference.reshaped:
        dims = zip(wanted.shape or (), saved.shape or (), strict=False)
        origins += sorted(
            o for ours, theirs in dims if ours.size != theirs.size for o in ours.origins
        )
    for variable in difference.failing:
        origins += sorted(variable.name_origins | variable.control_origins)
        origins += sorted(shape_origins(variable.shape)) if variable in difference.missing else []
    modes = run.modes
    found = (run.settings.get(origin) for origin in dict.fromkeys(origins) if origin not in modes)
    return [setting for setting in found if setting and setting.origin.source is not Source.STORED]


def is_shared(setting: Setting, saving_run: Run | None) -> bool:
    """Whether the saving run has the same value, so that the two cannot differ through it."""
    twin = saving_run and saving_run.settings.get(setting.origin)
    return bool(twin and twin.known and setting.known and twin.value == setting.value)


def _only_builds_less(before: Difference, after: Difference) -> bool:
    """Whether a change fits by dropping variables whose values the checkpoint does hold."""
    spare = [v for v in after.unused if v.is_model_state]
    if not {v.key for v in spare} <= {v.key for v in before.unused}:
        return True
    missing = Counter(sizes_of(v.shape) for v in before.missing if v.is_model_state)
    return bool(spare) and missing == Counter(sizes_of(v.shape) for v in spare)


def search(
    difference: Difference,
    run: Run,
    saving_run: Run | None,
    others: Sequence[Run],
    reinterpret: Reinterpret,
) -> list[Change] | None:
    """Changes to the settings that were checked to make everything fit."""
    tried: dict[str, Difference | None] = {}

    def outcome(changes: Mapping[str, Change]) -> Difference | None:
        overrides = {name: change.value for name, change in sorted(changes.items())}
        if repr(overrides) not in tried and len(tried) < BUDGET:
            saved, loader, wanted = difference.saved, difference.loader, reinterpret(overrides)
            tried[repr(overrides)] = (
                compare(wanted, saved, loader, Relation.RUNS) if wanted else None
            )
        return tried.get(repr(overrides))

    def fits(result: Difference | None) -> bool:
        if result is None or result.fails or result.surplus or not result.matched:
            return False
        doubts = len(result.unsure) + len(result.unmeasured)
        return doubts <= len(difference.unsure) + len(difference.unmeasured) + _slack(difference)

    def named(change: Change, changes: Mapping[str, Change]) -> Change:
        """A withheld text is shown after all if other text in its place gives other variables."""
        text = change.value
        if change.public != HOLE or not isinstance(text, str) or "=" in text or ":" in text:
            return change
        overrides = {name: each.value for name, each in changes.items()}
        # A test of a token's prefix or length holds for this too.
        other_text = text[: len(text) // 2].ljust(len(text), "1")
        wanted = reinterpret(overrides | {change.setting.origin.name: other_text})
        if not wanted or wanted.gaps or fits(compare(wanted, difference.saved, difference.loader)):
            return change
        return replace(change, public=text)

    for other in others:
        # Another run's values often work only together. Those that play no part are dropped again.
        changes = {c.setting.origin.name: c for c in _borrowed(difference, run, other)}
        if changes and fits(outcome(changes)):
            likely = {setting.origin.name for setting in involved(difference, run)}
            few = {name: change for name, change in changes.items() if name in likely}
            changes = few if few and fits(outcome(few)) else changes
            for name in list(changes):
                rest = {key: change for key, change in changes.items() if key != name}
                changes = rest if rest and fits(outcome(rest)) else changes
            return [named(change, changes) for change in changes.values()]

    chosen: dict[str, Change] = {}
    best = difference
    while len(tried) < BUDGET:
        for change in _candidates(best, run, others, chosen):
            if is_shared(change.setting, saving_run):
                continue
            attempt = chosen | {change.setting.origin.name: change}
            result = outcome(attempt)
            is_guess = result and change.model is None and fits(result)
            if result and is_guess and _only_builds_less(difference, result):
                continue
            if fits(result):
                return [named(each, attempt) for each in attempt.values()]
            if result is not None and _distance(result) < _distance(best):
                chosen, best = attempt, result
                break
        else:
            break
    return None


def wrong_dims(difference: Difference) -> list[tuple[Dim, Dim]]:
    """Each dimension that differs, as it is wanted and as it was saved."""
    shapes = (zip(a.shape or (), b.shape or (), strict=False) for a, b in difference.reshaped)
    return [(ours, theirs) for dims in shapes for ours, theirs in dims if ours.size != theirs.size]


def _slack(difference: Difference) -> int:
    """A shape that was wrong in one dimension may still be unknown in another."""
    return sum(any(d.size is None for d in pair.wanted.shape or ()) for pair in difference.reshaped)


def _distance(difference: Difference) -> tuple[int, int]:
    wrong = len(wrong_dims(difference))
    return len(difference.missing) + len(difference.unsure) + wrong, -len(difference.matched)


def _borrowed(difference: Difference, run: Run, other: Run) -> Iterator[Change]:
    """The values that another run has for this run's settings."""
    shaping = {o for pair in difference.reshaped for o in shape_origins(pair.saved.shape)}
    theirs = sorted(other.settings.values(), key=lambda setting: setting.origin in shaping)
    by_word = {setting.origin.word: setting for setting in theirs if setting.known}
    by_name = {setting.origin.name: setting for setting in theirs if setting.known}
    modes = run.modes
    for origin, setting in run.settings.items():
        twin = by_word.get(origin.word)
        if not (twin and twin.origin in shaping):
            twin = by_name.get(origin.name, twin)
        if twin and twin.value != setting.value and origin not in modes:
            yield Change(setting, twin.value, _as_typed(twin), other)


def _as_typed(setting: Setting) -> object:
    """Its public value; as one word where a parser made a list or a dict of one, as of `8,8`."""
    words = [word for typed in setting.typed for word in typed.values]
    is_parsed = len(words) == 1 and isinstance(setting.value, list | tuple | dict)
    return words[0] if is_parsed and setting.public == setting.value else setting.public


def _candidates(
    difference: Difference, run: Run, others: Sequence[Run], chosen: Mapping[str, Change]
) -> Iterator[Change]:
    suspects = involved(difference, run)
    for other in others:
        yield from (c for c in _borrowed(difference, run, other) if c.setting in suspects)
    for setting in suspects:
        current = chosen.get(setting.origin.name, setting).value
        is_public = current == chosen.get(setting.origin.name, setting).public
        for value in _solved(difference, setting, current):
            yield Change(setting, value, value if is_public else HOLE)
    # What a switch turns off leaves no trace on the variables that remain.
    deciding = {origin for d in run.decisions if any(d.arms) for origin in d.origins} - run.modes
    for setting in (*suspects, *filter(None, map(run.settings.get, sorted(deciding)))):
        current = chosen.get(setting.origin.name, setting).value
        values: Sequence[object] = [not current] if type(current) is bool else setting.alternatives
        if type(current) is int and not setting.alternatives and setting.origin in deciding:
            values = [current + step for step in (-1, 1, -2, 2) if current + step >= 0]
        yield from (Change(setting, value, value) for value in values if value != current)


def _solved(difference: Difference, setting: Setting, current: object) -> Iterator[object]:
    """Values that would give the checkpoint's dimensions, were those simple functions of it."""
    sizes = {(a.size, b.size) for a, b in wrong_dims(difference) if setting.origin in a.origins}
    for ours, theirs in sorted((a, b) for a, b in sizes if a and b)[:2]:
        if type(current) is int:
            scaled = current * theirs / ours
            guesses = (scaled, current + theirs - ours, current * math.sqrt(theirs / ours))
            yield from (int(g) for g in dict.fromkeys(guesses) if g > 0 and g == int(g))
        elif isinstance(current, list) and ours in current:
            yield [theirs if item == ours else item for item in current]
        elif isinstance(current, str) and str(ours) in current.split(","):
            yield ",".join(str(theirs) if x == str(ours) else x for x in current.split(","))
