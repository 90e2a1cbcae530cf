"""The versions of TensorFlow or Keras that a project may run on, and which go together."""

from collections.abc import Sequence
from typing import NamedTuple

Version = tuple[int, int]

OLDEST: Version = (1, 0)
NEWEST: Version = (2, 99)
NEWEST_KERAS: Version = (3, 99)

IN_STEP_SINCE: Version = (2, 6)
"""From here to 2.15, TensorFlow requires the Keras of its own number."""
_FIRST_WITH_KERAS_3: Version = (2, 16)
_OLDEST_KERAS: dict[Version, Version] = {
    OLDEST: OLDEST,
    (2, 0): (2, 3),
    (2, 2): (2, 4),
    **{(2, minor): (2, minor) for minor in range(IN_STEP_SINCE[1], _FIRST_WITH_KERAS_3[1])},
    _FIRST_WITH_KERAS_3: (3, 0),
    (2, 17): (3, 2),
    (2, 18): (3, 5),
    (2, 20): (3, 10),
    (2, 21): (3, 12),
}
"""The oldest Keras that TensorFlow takes, from each of these releases on."""


def before(version: Version) -> Version:
    major, minor = version
    return (major, minor - 1) if minor else (major - 1, 15)


class Target(NamedTuple):
    """An inclusive range of versions. An error holds throughout it."""

    low: Version = OLDEST
    high: Version = NEWEST
    source: str = "no requirement found"

    @property
    def is_open(self) -> bool:
        return self.high in (NEWEST, NEWEST_KERAS)

    def overlaps(self, other: "Target") -> bool:
        return self.low <= other.high and other.low <= self.high

    def narrow(self, low: Version, high: Version, source: str) -> "Target":
        """The part of this range within the given one, or itself when they do not overlap."""
        bounds = max(self.low, low), min(self.high, high)
        if bounds[0] > bounds[1] or bounds == (self.low, self.high):
            return self
        is_alone = (self.low == OLDEST and self.is_open) or source == self.source
        return Target(*bounds, source if is_alone else f"{self.source}, {source}")

    def __str__(self) -> str:
        low, high = (f"{major}.{minor}" for major, minor in (self.low, self.high))
        if self.is_open:
            return "any version" if self.low == OLDEST else f"{low} or later"
        return low if low == high else f"{low} to {high}"


ANY_KERAS = Target(high=NEWEST_KERAS)


def covering(targets: Sequence[Target]) -> Target:
    return Target(
        min(target.low for target in targets),
        max(target.high for target in targets),
        ", ".join(dict.fromkeys(target.source for target in targets)),
    )


def keras_for(tensorflow: Target) -> Target:
    """The releases of Keras that these of TensorFlow are installed with."""
    low = max(keras for since, keras in _OLDEST_KERAS.items() if since <= tensorflow.low)
    if tensorflow.high >= _FIRST_WITH_KERAS_3:
        return Target(low, NEWEST_KERAS, tensorflow.source)
    following = min(keras for since, keras in _OLDEST_KERAS.items() if since > tensorflow.high)
    return Target(low, max(before(following), (2, 3)), tensorflow.source)


def tensorflow_for(keras: Target) -> Target:
    """The releases of TensorFlow that these of Keras are installed with."""
    low = max(since for since, oldest in _OLDEST_KERAS.items() if oldest <= keras.low)
    following = [since for since, oldest in _OLDEST_KERAS.items() if oldest > keras.high]
    return Target(
        # Keras 2.3 also runs on TensorFlow 1, and no TensorFlow sets Keras 3 an upper limit.
        OLDEST if keras.low <= (2, 3) else min(low, _FIRST_WITH_KERAS_3),
        before(min(following)) if following else NEWEST,
        keras.source,
    )
