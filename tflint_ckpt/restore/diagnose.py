"""Why a restore does not fit, and what to do about it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.inventory import Naming, Role, Variable
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run, Setting
from tflint_ckpt.core.shape import shape_origins, sizes_of
from tflint_ckpt.restore import renames
from tflint_ckpt.restore.match import Difference, Pair, unnumbered
from tflint_ckpt.restore.search import Change, Reinterpret, involved, search
from tflint_ckpt.restore.wording import count, scopes, some, top_scope

RENAMINGS = (Cause.SCOPE, Cause.AUTO_NAME, Cause.API_RENAME, Cause.BUILT_TWICE)
"""The causes under which the checkpoint holds the right values, but under other keys."""


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    reason: str
    help: str
    related: tuple[Related, ...] = ()
    settings: tuple[Setting, ...] = ()
    """The restoring run's settings that the fault rests on."""


@dataclass(frozen=True)
class Evidence:
    difference: Difference
    run: Run | None = None
    """The restoring run."""
    saving_run: Run | None = None
    """None when the saved side is a file."""
    other_runs: Sequence[Run] = ()
    """Runs whose settings are worth trying."""
    reinterpret: Reinterpret | None = None

    @cached_property
    def missing(self) -> list[Variable]:
        """The missing variables, less the slots and shadows that merely follow them."""
        own = [v for v in self.difference.missing if not _follows(v)]
        return own or list(self.difference.missing)

    @cached_property
    def spare(self) -> list[Variable]:
        return [v for v in self.difference.unused if not _follows(v)]

    @cached_property
    def suspects(self) -> list[Setting]:
        return involved(self.difference, self.run) if self.run else []

    @cached_property
    def changes(self) -> list[Change] | None:
        if self.run is None or self.reinterpret is None:
            return None
        others = [self.saving_run] if self.saving_run else self.other_runs
        return search(self.difference, self.run, others, self.reinterpret)


def _follows(variable: Variable) -> bool:
    return variable.role in (Role.SLOT, Role.SHADOW) or _is_shadow(variable)


def _is_shadow(variable: Variable) -> bool:
    # A Saver can also read a weight from its shadow's key.
    remapped = variable.name and variable.key.startswith(f"{variable.name}/")
    return variable.role is Role.SHADOW or bool(remapped and "Average" in variable.key)


def diagnose(evidence: Evidence) -> Diagnosis:
    for explain in _EXPLANATIONS:
        if diagnosis := explain(evidence):
            return diagnosis
    return Diagnosis(
        Cause.UNKNOWN,
        "the code and the checkpoint differ in no way that has a known explanation",
        "compare the two sides with `tflint-ckpt variables`",
    )


def _dtype(evidence: Evidence) -> Diagnosis | None:
    difference = evidence.difference
    if difference.missing or difference.reshaped:
        return None
    wanted, saved = difference.retyped[0]
    return Diagnosis(
        Cause.DTYPE,
        f"{wanted.key} is {wanted.dtype} here and was saved as {saved.dtype}",
        f"create it with the same dtype on both sides, such as dtype=tf.{wanted.dtype} where it is "
        "saved; a restore never converts",
    )


def _built_twice(evidence: Evidence) -> Diagnosis | None:
    """Every variable of the model that fits has a twin, from the same line, that does not."""

    def mould(variable: Variable) -> object:
        return variable.location, sizes_of(variable.shape), unnumbered(variable.key)

    difference = evidence.difference
    first = Counter(mould(v) for v, _ in difference.matched if v.is_model_state and v.auto_names)
    second = Counter(mould(v) for v in evidence.missing if v.is_model_state)
    if difference.reshaped or not first or first.keys() != second.keys():
        return None
    if len({second[key] / first[key] for key in first}) > 1 or second < first:
        return None
    if evidence.changes:
        return None
    again = evidence.missing[0]
    return Diagnosis(
        Cause.BUILT_TWICE,
        f"the model is built again in the same graph, and the copy is numbered on from {again.key}",
        "build it once, or call tf.reset_default_graph() before each build",
        tuple(Related(site.location, "built again from here") for site in again.stack[1:][-1:]),
    )


