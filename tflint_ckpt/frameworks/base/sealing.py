"""What the identity of a call into a framework has to take in, besides its arguments.

Graphs and scopes are imported late, so that a project without a framework does not wait for them.
"""

import re
from collections.abc import Iterable
from functools import cache

from tflint_ckpt.core.identity import Identity, derive
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.interpreter.heap import are_identical, unwatched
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


@cache
def identity(name: str) -> Identity | None:
    return None if _READS_STATE.match(name) else repeatable.identity(name)


@cache
def may_hold_layers(package: str) -> bool:
    return _OF_MODELS.search(package.lower()) is not None


def current_graph(rt: Runtime) -> int:
    from tflint_ckpt.frameworks.base.graph import default_graph

    return default_graph(rt).number


class _Rivals(dict[tuple[str, ...], Identity | None]):
    """The identity of the variables below some scopes, for as long as no variable changes."""

    _variables: tuple[Variable, ...] = ()

    def among(self, variables: Iterable[Variable], *scopes: str) -> Identity | None:
        if not are_identical(present := tuple(variables), self._variables):
            self.clear()
            self._variables = present
        if scopes not in self:
            below = [variable for variable in present if variable.key.startswith(scopes)]
            named = (each for each in below if each.auto_names or each.is_model_state)
            self[scopes] = derive(*[each.key if each.certain else each.guard for each in named])
        return self[scopes]


def surroundings(rt: Runtime) -> Essence:
    """The scopes, and the variables in them whose names a new one has to avoid."""
    from tflint_ckpt.frameworks.base.graph import Graphs, default_graph
    from tflint_ckpt.frameworks.base.scopes import current_scope

    graph, scope = default_graph(rt), current_scope(rt)
    names = (graph.name_scope, scope.name)
    with unwatched():
        rivals = rt.state(_Rivals).among(graph.variables.values(), names[0].text, names[1].text)
    defaults = scope.defaults
    return (
        *(name.text if name.certain else None for name in names),
        *(name.text for name in names if not name.certain),
        *(scope.reuse, defaults.dtype, defaults.partitioned),
        *(getattr(getter, "__qualname__", getter) for getter in defaults.getters),
        rt.state(Graphs).arg_scopes[-1],
        rivals,
        *rt.library.configuration(rt),
    )
