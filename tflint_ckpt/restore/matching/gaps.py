"""What keeps a comparison from being verified."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tflint_ckpt.core.inventory import Gap, Hides, Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.restore.matching.difference import Difference, Pair
from tflint_ckpt.restore.wording import some


def gaps_by_kind(difference: Difference, restore: Location) -> Iterator[tuple[Gap, ...]]:
    """Each kind may be a mere consequence of those before it."""
    yield difference.open_gaps
    if difference.unsure:
        yield tuple(dict.fromkeys((*difference.wanted.gaps, *difference.saved.gaps)))
    yield gaps_about(difference.unsure, "it is not certain that both sides have {}", restore)
    vague = [pair.wanted for pair in difference.unmeasured]
    yield (
        *gaps_about(vague, "the shape of {} is not fully known", restore),
        *islice(filter(None, map(_two_sources, difference.unmeasured)), 1),
    )


def gaps_in_contract(model: Inventory) -> tuple[Gap, ...]:
    """Those that may hide other kinds of layers in a Keras model, or a failure to store it."""
    hiding = (Hides.ANYTHING, Hides.VARIABLES, Hides.FAILURE)
    harmless = {block.gap for block in model.blocks}
    harmless -= {block.gap for block in model.blocks if block.hides in hiding}
    harmless = harmless.union(model.remote, model.of_optimizers, *(s.gaps for s in model.seals))
    return tuple(gap for gap in model.gaps if gap not in harmless)


def _two_sources(pair: Pair) -> Gap | None:
    """Where the two sides get one size in two ways, which is often the user's bug."""
    for ours, theirs in zip(pair.wanted.shape or (), pair.saved.shape or (), strict=False):
        a, b = ours.identity, theirs.identity
        if a and b and a != b and a.place and b.place and a.premises != b.premises:
            here, there = (some(sorted(each.premises)) for each in (a, b))
            message = f"its size follows from {here} here, and from {there} at {b.place}"
            return Gap(a.place, message)
    return None


def gaps_about(variables: Sequence[Variable], what: str, restore: Location) -> tuple[Gap, ...]:
    if not variables:
        return ()
    keys = some(variable.key for variable in variables)
    return (Gap(variables[0].location or restore, what.format(keys)),)
