"""All that the interpreter is told of libraries, TensorFlow included."""

from dataclasses import replace

from tflint_ckpt import libraries
from tflint_ckpt.frameworks import INDEX
from tflint_ckpt.frameworks.base import sealing
from tflint_ckpt.frameworks.base.imports import note_import
from tflint_ckpt.frameworks.base.other_libraries import keras_method, restore_by_name
from tflint_ckpt.frameworks.base.surface.recorded import RecordedSurface

LIBRARY = replace(
    libraries.LIBRARY,
    index=libraries.INDEX | INDEX,
    frameworks=("tensorflow", "keras", "tf_keras", "tf_slim"),
    guess_call=restore_by_name,
    guess_method=keras_method,
    note_import=note_import,
    identity=sealing.identity,
    surroundings=sealing.surroundings,
    may_hold_layers=sealing.may_hold_layers,
    surface=RecordedSurface(),
)
