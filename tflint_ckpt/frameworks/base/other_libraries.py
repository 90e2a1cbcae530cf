"""Restores through libraries that have no model. They are listed, and never verified."""

from __future__ import annotations

import re

from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.runtime import Runtime

LAYER_LIBRARIES = frozenset(
    {"prettytensor", "sonnet", "sugartensor", "tensorlayer", "tensorpack", "tflearn"}
)
"""A project may use one of these, and never import TensorFlow itself."""

_ANYWHERE = re.compile(r"(load|restore)_(weights|checkpoint|ckpt)")
_IN_LAYER_LIBRARIES = re.compile(
    r"load|restore|sg_restore|load_and_assign_npz\w*|assign_(params|weights)"
    r"|load_hdf5_to_weights\w*|SaverRestore\w*|SmartInit|get_model_loader"
)
"""Elsewhere such a name is as likely to read data."""


def restore_by_name(rt: Runtime, library: str, name: str) -> bool:
    """Record a restore, if the name says that a call fills variables from a file."""
    last = name.rpartition(".")[2]
    in_library = library in LAYER_LIBRARIES and _IN_LAYER_LIBRARIES.fullmatch(last)
    if not (in_library or _ANYWHERE.fullmatch(last)):
        return False
    message = f"it restores through an object or function of `{library}` that is not modelled"
    rt.gap(message)
    rt.emit(Restore, inventory=Inventory((), (Gap(rt.location, message),)), path=HOLE)
    return True