def _imported_too(evidence: Evidence) -> Diagnosis | None:
    """The keys are taken by an imported copy, whose variables all come from one call."""

    def moulds(variables: Sequence[Variable]) -> set[object]:
        return {(sizes_of(v.shape), unnumbered(v.key)) for v in variables if v.is_model_state}

    fitting = [v for v, _ in evidence.difference.matched if v.is_model_state]
    if len({v.stack for v in fitting}) != 1 or any(v.auto_names for v in fitting):
        return None
    if moulds(fitting) != moulds(evidence.missing):
        return None
    return Diagnosis(
        Cause.BUILT_TWICE,
        f"the graph already holds the model, so the copy is numbered: {evidence.missing[0].key}",
        "either import the graph or build the model, not both",
        tuple(Related(at, "the first copy") for at in [fitting[0].location] if at),
    )


def _second_import(evidence: Evidence) -> Diagnosis | None:
    """The variables of one imported graph are asked of another model's checkpoint."""
    restores = evidence.run.restores if evidence.run else []
    same = [r for r in restores if r.imported and r.inventory is evidence.difference.wanted]
    if len({restore.path for restore in same}) < 2:
        return None
    return Diagnosis(
        Cause.BUILT_TWICE,
        "the Saver belongs to the model that was imported into this graph first",
        "import each model into a tf.Graph() of its own, or under an import_scope",
        (Related(same[0].location, "the first model is restored here"),),
    )


def _second_model(evidence: Evidence) -> Diagnosis | None:
    """An earlier restore filled another model in this graph, which used up the numbers."""
    wanted = evidence.difference.wanted
    for restore in evidence.run.restores if evidence.run else ():
        first = {v.identity for v in restore.inventory.variables if v.is_model_state}
        own = [v for v in wanted.variables if v.is_model_state and v.identity not in first]
        if not own or len(own) + len(first) != sum(v.is_model_state for v in wanted.variables):
            continue
        pairs = renames.by_number(own, evidence.difference.saved.variables)
        moved = [pair for pair in pairs if pair.wanted.key != pair.saved.key]
        if first and moved and len(pairs) == len(own):
            return Diagnosis(
                Cause.BUILT_TWICE,
                f"the graph already holds a model, so the numbers go on: {_example(moved[0])}",
                "build and restore each model in a tf.Graph() of its own",
                (Related(restore.location, "the first model is restored here"),),
            )
    return None


def _followers_only(evidence: Evidence) -> Diagnosis | None:
    failing = evidence.difference.failing
    if all(map(_is_shadow, failing)):
        diagnosis = Diagnosis(
            Cause.EMA,
            "the restore asks for moving averages of the weights, which were not saved",
            "restore the weights themselves, or train with the moving average switched on",
        )
    elif all(v.role is Role.SLOT or _is_shadow(v) for v in failing):
        diagnosis = Diagnosis(
            Cause.OPTIMIZER_STATE,
            "only the optimizer's state differs; the model's own variables fit",
            "use the optimizer that saved the checkpoint, or leave its slots out of the Saver "
            "and initialize them",
        )
    else:
        return None
    if fitting := _config(evidence):
        reason = f"{diagnosis.reason}; {fitting.reason}"
        return replace(fitting, cause=diagnosis.cause, reason=reason)
    return diagnosis


def _config(evidence: Evidence) -> Diagnosis | None:
    changes = evidence.changes
    if not changes:
        return None
    what = "which variables exist depends" if evidence.difference.missing else "these shapes depend"
    values = (f"{c.setting.origin}, which is {c.setting.show(c.setting.value)}" for c in changes)
    remedies = " and ".join(map(_remedy, changes))
    return Diagnosis(
        Cause.CONFIG,
        f"{what} on {' and '.join(values)} in this run",
        f"{remedies}; all variables then fit",
        tuple(
            Related(c.setting.origin.location, f"{c.setting.origin.name} is defined here")
            for c in changes
        ),
        tuple(change.setting for change in changes),
    )


