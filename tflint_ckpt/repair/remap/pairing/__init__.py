"""Which saved layer is which layer of the new code. docs/remap.md tabulates the evidence."""

from tflint_ckpt.repair.remap.pairing.matcher import Evidence, Match
from tflint_ckpt.repair.remap.pairing.parts import Part
from tflint_ckpt.repair.remap.pairing.rounds import Pairer, Pairing

__all__ = ["Evidence", "Match", "Pairer", "Pairing", "Part"]
