"""Explanations by a second copy of a model in one graph."""

from collections import Counter

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.restore.causes.evidence import Diagnosis, Evidence
from tflint_ckpt.restore.causes.naming import example
from tflint_ckpt.restore.matching import renames
from tflint_ckpt.restore.matching.difference import unnumbered_form, without_positions
from tflint_ckpt.restore.wording import where_created


def built_twice(evidence: Evidence) -> Diagnosis | None:
    """Every variable of the model that fits has a twin, from the same line, that does not."""
    difference = evidence.difference
    fitting = [v for v, _ in difference.matched if v.auto_names]
    first, second = (
        Counter((v.location, unnumbered_form(v)) for v in side if v.is_model_state)
        for side in (fitting, evidence.missing)
    )
    if difference.reshaped or not first or first.keys() != second.keys():
        return None
    if len({second[key] / first[key] for key in first}) > 1 or second < first or evidence.changes:
        return None
    again = evidence.missing[0]
    return Diagnosis(
        Cause.BUILT_TWICE,
        f"the model is built again in the same graph, and the copy is numbered on from {again.key}",
        "build it once, or call tf.reset_default_graph() before each build",
        tuple(Related(site.location, "built again from here") for site in again.stack[1:][-1:]),
    )


def imported_too(evidence: Evidence) -> Diagnosis | None:
    """The keys are taken by an imported copy, whose variables all come from one call."""
    missing = [v for v in evidence.missing if v.is_model_state]
    fitting = [v for v, _ in evidence.difference.matched if v.is_model_state]
    if len({v.stack for v in fitting}) != 1 or any(v.auto_names for v in fitting):
        return None
    if set(map(unnumbered_form, fitting)) != set(map(unnumbered_form, missing)):
        return None
    return Diagnosis(
        Cause.BUILT_TWICE,
        f"the graph already holds the model, so the copy is numbered: {evidence.missing[0].key}",
        "either import the graph or build the model, not both",
        where_created(fitting, "the first copy"),
    )


def second_import(evidence: Evidence) -> Diagnosis | None:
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


def second_model(evidence: Evidence) -> Diagnosis | None:
    """An earlier restore filled another model in this graph, which used up the numbers."""
    wanted = evidence.difference.wanted
    for restore in evidence.run.restores if evidence.run else ():
        first = {v.serial for v in restore.inventory.variables if v.is_model_state}
        own = [v for v in wanted.variables if v.is_model_state and v.serial not in first]
        if not own or len(own) + len(first) != sum(v.is_model_state for v in wanted.variables):
            continue
        pairs = renames.paired_by(own, evidence.difference.saved.variables, without_positions)
        moved = [pair for pair in pairs if pair.wanted.key != pair.saved.key]
        if first and moved and len(pairs) == len(own):
            return Diagnosis(
                Cause.BUILT_TWICE,
                f"the graph already holds a model, so the numbers go on: {example(moved[0])}",
                "build and restore each model in a tf.Graph() of its own",
                (Related(restore.location, "the first model is restored here"),),
            )
    return None
