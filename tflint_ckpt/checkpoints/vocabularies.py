"""The vocabulary of a lookup layer in a SavedModel, which keeps it as constants of its graph."""

import os
import struct
from typing import Any

from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.saved_model import SAVED_MODEL_FILES
from tflint_ckpt.checkpoints.tensors import decode_name
from tflint_ckpt.checkpoints.unreadable import reading

_MAX_GRAPH_SIZE = 256 * 2**20


def saved_vocabulary(folder: str, place: str, *, is_inverted: bool) -> list[str | int] | None:
    """The tokens of the layer at that path of attributes in their order, less the special ones."""
    with reading(os.path.join(folder, SAVED_MODEL_FILES[0])) as file:
        graphs = parse("TableModel", file.read(_MAX_GRAPH_SIZE)).meta_graphs
    try:
        keys, values = _table(graphs[0], place)
        tokens, indices = (values, keys) if is_inverted else (keys, values)
        return [token for _, token in sorted(zip(indices, tokens, strict=True))]
    except (LookupError, ValueError, struct.error):
        return None


def _table(graph: Any, place: str) -> list[list[Any]]:
    objects = graph.object_graph_def
    node = objects.nodes[0]
    for step in (*filter(None, place.split("/")), "_lookup_layer", "lookup_table", "_initialize"):
        children = {decode_name(each.local_name): each.node_id for each in node.children}
        # Only TextVectorization has its table in an inner layer.
        if step != "_lookup_layer" or step in children:
            node = objects.nodes[children[step]]
    traces = {each.key: each.value for each in objects.concrete_functions}
    _, *constants = traces[node.function.concrete_functions[0]].bound_inputs
    attributes = {each.name: each.attr for each in graph.graph_def.node}
    found = (attributes[objects.nodes[each].constant.operation] for each in constants)
    return [_items({a.key: a.value for a in each}[b"value"].tensor) for each in found]


def _items(tensor: Any) -> list[Any]:
    if tensor.string_val:
        return [each.decode() for each in tensor.string_val]
    packed = struct.iter_unpack("<q", tensor.tensor_content)
    return [*tensor.int64_val, *(number for (number,) in packed)]
