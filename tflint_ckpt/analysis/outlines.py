"""The outline of what a run restores, or of what old code saved."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side, restoring_side, saving_side, transfer_side
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.command import Command, Outlining
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import BuiltModel, Matching, Restore, Transfer
from tflint_ckpt.core.inventory import Inventory, Role, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE, display

_SUFFIXES = {
    ".weights.h5": Matching.PATH,
    ".keras": Matching.PATH,
    ".h5": Matching.ORDER,
    ".hdf5": Matching.ORDER,
}
_FORMATS = {
    Matching.NAME: Format.BUNDLE,
    Matching.OBJECT: Format.OBJECT_GRAPH,
    Matching.ORDER: Format.KERAS_H5,
    Matching.LAYER_NAME: Format.KERAS_H5,
    Matching.PATH: Format.KERAS_WEIGHTS,
}
_STATED = ("keras-version", "tensorflow-version", "installed")


@dataclass(frozen=True)
class OutlinedSide:
    side: Side
    outline: Outline
    format: Format
    """That of the file which it reads."""
    builds_model: bool = False
    """It is a `load_model`. Its outline has only a gap if the file's config builds no model."""
    notes: tuple[str, ...] = ()
    """Sentences for the plan: what was assumed, and what the program must change."""


def format_of(matching: Matching) -> Format:
    return _FORMATS[matching]


def outline_of_side(runner: Runner | None, side: Side) -> Outline:
    """A side that is no transfer of a run has only its keys to go by."""
    run, transfer = side.run, side.transfer
    if runner and run and transfer and side.matching is not Matching.NAME:
        if not run.command.outlining:
            command = replace(run.command, outlining=Outlining(side.matching))
            again = runner.for_older(run.env).run(command, run.overrides, runner.earlier(run))
            alike = (each for each in again.transfers if type(each) is type(transfer))
            transfer = next((t for t in alike if t.location == transfer.location), transfer)
        if transfer.outline:
            return transfer.outline
    by_key = side.inventory.by_key
    return replace(_scope("", side.inventory.variables, by_key), gaps=side.inventory.gaps)


def _scope(place: str, variables: Sequence[Variable], by_key: dict[str, Variable]) -> Outline:
    weights, inner = [], dict[str, list[Variable]]()
    for variable in variables:
        primary = variable.key.rpartition("/")[0]
        is_slot = variable.role in (Role.SLOT, Role.SHADOW) and primary in by_key
        rest = (primary if is_slot else variable.key).removeprefix(f"{place}/")
        if "/" in rest:
            inner.setdefault(rest.partition("/")[0], []).append(variable)
        else:
            weights.append(HeldWeight(variable, variable.key.rpartition("/")[2], primary * is_slot))
    name = place.rpartition("/")[2]
    return Outline(
        place=place,
        name=name,
        is_numbered=any(auto.name == name for each in variables for auto in each.auto_names),
        order=min((each.serial for each in variables if each.serial >= 0), default=None),
        weights=tuple(weights),
        children=tuple(_scope(posixpath.join(place, n), each, by_key) for n, each in inner.items()),
    )


def restoring_outline(
    runner: Runner, command: Command, script: str, saved: Checkpoint, output: str
) -> OutlinedSide:
    """Of the restore that is to read `output`, which ends in a slash if it is a folder."""
    suffix = next((each for each in _SUFFIXES if output.endswith(each)), "")
    wanted = _SUFFIXES.get(suffix, None if output.endswith("/") else Matching.OBJECT)
    env, notes = _release_for(runner.project.env, saved, wanted)
    run = runner.for_older(env).run(replace(command, outlining=Outlining(wanted)))
    restores, built = run.restores, _outermost(run)
    if saved.matching is Matching.NAME and not suffix and _has_graph(run):
        built = []
    candidates: Sequence[Transfer] = restores or built
    if all(each.matching is Matching.NAME for each in candidates):
        side = restoring_side(runner.traced(runner.run(command)), script)
        if side.matching is Matching.NAME and (restores or not suffix):
            return OutlinedSide(side, outline_of_side(runner, side), Format.BUNDLE)
        stop = "".join(f"; {gap.location}: {gap.message}" for gap in run.graph.gaps[-1:])
        raise UsageError(f"run '{run.label}' builds no model that could load {output}{stop}")
    chosen = _chosen(run, candidates, saved, output, wanted)
    side = transfer_side(run, chosen)
    outline = outline_of_side(runner, side)
    if isinstance(chosen, BuiltModel) and run.stopped:
        outline = replace(outline, gaps=(*outline.gaps, run.stopped))
    if isinstance(chosen, Restore) and not chosen.builds_model:
        notes += [f"{gap.location}: {gap.message}." for gap in chosen.doubts]
    is_archive = chosen.matching is Matching.PATH and suffix == ".keras"
    form = Format.KERAS_ARCHIVE if is_archive else _FORMATS[chosen.matching]
    builds_model = isinstance(chosen, Restore) and chosen.builds_model
    return OutlinedSide(side, outline, form, builds_model, tuple(notes))


def _has_graph(run: Run) -> bool:
    """Whether a Saver is what would restore its variables."""
    has_saver = any(save.matching is Matching.NAME for save in run.saves)
    return has_saver or not run.env.may_have(Behaviour.IS_EAGER)


