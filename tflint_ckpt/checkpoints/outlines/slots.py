"""Optimizers whose variables are known by name: which weight each belongs to, and as what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.checkpoints.outlines.classes import split_number
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline

_KINDS = {
    kind.lower(): kind
    for kind in "SGD RMSprop Adam AdamW Adamax Nadam Adadelta Adagrad Adafactor Ftrl Lion".split()  # noqa: SIM905
}


def unique_names(names: Iterable[tuple[str, Variable]]) -> dict[str, Variable]:
    """Variables by name, less those that share one."""
    found: dict[str, list[Variable]] = {}
    for name, variable in names:
        found.setdefault(name, []).append(variable)
    return {name: each[0] for name, each in found.items() if len(each) == 1}


def spellings(weights: Iterable[tuple[str, Variable]]) -> dict[str, Variable]:
    """The weights by their names, and as Keras 3 spells those in a slot's."""
    listed = list(weights)
    return unique_names((name.replace("/", "_"), each) for name, each in listed) | unique_names(
        listed
    )


def keras_slot(variable: Variable, name: str, weights: Mapping[str, Variable]) -> HeldWeight:
    """From `Adam/dense/kernel/m`, `Adam/m/dense/kernel` or `adam/dense_kernel_momentum`."""
    variable = as_state(variable)
    parts = re.sub(r"^training(_\d+)?/", "", name).split("/")
    rest = "/".join(parts[1:])
    readings = [rest.rpartition("/")[::2], rest.partition("/")[::-2]]
    readings += [(rest[: cut.start()], rest[cut.end() :]) for cut in re.finditer("_", rest)][::-1]
    for primary, slot in readings:
        if primary in weights:
            return HeldWeight(variable, slot, weights[primary].key)
    return HeldWeight(variable, parts[-1] if variable.shape == () else "")


def as_state(variable: Variable) -> Variable:
    return variable if variable.role is Role.COUNTER else replace(variable, role=Role.SLOT)


def optimizer_kind(names: Sequence[str]) -> str:
    scopes = (part for name in names for part in name.split("/")[:2])
    stems = (split_number(scope)[0].lower() for scope in scopes)
    return next((_KINDS[stem] for stem in stems if stem in _KINDS), "")


def keras_optimizer(
    place: str, state: Sequence[tuple[str, Variable]], weights: Mapping[str, Variable]
) -> Outline:
    return Outline(
        place=place,
        kind=optimizer_kind([name for name, _ in state]),
        is_optimizer=True,
        attribute="optimizer",
        weights=tuple(keras_slot(variable, name, weights) for name, variable in state),
    )
