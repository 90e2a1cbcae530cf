"""What the graph in a `.meta` file does with each variable, where that tells of its layer."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.tensors import decode_name
from tflint_ckpt.checkpoints.unreadable import reading

_READS = (b"Identity", b"ReadVariableOp", b"Enter", b"Switch", b"RefSwitch")
_MAX_READS = 8
_CONVOLUTIONS = {b"Conv2D": "Conv2D", b"Conv2DBackpropInput": "Conv2DTranspose"}
_BLOCK_CELLS = {b"LSTMBlockCell": 3, b"BlockLSTM": 4}
"""Which input is the kernel."""
_COMPUTING = re.compile(
    rb"(Batch)?MatMul(V\d)?|BiasAdd|Add(V2)?|Conv\dD(BackpropInput)?|DepthwiseConv2dNative|"
    rb"(Resource)?Gather(V2)?"
)
"""The ops of a prediction. Penalties, summaries and updates take a variable through others."""


class OpEvidence(NamedTuple):
    kind: str
    config: Mapping[str, object]


class _Graph:
    def __init__(self, nodes: Any) -> None:
        self.nodes = {node.name: node for node in nodes}

    def operand(self, node: Any, position: int, *ops: bytes) -> Any:
        """The node whose value an input passes on, if it is one of any `ops`."""
        for _ in range(_MAX_READS):
            if node is None or position >= len(node.input):
                break
            node, position = self.nodes.get(node.input[position].partition(b":")[0]), 0
            if node is not None and node.op not in _READS:
                return node if not ops or node.op in ops else None
        return None

    def use(self, node: Any) -> tuple[Any, OpEvidence] | None:
        """The variable that an op says something of."""
        if node.op in _CONVOLUTIONS:
            return self.operand(node, 1), OpEvidence(_CONVOLUTIONS[node.op], {})
        if node.op.startswith(b"FusedBatchNorm"):
            return self.operand(node, 2), _with_number(node, "epsilon")
        if node.op in _BLOCK_CELLS:
            return self.operand(node, _BLOCK_CELLS[node.op]), _with_number(node, "forget_bias")
        return self._forget_gate(node) if node.op == b"Sigmoid" else None

    def _forget_gate(self, sigmoid: Any) -> tuple[Any, OpEvidence] | None:
        """An LSTM cell splits its gates, and adds a constant to the third."""
        added = self.operand(sigmoid, 0, b"Add", b"AddV2")
        gates = self.operand(self.operand(added, 0, b"Split"), 1, b"BiasAdd")
        constant = self.operand(added, 1, b"Const")
        if gates is None or constant is None or not added.input[0].endswith(b":2"):
            return None
        values = [n for each in constant.attr for n in each.value.tensor.float_val]
        return self.operand(gates, 1), OpEvidence("", {"forget_bias": values[0]} if values else {})


class Uses(NamedTuple):
    """By the variable's name. A gradient, which may use it otherwise, comes later."""

    evidence: Mapping[str, OpEvidence] = {}
    positions: Mapping[str, int] = {}


def first_uses(path: str) -> Uses:
    with reading(path) as file:
        graph = _Graph(parse("OpMetaGraph", file.read()).graph_def.node)
    return Uses(_evidence(graph), _positions(graph))


def _positions(graph: _Graph) -> dict[str, int]:
    found: dict[str, int] = {}
    for position, node in enumerate(graph.nodes.values()):
        if _COMPUTING.fullmatch(node.op) and b"gradients" not in node.name:
            for operand in filter(None, (graph.operand(node, 0), graph.operand(node, 1))):
                found.setdefault(decode_name(operand.name), position)
    return found


def _evidence(graph: _Graph) -> dict[str, OpEvidence]:
    uses: dict[str, OpEvidence] = {}
    for variable, use in filter(None, map(graph.use, graph.nodes.values())):
        if variable is not None:
            uses.setdefault(decode_name(variable.name), use)
    # Keras's own recurrent layers have hard gates by default in TensorFlow 1.
    for name in graph.nodes:
        scope = name.removesuffix(b"/while/clip_by_value")
        if scope != name and scope + b"/while/Sigmoid" not in graph.nodes:
            gates = OpEvidence("", {"recurrent_activation": "hard_sigmoid"})
            uses.setdefault(f"{decode_name(scope)}/recurrent_kernel", gates)
    return uses


def _with_number(node: Any, name: str) -> OpEvidence:
    """Seven digits undo the rounding to float32."""
    given = [each.value.f for each in node.attr if each.key == name.encode()]
    return OpEvidence("", {name: float(f"{given[0]:.7g}")} if given else {})
