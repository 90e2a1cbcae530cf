"""Slim's `utils`: the collections through which networks return end points, and dimensions."""

from tflint_ckpt.frameworks.base.collections import keys_of
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, Elements, Unknown, Value, opaque, string
from tflint_ckpt.libraries.numpy.array_info import as_shape, dim_value

models = Models("tf.contrib.layers.utils")


def _aliases(output: Value) -> Elements:
    stored = output.attributes.own("aliases") if isinstance(output, Tensor) else None
    return stored.content if isinstance(stored, List) else Elements()


@models.function()
def collect_named_outputs(rt: Runtime, collections: Value, alias: Value, outputs: Value) -> Value:
    if collections.truth(rt) is False:
        return outputs
    if not isinstance(outputs, Tensor):
        outputs = tensor(rt, None, None, [outputs])
    name = string(alias.text(rt).removesuffix("/"), alias.origins)
    outputs.set_attribute(rt, "aliases", List(_aliases(outputs).concat(Elements((name,)))))
    default_graph(rt).collect(rt, keys_of(rt, collections), outputs)
    return outputs


@models.function()
def get_variable_collections(rt: Runtime, variables_collections: Value, name: Value) -> Value:
    if isinstance(variables_collections, Dict):
        return rt.invoke(variables_collections, "get", name)
    return variables_collections


@models.function()
def last_dimension(rt: Runtime, shape: Value, min_rank: Value = NONE) -> Value:
    dims = as_shape(rt, shape)
    return dim_value(dims[-1]) if dims else opaque(shape)


@models.function()
def convert_collection_to_dict(
    rt: Runtime, collection: Value, clear_collection: Value = FALSE
) -> Value:
    graph, key, end_points = default_graph(rt), collection.text(rt), Dict()
    for output in graph.collection(key):
        for alias in _aliases(output).all or (Unknown(),):
            end_points.set_item(rt, alias, output)
    if clear_collection.truth(rt):
        rt.heap.write(graph.collections, key, None)
    return end_points
