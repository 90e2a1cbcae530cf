"""A whole Keras model as the `.keras` file that today's `load_model` opens."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

from tflint_ckpt.analysis.sides import file_side
from tflint_ckpt.checkpoints.saved_model import whole_config
from tflint_ckpt.checkpoints.values import read_documents
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import conflict
from tflint_ckpt.repair.remap.by_outline import Planner
from tflint_ckpt.repair.remap.holdings import holdings_of, variables_of
from tflint_ckpt.repair.remap.layouts import optimizer_copies
from tflint_ckpt.repair.remap.layouts.optimizers import OptimizerState
from tflint_ckpt.repair.remap.pairing.given import entries_of
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy, Plan
from tflint_ckpt.repair.remap.whole import custom
from tflint_ckpt.repair.remap.whole.einsum import unsized
from tflint_ckpt.repair.remap.whole.entries import ConfigReader, Json, Untranslatable, bare, plain
from tflint_ckpt.repair.remap.whole.filing import Leaf, holds, leaves, with_class_names
from tflint_ckpt.repair.remap.whole.loading import ModelLoad
from tflint_ckpt.repair.remap.whole.masks import with_masks
from tflint_ckpt.repair.remap.whole.models import ConfigTranslation
from tflint_ckpt.repair.remap.whole.training import compile_config
from tflint_ckpt.repair.remap.whole.weights import WeightFiler, learned

_REMEDY = "build the model in code, and convert only the weights for its `load_weights`"
_METADATA = json.dumps({"keras_version": "3.0.0"}).encode()
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class WholeModel(NamedTuple):
    plan: Plan
    outline: Outline
    documents: Mapping[str, bytes]
    """The archive's members beside the weights."""


