"""Saving an object graph, and restoring one, also into variables that do not exist yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import (
    Assertion,
    Assign,
    Keeper,
    Matching,
    NoPath,
    Purpose,
    Rejection,
    Restore,
    Save,
    StatusCheck,
)
from tflint_ckpt.core.exports import Offer
from tflint_ckpt.core.inventory import Gap, Inventory, Seal, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.checkpoints import LOAD_ERRORS, emit_restore, path_refusal_before
from tflint_ckpt.frameworks.objects.construction import Construction
from tflint_ckpt.frameworks.objects.functions import trace_signatures
from tflint_ckpt.frameworks.objects.graph import Edge, Hazard, ObjectGraph, Trackable, edges_of
from tflint_ckpt.frameworks.objects.outlines import object_outline
from tflint_ckpt.frameworks.objects.roots import outlined_root
from tflint_ckpt.frameworks.objects.walks import Walk, walk
from tflint_ckpt.frameworks.v1.session import number_of
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.journal import Journalled
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Value, is_none

Attached = Callable[[], Iterable[Edge]]
"""The children that a `Checkpoint` adds to its root."""


def _fields(rt: Runtime, found: Walk, path: Value) -> dict[str, object]:
    inventory = found.inventory()
    return {
        "inventory": inventory,
        "outline": object_outline(rt, found.graph, inventory) if rt.command.outlining else None,
        "matching": Matching.OBJECT,
        **disk.path_fields(rt, path),
        "omitted": found.untracked,
    }


@outlined_root.register(Trackable)
def outlined_object(native: Native, rt: Runtime) -> dict[str, Any] | None:
    wanted = rt.command.outlining and rt.command.outlining.matching
    if wanted in (Matching.PATH, Matching.ORDER):
        return None
    root = native.attributes.own("root") if native.types == ("tf.train.Checkpoint",) else None
    found = walk(rt, root or native.owner, edges_of(rt, native.attributes) if root else ())
    inventory = found.inventory()
    outline = object_outline(rt, found.graph, inventory)
    return {"inventory": inventory, "matching": Matching.OBJECT, "outline": outline}


def save_object(
    rt: Runtime,
    root: Value,
    path: Value,
    *,
    attached: Attached = tuple,
    saver: Location | None = None,
    listed: bool = True,
    keeper: Keeper | None = None,
    config: object = None,
    offer: Callable[[], Offer] | None = None,
) -> None:
    """With an `offer` it writes a SavedModel, whose path is its folder."""
    if exported := offer is not None:
        trace_signatures(rt, walk(rt, root, ()).graph.objects)
    eager.fill_deferred_if_grown(rt)
    found = walk(rt, root, attached(), exported=exported)
    graph, fields = found.graph, _fields(rt, found, path)
    earlier = () if exported else rt.state(Restores).on_path.get()
    fields["continues"] = tuple(each.restore for each in earlier if each.first.is_kept_in(graph))
    is_folder = exported or path.text(rt).endswith("/") or fields["path"] in rt.state(disk.Folders)
    listed = listed and not exported
    fields |= {"listed": listed, "keeper": keeper, "path_exists": is_folder}
    rt.emit(Save, **fields, saver=saver, config=config, offer=offer and offer())
    rt.findings.note_work()


def restore_object(
    rt: Runtime,
    root: Value,
    path: Value,
    *,
    attached: Attached = tuple,
    saver: Location | None = None,
    purpose: Purpose = Purpose.LOAD,
    nontrivial: bool = False,
    rejection: Rejection | None = None,
) -> RestoreStatus:
    """`nontrivial` is Keras's way: it asserts that something matches, and needs no restore ops."""
    if is_none(path) and not rt.command.outlining:
        rt.emit(NoPath)
        return RestoreStatus(None)
    found = walk(rt, root, attached())
    graph, fields = found.graph, _fields(rt, found, path)
    restore = emit_restore(
        rt,
        (*LOAD_ERRORS, "ValueError"),
        **fields,
        saver=saver,
        purpose=purpose,
        rejection=rejection or path_refusal_before(rt, Behaviour.DROPS_V1_API, path),
        deferred=not (nontrivial or eager.is_eager(rt)),
        refuses_legacy=any(links.refuses_legacy for links in graph.links),
    )
    deferral = DeferredRestore(restore, graph, lambda: walk(rt, root, attached()))
    eager.defer(rt, eager.Deferred(deferral.fill, deferral.notice))
    if restore.inventory.seals:
        _watch_unmodelled_parts(rt, restore, root)
    restores = rt.state(Restores).on_path
    restores.set(rt.heap, (*restores.get(), deferral))
    status = RestoreStatus(deferral)
    if nontrivial:
        status.check(rt, Assertion.NONTRIVIAL, lambda: _serials(restore.inventory.variables))
    return status


