"""What Keras's layers and graphs add to the identity of a construction."""

from tflint_ckpt.core.identity import derive
from tflint_ckpt.frameworks.base.gradients import variables_read
from tflint_ckpt.frameworks.base.tensors import Either
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.graphs import LayerGraph, OpLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, KerasNode, Presence, flatten
from tflint_ckpt.frameworks.objects.construction import is_unmodelled
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Essence, Unknown, Value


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
        self._words = [self._node(node) for node in network.nodes]
        self._words.append([word for end in flatten(network.outputs) for word in self._source(end)])
        self._words += (self._foreign(start) for start in network.starts)
        if not network.nodes and network.operations:
            self._words.append([None])

    def essence(self, rt: Runtime) -> Essence:
        return (derive(*(identify(rt, *words) for words in self._words)),)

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
            # The layer may have been changed since, as by freezing it.
            return result.identity, *(result.made_by[:1] if result.made_by else ())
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


def has_unmodelled_part(rt: Runtime, layer: KerasLayer) -> bool:
    """Whether one of Keras's own layers wraps one that has no model."""
    held = (leaf for value in layer.arguments.values() for leaf in flatten(value))
    return layer.owner is layer and any(is_unmodelled(rt, leaf) for leaf in held)
