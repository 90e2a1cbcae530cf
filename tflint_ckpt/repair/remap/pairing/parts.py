"""The things that are paired: each owner of weights, with the way from the root to it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.repair.remap.layouts import is_one_layer
from tflint_ckpt.repair.remap.pairing.steps import Link, Words, weight_step

_CONTAINERS = re.compile(
    r"|Sequential|Functional|Model|Module|Layer|Checkpoint|AutoTrackable|list|dict|tuple"
)


@dataclass(frozen=True, eq=False)
class Part:
    """A library's layer with all that is in it, the own weights of anything else, or one weight."""

    steps: tuple[Link, ...]
    outline: Outline
    owner: "Part | None" = None
    """For a single weight."""

    @cached_property
    def weights(self) -> tuple[HeldWeight, ...]:
        return tuple(weight for node in self.outline.walk() for weight in node.weights)

    @property
    def variables(self) -> list[Variable]:
        return [weight.variable for weight in self.weights]

    @property
    def is_learned(self) -> bool:
        return any(each.role not in (Role.COUNTER, Role.OTHER) for each in self.variables)

    @cached_property
    def address(self) -> str:
        """What a map and the plan call it."""
        return (not self.owner and self.outline.place.rstrip("/")) or self.variables[0].key

    @property
    def addresses(self) -> list[str]:
        """All that the user may call it, or a block around it."""
        spelled = [step.spelled for step in self.steps if step.spelled]
        paths = (".".join(spelled[:end]) for end in range(1, len(spelled) + 1))
        names = (each for step in self.steps for each in (step.node.name, step.spelled))
        places = (step.node.place.rstrip("/") for step in self.steps)
        return [each for each in (*names, *paths, *places, self.address) if each]

    @cached_property
    def title(self) -> str:
        """Its address, with what the code calls it where the address does not say so."""
        known = (".".join(step.spelled for step in self.steps if step.spelled), self.outline.name)
        said = set(re.split(r"[/.]", self.address))
        hint = next((each for each in known if each and not said >= {*each.split(".")}), "")
        return f"{self.address} ({hint})" if hint and not self.owner else self.address

    @cached_property
    def names(self) -> tuple[Words, ...]:
        return tuple(step.name for step in self.steps if step.name and not step.is_outer)

    @cached_property
    def attributes(self) -> tuple[Words, ...]:
        return tuple(step.attribute for step in self.steps if step.attribute and not step.is_outer)

    @cached_property
    def labels(self) -> frozenset[Words]:
        return frozenset((*self.names, *self.attributes))

    def single_weights(self) -> list["Part"]:
        parts = []
        for index, weight in enumerate(self.weights):
            node = Outline(place=weight.variable.key, weights=(weight,))
            step = weight_step(node, index, self.steps[-1])
            parts.append(Part((*self.steps, step), node, self))
        return parts


def is_library_layer(node: Outline) -> bool:
    return not (node.is_custom or _CONTAINERS.fullmatch(node.kind))


def parts_of(root: Link, is_wanted: Callable[[Outline], bool] | None = None) -> list[Part]:
    """A file may not tell whether an owner is one layer, but the code then `is_wanted` it."""

    def below(steps: tuple[Link, ...]) -> list[Part]:
        node = steps[-1].node
        inner = [part for step in steps[-1].children for part in below((*steps, step))]
        parts = [Part(steps, replace(node, children=()))] * bool(node.weights) + inner
        is_whole = is_one_layer(node)
        if inner and is_wanted and (is_whole or not node.kind):
            are_wanted = [is_wanted(part.outline) for part in parts]
            if is_whole:
                is_whole = is_wanted(node) or not all(are_wanted)
            else:
                is_inner = are_wanted == [True] and parts[0].outline.attribute != "cell"
                is_whole = not is_inner and bool(steps[1:]) and is_wanted(node)
        return [Part(steps, node)] if is_whole and parts else parts

    parts = below((root,))
    _mark_outer_steps(parts)
    return parts


def _mark_outer_steps(parts: Sequence[Part]) -> None:
    """What is around the whole model does not say which layer is which."""
    paths = [part.steps for part in parts if part.is_learned]
    for steps in zip(*paths, strict=False) if paths[1:] else ():
        steps[0].is_outer = all(step is steps[0] for step in steps)


def fork(a: Part, b: Part) -> tuple[Link, Link] | None:
    """The first steps in which the ways to two parts differ."""
    return next(((x, y) for x, y in zip(a.steps, b.steps, strict=False) if x is not y), None)