def _watch_unmodelled_parts(rt: Runtime, restore: Restore, root: Value) -> None:
    """What takes the place of a restored part gets no values, although it is made alike."""
    parts = Construction(rt, "", root, frozenset()).unmodelled

    def check(rt: Runtime) -> None:
        if not all(map(Construction(rt, "", root, frozenset()).includes, parts)):
            gap = Gap(restore.location, "a part that this restores is replaced afterwards")
            restore.amend(doubts=(*restore.doubts, gap))

    if parts and not rt.paths.speculating:
        rt.findings.at_exit(check)


class DeferredRestore(Journalled):
    """A restore that waits: a saved value goes to the first variable that appears at its path."""

    unjournalled = ("_settled", "_filled")

    def __init__(self, restore: Restore, first: ObjectGraph, walk: Callable[[], Walk]) -> None:
        self.restore, self.first, self.walk = restore, first, walk
        self._settled: Walk | None = None
        """A walk that found a built model without unknown parts, and has nothing more to add."""
        self._filled: tuple[Walk, object] | None = None
        """The last walk that it was filled from, and the occasion."""
        self._hazards = [links.missed for links in first.links if links.missed]
        self._over = frozenset[Hazard]()
        self._late = frozenset[int]()
        self._spent = frozenset[str]()
        """Paths whose saved objects went to others, which have moved since."""

    def notice(self, new: Sequence[Variable]) -> None:
        """Find those that get no value, which depends on the calls that are running."""
        waiting = [hazard for hazard in self._hazards if hazard not in self._over]
        if not (new and waiting):
            return
        for hazard in waiting:
            if (missed := hazard(self._late, new)) is not None:
                self._over |= {hazard}
                self.restore.amend(missed=self.restore.missed | {v.serial for v in missed})
        self._late |= {variable.serial for variable in new}

    def fill(self, occasion: object) -> None:
        found = self.walk()
        if found is not self._settled and self._filled != (found, occasion):
            self._filled = found, occasion
            self._extend(found, occasion)

    def extend(self) -> frozenset[int]:
        """Extend the restore, and return the variables that are under its root now."""
        self._extend(found := self.walk())
        return _serials(found.variables)

    def _extend(self, found: Walk, occasion: object = None) -> None:
        before, now = self.restore.inventory, found.inventory(occasion)
        known, new = {variable.serial: variable for variable in before.variables}, []
        for variable in now.variables:
            if old := known.get(variable.serial):
                if (old.key, old.aliases) == (variable.key, variable.aliases):
                    continue
                paths = union((old.key, *old.aliases), (variable.key, *variable.aliases))
                if vacated := _vacated(old, variable):
                    self._spent |= frozenset(vacated)
                known[old.serial] = replace(old, aliases=paths[1:])
            elif variable.key not in before.by_key:
                new.append(variable)
        self.notice(new)
        spent = tuple(self._spent)
        missed = {variable.serial for variable in new if variable.key.startswith(spent)}
        # Code that is not followed matters only while the model is still being built.
        building = new or not any(variable.is_model_state for variable in before.variables)
        later = now if building else Inventory(seals=now.seals)
        self.restore.amend(
            inventory=_together((*known.values(), *new), before, later),
            missed=self.restore.missed | missed,
            omitted=found.untracked,
        )
        if self.restore.outline and building:
            inventory = self.restore.inventory
            late = (v for v in inventory.variables if v.serial in self.restore.missed)
            self.restore.amend(outline=object_outline(found.rt, found.graph, inventory, late))
        is_built = any(variable.is_model_state for variable in now.variables)
        self._settled = found if is_built and not (now.seals and now.gaps) else None


