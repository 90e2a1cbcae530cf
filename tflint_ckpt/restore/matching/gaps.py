"""What keeps a comparison from being verified."""

from collections.abc import Iterator, Sequence

from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.wording import some


def gaps_by_kind(difference: Difference, restore: Location) -> Iterator[tuple[Gap, ...]]:
    """Each kind may be a mere consequence of those before it."""
    yield tuple(dict.fromkeys((*difference.wanted.gaps, *difference.saved.gaps)))
    yield gaps_about(difference.unsure, "it is not certain that both sides have {}", restore)
    yield gaps_about(difference.unmeasured, "the shape of {} is not fully known", restore)


def gaps_about(variables: Sequence[Variable], what: str, restore: Location) -> tuple[Gap, ...]:
    if not variables:
        return ()
    keys = some(variable.key for variable in variables)
    return (Gap(variables[0].location or restore, what.format(keys)),)