def _release_for(
    env: Environment, saved: Checkpoint, wanted: Matching | None
) -> tuple[Environment, list[str]]:
    """A move to `.weights.h5` is one to Keras 3, even before the requirements say so."""
    if wanted is not Matching.PATH or saved.matching is Matching.PATH:
        return env, []
    if env.may_have(Behaviour.IS_KERAS_3):
        return env.having(Behaviour.IS_KERAS_3), []
    is_stated = any(word in f"{env.keras.source} {env.tensorflow.source}" for word in _STATED)
    if is_stated or (saved.matching is Matching.NAME and env.may_have(Behaviour.HAS_WEIGHTS_H5)):
        return env, [f"The output is for {env}. For Keras 3, pass --keras-version 3."]
    note = (
        f"The output is for Keras 3, although the project asks for {env}. "
        "For Keras 2, pass --tensorflow-version."
    )
    return Environment().having(Behaviour.IS_KERAS_3), [note]


def _outermost(run: Run) -> list[Transfer]:
    """The models that are part of no other."""
    built = [each for each in run.transfers if isinstance(each, BuiltModel) and each.outline]
    inner = {
        part.order
        for each in built
        for child in (each.outline.children if each.outline else ())
        for part in child.walk()
    }
    return [each for each in built if each.outline and each.outline.order not in inner]


def _chosen(
    run: Run,
    candidates: Sequence[Transfer],
    saved: Checkpoint,
    output: str,
    wanted: Matching | None,
) -> Transfer:
    def builds_model(each: Transfer) -> bool:
        return isinstance(each, Restore) and each.builds_model

    measures: tuple[Callable[[Transfer], float], ...] = (
        lambda each: each.path == output,
        lambda each: _is_named_alike(each.path, output),
        lambda each: each.path == saved.path,
        lambda each: builds_model(each) == output.endswith(".keras"),
        lambda each: wanted is None or _FORMATS[each.matching] is _FORMATS[wanted],
        lambda each: _is_named_alike(each.path, saved.path),
        lambda each: _likeness(each.inventory, saved.inventory),
    )
    for measure in measures:
        scores = list(map(measure, candidates))
        candidates = [
            c for c, score in zip(candidates, scores, strict=True) if score == max(scores)
        ]
    distinct = list({_layout(each): each for each in reversed(candidates)}.values())
    if distinct[1:]:
        places = ", ".join(
            f"{each.location} ({display(each.path)})" if each.path else str(each.location)
            for each in reversed(distinct)
        )
        raise UsageError(
            f"run '{run.label}' has several models that {saved.path} may be meant for: {places}; "
            "have the program load the path of --output into the right one"
        )
    return distinct[0]


def _is_named_alike(path: str, other: str) -> bool:
    name = posixpath.basename(path)
    return bool(name) and HOLE not in name and name == posixpath.basename(other)


def _layout(transfer: Transfer) -> object:
    """Equal for two that one file would serve."""
    owners = transfer.outline.walk() if transfer.outline else ()
    names = ((each.place, each.attribute, "" if each.is_numbered else each.name) for each in owners)
    return *names, *((each.key, sizes_of(each.shape)) for each in transfer.inventory.variables)


def _likeness(ours: Inventory, saved: Inventory) -> float:
    """The share of the weights on both sides that have a counterpart of their shape."""

    def shapes(inventory: Inventory) -> list[tuple[int | None, ...]]:
        weights = (each for each in inventory.variables if each.role is not Role.SLOT)
        return [sizes for each in weights if (sizes := sizes_of(each.shape))]

    wanted, left = sorted(shapes(ours), key=lambda sizes: None in sizes), shapes(saved)
    count = len(wanted) + len(left)
    for sizes in wanted:
        alike = (each for each in left if len(each) == len(sizes))
        fitting = (e for e in alike if all(a in (None, b) for a, b in zip(sizes, e, strict=True)))
        if found := next(fitting, None):
            left.remove(found)
    return 2 * (count - len(wanted) - len(left)) / (count or 1)


def saving_outline(runner: Runner, command: Command, script: str, saved: Checkpoint) -> Outline:
    """Of the old code's model, on the release under which its keys are most like the file's."""
    keys = {key for each in saved.inventory.variables for key in (each.key, *each.aliases)}

    def share(transfer: Transfer) -> tuple[float, float]:
        ours = [each for each in transfer.inventory.variables if each.is_model_state]
        found = sum(each.key in keys for each in ours) / (len(ours) or 1)
        return found, _likeness(transfer.inventory, saved.inventory)

    sides: list[tuple[tuple[float, float], Side]] = []
    for env in _releases(runner.project.env):
        run = runner.for_older(env).run(replace(command, outlining=Outlining(saved.matching)))
        if saved.matching is Matching.NAME:
            if run.graph.variables:
                side = saving_side(run, script)
                found = len(keys & side.inventory.by_key.keys()) / len(keys or " ")
                sides.append(((found, 0), side))
        else:
            transfers = (*reversed(run.saves), *run.restores, *_outermost(run))
            fitting = (t for t in transfers if t.outline and t.matching is saved.matching)
            sides += [(share(each), transfer_side(run, each)) for each in fitting]
        if any(found == 1 for (found, _), _ in sides):
            break
    if not any(found for (found, _), _ in sides):
        raise UsageError(f"the old code '{command}' builds no model with the keys of {saved.path}")
    return outline_of_side(runner, max(sides, key=lambda each: each[0])[1])


def _releases(env: Environment) -> Iterator[Environment]:
    """The project's own come first, though they may be those of today's code."""
    keras_2 = Environment().lacking(Behaviour.IS_KERAS_3)
    yield from dict.fromkeys((env, keras_2, Environment(), keras_2.lacking(Behaviour.IS_EAGER)))
