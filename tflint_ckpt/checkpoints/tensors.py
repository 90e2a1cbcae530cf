"""A stored tensor's name, shape and type as a variable."""

import re
from typing import Any

from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.shape import Shape, shape_of

# TensorFlow's `DataType`, in the order of its numbers.
DATA_TYPES = re.findall(
    r"\w+",
    """
    INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32
    BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2
    FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4 INT2 UINT2
    FLOAT4_E2M1FN
    """,
)
_RENAMED = {"INVALID": None, "FLOAT": "float32", "DOUBLE": "float64", "HALF": "float16"}
_DTYPES = {number: _RENAMED.get(name, name.lower()) for number, name in enumerate(DATA_TYPES)}

_OPTIMIZERS = (
    "Adam|AdamW|Adamax|AdaMax|Nadam|Adadelta|Adagrad|AdagradDA|ProximalAdagrad|Ftrl|Momentum"
    "|RMSProp|RMSprop|SGD|AMSGrad|LARSOptimizer"
)
_SLOT = (
    # A Saver's slot is named after its optimizer, below its variable. BERT's are `adam_m` and `_v`.
    rf"/({_OPTIMIZERS}|adam_[mv])(_\d+)?$",
    r"(^|/)beta[12]_power(_\d+)?$",
    # A Keras optimizer keeps its state below its own name, or the attribute that holds it.
    rf"^(training(_\d+)?/)?({_OPTIMIZERS})(_\d+)?/",
    r"/\.OPTIMIZER_SLOT/",
    r"(^|/)(\w*optimizer|opt)/(vars/\d+$|[\w/]{1,99}\.ATTRIBUTES/)",
)
_STATISTIC = (
    r"(^|/)moving_(mean|variance|stddev)(_\d+)?(:0|/\.ATTRIBUTES/\w+|/biased|/local_step)?$",
    r"(^|/)batch_normalization(_\d+)?/vars/[23]$",
)
_BOOKKEEPING = (
    # The state of Keras's metrics and random generators.
    r"(^|/)(keras_api/metrics|_?metrics|_compile_metrics|_loss_tracker|seed_generator)/"
    r"|(^|/)(total|count)/\.ATTRIBUTES/"
)
SHADOW_SUFFIX = re.compile(r"/ExponentialMovingAverage(_\d+)?$")
_ROLES = (
    (Role.SHADOW, SHADOW_SUFFIX),
    (Role.OTHER, re.compile(_BOOKKEEPING)),
    (Role.SLOT, re.compile("|".join(_SLOT))),
    (Role.STATISTIC, re.compile("|".join(_STATISTIC))),
    (Role.COUNTER, re.compile(r"(^|/)global_step(_\d+)?$")),
)


def stored_variable(key: str, shape: Shape, dtype: str | None) -> Variable:
    return Variable(key, shape, dtype, role=role_of(key, shape, dtype), name=key)


def decode_name(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def decode_shape(message: Any) -> Shape:
    if message.unknown_rank:
        return None
    return shape_of(dim.size if dim.size >= 0 else None for dim in message.dim)


def decode_dtype(number: int) -> str | None:
    """TensorFlow's name for a type; None for one that is newer than this table."""
    return _DTYPES.get(number)


def role_of(key: str, shape: Shape, dtype: str | None) -> Role:
    """A file records no roles, so they are read from the names that the libraries give."""
    if shape == () and dtype is not None and dtype.startswith(("int", "uint")):
        return Role.COUNTER
    return next((role for role, names in _ROLES if names.search(key)), Role.WEIGHT)
