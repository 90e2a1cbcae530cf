"""The calls of a layer in a graph, read from Keras 2's notation and written in Keras 3's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tflint_ckpt.repair.remap.whole.entries import Json, Untranslatable, is_entry, new_name

_CONSTANT = "_CONSTANT_VALUE"


@dataclass(frozen=True)
class Output:
    """A tensor that a call gives."""

    layer: str
    call: int
    index: int


@dataclass
class GraphCall:
    args: list[Json]
    kwargs: dict[str, Json] = field(default_factory=dict)

    @property
    def inputs(self) -> list[Output]:
        return list(outputs_in([self.args, self.kwargs]))


def outputs_in(data: Json) -> Iterator[Output]:
    """In the order in which Keras flattens a structure."""
    if isinstance(data, Output):
        yield data
    elif isinstance(data, dict | list):
        for each in map(data.get, sorted(data)) if isinstance(data, dict) else data:
            yield from outputs_in(each)


def with_outputs(data: Json, change: Callable[[Output], Json]) -> Json:
    if isinstance(data, Output):
        return change(data)
    if isinstance(data, dict):
        return {key: with_outputs(each, change) for key, each in data.items()}
    return [with_outputs(each, change) for each in data] if isinstance(data, list) else data


def read_call(node: Json, *, keeps_lists: bool) -> GraphCall:
    """Each reference in the first argument repeats the other arguments."""
    first = read_structure(node)
    if isinstance(first, list) and len(first) == 1 and not keeps_lists:
        first = first[0]
    named = next((each[3] for each in _references(node) if each[3:]), None) or {}
    return GraphCall([first], {key: read_structure(each) for key, each in named.items()})


def read_structure(data: Json) -> Json:
    if _is_reference(data):
        if data[0] == _CONSTANT:
            return read_structure(data[2])
        return Output(new_name(data[0]), data[1], data[2])
    if is_entry(data) and data["class_name"] in ("__numpy__", "__tensor__"):
        return data["config"]["value"]
    if isinstance(data, dict):
        return {key: read_structure(each) for key, each in data.items()}
    if isinstance(data, list) and data[:1] == ["_COMPOSITE_TYPE"]:
        raise Untranslatable("it is called with a sparse or ragged constant")
    return [read_structure(each) for each in data] if isinstance(data, list) else data


def written(call: GraphCall) -> Json:
    return with_outputs({"args": call.args, "kwargs": call.kwargs}, _keras_tensor)


def _keras_tensor(output: Output) -> Json:
    """Keras goes by the history alone, and works the shape and dtype out again."""
    history = [output.layer, output.call, output.index]
    config = {"shape": [], "dtype": "float32", "keras_history": history}
    return {"class_name": "__keras_tensor__", "config": config}


def _is_reference(data: Json) -> bool:
    is_sized = isinstance(data, list) and len(data) in (3, 4)
    return is_sized and isinstance(data[0], str) and isinstance(data[1], int)


def _references(data: Json) -> Iterator[Json]:
    if _is_reference(data):
        yield data
    elif isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _references(each)
