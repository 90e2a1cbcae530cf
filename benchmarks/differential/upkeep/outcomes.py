"""What can come of one program."""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    INVALID = "invalid programs, replaced"
    UNCHANGED = "programs with no key to pin or change, replaced"
    NEVER_WHOLE = "did not restore before the edit, replaced"
    EQUAL = "restored with equal values"
    PASSED = "still restored, and passed"
    CAUGHT = "stopped restoring, and CKP301 fired"
    GAP = "had a gap, which was reported"
    WARNED = "raised nothing, with a CKP301 warning"
    BROKEN = "WRONG: not restored with equal values"
    UNSTABLE = "WRONG: changed by a second fix"
    FALSE_ERROR = "WRONG: still restored, with a CKP301 error"
    MISSED = "WRONG: stopped restoring, and passed"

    @property
    def is_wrong(self) -> bool:
        return self.value.startswith("WRONG")

    @property
    def counts(self) -> bool:
        return not self.value.endswith("replaced")


class Outcome(NamedTuple):
    kind: Kind
    detail: str = ""
