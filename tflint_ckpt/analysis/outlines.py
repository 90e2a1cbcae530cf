"""The outline of what a run restores, or of what old code saved.

`remap` pairs two trees of owners (`core/outline.py`). A `Command` with an `Outlining` gives each
save, restore and finished model one (`objects/outlines.py`), and its loads accept any file. This
module picks the release, and `restore_choice.py` the restore.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tflint_ckpt.analysis.restore_choice import (
    builds_model,
    chosen_transfer,
    likeness,
    outermost_models,
)
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side, restoring_side, saving_side, transfer_side
from tflint_ckpt.checkpoints.outlines import outline_of
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.command import Command, Outlining
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import BuiltModel, Matching, Restore, Transfer
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.project import Project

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
    runner: Runner | None = None
    """The one that made its run."""


def format_of(matching: Matching) -> Format:
    return _FORMATS[matching]


def outline_of_side(runner: Runner | None, side: Side) -> Outline:
    """A graph has only its names to go by."""
    run, transfer = side.run, side.transfer
    if run and transfer and side.matching is not Matching.NAME:
        if runner and not run.command.outlining:
            command = replace(run.command, outlining=Outlining(side.matching))
            again = runner.for_older(run.env).run(command, run.overrides, runner.earlier(run))
            transfer = _same_transfer(again, transfer) or transfer
        if transfer.outline:
            return transfer.outline
    inventory, gaps = side.inventory, side.inventory.gaps
    if side.matching is not Matching.NAME and not gaps:
        gaps = (Gap(side.location, "only the keys of its layers are known"),)
    return replace(outline_of(Checkpoint(side.label, Format.GRAPH, inventory)), gaps=gaps)


def restoring_outline(
    runner: Runner, command: Command, script: str, saved: Checkpoint, output: str
) -> OutlinedSide:
    """Of the restore that is to read `output`, which ends in a slash if it is a folder."""
    suffix = next((each for each in _SUFFIXES if output.endswith(each)), "")
    wanted = _SUFFIXES.get(suffix, None if output.endswith("/") else Matching.OBJECT)
    env, notes = _release_for(runner.project.env, saved, wanted)
    run = _past_usage(runner.for_older(env), replace(command, outlining=Outlining(wanted)))
    restores, built = run.restores, outermost_models(run)
    if saved.matching is Matching.NAME and not suffix and _has_graph(run):
        built = []
    candidates: Sequence[Transfer] = restores or built
    if all(each.matching is Matching.NAME for each in candidates):
        side = restoring_side(runner.traced(run), script)
        if side.matching is Matching.NAME and (restores or not suffix):
            return OutlinedSide(side, outline_of_side(runner, side), Format.BUNDLE)
        stop = "".join(f"; {gap.location}: {gap.message}" for gap in run.graph.gaps[-1:])
        raise UsageError(f"run '{run.label}' builds no model that could load {output}{stop}")
    chosen = chosen_transfer(run, candidates, saved, output, wanted)
    side = transfer_side(run, chosen)
    outline = outline_of_side(runner, side)
    if isinstance(chosen, BuiltModel) and run.stopped:
        outline = replace(outline, gaps=(*outline.gaps, run.stopped))
    if isinstance(chosen, Restore) and not chosen.builds_model:
        notes += [f"{gap.location}: {gap.message}." for gap in chosen.doubts]
    is_archive = suffix == ".keras" and (chosen.matching is Matching.PATH or builds_model(chosen))
    form = Format.KERAS_ARCHIVE if is_archive else _FORMATS[chosen.matching]
    if chosen.matching is Matching.OBJECT and Behaviour.IS_KERAS_3 in run.assumed:
        older = runner.for_older(env.lacking(Behaviour.IS_KERAS_3)).run(run.command)
        if (twin := _same_transfer(older, chosen)) and twin.outline:
            outline = _under_both_paths(outline, twin.outline)
        if any(each.is_optimizer or each.gaps for each in outline.walk()):
            notes.append("The output is for Keras 3. For Keras 2, pass --tensorflow-version.")
    made_by = runner.for_older(env)
    return OutlinedSide(side, outline, form, builds_model(chosen), tuple(notes), made_by)


def _past_usage(runner: Runner, command: Command) -> Run:
    """A script that ends at once for want of arguments is given some that are not known."""
    first = runner.run(command)
    if first.variables or first.transfers or command.args or not first.reads_arguments:
        return first
    runs = (runner.run(replace(command, args=(HOLE,) * count)) for count in (1, 2, 3))
    return next((run for run in runs if run.variables or run.transfers), first)


def _same_transfer(run: Run, transfer: Transfer) -> Transfer | None:
    """In another reading of the same command."""
    alike = (each for each in run.transfers if type(each) is type(transfer))
    here = [
        each for each in alike if (each.location, each.path) == (transfer.location, transfer.path)
    ]
    return here[0] if len(here) == 1 else None


def _under_both_paths(ours: Outline, other: Outline) -> Outline:
    """Keras 2 and 3 reach a weight by different paths, and each ignores the other's."""

    def holders(owner: Outline) -> dict[tuple[str | int, str], Outline]:
        held = (
            c for c in owner.children if not c.is_optimizer and any(o.weights for o in c.walk())
        )
        return {(child.attribute or index, child.kind): child for index, child in enumerate(held)}

    def learned(owner: Outline) -> list[Variable]:
        return [weight.variable for weight in owner.weights if weight.variable.is_model_state]

    def shapes(owner: Outline) -> list[object]:
        return [sizes_of(variable.shape) for variable in learned(owner)]

    def aliased(weight: HeldWeight) -> HeldWeight:
        own = weight.variable
        if (twin := twins.get(own.key)) is None:
            return weight
        _, *aliases = dict.fromkeys((own.key, *own.aliases, twin.key, *twin.aliases))
        return weight._replace(variable=replace(own, aliases=tuple(aliases)))

    pairs = zip(learned(ours), learned(other), strict=False)
    twins = {own.key: twin for own, twin in pairs} if shapes(ours) == shapes(other) else {}
    theirs = holders(other)
    merged = {
        child: _under_both_paths(child, theirs[key])
        for key, child in holders(ours).items()
        if key in theirs
    }
    children = tuple(merged.get(child, child) for child in ours.children)
    return replace(ours, weights=tuple(map(aliased, ours.weights)), children=children)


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


