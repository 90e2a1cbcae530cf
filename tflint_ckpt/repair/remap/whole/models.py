"""The config of a Keras 2 model, in the form of Keras 3."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field, replace
from functools import partial

from tflint_ckpt.repair.remap.whole import layers, operations, parts
from tflint_ckpt.repair.remap.whole.calls import (
    GraphCall,
    Output,
    outputs_in,
    read_call,
    read_structure,
    with_outputs,
    written,
)
from tflint_ckpt.repair.remap.whole.entries import (
    ConfigReader,
    Json,
    Untranslatable,
    custom_entry,
    functional_entry,
    is_operation,
    library_entry,
    new_name,
    saved_name,
)
from tflint_ckpt.repair.remap.whole.order import layer_order

_WITH_STATES = re.compile(r"(Simple)?RNN|GRU|Bidirectional|(Conv)?LSTM(\dD)?")


@dataclass
class ConfigTranslation:
    reader: ConfigReader
    problems: list[str] = field(default_factory=list)
    """A line for each layer that has no equal. With any, the result is of no use."""

    def model(self, entry: Json) -> Json:
        with self._noting(entry):
            new = self._layer(entry)
            if "layers" not in new["config"] and "build_config" not in new:
                new["build_config"] = {"input_shape": _built_for(entry)}
            if new["class_name"] == "Sequential" and "build_config" not in new:
                raise Untranslatable("the file does not say which input it was built for")
            return new
        return None

    @contextmanager
    def _noting(self, entry: Json) -> Iterator[None]:
        try:
            yield
        except Untranslatable as why:
            config = entry.get("config")
            name = config.get("name") if isinstance(config, dict) else None
            self.problems.append(f"{name or 'the model'} ({entry['class_name']}): {why}")

    def _layer(self, entry: Json) -> Json:
        config = entry.get("config")
        if entry["class_name"] == "InputLayer":
            return layers.input_layer(config)
        if entry["class_name"] == "Sequential":
            return self._sequential(entry)
        if isinstance(config, dict) and "input_layers" in config:
            graph = self._functional(config)
            if parts.is_supplied(self.reader, entry):
                return custom_entry(self.reader.name_of(saved_name(entry)), graph)
            if entry["class_name"] not in ("Functional", "Model"):
                self.reader.name_of(saved_name(entry))
            return functional_entry(graph)
        return layers.layer(self.reader, entry, self._layer)

    def _sequential(self, entry: Json) -> Json:
        # Before Keras 2.2.3 the config is just the list.
        config = entry["config"]
        config = {"layers": config} if isinstance(config, list) else config
        old, new = list(config["layers"]), []
        name, first = config.get("name") or "sequential", old[0]["config"] if old else {}
        shape = first.get("batch_input_shape") or config.get("build_input_shape")
        shape = shape or (entry.get("build_config") or {}).get("input_shape")
        if _is_shape(shape) and old[0]["class_name"] != "InputLayer":
            dtype = first.get("dtype") if isinstance(first.get("dtype"), str) else None
            made = {"name": f"{name}_input", "batch_input_shape": shape, "dtype": dtype}
            old.insert(0, {"class_name": "InputLayer", "config": made})
        for each in old:
            with self._noting(each):
                if each["class_name"] in operations.WRAPPERS or each["config"].get("causal"):
                    raise Untranslatable("a Sequential model of Keras 3 cannot hold it")
                new.append(self._layer(each))
        made = library_entry("keras", "Sequential", _frame(config, name) | {"layers": new})
        return made | ({"build_config": {"input_shape": shape}} if _is_shape(shape) else {})

    def _functional(self, config: Json) -> Json:
        old = {new_name(each["name"]): each for each in config["layers"]}
        if len(old) < len(config["layers"]):
            raise Untranslatable("two layers have one name once Keras 3's slashes are gone")
        made: dict[str, Json] = {}
        calls: dict[str, list[GraphCall]] = {}
        for name, entry in old.items():
            with self._noting(entry):
                made[name], calls[name] = self._called(entry)
        if len(made) < len(old):
            return {"layers": []}
        ends = {key: read_structure(config[key]) for key in ("input_layers", "output_layers")}
        ends = {key: self._ends(each) for key, each in ends.items()}
        _count_from_zero(calls, ends)
        ends["output_layers"] = with_outputs(ends["output_layers"], partial(_end, made, calls))
        nodes = {(name, n): call.inputs for name in calls for n, call in enumerate(calls[name])}
        order = layer_order(nodes, list(outputs_in(ends["output_layers"])))
        for name, entry in made.items():
            entry |= {"name": name, "inbound_nodes": [written(each) for each in calls[name]]}
            if _needs_name(entry, old) if is_operation(entry) else entry["module"]:
                entry["config"]["name"] = name
        listed = [made[name] for name in dict.fromkeys([*order, *made])]
        return (
            _frame(config, config["name"])
            | {"layers": listed}
            | with_outputs(ends, lambda end: list(astuple(end)))
        )

    def _ends(self, ends: Json) -> Json:
        """Keras 2 writes one tensor as a list, which later releases of Keras 3 take at its word."""
        ends = [ends] if isinstance(ends, Output) else ends
        is_one = isinstance(ends, list) and len(ends) == 1
        return ends[0] if is_one and self.reader.is_recent else ends

    def _called(self, entry: Json) -> tuple[Json, list[GraphCall]]:
        kind, nodes = entry["class_name"], entry["inbound_nodes"]
        if kind == "SlicingOpLambda":
            self.reader.need_recent("a slice")
        if kind in operations.WRAPPERS:
            found = [operations.operation(entry, read_call(n, keeps_lists=True)) for n in nodes]
            if any(each != found[0][0] for each, _ in found):
                raise Untranslatable("it is called with different settings")
            return found[0][0], [call for _, call in found]
        new, calls = self._layer(entry), [read_call(node, keeps_lists=False) for node in nodes]
        for call in calls if new["module"] else ():
            call.kwargs = {key: each for key, each in call.kwargs.items() if each is not None}
            if _WITH_STATES.fullmatch(new["class_name"]) and isinstance(call.args[0], list):
                call.args[0], *call.kwargs["initial_state"] = call.args[0]
            if "Attention" in kind and entry["config"].get("causal"):
                call.kwargs["use_causal_mask"] = True
            given = (each for each in (*call.args, *call.kwargs.values()) if isinstance(each, list))
            if not all(any(outputs_in(item)) for each in given for item in each if item):
                raise Untranslatable("it is called with a constant in place of a tensor")
        return new, calls


def _frame(config: Json, name: str) -> dict[str, Json]:
    return {"name": new_name(name), "trainable": config.get("trainable", True)}


def _is_shape(data: Json) -> bool:
    return isinstance(data, list) and all(each is None or isinstance(each, int) for each in data)


def _built_for(entry: Json) -> Json:
    shape = (entry.get("build_config") or {}).get("input_shape") or entry.get("build_input_shape")
    if not shape:
        raise Untranslatable("the file does not say which input it was built for")
    return shape


def _count_from_zero(calls: dict[str, list[GraphCall]], ends: dict[str, Json]) -> None:
    """Keras 2 counts the call that built a nested model, or not. Every listed call is used."""
    every = [call for each in calls.values() for call in each]
    first: dict[str, int] = {}
    for used in (*outputs_in(ends), *(output for call in every for output in call.inputs)):
        first[used.layer] = min(used.call, first.get(used.layer, 1))

    def shifted(output: Output) -> Output:
        if output.call - first[output.layer] >= max(len(calls[output.layer]), 1):
            raise Untranslatable(f"its graph uses a call of `{output.layer}` that it lacks")
        return replace(output, call=output.call - first[output.layer])

    for call in every:
        call.args, call.kwargs = with_outputs([call.args, call.kwargs], shifted)
    ends |= with_outputs(ends, shifted)


def _end(made: dict[str, Json], calls: dict[str, list[GraphCall]], output: Output) -> Output:
    """Releases number a nested model's calls differently in `output_layers`, unless it has one."""
    if "input_layers" not in made[output.layer]["config"] or len(calls[output.layer]) == 1:
        return output
    name = f"{output.layer}_output_{output.call}_{output.index}"
    made[name] = library_entry("keras.layers", "Identity", {"name": name})
    calls[name] = [GraphCall([output])]
    return Output(name, 0, 0)


def _needs_name(operation: Json, names: dict[str, Json]) -> bool:
    """In early releases, one with settings takes no name. The automatic one may be a layer's."""
    stem = operation["class_name"].lower()
    taken = (name.replace("_", "").rstrip("0123456789") for name in names)
    return not operation["config"] or stem in taken
