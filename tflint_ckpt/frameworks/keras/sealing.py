"""What Keras's layers and graphs add to the identity of a construction."""

from tflint_ckpt.core.identity import derive, identity_of
from tflint_ckpt.frameworks.base.gradients import variables_read
from tflint_ckpt.frameworks.base.tensors import Either
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.graphs import LayerGraph, OpLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, KerasNode, Presence, flatten
from tflint_ckpt.frameworks.objects.construction import is_unmodelled
from tflint_ckpt.frameworks.objects.declared_weights import declared_weights
from tflint_ckpt.interpreter.heap import Readings, watching
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Essence, Unknown, Value


class Connections:
    """Which call feeds which, with all that is not known of them. The layers count apart."""

    def __init__(self, rt: Runtime, network: LayerGraph) -> None:
        self._rt = rt
        self._history, self._presence = rt.state(KerasHistory).nodes, rt.state(Presence)
        self._places = {node: index for index, node in enumerate(network.nodes)}
        self._layers = {layer: index for index, layer in enumerate(network.operations)}
        self._starts = {value: index for index, value in enumerate(network.starts)}
        self._guarded: set[KerasNode] = set()
        self.is_exact = network.complete and network.ordered
        rows = [self._node(node) for node in network.nodes]
        rows.append([word for end in flatten(network.outputs) for word in self._source(end)])
        rows += (self._foreign(start) for start in network.starts)
        if not network.nodes and network.operations:
            rows.append([None])
        self._vague = {
            at: row for at, row in enumerate(rows) if not {int, str}.issuperset(map(type, row))
        }
        self._known = identity_of([None if at in self._vague else r for at, r in enumerate(rows)])

    def essence(self, rt: Runtime) -> Essence:
        return (derive(self._known, *(identify(rt, *row) for row in self._vague.values())),)

    def _node(self, node: KerasNode) -> Essence:
        words: list[object] = [self._layers.get(node.layer, -1)]
        is_op = isinstance(node.layer, OpLayer)
        sources = [each for each in node.sources if each.symbolic or isinstance(each, Unknown)]
        for source in sources:
            words += self._source(source)
        if self._presence.get(node, nodes.SURE) is not nodes.SURE:
            self.is_exact = False
            self._guarded.add(node)
            words.append(self._presence[node])
        elif is_op and any(self._history.get(source) in self._guarded for source in sources):
            self._guarded.add(node)
        if isinstance(node.layer, OpLayer) and isinstance(node.outputs, Unknown):
            words += self._unknown_op(node, node.outputs)
            words.append(node.layer.option("trainable"))
        return words

    def _unknown_op(self, node: KerasNode, result: Unknown) -> Essence:
        if result.library:
            self.is_exact = False
            if not (making := result.made_by):
                return (result.identity,)
            # The layer may have been changed since, as by freezing it.
            return result.identity, making.callee, *declared_weights(self._rt, making.receiver)
        # A choice between tensors has no identity, unlike the calls that only one side makes.
        return ("choice" if node in self._guarded else result.identity,)

    def _source(self, value: Value) -> Essence:
        if value in self._starts:
            return "input", self._starts[value]
        if (node := self._history.get(value)) in self._places:
            return ("node", self._places[node]) if node else ()
        is_weight = isinstance(value, VariableValue)
        if value.symbolic and not is_weight and not nodes.is_symbolic(self._rt, value):
            # It may have come through layers, from a tensor that is not known to be Keras's.
            is_lost = bool(self._rt.findings.gaps) and any(True for _ in variables_read([value]))
            self.is_exact &= not is_lost
            return (None,) if is_lost else ()
        return self._foreign(value)

    def _foreign(self, value: Value) -> Essence:
        """An end of a model that has no model here."""
        if isinstance(value, Either) and not value.library and value in self._starts:
            # The calls that only one side makes tell which input it is.
            return "choice", *(word for each in value.sources for word in self._source(each))
        is_foreign = is_unmodelled(self._rt, value)
        self.is_exact &= not is_foreign
        return (value,) if is_foreign or isinstance(value, Unknown) else ()


class _Latest(dict[int, tuple[bool, Readings, Connections, LayerGraph]]):
    """By the id of a graph, with whether the run had gaps and with what else they rest on."""


def connections(rt: Runtime, network: LayerGraph) -> Connections:
    """Every save and every identity of a model asks for them."""
    latest, has_gaps = rt.state(_Latest), bool(rt.findings.gaps)
    known = latest.get(id(network))
    if not (known and known[0] == has_gaps and known[1].hold()):
        with watching() as reads:
            found = Connections(rt, network)
        known = latest[id(network)] = has_gaps, Readings(reads), found, network
    return known[2]


def has_unmodelled_part(rt: Runtime, layer: KerasLayer) -> bool:
    """Whether one of Keras's own layers wraps one that has no model."""
    objects = [value for value in layer.arguments.values() if type(value) is not Const]
    held = (leaf for value in objects for leaf in flatten(value))
    return layer.owner is layer and any(is_unmodelled(rt, leaf) for leaf in held)
