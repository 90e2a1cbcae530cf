"""`.weights.h5` and `.keras` files, whose groups are attributes, or classes that are counted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tflint_ckpt.checkpoints.hdf5 import read_structure
from tflint_ckpt.checkpoints.outlines.classes import kinds_by_stem, split_number
from tflint_ckpt.checkpoints.outlines.configs import (
    Described,
    configured,
    counted_names,
    described,
    with_optimizer,
    with_positions,
)
from tflint_ckpt.checkpoints.outlines.slots import as_state, optimizer_kind
from tflint_ckpt.checkpoints.sharded_weights import SHARD_MAP, read_sharded_structure
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.outline import HeldWeight, Outline

# Before 2.15 and in the first releases of Keras 3, a private list came first.
_LAYERS = ("layers", "_layer_checkpoint_dependencies", "_self_tracked_trackables", "_operations")


@dataclass
class _Group:
    place: str
    name: str | None = None
    """None for a list or dictionary. Only newer releases store an object's name."""
    weights: list[HeldWeight] = field(default_factory=list)
    members: dict[str, "_Group"] = field(default_factory=dict)

    def at(self, path: str) -> "_Group":
        group = self
        for part in filter(None, path.split("/")):
            place = f"{group.place}/{part}" if group.place else part
            group = group.members.setdefault(part, _Group(place))
        return group


def path_outline(checkpoint: Checkpoint) -> Outline:
    is_sharded = checkpoint.path.endswith(SHARD_MAP)
    structure = (read_sharded_structure if is_sharded else read_structure)(checkpoint)
    root = _Group("", "")
    for path, name in structure.objects.items():
        root.at(path).name = name
    for variable in checkpoint.inventory.variables:
        owner = root.at(variable.layer)
        owner.name = owner.name or ""
        owner.weights.append(HeldWeight(variable))
    model = described(checkpoint.config)
    compiled = isinstance(checkpoint.config, dict) and checkpoint.config.get("compile_config")
    return _finished(with_optimizer(configured(_outline(root, model), model), compiled))


def _finished(outline: Outline) -> Outline:
    """Drops the stand-in names of a config that could not be applied."""
    name = outline.name if outline.name.isprintable() else ""
    return with_positions(
        replace(outline, name=name, children=tuple(map(_finished, outline.children)))
    )


def _outline(group: _Group, entry: Described | None) -> Outline:
    children: list[Outline] = []
    for key, member in group.members.items():
        if group.name is None:
            children.append(_counted(key, member, None))
        elif key in _LAYERS and member.name is None:
            entries = _entries(member.members, entry)
            children += (_counted(k, each, entries.get(k)) for k, each in _by_number(member))
        else:
            children.append(_attribute(key, member, entry))
    if group.name is None:
        children.sort(key=lambda each: split_number(each.place))
    return Outline(
        place=group.place,
        name=group.name or "",
        weights=tuple(group.weights),
        children=tuple(children),
        is_ordered=False,
    )


def _by_number(group: _Group) -> list[tuple[str, _Group]]:
    return sorted(group.members.items(), key=lambda each: split_number(each[0]))


def _attribute(key: str, group: _Group, holder: Described | None) -> Outline:
    wrapped = described(holder.config.get(key)) if holder and not holder.is_custom else None
    outline = replace(_outline(group, wrapped), attribute=key)
    kind = optimizer_kind([outline.name])
    if not any(each.variable.role is Role.SLOT for each in outline.weights) and not kind:
        return outline
    # Its step count comes first. That tells it from a layer that is called `opt`.
    if not outline.weights or outline.weights[0].variable.role is not Role.COUNTER:
        weights = (HeldWeight(replace(w.variable, role=Role.WEIGHT)) for w in outline.weights)
        return replace(outline, weights=tuple(weights))
    state = tuple(HeldWeight(as_state(each.variable)) for each in outline.weights)
    return replace(outline, kind=kind, is_optimizer=True, weights=state)


def _counted(key: str, group: _Group, entry: Described | None) -> Outline:
    """A member of a list or dictionary, which is filed under its class."""
    outline = _outline(group, entry)
    if group.name is None:
        return outline
    if entry:
        return replace(outline, name=entry.name)
    stem = split_number(key)[0]
    kind = kinds_by_stem().get(stem, "")
    if kind and stem not in ("input", "fully_connected"):
        return replace(outline, kind=kind)
    # Only the capitals are lost: `MLPBlock` comes back as `MlpBlock`.
    return replace(outline, kind="".join(map(str.capitalize, stem.split("_"))), is_custom=True)


def _entries(groups: Mapping[str, _Group], model: Described | None) -> dict[str, Described]:
    """The config of each of a model's layers.

    A layer that was saved elsewhere first has no group here, and Keras 2 gives its number to the
    next. So where names are not stored, a class counts only if all of its layers are there.
    """
    layers = model.layers if model else []
    if all(group.name for group in groups.values()):
        named = {each.name: each for each in layers}
        return {key: named[name] for key, each in groups.items() if (name := each.name) in named}
    expected = counted_names(layers)
    unsure = {split_number(key)[0] for key in expected.keys() ^ groups.keys()}
    return {key: each for key, each in expected.items() if split_number(key)[0] not in unsure}
