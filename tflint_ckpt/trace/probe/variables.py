"""Noting each of TensorFlow's variables as it is created."""

from .patching import around

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Recorder


def install(recorder):
    # type: (Recorder) -> None
    def watch(module):
        # type: (Any) -> None
        for name in ("RefVariable", "ResourceVariable"):
            cls = getattr(module, name, None)
            if getattr(cls, "__module__", None) == module.__name__:
                around(cls, "__init__")(create)

    def create(original, variable, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        original(variable, *args, **kwargs)
        collections = kwargs.get("collections")
        recorder.created(variable, collections is not None and "variables" not in collections)

    for name in ("variables", "ref_variable", "resource_variable_ops"):
        recorder.on_import("tensorflow.python.ops." + name, watch)
