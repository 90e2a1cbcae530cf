"""The TensorFlow versions that a project may run on."""

from typing import NamedTuple

Version = tuple[int, int]

OLDEST: Version = (1, 0)
NEWEST: Version = (2, 99)


def before(version: Version) -> Version:
    return (1, 15) if version == (2, 0) else (version[0], version[1] - 1)


class Target(NamedTuple):
    """An inclusive range of versions. An error holds throughout it."""

    low: Version = OLDEST
    high: Version = NEWEST
    source: str = "no requirement found"

    def overlaps(self, other: "Target") -> bool:
        return self.low <= other.high and other.low <= self.high

    def narrow(self, low: Version, high: Version, source: str) -> "Target":
        """The part of this range within the given one, or itself when they do not overlap."""
        bounds = max(self.low, low), min(self.high, high)
        if bounds[0] > bounds[1] or bounds == (self.low, self.high):
            return self
        is_alone = (self.low, self.high) == (OLDEST, NEWEST) or source == self.source
        return Target(*bounds, source if is_alone else f"{self.source}, {source}")

    def __str__(self) -> str:
        low, high = (f"{major}.{minor}" for major, minor in (self.low, self.high))
        if self.high == NEWEST:
            return "any version" if self.low == OLDEST else f"{low} or later"
        return low if low == high else f"{low} to {high}"
