"""`tf.train.Saver`: which variables it covers, under which keys, and at which path."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Keeper, Obstacle, Purpose, Rejection, Save
from tflint_ckpt.core.identity import derive
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Block, Hides, Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.schedule import LoopCounter
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.checkpoints import (
    emit_restore,
    keeper,
    path_refusal,
    state_file_name,
)
from tflint_ckpt.frameworks.base.collections import GLOBAL, SAVEABLE, query_of
from tflint_ckpt.frameworks.base.eager import need_graph
from tflint_ckpt.frameworks.base.graph import Graph, default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.variables import VariableValue, variables_in
from tflint_ckpt.frameworks.v1.readers import InspectedPrefixes
from tflint_ckpt.frameworks.v1.session import number_of
from tflint_ckpt.interpreter import counting, disk
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Unknown, Value, is_none, string

models = Models("tf")

models.define(1, "train.SaverDef.V1")
models.define(2, "train.SaverDef.V2")
models.alias("tf.train", "tf.core.protobuf.saver_pb2")

FIRST_SAVER = "__first_saver"
"""A collection of our own, for the Saver whose ops have the default names."""
_BOOKKEEPING = "restore_sequentially allow_empty filename"
_USUALLY_KEPT = Const(5)
_FINALIZED = Rejection(
    Cause.SAVER_SCOPE,
    "its Saver cannot be made",
    "the graph is finalized by then, as a Supervisor and a monitored session also leave it",
    "make the Saver before the graph is finalized",
)


def inventory_of(rt: Runtime, var_list: Value) -> Inventory:
    """The entries for a list of variables, or for a dict from keys to variables."""
    before = len(rt.findings.gaps)
    entries = {variable.key: variable for variable in _entries(rt, var_list.unwrap())}
    own = rt.findings.gaps[before:]
    graph = next((each.graph for each in variables_in(var_list)), default_graph(rt))
    blocks = (b._replace(hides=Hides.ANYTHING) if b.gap in own else b for b in rt.findings.blocks)
    blocks = (_seen_from(graph, block) for block in blocks)
    return Inventory(tuple(entries.values()), rt.findings.path_gaps, blocks=tuple(blocks))


def _seen_from(graph: Graph, block: Block) -> Block:
    """What it added to another graph is not covered, so it must not fit one that is."""
    if block.graph in (None, graph.number):
        return block
    return block._replace(identity=derive(block.identity, "in another graph"))


def _entries(rt: Runtime, var_list: Value) -> Iterator[Variable]:
    listed: list[tuple[Value | None, Value, bool]]
    if isinstance(var_list, Dict):
        listed = list(var_list.entries.listing())
    else:
        items, rest, _ = var_list.elements(rt)
        listed = [(None, item, item is not rest) for item in (*items, rest) if item]
    for key, value, certain in listed:
        candidates = variables_in(value)
        name = None if key is None else Name.of(rt, key)
        if not candidates or (name and HOLE in name.text):
            rt.gap("it is not known which variables this covers", hides=Hides.NOTHING)
        certain = certain and isinstance(value, VariableValue)
        for record in filter(None, (candidate.record for candidate in candidates)):
            yield replace(
                record,
                key=name.text if name else record.name,
                certain=certain and record.certain and (name or Name.of(rt, record.name)).certain,
                guard=record.guard if certain and (name is None or name.certain) else None,
            )


def omitted_from(graph: Graph, inventory: Inventory) -> tuple[Variable, ...]:
    covered = {variable.serial for variable in inventory.variables}
    return tuple(v for v in graph.variables.values() if v.serial not in covered and not v.local)


class Saver(Native):
    types = ("tf.train.Saver",)
    graph: Graph
    inventory = Inventory()
    location: Location | None = None
    keeper: Keeper | None = None
    rejection: Rejection | None = None
    loops: tuple[LoopCounter, ...] = ()
    """Those that make it anew at each step."""
    saves: tuple[Save, ...] = ()
    unjournalled = ("saves",)
    single_file = lists_relatively = pads_step = covers_all = imported = False

    @method("__init__", ignores=_BOOKKEEPING)
    def configure(
        self,
        rt: Runtime,
        var_list: Value = NONE,
        reshape: Value = NONE,
        sharded: Value = NONE,
        *,
        name: Value = NONE,
        defer_build: Value = NONE,
        write_version: Value = NONE,
        pad_step_number: Value = NONE,
        max_to_keep: Value = _USUALLY_KEPT,
        keep_checkpoint_every_n_hours: Value = NONE,
        save_relative_paths: Value = NONE,
    ) -> None:
        if kept := keeper(rt, max_to_keep, keep_checkpoint_every_n_hours):
            self.keeper = kept._replace(number=rt.next_number())
        self.loops = tuple(rt.paths.counters)
        self.lists_relatively = save_relative_paths.truth(rt) is not False
        for key, value in {"_var_list": var_list, "_reshape": reshape, "_name": name}.items():
            self.set_attribute(rt, key, value)
        self.single_file = isinstance(write_version, Const) and write_version.value == 1
        if self.single_file and sharded.truth(rt) is not False:
            rt.gap("the names of a checkpoint's shards in the V1 format are not modelled")
        self.pads_step = bool(pad_step_number.truth(rt))
        if defer_build.truth(rt) is None:
            rt.gap("it is not known when this Saver is built")
        if not defer_build.truth(rt):
            self.build(rt)

    @method()
    def build(self, rt: Runtime) -> None:
        if self.location is not None:
            return
        var_list, reshape, name = (
            self.attributes.own(key) or NONE for key in ("_var_list", "_reshape", "_name")
        )
        chosen = var_list
        if is_none(var_list):
            need_graph(rt, "tf.train.Saver")
            chosen = List(
                default_graph(rt).collection(GLOBAL) + default_graph(rt).collection(SAVEABLE)
            )
        self.inventory, self.location = inventory_of(rt, chosen), rt.location
        self.graph = next((v.graph for v in variables_in(chosen)), None) or default_graph(rt)
        self.covers_all = is_none(var_list)
        query = query_of(rt, var_list)
        if not self.covers_all and query != GLOBAL:
            self.inventory = replace(self.inventory, selection=query or str(rt.location))
        if reshape.truth(rt) is not False:
            shapeless = tuple(replace(v, shape=None) for v in self.inventory.variables)
            self.inventory = replace(self.inventory, variables=shapeless)
        scope = default_graph(rt).unique(rt, Name("save") if is_none(name) else Name.of(rt, name))
        if scope.text == "save":
            default_graph(rt).collect(rt, [FIRST_SAVER], self)

    def _fields(self, rt: Runtime, session: Value, path: Value) -> dict[str, Any]:
        if self.location is None:
            self.configure(rt, Unknown())
        return {
            "inventory": self.inventory,
            **disk.path_fields(rt, path),
            "saver": self.location,
            "covers_all": self.covers_all,
            "omitted": omitted_from(self.graph, self.inventory),
            "session": number_of(rt, session),
        }

    @method(ignores="strip_default_attrs save_debug_info")
    def save(
        self,
        rt: Runtime,
        sess: Value,
        save_path: Value,
        global_step: Value = NONE,
        latest_filename: Value = NONE,
        meta_graph_suffix: Value = NONE,
        write_meta_graph: Value = TRUE,
        write_state: Value = TRUE,
    ) -> Value:
        path = save_path
        if not is_none(global_step):
            step = global_step.value if isinstance(global_step, Const) else HOLE
            step = f"{step:08d}" if self.pads_step and isinstance(step, int) else step
            path = string(f"{save_path.text(rt)}-{step}", save_path.origins)
            path = counting.spelled(path, global_step, spec="08d" if self.pads_step else "")
        lists = write_state.truth(rt)
        refusal = path_refusal(save_path)
        # With a step, TensorFlow 1 formats the path before it reads it.
        may_refuse = refusal and not is_none(global_step) and rt.has(Behaviour.DROPS_V1_API)
        event = rt.emit(
            Save,
            **self._fields(rt, sess, path),
            path_exists=self.single_file,
            listed=lists is not False,
            state_file=state_file_name(rt, latest_filename) if lists else HOLE,
            listed_absolutely=path.text(rt).startswith("/") and not self.lists_relatively,
            keeper=None if lists is False else self.keeper,
            has_graph=bool(write_meta_graph.truth(rt)) and is_none(meta_graph_suffix),
            rejection=self.rejection or (refusal if is_none(global_step) else None),
            obstacle=Obstacle("TensorFlow 2 may refuse a `pathlib.Path`") if may_refuse else None,
        )
        if event.schedule and event.schedule.counter in self.loops:
            self._keep_across_steps(event)
        rt.findings.note_work()
        return path

    def _keep_across_steps(self, save: Save) -> None:
        """A Saver that lasts for one step of a loop can delete only what that step saves."""
        self.saves += (save,)
        unsure = self.keeper._replace(limit=None) if self.keeper and self.saves[1:] else None
        for each in self.saves:
            each.amend(keeper=unsure)

    @method()
    def restore(self, rt: Runtime, sess: Value, save_path: Value) -> None:
        if is_none(save_path):
            rt.fail("ValueError")
        else:
            self.read(rt, sess, save_path, Purpose.LOAD, refusal=path_refusal(save_path))

    @method("as_saver_def", "to_proto")
    def definition(self, rt: Runtime) -> Value:
        return self

    @attribute()
    def saver_def(self, rt: Runtime) -> Value:
        return self

    def read(
        self,
        rt: Runtime,
        session: Value,
        path: Value,
        purpose: Purpose,
        *,
        deferred: bool = False,
        refusal: Rejection | None = None,
    ) -> None:
        fields = self._fields(rt, session, path)
        selective = not (self.covers_all or self.imported)
        emit_restore(
            rt,
            **fields,
            purpose=purpose,
            deferred=deferred,
            tolerant=selective and fields["path"] in rt.state(InspectedPrefixes).prefixes,
            imported=self.imported,
            rejection=self.rejection or refusal,
            # What may raise counts also where it comes after the Saver was made.
            doubts=tuple(b.gap for b in rt.findings.blocks if b.hides is Hides.FAILURE),
        )


@models.cls("train.Saver")
class OwnSaver(Saver):
    """One that the program makes. The libraries make theirs before they finalize the graph."""

    @method()
    def build(self, rt: Runtime) -> None:
        is_new = self.location is None
        super().build(rt)
        if is_new and self.graph.is_final.get():
            self.rejection = _FINALIZED
        elif is_new:
            self.graph.check_open(rt)


def default_saver(rt: Runtime, given: Value = NONE) -> Value:
    """The Saver that a library uses: the given one, the collected one, or one over everything."""
    if not is_none(given):
        return given
    if collected := default_graph(rt).collection("savers"):
        return collected[0]
    saver = Saver()
    saver.configure(rt)
    return saver


def read_with(rt: Runtime, saver: Value, session: Value, path: Value, purpose: Purpose) -> None:
    native = saver.unwrap()
    if not isinstance(native, Saver):
        native = Saver()
    native.read(rt, session, path, purpose)
