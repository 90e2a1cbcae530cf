"""`tf.train.Saver`, which reports its variables and reads no checkpoint."""

import numbers
import os
import sys

from .patching import around
from .recorder import describe, text
from .saved_index import PRETENDED, SavedIndex

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Entry, Line, Recorder

_FIRST_TENSOR = 3
"""Both formats' save ops take a path, the keys and the slices, and then the tensors."""
_SAVE_OPS = ("SaveV2", "SaveSlices")
_READ_OPS = ("Identity", "ReadVariableOp")


def install(recorder):
    # type: (Recorder) -> None
    savers = _Savers(recorder)
    recorder.on_import("tensorflow.python.training.saver", savers.patch)
    recorder.on_import("tensorflow.python.training.session_manager", savers.patch_resuming)
    recorder.on_cut(savers.report)
    recorder.is_settled.append(savers.chosen_for)
    recorder.before_cut.append(savers.report_unused)


class _Savers(object):
    def __init__(self, recorder):
        # type: (Recorder) -> None
        self._recorder = recorder
        self._saved = SavedIndex(recorder.request["scratch"])
        self._made = []  # type: list[tuple[Any, list[Line], Any]]
        """Each Saver with its stack and its graph."""
        self._exported = {}  # type: dict[int, bytes]
        self._used = set()  # type: set[int]

    def patch(self, module):
        # type: (Any) -> None
        self._module = module
        around(module.Saver, "__init__")(self._create)
        around(module.Saver, "save")(self._save)
        around(module.Saver, "restore")(self._restore)
        around(module, "import_meta_graph")(self._import)

    def patch_resuming(self, module):
        # type: (Any) -> None
        around(module.SessionManager, "_restore_checkpoint")(self._resume)

    def chosen_for(self, item):
        # type: (dict[str, Any]) -> Any
        """The Saver that a predicted save or restore will use, if it has been made."""
        if item["saver"] is None or item["matching"] != "name":
            return None
        path, first, last = item["saver"]
        savers = [
            saver
            for saver, stack, _ in reversed(self._made)
            if any(at == path and first <= line <= last for at, line in stack[:1])
        ]
        keys = set(item["keys"])
        savers.sort(key=lambda saver: len(keys ^ {entry[0] for entry in self._entries(saver)}))
        return savers[0] if savers else None

    def report(self, item):
        # type: (dict[str, Any]) -> bool
        saver = self.chosen_for(item)
        if saver is not None:
            self._transfer(item["kind"], saver, item["path"], site=item["site"])
        return saver is not None

    def report_unused(self):
        # type: () -> None
        """Where the source shows no save, the newest idle Saver is the one that training uses."""
        idle = [(s, stack) for s, stack, _ in self._made if stack and id(s) not in self._used]
        if idle and not any(item["kind"] == "save" for item in self._recorder.request["expected"]):
            self._transfer("save", idle[-1][0], None, site=idle[-1][1][0])

    def _create(self, original, saver, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        original(saver, *args, **kwargs)
        self._made.append((saver, self._recorder.stack(), self._module.ops.get_default_graph()))

    def _save(self, original, saver, sess, save_path, global_step=None, *args, **kwargs):
        # type: (Any, Any, Any, Any, Any, *Any, **Any) -> str
        path = text(save_path)
        if global_step is not None:
            if not isinstance(global_step, numbers.Integral):
                global_step = self._module.training_util.global_step(sess, global_step)
            path = "{}-{}".format(path, global_step)
        self._recorder.write(
            path, lambda: original(saver, sess, save_path, global_step, *args, **kwargs)
        )
        site = None
        if not self._recorder.stack():
            # A Supervisor saves from a thread of its own, where no line of the user's is running.
            saves = [item for item in self._recorder.pending if item["kind"] == "save"]
            site = next((item["site"] for item in saves if self.chosen_for(item) is saver), None)
            if site is None:
                return path
        self._transfer("save", saver, path, site=site)
        return path

    def _restore(self, _, saver, sess, save_path):
        # type: (Any, Any, Any, Any) -> None
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        self._transfer("restore", saver, save_path)
        if sess is not None:
            _initialize(sess)

    def _resume(self, original, manager, master, saver=None, checkpoint_dir=None, **kwargs):
        # type: (Any, Any, Any, Any, Any, **Any) -> Any
        """Report the restore and start afresh, since only that way runs the warm starts too."""
        if saver and checkpoint_dir:
            path = os.path.join(text(checkpoint_dir), PRETENDED)
            self._transfer("restore", saver, path, purpose="resume")
        return original(manager, master, saver, **kwargs)

    def _import(self, original, meta_graph_or_file, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> Any
        source = meta_graph_or_file
        if not hasattr(source, "graph_def") and os.access(self._saved.place(source), os.R_OK):
            source = self._saved.place(source)
        return original(source, *args, **kwargs)

    def _transfer(self, kind, saver, path, site=None, purpose="load"):
        # type: (str, Any, Any, Line | None, str) -> None
        entries = self._entries(saver)
        if kind == "save" and path is not None:
            self._shelve(saver, path, entries)
        if purpose == "load":
            self._used.add(id(saver))
        self._recorder.transfer(kind, "name", path, entries, site, purpose)

    def _shelve(self, saver, path, entries):
        # type: (Any, str, list[Entry]) -> None
        self._saved.put(path, {entry[0]: describe(*entry[1:4]) for entry in entries})
        if _is_eager(saver):
            return
        if id(saver) not in self._exported:
            with self._graph(saver).as_default():
                self._exported[id(saver)] = saver.export_meta_graph().SerializeToString()
        with open(self._saved.place(path + ".meta"), "wb") as file:
            file.write(self._exported[id(saver)])

    def _graph(self, saver):
        # type: (Any) -> Any
        return next(graph for made, _, graph in reversed(self._made) if made is saver)

    def _entries(self, saver):
        # type: (Any) -> list[Entry]
        if _is_eager(saver):
            named = saver._var_list or {}
            if not isinstance(named, dict):
                named = {variable.name.rsplit(":", 1)[0]: variable for variable in named}
            return [(key, named[key], None, None) for key in sorted(named)]
        return _saved_by(self._graph(saver), saver.saver_def.save_tensor_name)


def _is_eager(saver):
    # type: (Any) -> bool
    return not getattr(saver.saver_def, "save_tensor_name", None)


def _saved_by(graph, tensor_name):
    # type: (Any, str) -> list[Entry]
    """Read off the save ops, which are alike for lists, dicts, tables and imported graphs."""
    constant_value = sys.modules["tensorflow.python.framework.tensor_util"].constant_value
    variables = {v.op.name: v for v in _variables(graph)}
    entries = {}  # type: dict[str, Entry]
    for op in upstream([graph.as_graph_element(tensor_name).op], _SAVE_OPS):
        if op.type not in _SAVE_OPS:
            continue
        inputs = list(op.inputs)
        keys, slices = constant_value(inputs[1]), constant_value(inputs[2])
        for key, part, tensor in zip(keys, slices, inputs[_FIRST_TENSOR:]):
            source = tensor.op
            while source.type in _READ_OPS:
                source = source.inputs[0].op
            variable = variables.get(source.name)
            # A slice is spelled as the whole shape, then the extent: "10 4 0,5:-".
            whole = [int(size) for size in part.split()[:-1]] if part else None
            shape = whole or (tensor if variable is None else variable).shape
            entries.setdefault(text(key), (text(key), variable, shape, tensor.dtype))
    return [entries[key] for key in sorted(entries)]


def upstream(ops, boundary=()):
    # type: (list[Any], tuple[str, ...]) -> set[Any]
    """The ops that running these runs, not looking past the types in `boundary`."""
    seen, waiting = set(ops), list(ops)
    while waiting:
        op = waiting.pop()
        if op.type not in boundary:
            fresh = set([tensor.op for tensor in op.inputs] + list(op.control_inputs)) - seen
            seen |= fresh
            waiting.extend(fresh)
    return seen


def _variables(graph):
    # type: (Any) -> list[Any]
    listed = graph.get_collection("variables") + graph.get_collection("local_variables")
    return [variable for variable in listed if hasattr(variable, "initializer")]


def _initialize(session):
    # type: (Any) -> None
    initializers = [variable.initializer for variable in session.graph.get_collection("variables")]
    error = sys.modules["tensorflow.python.framework.errors_impl"].OpError
    try:
        session.run(initializers)
    except error:
        # One that needs a feed must not keep the others from their values.
        for initializer in initializers:
            try:
                session.run(initializer)
            except error:
                continue
