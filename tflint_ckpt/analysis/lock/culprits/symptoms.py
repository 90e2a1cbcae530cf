"""What a break tells about the edit behind it."""

import re
from collections.abc import Iterable
from functools import cached_property

from tflint_ckpt.analysis.lock.checking import LockComparison
from tflint_ckpt.analysis.lock.culprits.hunks import Hunk, Hunks, words_in
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.restore.causes.settings_search import wrong_dims
from tflint_ckpt.restore.faults.fault import Fault

_TELLING_VARIABLES = 50


class Symptoms:
    def __init__(self, sources: Sources, comparison: LockComparison, fault: Fault) -> None:
        self.sources, self.comparison, self.fault = sources, comparison, fault
        self.difference = comparison.strictly
        self._variables = fault.variables[:_TELLING_VARIABLES]
        self._dims = wrong_dims(self.difference)

    @cached_property
    def sizes(self) -> set[tuple[str, str]]:
        """What each changed size was, and what it is."""
        return {(str(theirs), str(ours)) for ours, theirs in self._dims}

    @cached_property
    def origins(self) -> set[Origin]:
        """The settings that the changed sizes and the new keys come from."""
        origins = {origin for ours, _ in self._dims for origin in ours.origins}
        return origins.union(*(v.name_origins | v.control_origins for v in self.difference.missing))

    @cached_property
    def names(self) -> tuple[set[str], set[str]]:
        """The words that only the old keys have, and those that only today's have."""
        sides = self.difference.saved, self.difference.wanted
        old, new = (words_in(side.by_key) for side in sides)
        return old - new, new - old

    @cached_property
    def sites(self) -> list[Location]:
        """Where the variables are made, the first one's innermost call first."""
        stacks = (site.location for variable in self._variables for site in variable.stack)
        related = (each.location for each in self.fault.diagnosis.related)
        return list(dict.fromkeys([*stacks, *related, self.fault.location]))

    @cached_property
    def _code_words(self) -> set[str]:
        return words_in(map(self.sources.text_at, self.sites))

    @cached_property
    def _quoted_words(self) -> set[str]:
        """A fault of a config or a class has no variables, and quotes the names."""
        return words_in(re.findall("`.*?`", f"{self.fault.message} {self.fault.diagnosis.reason}"))

    def weight(self, hunk: Hunk) -> int:
        """How much speaks for it as the cause."""
        removed, added = hunk.words
        lost, gained = self.names
        named = words_in(token.text for token in (*hunk.lead[:3], *hunk.lead[-2:]))
        signs = (
            (8, any(was in removed and now in added for was, now in self.sizes)),
            (6, lies_in(hunk.location, (origin.location for origin in self.origins))),
            (4, _is_part(removed, lost) or removed & self._quoted_words),
            (4, _is_part(added, gained) or added & self._quoted_words),
            (3, lies_in(hunk.location, self.sites)),
            (2, lies_in(hunk.location, self.sites[:1])),
            (2, named & self._code_words),
            (1, any(site.path == hunk.file.path for site in self.sites)),
            (-6, all("." in word for word in removed | added)),
        )
        return sum(points for points, is_seen in signs if is_seen)

    def has_size(self, edit: Hunks) -> bool:
        """Whether it removes what a size was, or adds what it is."""
        words = (hunk.words for hunk in edit)
        return any(was in old or now in new for old, new in words for was, now in self.sizes)

    def ranked(self, edits: Iterable[Hunks]) -> list[Hunks]:
        """The likeliest first, and in each its likeliest hunk."""
        ordered = (tuple(sorted(edit, key=self.weight, reverse=True)) for edit in edits)
        return sorted(ordered, key=lambda edit: self.weight(edit[0]), reverse=True)


def lies_in(place: Location, spans: Iterable[Location]) -> bool:
    """Whether it shares a line with one of them."""
    return any(
        span.path == place.path
        and span.line <= place.end_line
        and place.line <= max(span.line, span.end_line)
        for span in spans
    )


def _is_part(words: set[str], of_keys: set[str]) -> bool:
    """Keras numbers a name, and spells a class in lower case."""
    names = [word.replace("_", "").lower() for word in words if word.isidentifier()]
    return any(name in part.replace("_", "").lower() for part in of_keys for name in names)
