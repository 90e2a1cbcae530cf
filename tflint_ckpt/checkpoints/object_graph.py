"""The object graph in a checkpoint, which says by which paths each value can be found."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tflint_ckpt.checkpoints.messages import parse
from tflint_ckpt.checkpoints.tensors import decode_name, role_of
from tflint_ckpt.core.inventory import Role, Variable

_ATTRIBUTES = ".ATTRIBUTES/"
_MAX_PATHS = 16
"""For each object. Shared layers can make their number grow exponentially."""
_MAX_PATH_LENGTH = 1024
_OPTIMIZER_MARKS = frozenset({"_iterations", "iter", "beta1_power"})

Route = tuple[str, tuple[int, ...]]
"""A path that ends in a slash, and the objects along it."""


def with_paths(variables: Iterable[Variable], graph: bytes) -> list[Variable]:
    """The variables, with their aliases and the roles that their places show."""
    nodes = parse("ObjectGraph", graph).nodes
    routes = _routes(nodes)
    optimizers = {number for number, node in enumerate(nodes) if _is_optimizer(node)}
    stored = {variable.key: variable for variable in variables}
    for number, node in enumerate(nodes):
        for key in (decode_name(attribute.checkpoint_key) for attribute in node.attributes):
            if (variable := stored.get(key)) and routes[number]:
                leaf = _ATTRIBUTES + key.rpartition(_ATTRIBUTES)[2]
                aliases = tuple(path + leaf for path, _ in routes[number] if path + leaf != key)
                role = _role(variable, leaf, routes[number], optimizers)
                stored[key] = replace(variable, aliases=aliases, role=role)
    return list(stored.values())


def _routes(nodes: Any) -> dict[int, list[Route]]:
    """The shortest paths to each object."""
    routes = defaultdict[int, list[Route]](list)
    pending = deque[Route]([("", (0,))] if nodes else [])
    while pending:
        path, along = pending.popleft()
        for child in nodes[along[-1]].children:
            number = child.node_id
            is_new = 0 <= number < len(nodes) and number not in along
            if is_new and len(routes[number]) < _MAX_PATHS and len(path) < _MAX_PATH_LENGTH:
                routes[number].append((f"{path}{_escaped(child.local_name)}/", (*along, number)))
                pending.append(routes[number][-1])
    for number, node in enumerate(nodes):
        for slot in node.slot_variables:
            routes[slot.slot_variable_node_id] = [
                (f"{path}.OPTIMIZER_SLOT/{owner}{_escaped(slot.slot_name)}/", (number,))
                for path, _ in routes[slot.original_variable_node_id][:_MAX_PATHS]
                for owner, _ in routes[number][:2]
            ]
    return routes


def _escaped(name: bytes) -> str:
    return decode_name(name).replace(".", "..").replace("/", ".S")


def _is_optimizer(node: Any) -> bool:
    names = {decode_name(child.local_name) for child in node.children}
    has_layers = any(name.startswith("layer") for name in names)
    marked = names & _OPTIMIZER_MARKS and names & {"_learning_rate", "learning_rate", "beta2_power"}
    return bool(node.slot_variables or (marked and not has_layers))


def _role(variable: Variable, leaf: str, routes: list[Route], optimizers: set[int]) -> Role:
    """A Keras 3 optimizer also holds the weights that it trains, and often by a shorter path."""
    if variable.role is Role.COUNTER:
        return Role.COUNTER
    outside = [path for path, along in routes if optimizers.isdisjoint(along)]
    if outside:
        roles = (role_of(path + leaf, variable.shape, variable.dtype) for path in outside)
        return next((role for role in roles if role is not Role.WEIGHT), Role.WEIGHT)
    return Role.WEIGHT if any("_trainable_variables/" in p for p, _ in routes) else Role.SLOT
