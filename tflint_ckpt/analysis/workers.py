"""Doing a stage's jobs on all cores.

The jobs are always done here, in order. Forked workers merely do them first, and hand over what
they interpreted, so that it is found in the cache. Hence the result cannot depend on the workers.
"""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import groupby
from typing import Any, TypeVar

from tflint_ckpt.cache.runs import CachedRun, RunCache
from tflint_ckpt.core.host import Host, doing, host

S = TypeVar("S")
T = TypeVar("T")

WORTH_FORKING = 8.0
"""Seconds that a stage must have taken, and must seem to have left.

Workers repeat what is not interpreting, and may do jobs that a budget then leaves out. They save
waiting at the price of processor time, which pays only in a large project.
"""
_BATCHES_PER_CORE = 16
_LARGEST_BATCH = 16

_assignment: tuple[RunCache, Callable[[Any], object], Sequence[Any]]
"""In a worker, what it is to do. It is inherited, since none of it can be pickled."""


def map_jobs(
    stage: str,
    cache: RunCache,
    job: Callable[[S], T],
    items: Sequence[S],
    together: Callable[[S], object] = id,
    until: Callable[[], bool] = lambda: False,
) -> list[T]:
    """`job` of each item. Neighbours should share their files, as those in one folder do.

    Neighbours that are equal in `together` build on each other's work, and so go to one worker.
    The jobs that are left when `until` holds are not done.
    """
    start, results, ahead = time.process_time(), list[T](), None
    groups = [list(group) for _, group in groupby(items, together)]

    def of_group(group: list[S]) -> list[T]:
        return list(map(job, group))

    cache.take_added()
    with ExitStack() as stack:
        for done, group in enumerate(groups):
            if until():
                break
            spent, left = time.process_time() - start, len(groups) - done
            is_long = done and min(spent, spent * left / done) >= WORTH_FORKING
            # Interpreting is all that a worker can spare us.
            if not ahead and is_long and cache.take_added() and (cores := min(_cores(), left)) > 1:
                ahead = _run_ahead(cache, of_group, groups[done:], cores)
                stack.enter_context(closing(ahead))
            with doing(f"{stage} {len(results) + 1}/{len(items)}"):
                if ahead:
                    next(ahead, None)
                results += of_group(group)
    return results


def _cores() -> int:
    """The system libraries of macOS do not survive a fork, and no lock that a thread holds does.

    The daemon that draws progress holds none that a worker takes.
    """
    threads = sum(not thread.daemon for thread in threading.enumerate())
    if sys.platform == "linux" and host.get().owns_process and threads == 1:
        return len(os.sched_getaffinity(0))
    return 1


def _run_ahead(
    cache: RunCache, job: Callable[[S], object], items: Sequence[S], cores: int
) -> Generator[None, None, None]:
    """Yield once for each item, when the workers are done with it."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    size = max(1, min(len(items) // (cores * _BATCHES_PER_CORE), _LARGEST_BATCH))
    batches = [range(len(items))[at : at + size] for at in range(0, len(items), size)]
    # Whatever goes wrong for a worker is met again, and reported, when the job is done here.
    with (
        suppress(OSError, RuntimeError),
        ProcessPoolExecutor(cores, get_context("fork"), _start, (cache, job, items)) as pool,
    ):
        try:
            futures = [pool.submit(_work, batch) for batch in batches]
            for batch, future in zip(batches, futures, strict=True):
                for key, cached in {} if future.exception() else future.result().items():
                    cache.add(key, cached)
                yield from (None for _ in batch)
        finally:
            for worker in active_children():
                worker.kill()


def _start(cache: RunCache, job: Callable[[Any], object], items: Sequence[Any]) -> None:
    global _assignment
    _assignment = cache, job, items
    # A collection would write to, and so copy, every page that is shared with the parent.
    gc.freeze()
    cache.take_added()
    logging.disable()
    host.set(Host(owns_process=True))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(batch: range) -> dict[Hashable, CachedRun]:
    cache, job, items = _assignment
    for index in batch:
        job(items[index])
    return cache.take_added()
