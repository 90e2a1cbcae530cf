"""Graphs in files: importing a saved one, and freezing one."""

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Fetch, Purpose
from tflint_ckpt.core.inventory import Hides, Inventory, Role
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.checkpoints import last_save, path_refusal_before, refuse_here
from tflint_ckpt.frameworks.base.collections import GLOBAL, LOCAL, get_collection
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableSpec, VariableValue, create
from tflint_ckpt.frameworks.v1.readers import stored_inventory
from tflint_ckpt.frameworks.v1.saver import FIRST_SAVER, Saver, read_with
from tflint_ckpt.frameworks.v1.session import Session, run, upstream
from tflint_ckpt.frameworks.v1.warm_start import loader
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.operators import contains
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Const, Unknown, Value, is_none, string

models = Models("tf")

models.alias("tf.graph_util", "tf.python.framework.graph_util")


@models.function("train.import_meta_graph", ignores="input_map unbound_inputs_col_name")
def import_meta_graph(
    rt: Runtime, meta_graph_or_file: Value, clear_devices: Value = NONE, import_scope: Value = NONE
) -> Value:
    """Add copies of the saved graph's variables, and give the Saver that fills those copies."""
    prefix = string(meta_graph_or_file.text(rt).removesuffix(".meta"), meta_graph_or_file.origins)
    stored = stored_inventory(rt, prefix, whole_graph=True)
    _check_graph_file(rt, meta_graph_or_file, disk.resolve(rt, prefix))
    if stored is None:
        rt.gap("the variables of the imported graph are not known")
    graph, mapping = default_graph(rt), Dict()
    graph.has_imports = True
    rt.findings.note_graph_import()
    scope = Name() if is_none(import_scope) else Name.of(rt, import_scope)
    saved = _saved_keys(rt, prefix)
    for variable in (stored or Inventory()).variables:
        wanted = scope.child(Name(variable.name or variable.key))
        name = graph.unique(rt, wanted)
        # The imported collections go by name, and so miss a copy that had to be renamed.
        collected = name.text.endswith(wanted.text)
        spec = VariableSpec(
            shape=variable.shape,
            dtype=variable.dtype,
            trainable=collected and variable.role is Role.WEIGHT,
            collections=(LOCAL if variable.local else GLOBAL,) if collected else (),
            role=variable.role,
        )
        copy = create(rt, name, spec)
        if variable.key in saved:
            mapping.set_item(rt, Const(variable.key), copy)
    # The imported Saver finds its ops by name, and so runs those of one that was there before.
    if not scope.text and (earlier := graph.collection(FIRST_SAVER)):
        return earlier[0]
    saver = Saver()
    saver.configure(rt, mapping, name=scope.child(Name("save")).value())
    saver.imported = True
    return saver


def _check_graph_file(rt: Runtime, path: Value, prefix: str) -> None:
    if refusal := path_refusal_before(rt, Behaviour.DROPS_V1_API, path):
        refuse_here(rt, "TypeError", refusal)
    # A step that is named may be the only one that was saved with its graph.
    named = [save for save in disk.saves(rt, prefix) if save.path == prefix and HOLE not in prefix]
    saves = named or list(filter(None, [last_save(rt, prefix)]))
    lacks_graph = saves and not any(save.has_graph for save in saves)
    if lacks_graph and not disk.is_visible(rt, f"{prefix}.meta"):
        rt.gap("the save may write no `.meta` file for this to import", hides=Hides.FAILURE)


def _saved_keys(rt: Runtime, prefix: Value) -> set[str]:
    inventory = stored_inventory(rt, prefix)
    return set(inventory.by_key) if inventory else set()


@models.function("graph_util.convert_variables_to_constants")
def fold_variables(
    rt: Runtime,
    sess: Value,
    input_graph_def: Value,
    output_node_names: Value,
    variable_names_whitelist: Value = NONE,
    variable_names_blacklist: Value = NONE,
) -> Value:
    """It reads the variables behind the named outputs, as far as the two lists allow."""
    graph = default_graph(rt)
    names = output_node_names.elements(rt).all
    fetches = [graph.by_name(rt, name) for name in names]

    def is_folded(variable: VariableValue) -> bool | None:
        allowed, denied = (
            default if is_none(listed) else contains(rt, listed, variable.name.value()).truth(rt)
            for listed, default in (
                (variable_names_whitelist, True),
                (variable_names_blacklist, False),
            )
        )
        return False if denied else allowed and (None if denied is None else True)

    if not (is_none(variable_names_whitelist) and is_none(variable_names_blacklist)):
        behind = [node for node in upstream(fetches, ()) if isinstance(node, VariableValue)]
        fetches = [fetch for fetch in fetches if not fetch.symbolic]
        for variable in behind:
            if (folded := is_folded(variable)) is not False:
                fetches.append(variable if folded else Unknown())
    run(rt, sess, List(fetches))
    if not all(fetch.symbolic for fetch in fetches):
        rt.emit(Fetch, variables=frozenset(graph.variables))
    return Unknown(exists=True)


def _freeze(rt: Runtime, saver: Value, checkpoint: Value, outputs: Value) -> Value:
    """Without a Saver of its own, freezing restores whichever keys name a variable."""
    if not isinstance(saver, Saver):
        if saver.truth(rt) is not False or not default_graph(rt).variables:
            rt.gap("the variables of a graph that is read from a file are not known")
        saver = loader(rt, checkpoint, get_collection(rt, GLOBAL), TRUE, FALSE)
    session = Session()
    session.open(rt)
    read_with(rt, saver, session, checkpoint, Purpose.LOAD)
    names = List(string(name.strip()) for name in outputs.text(rt).split(","))
    return fold_variables(rt, session, NONE, names)


@models.function("python.tools.freeze_graph.freeze_graph_with_def_protos", ignores="*args **kwargs")
def freeze_protos(
    rt: Runtime,
    input_graph_def: Value,
    input_saver_def: Value,
    input_checkpoint: Value,
    output_node_names: Value,
) -> Value:
    return _freeze(rt, input_saver_def, input_checkpoint, output_node_names)


@models.function("python.tools.freeze_graph.freeze_graph", ignores="*args **kwargs")
def freeze_files(
    rt: Runtime,
    input_graph: Value,
    input_saver: Value,
    input_binary: Value,
    input_checkpoint: Value,
    output_node_names: Value,
) -> Value:
    return _freeze(rt, input_saver, input_checkpoint, output_node_names)
