"""What an entry holds of the parts that are not known."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from tflint_ckpt.core.identity import Identity, example_text
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import is_known
from tflint_ckpt.core.unmodelled_calls import UnmodelledCall
from tflint_ckpt.core.version import __version__

METHOD = 1
"""Raise it when one release comes to record the same code in another way."""
MAKER = f"{__version__}+{METHOD}"


@dataclass(frozen=True)
class Unknowns:
    maker: str = ""
    """Only the release that recorded them can compare them. Empty if there are none."""
    sizes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By key, the example of each unknown size. It is empty for the other axes."""
    guards: Mapping[str, str] = field(default_factory=dict)
    """By key, the example of the condition or the count that an uncertain variable exists by."""
    calls: tuple[UnmodelledCall, ...] = ()


def unknowns_of(inventory: Inventory) -> Unknowns:
    if not inventory.gaps and all(v.certain and is_known(v.shape) for v in inventory.variables):
        return Unknowns()
    weights = (variable for variable in inventory.variables if variable.is_model_state)
    return Unknowns(
        MAKER,
        agreed_by_key(inventory.variables, _example_sizes),
        {key: text for key, (text,) in agreed_by_key(weights, _guard).items()},
        tuple(sorted({UnmodelledCall(call.name, call.arguments) for call in calls_in(inventory)})),
    )


def agreed_by_key(
    variables: Iterable[Variable], describe: Callable[[Variable], tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    """A key with an unknown part may stand for several variables, and gets only what all share."""
    found: dict[str, tuple[str, ...]] = {}
    for variable in variables:
        own = describe(variable)
        others = found.get(variable.key, own)
        pairs = zip(own, others, strict=True) if len(own) == len(others) else ()
        found[variable.key] = tuple(a if a == b else "" for a, b in pairs)
    return {key: texts for key, texts in found.items() if any(texts)}


def _example_sizes(variable: Variable) -> tuple[str, ...]:
    dims = variable.shape or ()
    return tuple(example_text(dim.identity) if dim.size is None else "" for dim in dims)


def _guard(variable: Variable) -> tuple[str]:
    return ("" if variable.certain else example_text(variable.guard),)


def calls_in(inventory: Inventory) -> frozenset[UnmodelledCall]:
    """An object holds only some of the layers that its run makes, and its seal tells which."""
    identities: list[Identity | None] = [seal.identity for seal in inventory.seals]
    if not inventory.seals:
        apart = inventory.remote | inventory.of_optimizers
        identities += (block.identity for block in inventory.blocks if block.gap not in apart)
    return frozenset(call for each in identities if each for call in each.calls)
