"""An outline as its model, its optimizers, and the state that nothing depends on."""

import re
from dataclasses import replace
from typing import NamedTuple

from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.repair.remap.layouts import is_transient

_BOOKKEEPING = re.compile(r"^save_counter/|(^|/)(_?(compile_|compiled_)?metrics|_loss_tracker)/")


class Belongings(NamedTuple):
    model: Outline
    optimizers: list[Outline]
    transient: list[HeldWeight]


def holdings_of(root: Outline) -> Belongings:
    optimizers, transient, slots = list[Outline](), list[HeldWeight](), list[HeldWeight]()

    def model(node: Outline) -> Outline:
        own = list[HeldWeight]()
        for weight in node.weights:
            is_passing = is_transient(weight) or _is_bookkeeping(weight)
            (transient if is_passing else slots if _is_slot(weight) else own).append(weight)
        optimizers.extend(filter(_is_optimizer, node.children))
        children = (model(child) for child in node.children if not _is_optimizer(child))
        return replace(node, weights=tuple(own), children=tuple(children))

    found = model(root)
    # A name-based file has each slot in the scope of its weight.
    return Belongings(found, optimizers + [Outline(weights=tuple(slots))] * bool(slots), transient)


def variables_of(outline: Outline) -> list[Variable]:
    return [weight.variable for node in outline.walk() for weight in node.weights]


def _is_bookkeeping(weight: HeldWeight) -> bool:
    variable = weight.variable
    return not variable.is_model_state and bool(_BOOKKEEPING.search(variable.key))


def _is_slot(weight: HeldWeight) -> bool:
    return bool(weight.slot_of) or weight.variable.role in (Role.SLOT, Role.SHADOW)


def _is_optimizer(node: Outline) -> bool:
    weights = [weight for each in node.walk() for weight in each.weights]
    is_state = all(_is_slot(each) or each.variable.shape == () for each in weights)
    is_called_so = "optimizer" in f"{node.attribute} {node.kind}".lower()
    return node.is_optimizer or (
        is_state and (any(map(_is_slot, node.weights)) or (is_called_so and bool(weights)))
    )
