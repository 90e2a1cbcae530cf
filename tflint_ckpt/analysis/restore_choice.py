"""Which of a run's restores, or of its models, a converted checkpoint is meant for."""

import posixpath
from collections.abc import Callable, Sequence

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import BuiltModel, Matching, Restore, Transfer
from tflint_ckpt.core.inventory import Inventory, Role
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE, display


def builds_model(transfer: Transfer) -> bool:
    return isinstance(transfer, Restore) and transfer.builds_model


def outermost_models(run: Run) -> list[Transfer]:
    """The models that are part of no other."""
    built = [each for each in run.transfers if isinstance(each, BuiltModel) and each.outline]
    inner = {
        part.order
        for each in built
        for child in (each.outline.children if each.outline else ())
        for part in child.walk()
    }
    return [each for each in built if each.outline and each.outline.order not in inner]


def chosen_transfer(
    run: Run,
    candidates: Sequence[Transfer],
    saved: Checkpoint,
    output: str,
    wanted: Matching | None,
) -> Transfer:
    """Each measure decides among those that the earlier ones left."""
    measures: tuple[Callable[[Transfer], float], ...] = (
        lambda each: each.path == output,
        lambda each: _is_named_alike(each.path, output),
        lambda each: each.path == saved.path,
        lambda each: builds_model(each) == output.endswith(".keras"),
        lambda each: each.matching is wanted,
        lambda each: _is_named_alike(each.path, saved.path),
        lambda each: likeness(each.inventory, saved.inventory),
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


def likeness(ours: Inventory, saved: Inventory) -> float:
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
