"""Doing a stage's jobs on all cores.

The jobs are always done here, in order. Forked workers merely do them first, and hand over what
they interpreted, so that it is found in memory. Hence the result cannot depend on the workers.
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
from typing import Any, TypeVar

from tflint_ckpt.cache.runs import Memory, Recollection
from tflint_ckpt.core.host import host

S = TypeVar("S")
T = TypeVar("T")

WARM_UP = 0.5
"""Seconds of work before a stage counts as slow."""
WORTH_FORKING = 1.5
"""Seconds of work that must seem to be left."""
_BATCHES_PER_CORE = 16
_LARGEST_BATCH = 16

_assignment: tuple[Memory, Callable[[Any], object], Sequence[Any]]
"""In a worker, what it is to do. It is inherited, since none of it can be pickled."""


def each(stage: str, memory: Memory, job: Callable[[S], T], subjects: Sequence[S]) -> list[T]:
    """`job` of each subject. Neighbours should share their files, as those in one folder do."""
    (cores, progress_bar), total = host.get(), len(subjects)
    start, results = time.process_time(), list[T]()
    is_slow, interprets, ahead, bar = False, False, None, None
    memory.take_news()
    with ExitStack() as stack:
        for done, subject in enumerate(subjects):
            spent = time.process_time() - start
            if not is_slow and done and spent >= WARM_UP:
                is_slow = True
                if progress_bar:
                    bar = stack.enter_context(progress_bar(stage, total))
                    bar.update(done)
            if is_slow:
                # Interpreting is all that a worker can spare us.
                interprets |= bool(memory.take_news())
                left = total - done
                is_worth = min(cores, left) > 1 and spent * left / done >= WORTH_FORKING
                if ahead is None and interprets and is_worth and _can_fork():
                    ahead = _ahead(memory, job, subjects[done:], min(cores, left))
                    stack.enter_context(closing(ahead))
            if ahead:
                next(ahead, None)
            results.append(job(subject))
            if bar:
                bar.update(1)
    return results


def _can_fork() -> bool:
    """The system libraries of macOS do not survive it, and no lock that a thread holds does."""
    return sys.platform == "linux" and threading.active_count() == 1


def _ahead(
    memory: Memory, job: Callable[[S], object], subjects: Sequence[S], cores: int
) -> Generator[None, None, None]:
    """Yield once for each subject, when the workers are done with it."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    size = max(1, min(len(subjects) // (cores * _BATCHES_PER_CORE), _LARGEST_BATCH))
    batches = [range(len(subjects))[at : at + size] for at in range(0, len(subjects), size)]
    # Whatever goes wrong for a worker is met again, and reported, when the job is done here.
    with (
        suppress(OSError, RuntimeError),
        ProcessPoolExecutor(cores, get_context("fork"), _start, (memory, job, subjects)) as pool,
    ):
        try:
            futures = [pool.submit(_work, batch) for batch in batches]
            for batch, future in zip(batches, futures, strict=True):
                for key, recollection in {} if future.exception() else future.result().items():
                    memory.keep(key, recollection)
                yield from (None for _ in batch)
        finally:
            for worker in active_children():
                worker.kill()


def _start(memory: Memory, job: Callable[[Any], object], subjects: Sequence[Any]) -> None:
    global _assignment
    _assignment = memory, job, subjects
    # A collection would write to, and so copy, every page that is shared with the parent.
    gc.freeze()
    memory.take_news()
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(batch: range) -> dict[Hashable, Recollection]:
    memory, job, subjects = _assignment
    for index in batch:
        job(subjects[index])
    return memory.take_news()
