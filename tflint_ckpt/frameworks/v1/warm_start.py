"""Initializing some variables from another model's checkpoint."""

from __future__ import annotations

from dataclasses import replace

from tflint_ckpt.core.events import Assign, Purpose, Restore
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.collections import GLOBAL, TRAINABLE, get_collection
from tflint_ckpt.frameworks.base.eager import is_eager
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.variables import VariableValue, variables_in, writing_op
from tflint_ckpt.frameworks.v1.readers import InspectedPrefixes, prefix_of, stored_inventory
from tflint_ckpt.frameworks.v1.saver import Saver, inventory_of, omitted_from
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
    opaque,
    string,
)

models = Models("tf")

_EVERYTHING = Const(".*")


def _preload(rt: Runtime, path: Value, inventory: Inventory) -> None:
    """The keys are checked at once. Initializers that are made from now on read the values.

    In eager execution the values arrive at once.
    """
    graph, prefix = default_graph(rt), disk.resolve(rt, prefix_of(rt, path))
    rt.emit(
        Restore,
        inventory=inventory,
        path=prefix,
        tolerant=prefix in rt.state(InspectedPrefixes).prefixes,
        path_origins=path.origins,
        saver=rt.location,
        omitted=omitted_from(graph, inventory),
        purpose=Purpose.WARM_START,
        deferred=not is_eager(rt),
        in_extra_iteration=rt.paths.repeating,
    )
    for variable in inventory.variables:
        rt.heap.write(graph.preloaded, variable.serial, True)
    rt.may_raise()


@models.function("train.init_from_checkpoint", "contrib.framework.init_from_checkpoint")
def init_from_checkpoint(rt: Runtime, ckpt_dir_or_file: Value, assignment_map: Value) -> None:
    """The map's values are variables, their names, or scopes of `get_variable`'s variables."""
    shared, mapping = default_graph(rt).shared, Dict()
    source = assignment_map.unwrap()
    listing = source.entries.listing() if isinstance(source, Dict) else [(Unknown(), source, False)]
    for key, target, certain in listing:
        name = target.text(rt)
        variable = target if isinstance(target, VariableValue) else shared.own(name)
        if variable is not None:
            mapping.set_item(rt, key, variable if certain else opaque(variable))
        elif HOLE in name or not certain:
            mapping.set_item(rt, Unknown(), Unknown())
        else:
            scope, prefix = name.rpartition("/")[0], key.text(rt).removeprefix("/")
            for member in variables_in(List(shared.values())):
                if not scope or member.name.text.startswith(f"{scope}/"):
                    suffix = member.name.text[len(scope) :].removeprefix("/")
                    mapping.set_item(rt, string(prefix + suffix), member)
    _preload(rt, ckpt_dir_or_file, inventory_of(rt, mapping))


@models.function("train.warm_start")
def warm_start(
    rt: Runtime,
    ckpt_to_initialize_from: Value,
    vars_to_warm_start: Value = _EVERYTHING,
    var_name_to_vocab_info: Value = NONE,
    var_name_to_prev_var_name: Value = NONE,
) -> None:
    """One pattern selects among the trainable variables, and a list of them among all."""
    if is_none(vars_to_warm_start):
        return
    chosen = Elements()
    if isinstance(vars_to_warm_start, Const):
        chosen = get_collection(rt, TRAINABLE, vars_to_warm_start).content
    else:
        items, rest, _ = vars_to_warm_start.elements(rt)
        for item in items:
            is_pattern = isinstance(item, Const)
            more = get_collection(rt, GLOBAL, item).content if is_pattern else Elements((item,))
            chosen = chosen.concat(more)
        chosen = chosen.concat(Elements((), rest))
    mapping = Dict()
    for variable in chosen.all:
        key: Value = Unknown()
        if isinstance(variable, VariableValue) and variable is not chosen.rest:
            key = variable.name.value()
            if var_name_to_vocab_info.truth(rt) is not False:
                remapped = rt.invoke(var_name_to_vocab_info, "get", key)
                variable = variable if is_none(remapped) else opaque(variable)
            if var_name_to_prev_var_name.truth(rt) is not False:
                key = rt.invoke(var_name_to_prev_var_name, "get", key, key)
        mapping.set_item(rt, key, variable)
    _preload(rt, ckpt_to_initialize_from, inventory_of(rt, mapping))


@models.cls("estimator.WarmStartSettings")
class WarmStartSettings(Native):
    types = ("tf.estimator.WarmStartSettings",)

    @method("__init__")
    def configure(self, rt: Runtime, *args: Value, **kwargs: Value) -> None:
        self.args, self.kwargs, self.there = args, kwargs, rt.code.here()

    def apply(self, rt: Runtime) -> None:
        """Warm-start as if from the line that chose the variables, where a fault is mended."""
        with self.there():
            Builtin("tf.train.warm_start", warm_start).call(rt, self.args, self.kwargs)


def loader(rt: Runtime, path: Value, var_list: Value, lenient: Value, reshape: Value) -> Saver:
    """A Saver that, when `lenient`, skips the keys that the checkpoint lacks."""
    saver = Saver()
    saver.configure(rt, var_list, reshape)
    if lenient.truth(rt) is not False:
        stored = stored_inventory(rt, path) if lenient.truth(rt) else None
        wanted = saver.inventory.variables
        if stored is None:
            kept = tuple(variable.in_doubt() for variable in wanted)
        else:
            kept = tuple(variable for variable in wanted if variable.key in stored.by_key)
        saver.inventory = replace(saver.inventory, variables=kept)
    return saver


@models.function("contrib.framework.assign_from_checkpoint_fn")
def assign_from_checkpoint_fn(
    rt: Runtime,
    model_path: Value,
    var_list: Value,
    ignore_missing_vars: Value = FALSE,
    reshape_variables: Value = FALSE,
) -> Value:
    saver = loader(rt, model_path, var_list, ignore_missing_vars, reshape_variables)
    there = rt.code.here()

    def load(rt: Runtime, session: Value) -> None:
        with there():
            saver.read(rt, session, model_path, Purpose.WARM_START)

    return Builtin("tf.contrib.framework.assign_from_checkpoint_fn.callback", load)


@models.function("contrib.framework.assign_from_checkpoint")
def assign_from_checkpoint(
    rt: Runtime, model_path: Value, var_list: Value, ignore_missing_vars: Value = FALSE
) -> Value:
    """The values are read at once, and assigned when the op runs with the feed."""
    saver = loader(rt, model_path, var_list, ignore_missing_vars, FALSE)
    saver.read(rt, Unknown(), model_path, Purpose.WARM_START, deferred=True)
    covered = {variable.serial for variable in saver.inventory.variables}
    targets = [variable for variable in variables_in(var_list) if variable.serial in covered]
    return Tuple([writing_op(rt, Assign, targets), Dict()])
