"""Which recorded releases a call may go to."""

from collections.abc import Mapping
from dataclasses import dataclass

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.frameworks.base.surface.table import Release
from tflint_ckpt.interpreter.runtime import Runtime


@dataclass
class Roots:
    """Which of TensorFlow's roots the program has used. Their functions differ in TensorFlow 2."""

    used: frozenset[str] = frozenset()
    """`tf`, `compat.v1`, or both."""

    def note(self, root: str) -> None:
        """A needless write would keep the running call from being repeated."""
        if root not in self.used:
            self.used |= {root}


def releases_of(rt: Runtime, name: str, facts: Mapping[Release, object]) -> tuple[Release, ...]:
    """Two releases of one generation are told apart only if the `facts` about them differ."""

    def either(older: Release, newer: Release, change: Behaviour) -> tuple[Release]:
        return (newer if facts.get(older) == facts.get(newer) or rt.has(change) else older,)

    if name.startswith("tf.") and not name.startswith("tf.keras."):
        return _tensorflow(rt)
    if not name.startswith("tf_keras.") and rt.has(Behaviour.IS_KERAS_3):
        return either(Release.KERAS_3_0, Release.NEWEST, Behaviour.HIDES_ITERATIONS)
    if name.startswith("keras.") and not rt.has(Behaviour.KERAS_IS_TF_KERAS):
        return Release.KERAS_2_2, Release.KERAS_2_3
    return either(Release.TF_1, Release.TF_2, Behaviour.CONVOLUTIONS_HAVE_GROUPS)


def _tensorflow(rt: Runtime) -> tuple[Release, ...]:
    used = rt.state(Roots).used
    if used == {"compat.v1"} or not rt.has(Behaviour.DROPS_V1_API):
        return (Release.TF_1,)
    return (Release.TF_1, Release.TF_2) if "compat.v1" in used else (Release.TF_2,)
