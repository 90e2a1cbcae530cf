"""Find TensorFlow checkpoint restore faults from source."""

from importlib import import_module
from typing import TYPE_CHECKING

from tflint_ckpt.core.version import __version__

if TYPE_CHECKING:
    from tflint_ckpt.api import check, variables
    from tflint_ckpt.core.diagnostic import (
        Cause,
        Diagnostic,
        Related,
        Report,
        RestoreResult,
        Severity,
        Status,
    )
    from tflint_ckpt.core.errors import UsageError
    from tflint_ckpt.core.inventory import Gap, Inventory, Listing, Variable
    from tflint_ckpt.core.location import Location
    from tflint_ckpt.core.target import Target

__all__ = [
    "Cause",
    "Diagnostic",
    "Gap",
    "Inventory",
    "Listing",
    "Location",
    "Related",
    "Report",
    "RestoreResult",
    "Severity",
    "Status",
    "Target",
    "UsageError",
    "Variable",
    "__version__",
    "check",
    "variables",
]

_HOMES = ("api", "core.diagnostic", "core.errors", "core.inventory", "core.location", "core.target")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, since a run that is answered from the cache needs none."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