@dataclass
class Restores:
    on_path: Cell[tuple[DeferredRestore, ...]] = field(
        default_factory=lambda: Cell(tuple[DeferredRestore, ...](), union)
    )


def _together(variables: tuple[Variable, ...], before: Inventory, now: Inventory) -> Inventory:
    """An object fits if it does at the restore, or once it is built."""
    unblocked = {gap.message for gap in before.gaps} - {b.gap.message for b in now.blocks}
    gaps = union(before.gaps, tuple(gap for gap in now.gaps if gap.message not in unblocked))
    seals: dict[object, Seal] = {}
    for seal in (*before.seals, *now.seals):
        seals[seal.place, seal.identity] = seal
    covered = frozenset[Gap]().union(*(seal.gaps for seal in (*before.seals, *now.seals)))
    return Inventory(
        variables,
        gaps,
        blocks=union(before.blocks, now.blocks),
        seals=tuple(seal._replace(gaps=covered) for seal in seals.values()),
        of_optimizers=before.of_optimizers | now.of_optimizers,
    )


def _vacated(before: Variable, now: Variable) -> list[str]:
    """Keras 2 numbers the layers that have weights, so one that is built late moves the others."""
    if before.key in (now.key, *now.aliases):
        return []
    old, new = before.key.split("/"), now.key.split("/")
    depth = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    is_numbered = all(path[depth].startswith("layer_with_weights-") for path in (old, new))
    return ["/".join(old[: depth + 1]) + "/"] if is_numbered else []


def _serials(variables: Iterable[Variable]) -> frozenset[int]:
    return frozenset(variable.serial for variable in variables)


class RestoreStatus(Native):
    """What a restore returns."""

    def __init__(self, deferral: DeferredRestore | None) -> None:
        super().__init__()
        self.deferral = deferral

    def check(
        self, rt: Runtime, assertion: Assertion, present: Callable[[], frozenset[int]] | None = None
    ) -> Value:
        is_caught = rt.paths.catches(("AssertionError", "Exception", "BaseException"))
        if self.deferral is not None and not rt.paths.speculating and not is_caught:
            restore = self.deferral.restore
            check = StatusCheck(assertion, rt.location, (present or self.deferral.extend)())
            if assertion is Assertion.CONSUMED and eager.is_eager(rt):
                check = check._replace(slot_makers=self.deferral.walk().graph.slot_makers())
            restore.amend(checks=(*restore.checks, check))
        rt.may_raise()
        return self

    @method()
    def assert_consumed(self, rt: Runtime) -> Value:
        return self.check(rt, Assertion.CONSUMED)

    @method()
    def assert_existing_objects_matched(self, rt: Runtime) -> Value:
        return self.check(rt, Assertion.EXISTING)

    @method()
    def assert_nontrivial_match(self, rt: Runtime) -> Value:
        return self.check(rt, Assertion.NONTRIVIAL)

    @method()
    def expect_partial(self, rt: Runtime) -> Value:
        """It only silences warnings."""
        return self

    @method("run_restore_ops", "initialize_or_restore")
    def run_restore_ops(self, rt: Runtime, session: Value = NONE) -> None:
        if self.deferral is not None and not rt.paths.speculating and not eager.is_eager(rt):
            rt.emit(Assign, variables=self.deferral.extend(), session=number_of(rt, session))
