"""The code that saved a file knows what the file does not: classes, arguments and calls."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import conflict, format_shape
from tflint_ckpt.repair.remap.by_outline import copies_between
from tflint_ckpt.repair.remap.holdings import holdings_of, variables_of
from tflint_ckpt.repair.remap.plan import CannotRemap


def as_the_code_has_it(file: Outline, code: Outline, checkpoint: Checkpoint) -> Outline:
    """The old code's model over the file's variables. It must have exactly the file's weights."""
    held, model = holdings_of(file), holdings_of(code).model
    try:
        found = _sources(held.model, model, checkpoint.matching)
        if lines := list(_misfits(held.model, model, found)):
            raise CannotRemap("", lines)
    except CannotRemap as misfit:
        raise CannotRemap(f"the old code does not fit {checkpoint.path}", misfit.lines) from None
    model = _over(model, found)
    return replace(model, children=(*model.children, *held.optimizers))


def _sources(file: Outline, code: Outline, matching: Matching) -> dict[str, Variable]:
    if matching is Matching.ORDER:
        # Its keys have automatic numbers, which depend on what else the process has built.
        copies = copies_between(file, code, (matching, matching))
        return {copy.key: copy.source for copy in copies if not copy.make}
    saved = {key: each for each in variables_of(file) for key in (*each.aliases, each.key)}
    return {each.key: saved[each.key] for each in variables_of(code) if each.key in saved}


def _misfits(file: Outline, code: Outline, found: Mapping[str, Variable]) -> Iterator[str]:
    for variable in variables_of(code):
        source = found.get(variable.key)
        if source and conflict(variable.shape, source.shape):
            shapes = format_shape(variable.shape), format_shape(source.shape)
            yield f"{variable.key}: its shape is {shapes[0]}, and it was saved as {shapes[1]}"
        elif not source and variable.is_model_state:
            yield f"{variable.key}: the file does not hold it"
    taken = {source.key for source in found.values()}
    for variable in variables_of(file):
        if variable.is_model_state and variable.key not in taken:
            yield f"{variable.key}: the code is not seen to make it"


def _over(code: Outline, found: Mapping[str, Variable]) -> Outline:
    def stored(weight: HeldWeight) -> HeldWeight:
        own, saved = weight.variable, found[weight.variable.key]
        variable = replace(own, key=saved.key, shape=saved.shape, dtype=saved.dtype)
        return weight._replace(variable=variable)

    return replace(
        code,
        weights=tuple(stored(each) for each in code.weights if each.variable.key in found),
        children=tuple(_over(child, found) for child in code.children),
    )
