"""What a program runs on, and which behaviours that may have."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

from tflint_ckpt.core.behaviours import KERAS, Behaviour, Product
from tflint_ckpt.core.events import Rejection
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.target import (
    ANY_KERAS,
    NEWEST_KERAS,
    OLDEST,
    Target,
    Version,
    before,
    keras_for,
    tensorflow_for,
)

LEGACY_KERAS = "TF_USE_LEGACY_KERAS"


def asks_for_legacy_keras(value: str | None) -> bool:
    """How TensorFlow reads the environment variable `LEGACY_KERAS`."""
    return value in ("1", "true", "True")


@dataclass(frozen=True)
class Environment:
    """Narrowing one range narrows the other to what is installed with it, if they overlap."""

    tensorflow: Target = Target()  # noqa: RUF009
    keras: Target = ANY_KERAS
    legacy_keras: bool = False
    """The project's image switches `tf.keras` to the package `tf_keras`."""
    refusals: tuple[tuple[Location, Rejection], ...] = ()
    """The saves that Keras 3 refuses, when nothing else keeps it out of the range."""

    def __str__(self) -> str:
        """Keras is named where TensorFlow's version does not tell which it is."""
        if self.keras[:2] == keras_for(self.tensorflow)[:2]:
            return f"TensorFlow {self.tensorflow}"
        if self.tensorflow[:2] == tensorflow_for(self.keras)[:2]:
            return f"Keras {self.keras}"
        return f"TensorFlow {self.tensorflow} with Keras {self.keras}"

    @property
    def newest(self) -> object:
        """Equal for environments whose newest releases are the same."""
        return self.tensorflow.high, self.keras.high

    @property
    def is_open(self) -> bool:
        """Whether a fresh install gets the newest Keras."""
        return self.keras.high == NEWEST_KERAS

    def may_have(self, behaviour: Behaviour) -> bool:
        """Whether the newest release in range has it."""
        return self._range(behaviour).high >= behaviour.since

    def must_have(self, behaviour: Behaviour) -> bool:
        """Whether every release in range has it."""
        return self._range(behaviour).low >= behaviour.since

    def having(self, behaviour: Behaviour, reason: str = "") -> "Environment":
        """Only the releases that have it, if there are any."""
        high = self._range(behaviour).high
        return self.within(behaviour.product, behaviour.since, high, reason)

    def having_all(self, behaviours: Iterable[Behaviour]) -> "Environment":
        return reduce(Environment.having, behaviours, self)

    def lacking(self, behaviour: Behaviour, reason: str = "") -> "Environment":
        """Only the releases that lack it, if there are any."""
        return self.within(behaviour.product, OLDEST, before(behaviour.since), reason)

    def within(self, product: Product, low: Version, high: Version, reason: str) -> "Environment":
        """Only these releases of a product, if the range has any."""
        old = self.keras if product is Product.KERAS else self.tensorflow
        new = old.narrow(low, high, reason or old.source)
        if new is old:
            return self
        if product is Product.KERAS:
            other = tensorflow_for(new)._replace(source=reason or self.tensorflow.source)
            return replace(self, keras=new, tensorflow=self.tensorflow.narrow(*other))
        other = keras_for(new)._replace(source=reason or self.keras.source)
        return replace(self, tensorflow=new, keras=self.keras.narrow(*other))

    def up_to(self, others: Iterable["Environment"]) -> "Environment":
        """Only the releases that are no newer than each of the others allows, if there are any."""
        env = self
        for other in others:
            env = env.within(Product.TENSORFLOW, OLDEST, other.tensorflow.high, "")
            env = env.within(Product.KERAS, OLDEST, other.keras.high, "")
        return env

    def is_no_newer_than(self, other: "Environment") -> bool:
        return self.tensorflow.high <= other.tensorflow.high and self.keras.high <= other.keras.high

    def overlaps(self, other: "Environment") -> bool:
        return self.tensorflow.overlaps(other.tensorflow) and self.keras.overlaps(other.keras)

    def _range(self, behaviour: Behaviour) -> Target:
        return self.keras if behaviour.product is KERAS else self.tensorflow


def paired(tensorflow: Target, keras: Target = ANY_KERAS) -> Environment:
    """The releases of each that go with the other. Two ranges that never do are both kept."""
    return Environment(
        tensorflow.narrow(*tensorflow_for(keras)), keras.narrow(*keras_for(tensorflow))
    )
