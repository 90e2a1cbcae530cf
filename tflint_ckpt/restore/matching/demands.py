"""Whether a SavedModel has what the program that loads it goes on to use."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from tflint_ckpt.core.exports import (
    CALL,
    SIGNATURES,
    Demand,
    Form,
    GraphKind,
    Hop,
    Offer,
    Passed,
    Reaching,
    StoredGraph,
    TensorForm,
)
from tflint_ckpt.core.shape import OPEN, conflict
from tflint_ckpt.core.text import HOLE, display


class Support(Enum):
    """From best to worst."""

    PROVED = auto()
    ASSUMED = auto()
    """It holds if the arguments are like those that were traced."""
    UNKNOWN = auto()
    FAILS = auto()


class Answer(NamedTuple):
    demand: Demand
    fit: Support
    message: str = ""
    present: tuple[str, ...] = ()
    """What the SavedModel has in the place of what it lacks."""
    is_about_arguments: bool = False


def _worst(fits: Iterable[Support]) -> Support:
    return max(fits, key=lambda fit: fit.value, default=Support.PROVED)


def answers(root: Offer, demands: Iterable[Demand]) -> Iterator[Answer]:
    demands = list(demands)
    called = {each.route[:-1] for each in demands if each.route[-1] == CALL}
    for demand in demands:
        yield _answer(root, demand, is_called=demand.route in called)


def _answer(root: Offer, demand: Demand, *, is_called: bool) -> Answer:
    offer, holder = root, root
    for index, hop in enumerate(demand.route):
        if hop.way in offer.free:
            return Answer(demand, Support.PROVED)
        holder = offer
        if hop.way is Reaching.ENDPOINT:
            holder, hop = _endpoint(offer, hop.name)
        if (found := holder.parts.get(hop)) is None:
            return _absent(holder, hop, demand, index)
        offer = found
    if demand.route[-1] != CALL:
        # Code that is not followed may call it.
        return Answer(
            demand, Support.ASSUMED if CALL in offer.parts and not is_called else Support.PROVED
        )
    fits = (_accepts(graph, demand.passed) for graph in holder.graphs)
    fit = min(fits, key=lambda fit: fit.value, default=Support.UNKNOWN)
    what = _spelled(demand.route[:-1])
    if fit is Support.FAILS:
        names = tuple(holder.graphs[0].parameters)
        return Answer(demand, fit, f"{what} does not take these arguments", names, True)
    return Answer(demand, fit, f"it is not known whether {what} was traced for these arguments")


def _endpoint(root: Offer, name: str) -> tuple[Offer, Hop]:
    """Keras tries the attribute first, and then the signature."""
    attribute, key = Hop(Reaching.ATTRIBUTE, name), Hop(Reaching.KEY, name)
    signatures = root.parts.get(SIGNATURES) or Offer()
    is_signature = key in signatures.parts and attribute not in root.parts
    return (signatures, key) if is_signature or _lacks(root, attribute) else (root, attribute)


def _lacks(offer: Offer, hop: Hop) -> bool:
    is_private = hop.way is Reaching.ATTRIBUTE and hop.name.startswith("_")
    if hop in offer.parts or HOLE in hop.name or is_private:
        return False
    return hop in offer.lacks or hop.way in offer.closed


def _absent(holder: Offer, hop: Hop, demand: Demand, index: int) -> Answer:
    # `hasattr` reads an attribute too, so only a further use of it is sure to raise.
    is_needed = hop.way is not Reaching.ATTRIBUTE or index + 1 < len(demand.route)
    owner, name = _spelled(demand.route[:index]), display(hop.name)
    if not (_lacks(holder, hop) and is_needed):
        what = _spelled(demand.route[: index + 1])
        return Answer(demand, Support.UNKNOWN, f"it is not known that the SavedModel has {what}")
    message = f"{owner} cannot be called" if hop == CALL else f"{owner} has no `{name}`"
    keys = tuple(each.name for each in holder.parts if each.way is Reaching.KEY)
    functions = (each.name for each, part in holder.parts.items() if part and CALL in part.parts)
    return Answer(demand, Support.FAILS, message, keys or tuple(filter(None, functions)))


def _spelled(route: tuple[Hop, ...]) -> str:
    return f"`{display(''.join(map(str, route))).lstrip('.')}`" if route else "the loaded object"


def _accepts(graph: StoredGraph, passed: Passed | None) -> Support:
    if passed is None:
        return Support.ASSUMED
    wanted, is_signature = graph.parameters, graph.kind is GraphKind.SIGNATURE
    given = dict(zip(wanted, passed.positional, strict=False)) | {**passed.named}
    if len(given) < len(passed.positional) + len(passed.named):
        return Support.UNKNOWN
    if not wanted.keys() - graph.optional <= given.keys() <= wanted.keys():
        is_sure = graph.kind is not GraphKind.CALLED and HOLE not in "".join(wanted)
        # A signature's inputs may have defaults.
        return Support.FAILS if is_sure and given.keys() - wanted.keys() else Support.UNKNOWN
    if is_signature and passed.positional:
        first = passed.positional[0]
        if len(wanted) > 1 or (isinstance(first, TensorForm) and first.is_array):
            return Support.UNKNOWN
    fit = _worst(_takes(graph.kind, wanted[name], form) for name, form in given.items())
    return Support.UNKNOWN if fit is Support.FAILS and graph.kind is not GraphKind.DECLARED else fit


def _takes(kind: GraphKind, wanted: Form, given: Form) -> Support:
    if wanted is None or given is None:
        return Support.ASSUMED
    if isinstance(wanted, TensorForm) and isinstance(given, TensorForm):
        return _worst((_takes_shape(wanted, given), _takes_dtype(kind, wanted, given)))
    if isinstance(wanted, Mapping) and isinstance(given, Mapping):
        if wanted.keys() != given.keys():
            return Support.FAILS
        return _worst(_takes(kind, wanted[name], given[name]) for name in wanted)
    return Support.PROVED if wanted == given else Support.UNKNOWN


def _takes_shape(wanted: TensorForm, given: TensorForm) -> Support:
    if conflict(wanted.shape, given.shape):
        return Support.FAILS
    if wanted.shape is None or given.shape is None:
        return Support.ASSUMED
    pairs = zip(wanted.shape, given.shape, strict=True)
    is_proved = all(a.identity is OPEN or None not in (a.size, b.size) for a, b in pairs)
    return Support.PROVED if is_proved else Support.ASSUMED


def _takes_dtype(kind: GraphKind, wanted: TensorForm, given: TensorForm) -> Support:
    if wanted.dtype is None or given.dtype is None:
        return Support.ASSUMED
    if wanted.dtype == given.dtype:
        return Support.PROVED
    if not given.is_array:
        return Support.FAILS
    is_narrowed = (given.dtype, wanted.dtype) == ("float64", "float32")
    return Support.PROVED if is_narrowed and kind is not GraphKind.CALLED else Support.UNKNOWN
