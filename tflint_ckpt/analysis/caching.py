"""Carrying the memory of runs from one process to the next, so that an edit redoes only some."""

from collections.abc import Iterator
from contextlib import contextmanager

from tflint_ckpt.cache import observed
from tflint_ckpt.cache.records import decode, encode
from tflint_ckpt.discovery.project import Project

_MAX_RUNS = 5_000
"""More would take too much memory to write. A run is about 8 kB."""


@contextmanager
def resuming(project: Project) -> Iterator[None]:
    """Start an analysis from where the last one of this project ended, and keep what it learns."""
    store, memory = project.store, project.memory
    # Only the first run that imports an installed package notes what admitted that package.
    if store is None or project.trace or project.third_party.sites or not memory.is_blank:
        yield
        return
    name = ("runs", project.files.root, project.runs)
    if (data := store.load(name)) and (snapshot := decode(data)):
        memory.resume(snapshot)
    yield
    _, runs = snapshot = memory.snapshot()
    if len(runs) <= _MAX_RUNS and observed.is_repeatable() and (data := encode(snapshot)):
        store.save(name, data)
