"""How Keras's layers, models and optimizers look to TensorFlow's object graph."""

from collections.abc import Iterable, Iterator
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.keras.graphs import LayerGraph
from tflint_ckpt.frameworks.keras.isolation import is_isolated
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.metrics import Metric
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.optimizers import Generation, KerasOptimizer
from tflint_ckpt.frameworks.keras.sealing import has_unmodelled_part
from tflint_ckpt.frameworks.keras.sequential import Sequential
from tflint_ckpt.frameworks.keras.variables import KerasScopes
from tflint_ckpt.frameworks.keras.vocabularies import LookupLayer, adapts_vocabulary
from tflint_ckpt.frameworks.objects.construction import Makeup, makeup
from tflint_ckpt.frameworks.objects.graph import (
    Edge,
    Links,
    ObjectGraph,
    Trackable,
    TrackedSlot,
    links,
)
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Elements, Essence, Value

models = Models()

_OF_TRAINING = frozenset({"inputs", "outputs", "loss"})


@links.register
def _optimizer(native: KerasOptimizer, rt: Runtime, exported: bool) -> Links:
    edges = [Edge(*edge) for edge in native.tracked()]
    if native.generation is Generation.KERAS_3 and not rt.env.must_have(Behaviour.HIDES_ITERATIONS):
        # Its name before Keras 3.5, which these versions allow but do not require.
        edges.append(Edge("iterations", native.step_count(rt)))
    return Links(
        edges,
        [TrackedSlot(*slot) for slot in native.slots()],
        refuses_legacy=native.generation is Generation.NEW,
        makes_slots=native.generation is Generation.LEGACY,
    )


@links.register
def _layer(native: KerasLayer, rt: Runtime, exported: bool) -> Links | None:
    network = native.network(rt) if isinstance(native, Model) else None
    own = [Edge(*edge) for edge in native.tracked()]
    lost = network is not None and not network.complete
    vague, gap = "not all layers of this model are known" if lost else None, None
    tables = native.counts if isinstance(native, LookupLayer) else ()
    if isinstance(native, LookupLayer) and not rt.has(Behaviour.TRACKS_LOOKUP_TABLES):
        tables, gap = (), "the table of a lookup layer is not modelled before TensorFlow 2.6"
    if not native.is_keras_3(rt):
        listed = _exported_lists(rt, native) if exported else ()
        isolated = partial(is_isolated, rt, native)
        edges = [*_by_position(rt, native, network), *listed, *own]
        return Links(edges, tables=tables, gap=gap, vague=vague, isolated=isolated)
    if isinstance(native, Metric):
        return None
    # Keras 3 replaces lists and dicts with its own classes, which it converts only for an export.
    direct = [edge for edge in own if not isinstance(edge.value, List | Dict)]
    inside = [edge for edge in own if exported and edge not in direct]
    edges = [*_operations(native, network, exported), *direct, *inside]
    builds_itself = not isinstance(native, Sequential) and native.is_built(rt) is False
    missed = partial(_missed, rt, native) if builds_itself else None
    return Links(edges, tables=tables, gap=gap, vague=vague, missed=missed)


@makeup.register
def _makeup(native: KerasLayer, rt: Runtime) -> Makeup:
    own = native.makeup()
    graph = native.structure(rt) if isinstance(native, Model) else Makeup()
    is_exact = not native.uncertainty and not has_unmodelled_part(rt, native)
    words = [] if is_exact else [native, native.built_on]
    return Makeup(
        own.attributes,
        own.skipped | _OF_TRAINING if isinstance(native, Model) else own.skipped,
        (*graph.members, *own.members),
        (*graph.words, *words),
        is_exact and graph.is_exact,
        is_unbuilt=native.is_built(rt) is not True and not isinstance(native, Metric),
        trainable=native.option("trainable"),
        built_if=_built_if(rt, native),
    )


def _built_if(rt: Runtime, layer: KerasLayer) -> Essence:
    """Its weights follow from its config and sizes, if it is one of Keras's own."""
    is_vague = layer.learned.is_vague or layer.fixed.is_vague
    if not is_vague or None in layer.built_if or not layer.built_if or layer.owner is not layer:
        return ()
    return *sorted(layer.built_if, key=repr), *layer.config_essence(rt)


def _holder(**children: Value) -> Trackable:
    holder = Trackable()
    holder.attributes.update(children)
    return holder


def _by_position(rt: Runtime, layer: KerasLayer, network: LayerGraph | None) -> Iterator[Edge]:
    """Keras 2 numbers a model's layers twice: those that have weights, and all of them."""
    if not isinstance(layer, Model) or not (network or isinstance(layer, Sequential)):
        return
    members, rest, _ = layer.layer_list(rt)
    count, certain = 0, network is None or (network.ordered and network.complete)
    for index, member in enumerate(members):
        native = member.unwrap()
        weights = native.all_weights(rt) if isinstance(native, KerasLayer) else Elements((), member)
        certain = certain and bool(weights.items or not weights.all)
        if weights.all or adapts_vocabulary(member):
            yield Edge(f"layer_with_weights-{count}", member, certain)
            count += 1
        if network is None or network.counted:
            yield Edge(f"layer-{index}", member, certain)
    if rest is not None:
        yield Edge(f"layer_with_weights-{HOLE}", rest, False)


def _exported_lists(rt: Runtime, layer: KerasLayer) -> list[Edge]:
    """In a SavedModel, these are often a shorter way to a weight than its attributes."""
    if isinstance(layer, Metric):
        return []
    is_model = isinstance(layer, Model)
    metrics = rt.getattr(layer.owner, "metrics") if is_model else List()
    return [
        Edge("variables", List(layer.all_weights(rt))),
        Edge("trainable_variables", List(layer.split_weights(rt)[0])),
        Edge("keras_api", _holder(metrics=metrics)),
    ]


def _operations(layer: KerasLayer, network: LayerGraph | None, exported: bool) -> Iterator[Edge]:
    """Keras 3 numbers every layer and op. A Sequential keeps them in a model of its own."""
    if network is None:
        return
    operations, certain = List(network.operations), network.counted and network.complete
    if isinstance(layer, Sequential):
        yield Edge("_functional", _holder(_operations=operations), certain)
        if exported:
            yield Edge("_layers", List(network.operations), certain)
    else:
        yield Edge("_operations", operations, certain)


def _missed(
    rt: Runtime, layer: KerasLayer, earlier: frozenset[int], new: Iterable[Variable]
) -> list[Variable] | None:
    """Keras 3 first tries to build a layer that has no `build` by tracing its `call`.

    The first deferred restore raises in that trace, and is then spent. It is that of one variable,
    or that of a whole Sequential.
    """
    is_called = any(owner.unwrap() is layer for owner, _ in rt.state(KerasScopes).open)
    if not is_called or not layer.user_method("call") or layer.user_method("build"):
        return None
    below = {v.serial: v.key for v in ObjectGraph(rt, layer.owner).variables}
    made = [variable for variable in new if variable.serial in below]
    if not earlier.isdisjoint(below):
        return []
    if not made:
        return None
    first = min(made, key=lambda variable: variable.serial)
    stem, found, _ = below[first.serial].partition("_functional/")
    return [v for v in made if below[v.serial].startswith(stem + found)] if found else [first]
