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
from tflint_ckpt.core.host import host

S = TypeVar("S")
T = TypeVar("T")

WARM_UP = 0.5
"""Seconds of work before a stage counts as slow."""
WORTH_FORKING = 4.0
"""Seconds of work that must seem to be left. Each worker loads models and parses files anew."""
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
    (cores, progress_bar), total = host.get(), len(items)
    start, results = time.process_time(), list[T]()
    is_slow, interprets, ahead, bar = False, False, None, None
    groups = [list(group) for _, group in groupby(items, together)]

    def of_group(group: list[S]) -> list[T]:
        return list(map(job, group))

    cache.take_added()
    with ExitStack() as stack:
        for done, group in enumerate(groups):
            if until():
                break
            spent = time.process_time() - start
            if not is_slow and done and spent >= WARM_UP:
                is_slow = True
                if progress_bar:
                    bar = stack.enter_context(progress_bar(stage, total))
                    bar.update(len(results))
            if is_slow:
                # Interpreting is all that a worker can spare us.
                interprets |= bool(cache.take_added())
                left = len(groups) - done
                is_worth = min(cores, left) > 1 and spent * left / done >= WORTH_FORKING
                if ahead is None and interprets and is_worth and _can_fork():
                    ahead = _run_ahead(cache, of_group, groups[done:], min(cores, left))
                    stack.enter_context(closing(ahead))
            if ahead:
                next(ahead, None)
            results += of_group(group)
            if bar:
                bar.update(len(group))
    return results


def _can_fork() -> bool:
    """The system libraries of macOS do not survive it, and no lock that a thread holds does."""
    return sys.platform == "linux" and threading.active_count() == 1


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