def _remedy(change: Change) -> str:
    setting, command = change.setting, change.model.command if change.model else None
    name, source = (
        setting.origin.name,
        f" ({command.location})" if command and command.location else "",
    )
    if setting.origin.source is not Source.FLAG:
        return f"set {name} to {setting.show(change.value)}{source}"
    spelled = setting.spell(change.value)
    return f"pass {spelled}{source}" if spelled else f"leave out {name}{source}"


def _covers(pairs: Sequence[Pair], variables: Sequence[Variable]) -> bool:
    return bool(pairs) and len(pairs) >= 0.8 * len(variables)


def _example(pair: Pair) -> str:
    return f"{pair.wanted.key} was saved as {pair.saved.key}"


def _api_rename(evidence: Evidence) -> Diagnosis | None:
    pairs = renames.by_library(evidence.missing, evidence.spare)
    if not _covers(pairs, evidence.missing):
        return None
    return Diagnosis(
        Cause.API_RENAME,
        f"another version of the library, or another library, named them: {_example(pairs[0])}",
        "give the Saver a dict from the saved keys to the variables",
    )


def _auto_name(evidence: Evidence) -> Diagnosis | None:
    difference = evidence.difference
    failing = [v for v in difference.failing if not _follows(v)]
    spare = [*evidence.spare, *(pair.saved for pair in difference.reshaped)]
    pairs = renames.by_number(failing, spare)
    if not _covers(pairs, failing):
        # A shift also moves variables onto keys that happen to fit their neighbours.
        model = [v for v in difference.wanted.variables if not _follows(v)]
        everything = renames.by_number(model, difference.saved.variables)
        pairs = everything if len(everything) == len(model) else []
    moved = [pair for pair in pairs if pair.wanted.key != pair.saved.key]
    chosen = [name for pair in moved for variable in pair for name in variable.auto_names]
    if not moved or not (chosen or evidence.saving_run is None):
        return None
    is_layer = all(name.naming is Naming.LAYER for name in chosen)
    return Diagnosis(
        Cause.AUTO_NAME,
        f"automatic names follow the order of creation, which differs: {_example(moved[0])}",
        f"name the {'layers' if is_layer else 'variables'}, or create them in the order, "
        "and with the same others before them, as when they were saved",
        tuple(Related(name.location, "named automatically here") for name in chosen[:1]),
    )


def _scope(evidence: Evidence) -> Diagnosis | None:
    move = renames.by_scope(evidence.missing, evidence.spare)
    if move is None or not _covers(move.pairs, evidence.missing):
        return None
    if not move.saved:
        remedy = f"build them outside the scope {move.wanted}"
    else:
        remedy = f"build them under {move.saved}" + f" instead of {move.wanted}" * bool(move.wanted)
    return Diagnosis(
        Cause.SCOPE,
        f"the scopes differ: {_example(move.pairs[0])}",
        f"{remedy}, or give the Saver a dict from the saved keys to the variables",
    )


def _renamed(evidence: Evidence) -> Diagnosis | None:
    """The same variables on both sides, under names that no one change relates."""
    spare = [variable for variable in evidence.spare if variable.is_model_state]
    pairs = renames.by_shape([v for v in evidence.missing if v.is_model_state], spare)
    if not pairs or evidence.difference.reshaped:
        return None
    remedy = "use the saved names, or give the Saver a dict from the saved keys to the variables"
    if pairs[0].wanted.key.endswith(":0"):
        remedy = "take the keys from v.op.name; v.name ends in :0"
    unnamed = any(bool(wanted.auto_names) != bool(saved.auto_names) for wanted, saved in pairs)
    return Diagnosis(
        Cause.AUTO_NAME if unnamed else Cause.SCOPE,
        f"the same shapes were saved under other names: {_example(pairs[0])}",
        remedy,
    )


