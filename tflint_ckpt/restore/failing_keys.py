"""Each failing key and how it fails, in words that outlast unrelated edits.

Baselines store these texts, so they are part of that format.
"""

from collections.abc import Iterator

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.core.text import display
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.matching.difference import Difference, unnumbered


def of_difference(difference: Difference) -> Iterator[str]:
    for variable in difference.missing:
        yield f"{stable_key(variable)}: missing"
    for wanted, saved in difference.reshaped:
        shapes = f"{format_shape(wanted.shape)}, saved as {format_shape(saved.shape)}"
        yield f"{stable_key(wanted)}: {shapes}"
    for wanted, saved in difference.retyped:
        yield f"{stable_key(wanted)}: {wanted.dtype}, saved as {saved.dtype}"


def of_fault(fault: Fault) -> list[str]:
    cause = fault.diagnosis.cause.value
    return [f"{stable_key(variable)}: {cause}" for variable in fault.variables] or [cause]


def stable_key(variable: Variable) -> str:
    """Automatic numbers shift, so the variable's shape and Python name stand in for them."""
    parts = variable.key.split("/")
    automatic = {name.name for name in variable.auto_names}.intersection(parts)
    if not automatic:
        return display(variable.key)
    key = "/".join(unnumbered(part) if part in automatic else part for part in parts)
    target = next((f" in {site.target}" for site in variable.stack if site.target), "")
    return display(f"{key} {format_shape(variable.shape)}{target}")
