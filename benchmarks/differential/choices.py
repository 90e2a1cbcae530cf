"""Random decisions that can be replayed with exactly one of them changed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Decision(NamedTuple):
    kind: str
    place: str
    turn: int


@dataclass
class Choices:
    """Each decision is seeded by its own place, so changing one leaves the others as they were."""

    seed: str
    changed: Decision | None = None
    place: str = ""
    log: list[Decision] = field(default_factory=list)
    _turns: Counter[str] = field(default_factory=Counter)

    def within(self, part: int | str) -> "Choices":
        return Choices(self.seed, self.changed, f"{self.place}_{part}", self.log)

    def pick(self, kind: str, options: Sequence[T]) -> T:
        """Repeating an option makes it likelier."""
        decision = Decision(kind, self.place, self._turns[kind])
        self._turns[kind] += 1
        random = Random(f"{self.seed} {decision}")
        chosen = random.choice(options)
        if others := [option for option in options if option != chosen]:
            self.log.append(decision)
            if decision == self.changed:
                return random.choice(others)
        return chosen

    def settle(self, kind: str, options: Sequence[T]) -> T:
        """A decision that the twin always shares."""
        return Random(f"{self.seed} {kind} {self.place}").choice(options)

    def one_in(self, kind: str, odds: int) -> bool:
        return self.pick(kind, [True] + [False] * (odds - 1))

    def mutated(self) -> "Choices":
        """A replay of the decisions so far. The kind is drawn first, so rare kinds get a turn."""
        random = Random(self.seed)
        kind = random.choice(sorted({decision.kind for decision in self.log}))
        return Choices(self.seed, random.choice([d for d in self.log if d.kind == kind]))
