"""What the identity of a call into a framework has to take in, besides its arguments.

Graphs and scopes are imported late, so that a project without a framework does not wait for them.
"""

import re

from tflint_ckpt.core.identity import Identity, derive
from tflint_ckpt.interpreter.heap import unwatched
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Essence
from tflint_ckpt.libraries import repeatable

_READS_STATE = re.compile(
    r"(tf|keras)\b.*(_variables|variables_\w+|collection\w*|_graph\w*|[sS]ession|Reader|Saver"
    r"|_checkpoint\w*|checkpoint_\w+|_by_name|get_\w*scope|learning_phase|FLAGS|load_model)$"
)
_OF_MODELS = re.compile(
    r"tensor|^tf|tf$|keras|net|model|layer|nn|sonnet|transformers|horovod|hub|zoo|bert|flow"
    r"|baselines|agents|rl|deep|learn|gan|larq|spektral|stellargraph|edward|lucid|magenta|official"
    r"|detection|texar|neur|ai$|ml|train|optim|attention|vgg|yolo|former|slim|lingvo|trax|crf|tcn"
)


def identity(name: str) -> Identity | None:
    return None if _READS_STATE.match(name) else repeatable.identity(name)


def may_hold_layers(package: str) -> bool:
    return _OF_MODELS.search(package.lower()) is not None


def current_graph(rt: Runtime) -> int:
    from tflint_ckpt.frameworks.base.graph import default_graph

    return default_graph(rt).number


def surroundings(rt: Runtime) -> Essence:
    """The scopes, and the variables in them whose names a new one has to avoid."""
    from tflint_ckpt.frameworks.base.graph import Graphs, default_graph
    from tflint_ckpt.frameworks.base.scopes import current_scope

    graph, scope = default_graph(rt), current_scope(rt)
    names = (graph.name_scope, scope.name)
    with unwatched():
        variables = [*graph.variables.values()]
    rivals = [
        variable.key if variable.certain else variable.guard
        for variable in variables
        if (variable.auto_names or variable.is_model_state)
        and variable.key.startswith((graph.name_scope.text, scope.name.text))
    ]
    defaults = scope.defaults
    return (
        *(name.text if name.certain else None for name in names),
        *(name.text for name in names if not name.certain),
        *(scope.reuse, defaults.dtype, defaults.partitioned),
        *(getattr(getter, "__qualname__", getter) for getter in defaults.getters),
        rt.state(Graphs).arg_scopes[-1],
        derive(*rivals),
        *rt.library.configuration(rt),
    )
