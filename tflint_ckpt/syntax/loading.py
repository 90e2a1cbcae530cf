"""Importing LibCST, which takes longer than parsing a small project."""

import dataclasses
import sys
from typing import Any

from tflint_ckpt.core.host import host


def tune_libcst() -> None:
    """Where the process is ours, import it with plain data classes for nodes, not frozen ones.

    Nothing here changes a node. Freezing them adds half to the time of the import, and a fifth
    to that of parsing.
    """
    if "libcst" in sys.modules or not host.get().owns_process:
        return
    standard = dataclasses.dataclass

    def unfrozen(cls: Any = None, /, **options: Any) -> Any:
        if cls is None:
            return lambda cls: unfrozen(cls, **options)
        if any(base.__name__ == "CSTNode" for base in cls.__mro__):
            # `CSTNode` gives each node its own `__eq__`, `__hash__` and `__repr__`.
            options |= {"frozen": False, "eq": False, "repr": False}
        return standard(cls, **options)

    dataclasses.dataclass = unfrozen
    try:
        import libcst
    finally:
        dataclasses.dataclass = standard
    # Half of all nodes are these, and they would check what the parser has just matched.
    for kind in (libcst.Comment, libcst.Newline, libcst.SimpleWhitespace):
        setattr(kind, "__post_init__", lambda node: None)  # noqa: B010
