"""The variables of a graph: `.meta`, `graph.pbtxt`, or either in the other encoding."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

from tflint_ckpt.checkpoints.protos import parse, parse_text
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name, decode_shape, stored_variable
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import Shape, shape_of

GRAPH_SUFFIXES = (".meta", ".pbtxt", ".pb")

_TEXT = re.compile(rb"\s*(?:#[^\n]*\n\s*)*(node|meta_info_def|graph_def)\s*[:{<]")
_MAX_TEXT_SIZE = 64 * 2**20
_MAX_BINARY_SIZE = 2**31 - 1  # Protobuf's own limit.
_VARIABLE_OPS = (b"Variable", b"VariableV2", b"VarHandleOp")
_READ_OPS = (b"Identity", b"ReadVariableOp")
_MAX_READ_OPS = 8

_Wholes = dict[bytes, tuple[bytes, Shape]]
"""For the node of a partition, the key and shape of the variable that it is a part of."""


def read_graph(path: str) -> Checkpoint:
    with reading(path) as file:
        graph, collections = _load(file, path)
        nodes = {node.name: node for node in graph.node}
        wholes = dict(_saved_slices(nodes))
        global_names = _members(collections.get(b"variables"), wholes)
        _members(collections.get(b"local_variables"), wholes)
    variables: dict[str, Variable] = {}
    for name, node in nodes.items():
        if node.op in _VARIABLE_OPS:
            variable = _variable(node, wholes)
            local = bool(collections) and name not in global_names
            variables.setdefault(variable.key, replace(variable, local=local))
    notes = () if variables else (f"{path} has no variables; a frozen graph holds only constants",)
    return Checkpoint(path, Format.GRAPH, Inventory(tuple(variables.values())), notes=notes)


def _load(file: BinaryIO, path: str) -> tuple[Any, dict[bytes, Any]]:
    """The `GraphDef`, and the collections if it is part of a `MetaGraphDef`."""
    text = _TEXT.match(file.read(1024))
    limit = _MAX_TEXT_SIZE if text else _MAX_BINARY_SIZE
    if file.seek(0, os.SEEK_END) > limit:
        raise Unreadable(f"is too large: a graph is read whole, up to {limit >> 20:,} MB")
    file.seek(0)
    decode = parse_text if text else parse
    if text[1] != b"node" if text else path.endswith(".meta"):
        meta = decode("MetaGraphDef", file.read())
        graph, collections = meta.graph_def, {each.key: each.value for each in meta.collection_def}
    else:
        graph, collections = decode("GraphDef", file.read()), {}
    if not graph.node or not all(node.name and node.op for node in graph.node):
        raise corrupt("it holds no TensorFlow graph")
    return graph, collections


def _variable(node: Any, wholes: _Wholes) -> Variable:
    attributes = _attributes(node)
    shape = decode_shape(attributes[b"shape"].shape) if b"shape" in attributes else None
    dtype = decode_dtype(attributes[b"dtype"].type) if b"dtype" in attributes else None
    key, shape = wholes.get(node.name, (node.name, shape))
    variable = stored_variable(decode_name(key), shape, dtype)
    return replace(variable, resource=node.op == b"VarHandleOp")


def _members(collection: Any, wholes: _Wholes) -> set[bytes]:
    """The nodes of a collection's variables. Those that are partitions are added to `wholes`."""
    if collection is None:
        return set()
    names = {_node_name(tensor) for tensor in collection.node_list.value}
    for record in collection.bytes_list.value:
        definition = parse("VariableDef", record)
        name, part = _node_name(definition.variable_name), definition.save_slice_info_def
        names.add(name)
        if part.full_name:
            wholes[name] = part.full_name, shape_of(part.full_shape)
    return names


def _saved_slices(nodes: Mapping[bytes, Any]) -> Iterator[tuple[bytes, tuple[bytes, Shape]]]:
    """Partitions as the save ops see them, which is all that a graph without collections tells."""
    for node in nodes.values():
        if node.op not in (b"SaveV2", b"SaveSlices") or len(node.input) < 3:
            continue
        _, keys, slices, *tensors = node.input
        saved = zip(_strings(nodes, keys), _strings(nodes, slices), tensors, strict=False)
        for key, spec, tensor in saved:
            # "10 4 0,5:0,4" is the first five rows of a 10 by 4 variable.
            if whole := re.match(rb"(\d{1,19} )+", spec):
                yield _source(nodes, tensor), (key, shape_of(map(int, whole[0].split())))


def _strings(nodes: Mapping[bytes, Any], tensor: bytes) -> list[bytes]:
    node = nodes.get(_node_name(tensor))
    value = None if node is None else _attributes(node).get(b"value")
    return [] if value is None else list(value.tensor.string_val)


def _source(nodes: Mapping[bytes, Any], tensor: bytes) -> bytes:
    """The node whose value a tensor merely passes on."""
    name = _node_name(tensor)
    for _ in range(_MAX_READ_OPS):
        node = nodes.get(name)
        if node is None or node.op not in _READ_OPS or not node.input:
            break
        name = _node_name(node.input[0])
    return name


def _attributes(node: Any) -> dict[bytes, Any]:
    return {entry.key: entry.value for entry in node.attr}


def _node_name(tensor: bytes) -> bytes:
    return tensor.partition(b":")[0]
