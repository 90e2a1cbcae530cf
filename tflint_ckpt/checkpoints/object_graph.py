"""The object graph in a checkpoint, which says by which paths each value can be found."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.tensors import decode_name, role_of
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.routes import ATTRIBUTES, Route, routes, slot_routes

_OPTIMIZER_MARKS = frozenset({"_iterations", "iter", "beta1_power"})


def with_paths(variables: Iterable[Variable], graph: bytes) -> list[Variable]:
    """The variables, with their aliases and the roles that their places show."""
    nodes = parse("ObjectGraph", graph).nodes
    found = _routes(nodes)
    optimizers = {number for number, node in enumerate(nodes) if is_optimizer(node)}
    stored = {variable.key: variable for variable in variables}
    for number, node in enumerate(nodes):
        for key in (decode_name(attribute.checkpoint_key) for attribute in node.attributes):
            if (variable := stored.get(key)) and found[number]:
                leaf = ATTRIBUTES + key.rpartition(ATTRIBUTES)[2]
                aliases = tuple(path + leaf for path, _ in found[number] if path + leaf != key)
                role = _role(variable, leaf, found[number], optimizers)
                stored[key] = replace(variable, aliases=aliases, role=role)
    return list(stored.values())


def _routes(nodes: Any) -> dict[int, list[Route[int]]]:
    def children(number: int) -> list[tuple[str, int]]:
        edges = ((decode_name(each.local_name), each.node_id) for each in nodes[number].children)
        return [(name, child) for name, child in edges if 0 <= child < len(nodes)]

    found = defaultdict(list, routes(0, children) if nodes else {})
    for number, node in enumerate(nodes):
        for slot in node.slot_variables:
            primary, name = found[slot.original_variable_node_id], decode_name(slot.slot_name)
            found[slot.slot_variable_node_id] = slot_routes(primary, found[number], name)
    return found


def is_optimizer(node: Any) -> bool:
    names = {decode_name(child.local_name) for child in node.children}
    has_layers = any(name.startswith("layer") for name in names)
    marked = names & _OPTIMIZER_MARKS and names & {"_learning_rate", "learning_rate", "beta2_power"}
    return bool(node.slot_variables or (marked and not has_layers))


def _role(variable: Variable, leaf: str, ways: list[Route[int]], optimizers: set[int]) -> Role:
    """A Keras 3 optimizer also holds the weights that it trains, and often by a shorter path."""
    if variable.role is Role.COUNTER:
        return Role.COUNTER
    outside = [path for path, along in ways if optimizers.isdisjoint(along)]
    if outside:
        roles = (role_of(path + leaf, variable.shape, variable.dtype) for path in outside)
        return next((role for role in roles if role is not Role.WEIGHT), Role.WEIGHT)
    return Role.WEIGHT if any("_trainable_variables/" in p for p, _ in ways) else Role.SLOT
