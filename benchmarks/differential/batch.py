"""One measurement: generate, run both ways, and count."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.differential.compare import Disagreement, Kind, compare, predict
from benchmarks.differential.oracle import Oracle, OracleError, Truth
from benchmarks.differential.program import Program
from benchmarks.differential.styles import programs
from tflint_ckpt.core.inventory import Inventory

MOST_INVALID_IN_A_ROW = 20
_POSITION = re.compile(r"(^|/)(layers|_operations)/|layer_with_weights-")


@dataclass(frozen=True)
class Trial:
    number: int
    program: Program
    truth: Truth
    disagreements: list[Disagreement]
    is_verified: bool = False

    def keep(self, folder: Path) -> None:
        self.program.write(folder)
        lines = "".join(f"{kind.value}: {detail}\n" for kind, detail in self.disagreements)
        (folder / "disagreements.txt").write_text(lines, encoding="utf-8")


def trials(
    tensorflow: Oracle, seed: int, count: int, *, with_unknowns: bool = False
) -> Iterator[Trial]:
    """`count` valid programs, and the invalid ones that were drawn on the way."""
    invalid_in_a_row = 0
    drawn = programs(seed, tensorflow.version, with_unknowns=with_unknowns)
    for number, program in enumerate(drawn):
        if count == 0:
            return
        truth = tensorflow.truth(program)
        invalid_in_a_row = invalid_in_a_row + 1 if truth.invalid else 0
        if invalid_in_a_row == MOST_INVALID_IN_A_ROW:
            raise OracleError(f"TensorFlow {tensorflow.release} runs no program: {truth.invalid}")
        count -= not truth.invalid
        yield (
            Trial(number, program, truth, []) if truth.invalid else _judged(number, program, truth)
        )


def _judged(number: int, program: Program, truth: Truth) -> Trial:
    prediction = predict(program)
    found = compare(prediction, truth)
    if program.has_unknowns:
        kept = (each for each in found if not _is_excused(each.kind, program))
        found = [_unless_moved(each, prediction.saved) for each in kept]
    return Trial(number, program, truth, found, prediction.is_verified)


def _is_excused(kind: Kind, program: Program) -> bool:
    """Unknown parts hide shapes, and prove nothing where they differ."""
    is_undecided = kind is Kind.MISS or (kind is Kind.UNVERIFIED and not program.is_equal)
    return kind is Kind.UNKNOWN_SHAPE or is_undecided


def _unless_moved(found: Disagreement, ours: Inventory) -> Disagreement:
    """An automatic number or a position is not settled where an unknown part may precede it."""
    variable = ours.by_key.get(found.detail.partition(" ")[0])
    is_open = ours.gaps or not all(each.certain for each in ours.variables)
    is_numbered = variable and (variable.auto_names or _POSITION.search(variable.key))
    is_moved = found.kind.is_wrong and is_open and is_numbered
    return found._replace(kind=Kind.MOVED_KEY) if is_moved else found


@dataclass
class Figures:
    programs: int = 0
    invalid: int = 0
    failed: int = 0
    silent: int = 0
    keys: int = 0
    equal: int = 0
    """The pairs with equal unknown parts, which restored rightly."""
    equal_verified: int = 0
    kinds: Counter[Kind] = field(default_factory=Counter)

    def add(self, trial: Trial) -> None:
        self.invalid += bool(trial.truth.invalid)
        self.programs += not trial.truth.invalid
        self.failed += bool(trial.truth.failure)
        self.silent += trial.truth.silent
        self.keys += len(trial.truth.saved)
        if trial.program.is_equal and not (trial.truth.invalid or trial.truth.failure):
            self.equal += 1
            self.equal_verified += trial.is_verified
        self.kinds.update(kind for kind, _ in trial.disagreements)

    @property
    def known_share(self) -> float:
        return 1 - self.kinds[Kind.UNKNOWN_SHAPE] / self.keys

    @property
    def meets_target(self) -> bool:
        return self.known_share >= 0.98 and not any(kind.is_wrong for kind in self.kinds)

    def __str__(self) -> str:
        rows: dict[str, object] = {
            "programs": self.programs,
            "invalid programs, replaced": self.invalid,
            "restores that raised": self.failed - self.silent,
            "restores that went wrong in silence": self.silent,
            "saved keys": self.keys,
            **{kind.value: self.kinds[kind] for kind in Kind},
        }
        if self.equal:
            rows["equal pairs verified"] = f"{self.equal_verified} of {self.equal}"
        else:
            rows["shapes fully known"] = f"{self.known_share:.2%}"
        return "\n".join(f"{label:<44}{value:>8}" for label, value in rows.items())
