"""Explanations by the same variables under other keys."""

from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Naming, Variable
from tflint_ckpt.restore.causes.evidence import Diagnosis, Evidence, follows
from tflint_ckpt.restore.matching import renames
from tflint_ckpt.restore.matching.difference import Pair


def _covers(pairs: Sequence[Pair], variables: Sequence[Variable]) -> bool:
    return bool(pairs) and len(pairs) >= 0.8 * len(variables)


def example(pair: Pair) -> str:
    return f"{pair.wanted.key} was saved as {pair.saved.key}"


def api_rename(evidence: Evidence) -> Diagnosis | None:
    pairs = renames.by_library(evidence.missing, evidence.spare)
    if not _covers(pairs, evidence.missing):
        return None
    return Diagnosis(
        Cause.API_RENAME,
        f"another version of the library, or another library, named them: {example(pairs[0])}",
        "give the Saver a dict from the saved keys to the variables",
    )


def auto_name(evidence: Evidence) -> Diagnosis | None:
    difference = evidence.difference
    failing = [v for v in difference.failing if not follows(v)]
    spare = [*evidence.spare, *(pair.saved for pair in difference.reshaped)]
    pairs = renames.by_number(failing, spare)
    if not _covers(pairs, failing):
        # A shift also moves variables onto keys that happen to fit their neighbours.
        model = [v for v in difference.wanted.variables if not follows(v)]
        everything = renames.by_number(model, difference.saved.variables)
        pairs = everything if len(everything) == len(model) else []
    moved = [pair for pair in pairs if pair.wanted.key != pair.saved.key]
    chosen = [name for pair in moved for variable in pair for name in variable.auto_names]
    if not moved or not (chosen or evidence.saving_run is None):
        return None
    is_layer = all(name.naming is Naming.LAYER for name in chosen)
    return Diagnosis(
        Cause.AUTO_NAME,
        f"automatic names follow the order of creation, which differs: {example(moved[0])}",
        f"name the {'layers' if is_layer else 'variables'}, or create them in the order, "
        "and with the same others before them, as when they were saved",
        tuple(Related(name.location, "named automatically here") for name in chosen[:1]),
    )


def scope(evidence: Evidence) -> Diagnosis | None:
    move = renames.by_scope(evidence.missing, evidence.spare)
    if move is None or not _covers(move.pairs, evidence.missing):
        return None
    if not move.saved:
        remedy = f"build them outside the scope {move.wanted}"
    else:
        remedy = f"build them under {move.saved}" + f" instead of {move.wanted}" * bool(move.wanted)
    return Diagnosis(
        Cause.SCOPE,
        f"the scopes differ: {example(move.pairs[0])}",
        f"{remedy}, or give the Saver a dict from the saved keys to the variables",
    )


def renamed(evidence: Evidence) -> Diagnosis | None:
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
        f"the same shapes were saved under other names: {example(pairs[0])}",
        remedy,
    )


def other_keras(evidence: Evidence) -> Diagnosis | None:
    """Keras 2 and Keras 3 lay out the same model differently in TensorFlow's format."""

    def is_new(variables: Sequence[Variable]) -> bool:
        return any("/_kernel/" in f"/{v.key}" or "_operations/" in v.key for v in variables)

    missing, spare = evidence.missing, [v for v in evidence.spare if v.is_model_state]
    if not missing or not spare or is_new(missing) == is_new(spare):
        return None
    if not any("/kernel/" in f"/{variable.key}" for variable in (*missing, *spare)):
        return None
    writer, reader = (2, 3) if is_new(missing) else (3, 2)
    return Diagnosis(
        Cause.API_RENAME,
        f"Keras {writer} wrote it, and Keras {reader} gives the same weights other paths",
        f"load it with Keras {writer} and save a .weights.h5 file; tf_keras provides Keras 2",
    )


def other_nesting(evidence: Evidence) -> Diagnosis | None:
    """`by_name` looks only at the outermost layers, whose names start the keys."""
    if evidence.difference.loader.matching is not Matching.LAYER_NAME:
        return None
    saved = {variable.key.partition("/")[2]: variable for variable in evidence.spare}
    inner = ((variable, variable.key.partition("/")[2]) for variable in evidence.missing)
    pairs = [Pair(variable, saved[name]) for variable, name in inner if name in saved]
    if not _covers(pairs, min(evidence.missing, evidence.spare, key=len)):
        return None
    return Diagnosis(
        Cause.SCOPE,
        f"by_name does not look into nested models: {example(pairs[0])}",
        "call load_weights on the model whose layers are those of the saved one",
    )


def other_attribute(evidence: Evidence) -> Diagnosis | None:
    diagnosis = scope(evidence) or renamed(evidence)
    if diagnosis is None:
        return None
    by_layer = evidence.difference.loader.matching is Matching.LAYER_NAME
    what = "layers' names" if by_layer else "attributes and keywords that lead to them"
    reason = f"the {what} differ: {diagnosis.reason.partition(': ')[2]}"
    return replace(diagnosis, reason=reason, help=f"use the saved {what}")


def other_position(evidence: Evidence) -> Diagnosis | None:
    failing = [v for v in evidence.difference.failing if v.is_model_state]
    spare = [*evidence.spare, *(pair.saved for pair in evidence.difference.reshaped)]
    pairs = renames.by_number(failing, spare)
    moved = [pair for pair in pairs if pair.wanted.key != pair.saved.key]
    if not moved or not _covers(pairs, failing):
        return None
    return Diagnosis(
        Cause.AUTO_NAME,
        f"layers are told apart by their numbers, which have shifted: {example(moved[0])}",
        "create the same layers, of the same classes and in the same order, as the saving side",
    )
