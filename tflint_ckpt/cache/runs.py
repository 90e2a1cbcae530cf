"""Interpretations that are kept for as long as everything that they read is unchanged."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tflint_ckpt.core.checkpoint import Checkpoint

Question = tuple[str, Any]
"""What was asked, such as `is_file`, and about what."""


class Recollection(NamedTuple):
    result: Any
    answers: Mapping[Question, object]


Snapshot = tuple[object, dict[Hashable, Recollection]]


@dataclass
class Memory:
    """It outlives an analysis, and so serves the next one: after an edit, or to verify a fix."""

    _setup: object = None
    _kept: dict[Hashable, Recollection] = field(default_factory=dict)
    _stale: dict[Hashable, Recollection] = field(default_factory=dict)
    _news: dict[Hashable, Recollection] = field(default_factory=dict)

    def prepare(self, setup: object) -> None:
        """`setup` is what every interpretation may depend on without asking."""
        if setup != self._setup:
            self._setup, self._kept, self._stale = setup, {}, {}

    def recall(self, key: Hashable, answer: Callable[[Question], object]) -> Recollection | None:
        found = self._kept.get(key) or self._stale.get(key)
        if found is None or any(answer(asked) != old for asked, old in found.answers.items()):
            return None
        self._kept[key] = found
        return found

    def keep(self, key: Hashable, recollection: Recollection) -> None:
        self._kept[key] = self._news[key] = recollection

    def take_news(self) -> dict[Hashable, Recollection]:
        """What was kept since the last call."""
        news, self._news = self._news, {}
        return news

    @property
    def is_blank(self) -> bool:
        return self._setup is None

    def snapshot(self) -> Snapshot:
        """What the last analysis used."""
        return self._setup, self._stale

    def resume(self, snapshot: Snapshot) -> None:
        self._setup, self._stale = snapshot

    def age(self) -> None:
        """Forget what has not been used since the last call."""
        self._stale, self._kept, self._news = self._kept, {}, {}


@dataclass
class Witness:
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
