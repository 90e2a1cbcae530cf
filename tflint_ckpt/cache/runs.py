"""Interpretations that are kept for as long as everything that they read is unchanged."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tflint_ckpt.cache import observed
from tflint_ckpt.cache.pickling import decode, encode
from tflint_ckpt.cache.store import Store
from tflint_ckpt.core.checkpoint import Checkpoint

_MAX_STORED_RUNS = 5_000
"""More would take too much memory to write. A run is about 8 kB."""

Question = tuple[str, Any]
"""What was asked, such as `is_file`, and about what."""


class CachedRun(NamedTuple):
    result: Any
    answers: Mapping[Question, object]


@dataclass
class RunCache:
    """It outlives an analysis, and so serves the next one: after an edit, or to verify a fix."""

    setup: object = None
    """What every interpretation may depend on without asking."""
    previous: dict[Hashable, CachedRun] = field(default_factory=dict)
    """What the last analysis used."""
    _current: dict[Hashable, CachedRun] = field(default_factory=dict)
    _added: dict[Hashable, CachedRun] = field(default_factory=dict)

    def prepare(self, setup: object) -> None:
        if setup != self.setup:
            self.setup, self._current, self.previous = setup, {}, {}

    def lookup(self, key: Hashable, answer: Callable[[Question], object]) -> CachedRun | None:
        found = self._current.get(key) or self.previous.get(key)
        if found is None or any(answer(asked) != old for asked, old in found.answers.items()):
            return None
        self._current[key] = found
        return found

    def would_hold(self, answer: Callable[[Question], object]) -> bool:
        """Whether all that has been used since the last eviction holds under other answers."""
        used = self._current.values()
        return all(answer(asked) == old for each in used for asked, old in each.answers.items())

    @contextmanager
    def lent(self) -> Iterator["RunCache"]:
        """A copy for another version of the project. What it adds may serve this one too."""
        other = RunCache(self.setup, self.previous | self._current)
        yield other
        if other.setup == self.setup:
            self.previous = other._current | self.previous

    def add(self, key: Hashable, cached: CachedRun) -> None:
        self._current[key] = self._added[key] = cached

    def take_added(self) -> dict[Hashable, CachedRun]:
        """What was added since the last call."""
        added, self._added = self._added, {}
        return added

    def evict_unused(self) -> None:
        """Forget what has not been used since the last call."""
        self.previous, self._current, self._added = self._current, {}, {}


@contextmanager
def stored_cache(store: Store | None, name: object) -> Iterator[RunCache]:
    """The cache that an earlier process left under `name`. What is used of it is saved again."""
    data = store and store.load(name)
    setup, runs = (data and decode(data)) or (None, {})
    cache = RunCache(setup, runs)
    yield cache
    is_worth_saving = len(cache.previous) <= _MAX_STORED_RUNS and observed.is_repeatable()
    if store and is_worth_saving and (data := encode((cache.setup, cache.previous))):
        store.save(name, data)


@dataclass
class RecordingFiles:
    """The `Files` of one interpretation. It notes what it is asked."""

    root: str
    answer: Callable[[Question], Any]
    content: Callable[[str], bytes | None]
    answers: dict[Question, object] = field(default_factory=dict)

    def ask(self, what: str, subject: Hashable) -> Any:
        answer = self.answers[what, subject] = self.answer((what, subject))
        return answer

    def read(self, path: str) -> bytes | None:
        self.ask("digest", path)
        return self.content(path)

    def is_file(self, path: str) -> bool:
        return bool(self.ask("is_file", path))

    def is_dir(self, path: str) -> bool:
        return bool(self.ask("is_dir", path))

    def listing(self, path: str) -> tuple[str, ...]:
        return tuple(self.ask("listing", path))

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        found: Checkpoint | None = self.ask("checkpoint", prefix)
        return found

    def newest_checkpoint(self, folder: str) -> str | None:
        found: str | None = self.ask("newest_checkpoint", folder)
        return found
