"""The order of a functional model's `layers` in Keras 3, which numbers them in its file."""

from collections.abc import Mapping, Sequence

from tflint_ckpt.repair.remap.whole.calls import Output

Node = tuple[str, int]


def layer_order(inputs_of: Mapping[Node, Sequence[Output]], outputs: Sequence[Output]) -> list[str]:
    """The furthest from the outputs come first, and equals as a search from there meets them."""
    met: dict[str, int] = {}
    seen: set[Node] = set()
    finished: list[Node] = []
    pending = [((each.layer, each.call), False) for each in reversed(outputs)]
    while pending:
        node, is_done = pending.pop()
        if is_done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            met.setdefault(node[0], len(met))
            pending.append((node, True))
            pending += (((each.layer, each.call), False) for each in inputs_of.get(node, ())[::-1])
    of_node: dict[Node, int] = {}
    of_layer: dict[str, int] = {}
    for node in reversed(finished):
        depth = of_layer[node[0]] = max(of_node.get(node, 0), of_layer.get(node[0], 0))
        for each in inputs_of.get(node, ()):
            parent = each.layer, each.call
            of_node[parent] = max(depth + 1, of_node.get(parent, 0))
    return sorted(met, key=lambda name: (-of_layer[name], met[name]))
