"""The changes of dtype that keep every value."""

from tflint_ckpt.core.inventory import Variable

_WIDER = {
    "int8": ("int16", "float16", "bfloat16"),
    "uint8": ("uint16", "int16", "float16", "bfloat16"),
    "int16": ("int32", "float32"),
    "uint16": ("uint32", "int32", "float32"),
    "int32": ("int64", "float64"),
    "uint32": ("uint64", "int64", "float64"),
    "float16": ("float32",),
    "bfloat16": ("float32",),
    "float32": ("float64",),
    "complex64": ("complex128",),
}
_STEP_TYPES = {"int32", "int64", "float32", "float64"}


def is_lossless(old: str | None, new: str | None) -> bool:
    return old == new or any(is_lossless(wider, new) for wider in _WIDER.get(old or "", ()))


def may_convert(saved: Variable, new: str | None) -> bool:
    """A step counter usually fits a narrower type too. The writer checks that its value does."""
    types = {saved.dtype, new}
    is_step = saved.shape == () and types <= _STEP_TYPES and bool(types & {"int32", "int64"})
    return is_step or is_lossless(saved.dtype, new)
