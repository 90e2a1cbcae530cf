"""Noticing training steps in sessions, and ending the library's own loops after one."""

import re

from .patching import around
from .savers import upstream

MYPY = False
if MYPY:
    from typing import Any, Iterator

    from .recorder import Recorder

_UPDATE = re.compile(r"(Resource)?((Sparse)?Apply|Scatter(Add|Sub))|Assign(Add|Sub)")


def install(recorder):
    # type: (Recorder) -> None
    steps = [0]
    updates = {}  # type: dict[frozenset[Any], bool]

    def run(original, session, fetches, *args, **kwargs):
        # type: (Any, Any, Any, *Any, **Any) -> Any
        ops = frozenset(_ops(session.graph, fetches))
        if ops not in updates:
            updates[ops] = _trains(session.graph, list(ops))
        if updates[ops]:
            steps[0] += 1
            recorder.trained()
        return original(session, fetches, *args, **kwargs)

    def should_stop(original, loop):
        # type: (Any, Any) -> bool
        began = vars(loop).setdefault("_traced_steps", steps[0])
        return bool(original(loop)) or steps[0] > began

    recorder.on_import(
        "tensorflow.python.client.session", lambda module: around(module.BaseSession, "run")(run)
    )
    recorder.on_import(
        "tensorflow.python.training.monitored_session",
        lambda module: around(module._MonitoredSession, "should_stop")(should_stop),
    )
    recorder.on_import(
        "tensorflow.python.training.supervisor",
        lambda module: around(module.Supervisor, "should_stop")(should_stop),
    )


def _ops(graph, fetches):
    # type: (Any, Any) -> Iterator[Any]
    if isinstance(fetches, (dict, list, tuple)):
        for fetch in fetches.values() if isinstance(fetches, dict) else fetches:
            for op in _ops(graph, fetch):
                yield op
        return
    try:
        element = graph.as_graph_element(fetches)
    except (KeyError, TypeError, ValueError):
        return
    yield getattr(element, "op", element)


def _trains(graph, ops):
    # type: (Any, list[Any]) -> bool
    """Metrics and counters are updated with the same ops as weights, but are not trainable."""
    weights = {v.op for v in graph.get_collection("trainable_variables") if hasattr(v, "op")}
    return any(
        "Apply" in op.type or op.inputs[0].op in weights
        for op in upstream(ops)
        if _UPDATE.match(op.type)
    )
