"""Find TensorFlow checkpoint restore faults from source."""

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

__version__ = "0.1.0"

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
