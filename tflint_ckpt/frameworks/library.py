"""All that the interpreter is told of libraries, TensorFlow included."""

from collections.abc import Callable
from dataclasses import replace

from tflint_ckpt import libraries
from tflint_ckpt.core.guard import GuardedCall
from tflint_ckpt.frameworks import INDEX
from tflint_ckpt.frameworks.base import sealing
from tflint_ckpt.frameworks.base.imports import note_import
from tflint_ckpt.frameworks.base.other_libraries import LAYER_LIBRARIES, restore_by_name
from tflint_ckpt.frameworks.base.surface.recorded import RecordedSurface
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Essence, Kwargs, Unknown, Value

_OF_KERAS_MODELS = ("compile", "fit", "fit_generator", "load_weights", "save", "save_weights")


def _keras_method(rt: Runtime, receiver: Unknown, name: str) -> Value | None:
    """A method of a Keras model that another library has made."""
    library = receiver.library or ""
    if name not in _OF_KERAS_MODELS or not (receiver.identity and receiver.made_by):
        return None
    if library in LAYER_LIBRARIES or not sealing.may_hold_layers(library):
        return None
    # It is imported late, so that a project without a framework does not wait for it.
    from tflint_ckpt.frameworks.keras.foreign_models import method_of

    return method_of(rt, receiver, name)


def _configuration(rt: Runtime) -> Essence:
    # It is imported late, so that a project without a framework does not wait for it.
    from tflint_ckpt.frameworks.keras.policies import global_settings

    return global_settings(rt)


def _compute(
    rt: Runtime, function: Value, args: Args, kwargs: Kwargs, run: Callable[[], Value]
) -> Value:
    from tflint_ckpt.frameworks.keras import repeated_calls

    return repeated_calls.call(rt, function, args, kwargs, run)


def _run_guard(rt: Runtime, callee: Value, guard: GuardedCall) -> GuardedCall:
    from tflint_ckpt.frameworks.guards.building import run_guard

    return run_guard(rt, callee, guard)


LIBRARY = replace(
    libraries.LIBRARY,
    index=libraries.INDEX | INDEX,
    frameworks=("tensorflow", "keras", "tf_keras", "tf_slim"),
    guess_call=restore_by_name,
    guess_method=_keras_method,
    note_import=note_import,
    identity=sealing.identity,
    surroundings=sealing.surroundings,
    configuration=_configuration,
    current_graph=sealing.current_graph,
    compute=_compute,
    run_guard=_run_guard,
    may_hold_layers=sealing.may_hold_layers,
    surface=RecordedSurface(),
)