@dataclass(frozen=True)
class WholeConverter:
    checkpoint: Checkpoint
    old: Outline
    load: ModelLoad
    renames: Mapping[str, str]
    """Of classes, and of what is inside custom layers."""
    allowed: Sequence[str] = ()

    @cached_property
    def _saved(self) -> Json:
        return whole_config(self.checkpoint)

    @property
    def _is_of_keras_3(self) -> bool:
        return str(self._saved.get("keras_version")).startswith("3")

    def convert(self) -> WholeModel:
        path = self.checkpoint.path
        if not isinstance(self._saved, dict):
            raise CannotRemap(f"{path} has no config for `load_model` to build from; {_REMEDY}")
        try:
            found = custom.by_name(self._saved, self.load.loading.supplied, self.renames)
            return self._with_successors(found) or self._converted(found)
        except _MALFORMED as error:
            raise CannotRemap(f"the config in {path} is not understood; {_REMEDY}") from error

    def _with_successors(self, found: dict[str, str]) -> WholeModel | None:
        """A class that is gone has one if only one new class takes its config and its weights."""
        lost = custom.lost_classes(self._saved, found)
        fitting: list[tuple[dict[str, str], WholeModel | None]] = []
        for guess in custom.successions(self._saved, lost, found):
            try:
                fitting.append((guess, self._converted(found | guess)))
            except CannotRemap as refusal:
                if refusal.key_map:
                    fitting.append((guess | dict(refusal.key_map), None))
        weighty = {each.kind for each in self.old.walk() if holds(each)}
        if len(fitting) == 1 and fitting[0][1] and weighty.issuperset(map(bare, lost)):
            return fitting[0][1]
        if fitting:
            lines = (f"{old} may be {new}" for guess, _ in fitting for old, new in guess.items())
            message = "a custom class is gone, and it is not certain what replaces it"
            raise CannotRemap(message, dict.fromkeys(lines), {**self.renames, **fitting[0][0]})
        if lost and self._is_of_keras_3:
            lines = (f"{name}: no class in `custom_objects` or registered fits it" for name in lost)
            raise CannotRemap("a custom class is gone; name its successor in --map", lines)
        return None

    def _converted(self, found: dict[str, str]) -> WholeModel:
        notes = custom.notes(self._saved, found)
        is_current = self._is_of_keras_3
        config = (
            custom.renamed(self._saved, found) if is_current else self._translated(found, notes)
        )
        config = with_class_names(config, self.load.loading.supplied)
        documents, rebuilt = read_documents(self.checkpoint), cache(lambda: self._rebuilt(config))
        filer = WeightFiler(self.checkpoint, self.old, documents, is_current, rebuilt, self._inside)
        listed = list(leaves(Leaf(config, "", ())))
        plan = self._weights(filer, listed)
        if is_current and config == self._saved and not any(each.changes for each in plan.asked):
            raise UsageError(f"there is nothing to remap: {self.checkpoint.path} loads as it is")
        optimizer = (config.get("compile_config") or {}).get("optimizer")
        copies, note = self._optimizer_state(optimizer, filer, plan.asked)
        notes = [*notes, *plan.notes, *filter(None, [note])]
        plan = replace(plan, asked=plan.asked + copies, notes=tuple(dict.fromkeys(notes)))
        outline = Outline(
            weights=tuple(map(HeldWeight, plan.inventory.variables)),
            children=tuple(Outline(place=e.place, kind=e.entry["class_name"]) for e in listed),
        )
        members = {
            "metadata.json": documents["metadata.json"] if is_current else _METADATA,
            "config.json": json.dumps(_without_version(config)).encode(),
        }
        return WholeModel(plan, outline, members | filer.assets)

    def _rebuilt(self, config: Json) -> Outline:
        return self.load.outline(_without_version(config))

    def _translated(self, found: Mapping[str, str], notes: list[str]) -> Json:
        saved, loading = plain(self._saved), self.load.loading
        translation = ConfigTranslation(ConfigReader(found, loading.shapeless, loading.is_recent))
        config, problems = translation.model(saved), translation.problems
        if not problems:
            config, problems = with_masks(config, is_recent=loading.is_recent)
            problems += unsized([each.entry for each in leaves(Leaf(config, "", ()))])
        if problems:
            raise CannotRemap(f"Keras 3 has no exact equal of this model; {_REMEDY}", problems)
        if training := saved.get("compile_config") or saved.get("training_config"):
            try:
                config["compile_config"] = compile_config(translation.reader, training)
            except Untranslatable as why:
                notes.append(f"The model comes back uncompiled, since {why}.")
        return config

    def _weights(self, filer: WeightFiler, listed: Iterable[Leaf]) -> Plan:
        plans, problems, doubts, to_confirm = [], [], list[str](), dict(self.renames)
        for leaf in listed:
            try:
                plans.append(filer.plan(leaf))
            except Untranslatable as why:
                problems.append(f"{leaf.title}: {why}")
            except CannotRemap as refusal:
                lines = [f"{leaf.title}: {line}" for line in refusal.lines or [str(refusal)]]
                (doubts if refusal.key_map else problems).extend(lines)
                to_confirm |= refusal.key_map or {}
        if doubts and not problems:
            raise CannotRemap("it is not certain which layer is which", doubts, to_confirm)
        copies = tuple(copy for each in plans for copy in each.asked)
        used = {source.key for copy in copies for source in copy.sources}
        unused = [f"{v.key}: no layer takes it" for v in learned(self.old) if v.key not in used]
        if problems or unused:
            message = f"the weights do not fit the model that the code rebuilds; {_REMEDY}"
            raise CannotRemap(message, problems or unused)
        notes = tuple(note for each in plans for note in each.notes)
        return Plan(copies, notes=notes, pairs=tuple(p for each in plans for p in each.pairs))

    def _inside(self, old: Outline, new: Outline) -> Plan:
        """The config does not name what a custom layer holds, so that is paired by evidence."""
        saved = replace(file_side(self.checkpoint), inventory=Inventory(tuple(variables_of(old))))
        wanted = Inventory(tuple(variables_of(new)))
        restored = replace(saved, inventory=wanted, matching=Matching.PATH)
        planner = Planner.of((old, new), saved, restored, self.allowed)
        own = {}
        for source, target in self.renames.items():
            with suppress(CannotRemap):
                entries_of({source: target}, planner.pairer.old, planner.pairer.new)
                own[source] = target
        return planner.plan(own)

    def _optimizer_state(
        self, optimizer: Json, filer: WeightFiler, weights: Sequence[Copy]
    ) -> OptimizerState:
        saved = [each for each in holdings_of(self.old).optimizers if holds(each)]
        if len(saved) != 1 or not isinstance(optimizer, dict):
            return OptimizerState((), "")
        try:
            rebuilt = holdings_of(filer.rebuilt())
            if len(rebuilt.optimizers) != 1:
                raise Untranslatable("the loading code does not compile the model")
            shapes = {each.key: each.shape for each in learned(rebuilt.model)}
            if shapes.keys() != {each.key for each in weights} or any(
                conflict(shapes[each.key], each.variable.shape) for each in weights
            ):
                raise Untranslatable("the order of its slots is not known")
        except Untranslatable as why:
            return OptimizerState((), f"The optimizer's state is left behind, since {why}.")
        new = replace(rebuilt.optimizers[0], config=optimizer["config"])
        state = optimizer_copies(saved[0], new, weights)
        return state._replace(note=state.note or "The optimizer's state comes along.")


def _without_version(config: Json) -> Json:
    """A file's reader adds it to the config."""
    return {key: each for key, each in config.items() if key != "keras_version"}
