"""The protocol of abstract values, and the two simplest: known and unknown."""

from tflint_ckpt.interpreter.values.constants import FALSE, NONE, TRUE, Const, is_none
from tflint_ckpt.interpreter.values.elements import Elements
from tflint_ckpt.interpreter.values.joins import join, join_all, join_constants, options_of
from tflint_ckpt.interpreter.values.protocol import (
    SPREAD,
    Args,
    Body,
    Essence,
    Kwargs,
    Stamp,
    Value,
)
from tflint_ckpt.interpreter.values.unknown import (
    Making,
    Unknown,
    boolean,
    contents,
    opaque,
    origins_of,
    string,
)

__all__ = [
    "FALSE",
    "NONE",
    "SPREAD",
    "TRUE",
    "Args",
    "Body",
    "Const",
    "Elements",
    "Essence",
    "Kwargs",
    "Making",
    "Stamp",
    "Unknown",
    "Value",
    "boolean",
    "contents",
    "is_none",
    "join",
    "join_all",
    "join_constants",
    "opaque",
    "options_of",
    "origins_of",
    "string",
]