def _saver_scope(evidence: Evidence) -> Diagnosis | None:
    saves = evidence.saving_run.saves if evidence.saving_run else []
    save = next((s for s in saves if s.inventory is evidence.difference.saved), None)
    missing = {variable.key for variable in evidence.missing}
    if save is None or not missing or not missing <= {v.key for v in save.omitted}:
        return None
    return Diagnosis(
        Cause.SAVER_SCOPE,
        "the saving run has these variables too, but its Saver leaves them out",
        "make that Saver after the last variable and without var_list, or restore the same subset",
        (Related(save.saver or save.location, "this Saver leaves them out"),),
    )


def _data_shape(evidence: Evidence) -> Diagnosis | None:
    reshaped = evidence.difference.reshaped
    origins = (o for pair in reshaped for variable in pair for o in shape_origins(variable.shape))
    data = sorted({origin for origin in origins if origin.source is Source.DATA})
    if not data or evidence.difference.missing:
        return None
    return Diagnosis(
        Cause.DATA_SHAPE,
        f"a dimension is computed from data: {some(data)}",
        "store that size, or the vocabulary, with the checkpoint and read it back here",
        tuple(Related(origin.location, f"{origin.name} is read here") for origin in data[:2]),
    )


def _involving(evidence: Evidence) -> str:
    named = (f"{s.origin} = {s.show(s.value) if s.known else '?'}" for s in evidence.suspects)
    return f"; the settings involved are {some(named, 6)}" if evidence.suspects else ""


def _other_sizes(evidence: Evidence) -> Diagnosis | None:
    difference = evidence.difference
    if difference.missing:
        return None
    return Diagnosis(
        Cause.CONFIG,
        f"the same layers are built with other sizes{_involving(evidence)}",
        "build the model with the sizes, and for the input size, that it was saved with",
        settings=tuple(evidence.suspects),
    )


def _other_model(evidence: Evidence) -> Diagnosis:
    difference, missing = evidence.difference, evidence.missing
    shared = [v for v, _ in (*difference.matched, *difference.reshaped) if v.is_model_state]
    spare = [v for v in evidence.spare if v.role is not Role.COUNTER]
    settings = tuple(evidence.suspects)
    if not shared or len(spare) > len(shared):
        return Diagnosis(
            Cause.DIFFERENT_MODEL,
            f"the checkpoint holds another model: it has {scopes(spare) or 'no such variables'} "
            f"where the code has {scopes(missing)}{_involving(evidence)}",
            "restore it with the code and settings that trained it, or use this model's checkpoint",
            settings=settings,
        )
    present = set(map(top_scope, shared))
    if evidence.saving_run is None and present.isdisjoint(map(top_scope, missing)):
        return Diagnosis(
            Cause.PARTIAL_CHECKPOINT,
            f"the checkpoint holds part of the model: it has {scopes(shared)} and lacks "
            f"{scopes(missing)}",
            "use a checkpoint of the whole model; to start training from this one, restore only "
            "what it has and initialize the rest",
        )
    places = some(variable.location for variable in missing if variable.location)
    return Diagnosis(
        Cause.NOT_BUILT,
        f"this run builds {count(len(missing), 'variable')} that the saving side never does"
        f"{f', at {places}' * bool(places)}{_involving(evidence)}",
        "build the same model on both sides, or leave these out of the Saver and initialize them",
        settings=settings,
    )


_EXPLANATIONS: tuple[Callable[[Evidence], Diagnosis | None], ...] = (
    _dtype,
    _built_twice,
    _imported_too,
    _second_import,
    _followers_only,
    _data_shape,
    _config,
    _saver_scope,
    _second_model,
    _api_rename,
    _auto_name,
    _scope,
    _renamed,
    _other_sizes,
    _other_model,
)
"""From the most specific to the least."""
