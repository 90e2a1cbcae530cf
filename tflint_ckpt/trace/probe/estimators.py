"""Warm starts, which read a checkpoint through initializers, and what else Estimators look up."""

import importlib
import os

from .patching import around
from .recorder import text
from .saved_index import PRETENDED

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Entry, Recorder

_WARM_STARTS = "tensorflow.python.training.warm_starting_util"


class _AnyCheckpoint(object):
    """A reader, and its map of shapes, in which every key is present with an unknown shape."""

    def get_variable_to_shape_map(self):
        # type: () -> _AnyCheckpoint
        return self

    def __contains__(self, key):
        # type: (str) -> bool
        return True

    def __getitem__(self, key):
        # type: (str) -> None
        return None


def install(recorder):
    # type: (Recorder) -> None
    def patch_initializers(module):
        # type: (Any) -> None
        entries = []  # type: list[Entry]

        @around(module, "_set_variable_or_list_initializer")
        def collect(_, variable_or_list, ckpt_file, tensor_name):
            # type: (Any, Any, Any, str) -> None
            is_list = isinstance(variable_or_list, (list, tuple))
            variable = variable_or_list[0] if is_list else variable_or_list
            part = getattr(variable, "_save_slice_info", None)
            entries.append((tensor_name, variable, part and part.full_shape, None))

        @around(module, "_init_from_checkpoint")
        def warm_start(original, ckpt_dir_or_file, assignment_map):
            # type: (Any, Any, Any) -> None
            del entries[:]
            load, module.load_checkpoint = module.load_checkpoint, lambda _: _AnyCheckpoint()
            try:
                original(ckpt_dir_or_file, assignment_map)
            finally:
                module.load_checkpoint = load
            path = text(ckpt_dir_or_file)
            path = os.path.join(path, PRETENDED) if os.path.isdir(path) else path
            recorder.transfer("restore", "name", path, entries, purpose="warm start")

    def patch_warm_starts(module):
        # type: (Any) -> None
        around(module, "_get_object_checkpoint_renames")(lambda *args: {})
        around(module, "_warm_start_var_with_vocab")(
            lambda *args, **kwargs: recorder.gap("a variable is remapped through a vocabulary")
        )

    def patch_estimator(module):
        # type: (Any) -> None
        # One that finds its training finished never builds the graph.
        around(module, "_load_global_step_from_checkpoint_dir")(lambda *args: 0)

        @around(module.Estimator, "_train_with_estimator_spec")
        def train(original, estimator, *args, **kwargs):
            # type: (Any, Any, *Any, **Any) -> Any
            """TensorFlow 2 skips the warm start once it finds any checkpoint to resume from."""
            settings, estimator._warm_start_settings = estimator._warm_start_settings, None
            try:
                if settings:
                    importlib.import_module(_WARM_STARTS).warm_start(*settings)
                return original(estimator, *args, **kwargs)
            finally:
                estimator._warm_start_settings = settings

    recorder.on_import("tensorflow.python.training.checkpoint_utils", patch_initializers)
    recorder.on_import(_WARM_STARTS, patch_warm_starts)
    recorder.on_import("tensorflow_estimator.python.estimator.estimator", patch_estimator)
