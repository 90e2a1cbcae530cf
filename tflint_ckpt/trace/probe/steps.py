"""Counting the training steps of a program that has no session."""

import importlib
import weakref

from .patching import around

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .recorder import Recorder

    Hook = Callable[..., Any]

_KERAS_2_OPTIMIZERS = (
    ("optimizers.optimizer", "Optimizer"),
    ("optimizers.legacy.optimizer_v2", "OptimizerV2"),
    ("optimizers.optimizer_experimental.optimizer", "Optimizer"),
    ("optimizers.optimizer_v2.optimizer_v2", "OptimizerV2"),
    ("optimizer_v2.optimizer_v2", "OptimizerV2"),
)
_OPTIMIZERS = [
    ("tensorflow.python.training.optimizer", "Optimizer"),
    ("keras.src.optimizers.base_optimizer", "BaseOptimizer"),
] + [
    (package + "." + module, name)
    for package in ("keras", "keras.src", "tf_keras.src", "tensorflow.python.keras")
    for module, name in _KERAS_2_OPTIMIZERS
]
FUNCTIONS = (
    "tensorflow.python.eager.polymorphic_function.polymorphic_function",
    "tensorflow.python.eager.def_function",
)


def install(recorder):
    # type: (Recorder) -> None
    counter = _Counter(recorder)

    def watch(module_name, class_name, patch):
        # type: (str, str, Callable[[Any], None]) -> None
        def imported(module):
            # type: (Any) -> None
            cls = vars(module).get(class_name)
            if getattr(cls, "__module__", None) == module.__name__:
                patch(cls)

        recorder.on_import(module_name, imported)

    for module_name, class_name in _OPTIMIZERS:
        watch(module_name, class_name, counter.patch_optimizer)
    for module_name in FUNCTIONS:
        watch(module_name, "Function", counter.patch_function)
    watch("tensorflow.python.eager.backprop", "GradientTape", counter.patch_tape)


class _Counter(object):
    """A step is an outermost call of an optimizer, or of a `tf.function` that holds one."""

    def __init__(self, recorder):
        # type: (Recorder) -> None
        self._recorder = recorder
        self._has_optimizer = False
        self._depth = 0
        self._updates = 0
        self._training = weakref.WeakSet()  # type: weakref.WeakSet[Any]
        """The functions that train. Only their first call runs Python."""

    def patch_optimizer(self, cls):
        # type: (Any) -> None
        @around(cls, "__init__")
        def init(original, *args, **kwargs):
            # type: (Hook, *Any, **Any) -> None
            self._has_optimizer = True
            original(*args, **kwargs)

        @around(cls, "apply" if hasattr(cls, "apply") else "apply_gradients")
        def apply(original, *args, **kwargs):
            # type: (Hook, *Any, **Any) -> Any
            result = self._nested(original, args, kwargs)
            self._updated()
            return result

    def patch_tape(self, cls):
        # type: (Any) -> None
        @around(cls, "gradient")
        def gradient(original, tape, target, enricher, *args, **kwargs):
            # type: (Hook, Any, Any, Any, *Any, **Any) -> Any
            """Without an optimizer, the program applies the gradients of its variables itself."""
            result = original(tape, target, enricher, *args, **kwargs)
            flat = importlib.import_module("tensorflow.python.util.nest").flatten(enricher)
            if not self._has_optimizer and any(hasattr(source, "assign") for source in flat):
                self._updated()
            return result

    def patch_function(self, cls):
        # type: (Any) -> None
        @around(cls, "__call__")
        def call(original, *args, **kwargs):
            # type: (Hook, *Any, **Any) -> Any
            function, before = args[0], self._updates
            result = self._nested(original, args, kwargs)
            if self._updates != before:
                self._training.add(function)
            if function in self._training:
                self._updated()
            return result

    def _nested(self, function, args, kwargs):
        # type: (Hook, tuple[Any, ...], dict[str, Any]) -> Any
        self._depth += 1
        try:
            return function(*args, **kwargs)
        finally:
            self._depth -= 1

    def _updated(self):
        # type: () -> None
        self._updates += 1
        context = importlib.import_module("tensorflow.python.eager.context")
        if not self._depth and context.executing_eagerly():
            self._recorder.trained()
