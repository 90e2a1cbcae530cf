"""What a program's imports say about its Keras: which package `tf.keras` is, and how old.

TensorFlow reads `TF_USE_LEGACY_KERAS` twice. Its own import fixes what `import tensorflow.keras`
finds, and the attribute `tf.keras` is a lazy loader that looks again when it is first used.
"""

import re
from dataclasses import dataclass, field

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.environment import LEGACY_KERAS, asks_for_legacy_keras
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.stdlib.os_ import environ

ADDONS = "tensorflow_addons"
_LOADS_TENSORFLOW = ("tensorflow", "keras", "tf_keras")
_PRIVATE_KERAS = re.compile(r"tensorflow\.python\.keras(\.(models|layers)(\..*)?)?")
"""TensorFlow still carries an old copy of Keras 2."""
_NOT_IN_KERAS_3 = re.compile(
    r"keras\.(engine|(layers|models|backend|callbacks)\.|preprocessing\.text"
    r"|utils\.(\w+_utils)|wrappers\.scikit_learn).*"
)


@dataclass
class LegacyKeras:
    """Whether `tf.keras` is Keras 2, as each reader found it. None is a value that is not known."""

    seen: dict[str, bool | None] = field(default_factory=dict)
    at_import: list[bool | None] | None = None


class LazyKeras(External):
    """`tf.keras`, until an import of `tensorflow.keras` replaces it."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if not rt.paths.speculating:
            rt.state(LegacyKeras).seen.setdefault("loader", _is_asked_for(rt))
        return super().attribute(rt, name)


def has_lazy_keras(rt: Runtime) -> bool:
    return "import" not in rt.state(LegacyKeras).seen


def note_import(rt: Runtime, name: str, is_guarded: bool) -> None:
    if name.partition(".")[0] == ADDONS:
        rt.library.call(rt, f"{ADDONS}.register.register_keras_objects")
        if not is_guarded and not rt.paths.speculating and _is_asked_for(rt) is False:
            rt.rule_out(Behaviour.IS_KERAS_3, ADDONS)
    if name.partition(".")[0] not in _LOADS_TENSORFLOW or rt.paths.speculating:
        return
    state = rt.state(LegacyKeras)
    state.at_import = state.at_import or [_is_asked_for(rt)]
    if f"{name}.".startswith("tensorflow.keras."):
        state.seen.setdefault("import", state.at_import[0])
    elif is_guarded:
        return
    elif _PRIVATE_KERAS.fullmatch(name):
        state.seen["import"] = True
    elif _NOT_IN_KERAS_3.fullmatch(name):
        rt.rule_out(Behaviour.IS_KERAS_3, name)


def is_legacy_keras(rt: Runtime) -> bool:
    """Whether `tf.keras` is Keras 2 even beside Keras 3."""
    seen = set(rt.state(LegacyKeras).seen.values()) or {_is_asked_for(rt)}
    if (len(seen) > 1 or None in seen) and rt.env.may_have(Behaviour.IS_KERAS_3):
        rt.gap(f"it is not known whether `tf.keras` is Keras 2 here; see to {LEGACY_KERAS}")
    return True in seen or None in seen


def _is_asked_for(rt: Runtime) -> bool | None:
    variables = environ(rt)
    if assigned := variables.assigned.own(LEGACY_KERAS):
        text = assigned.text(rt)
        is_known = HOLE not in text and variables.assigned.has(LEGACY_KERAS)
        return asks_for_legacy_keras(text) if is_known else None
    given = variables.given(rt, LEGACY_KERAS)
    if given is None:
        return rt.env.legacy_keras
    return None if HOLE in given else asks_for_legacy_keras(given)
