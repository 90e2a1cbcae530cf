"""What a program runs on, and which behaviours that may have."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tflint_ckpt.core.behaviours import Behaviour, Product
from tflint_ckpt.core.target import NEWEST, OLDEST, Target, before

LEGACY_KERAS = "TF_USE_LEGACY_KERAS"


def asks_for_legacy_keras(value: str | None) -> bool:
    """How TensorFlow reads the environment variable `LEGACY_KERAS`."""
    return value in ("1", "true", "True")


@dataclass(frozen=True)
class Environment:
    tensorflow: Target
    legacy_keras: bool = False
    """The program starts with `tf.keras` switched to the package `tf_keras`."""
    python: Callable[[], int | None] = lambda: 3
    """The major version, or None when it may be either. Finding it out reads other files."""

    @property
    def keras(self) -> Target:
        """Keras is taken to be the one that TensorFlow installs."""
        return self.tensorflow

    @property
    def newest(self) -> object:
        """Equal for environments whose newest releases are the same."""
        return self.tensorflow.high, self.keras.high

    def may_have(self, behaviour: Behaviour) -> bool:
        """Whether the newest release in range has it."""
        return self._range(behaviour).high >= behaviour.since

    def must_have(self, behaviour: Behaviour) -> bool:
        """Whether every release in range has it."""
        return self._range(behaviour).low >= behaviour.since

    def having(self, behaviour: Behaviour, reason: str) -> "Environment":
        """Only the releases that have it, if there are any."""
        return replace(self, tensorflow=self.tensorflow.narrow(behaviour.since, NEWEST, reason))

    def lacking(self, behaviour: Behaviour, reason: str) -> "Environment":
        """Only the releases that lack it, if there are any."""
        last = before(behaviour.since)
        return replace(self, tensorflow=self.tensorflow.narrow(OLDEST, last, reason))

    def _range(self, behaviour: Behaviour) -> Target:
        return self.keras if behaviour.product is Product.KERAS else self.tensorflow
