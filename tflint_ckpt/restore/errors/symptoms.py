"""The ways in which a restore raises."""

from enum import Enum
from functools import partial

from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.restore.matching.difference import Difference


class Symptom(Enum):
    """Each has the code and name of the rule that predicts it."""

    MISSING = "CKP201", "missing-key"
    SHAPE = "CKP202", "shape-mismatch"
    DTYPE = "CKP203", "dtype-mismatch"
    PATH = "CKP204", "bad-checkpoint-path"
    REFUSED = "CKP210", "load-refused"

    @classmethod
    def of(cls, difference: Difference) -> "Symptom":
        return (
            cls.MISSING if difference.missing else cls.SHAPE if difference.reshaped else cls.DTYPE
        )

    @property
    def code(self) -> str:
        return self.value[0]

    @property
    def diagnostic(self) -> "partial[Diagnostic]":
        code, rule = self.value
        return partial(Diagnostic, code=code, rule=rule, severity=Severity.ERROR)