def saving_outline(project: Project, command: Command, script: str, saved: Checkpoint) -> Outline:
    """Of the old code's model, on the release under which it is most like the file."""
    keys = {key for each in saved.inventory.variables for key in (each.key, *each.aliases)}

    def fit(side: Side) -> float:
        """Shapes count too, since automatic names depend on what else the process had built."""
        ours = [each for each in side.inventory.variables if each.is_model_state]
        found = sum(each.key in keys for each in ours) / (len(ours) or 1)
        return (found + likeness(side.inventory, saved.inventory)) / 2

    fits: list[tuple[float, Side]] = []
    for env in _releases(project.env):
        runner = Runner(replace(project, env=env))
        run = runner.run(replace(command, outlining=Outlining(saved.matching)))
        if saved.matching is Matching.NAME:
            sides = [saving_side(run, script)] if run.graph.variables else []
        else:
            transfers = (*reversed(run.saves), *run.restores, *outermost_models(run))
            sides = [transfer_side(run, each) for each in transfers if each.outline]
        fits += [(fit(side), side) for side in sides if side.matching is saved.matching]
        if any(share == 1 for share, _ in fits):
            break
    if not any(share for share, _ in fits):
        raise UsageError(f"the old code '{command}' builds no model like that of {saved.path}")
    return outline_of_side(None, max(fits, key=lambda each: each[0])[1])


def _releases(env: Environment) -> Iterator[Environment]:
    """The project's own come first, though they may be those of today's code."""
    keras_2 = Environment().lacking(Behaviour.IS_KERAS_3)
    yield from dict.fromkeys((env, keras_2, Environment(), keras_2.lacking(Behaviour.IS_EAGER)))
