"""First values for the variables that the user allows to have no source."""

import math
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import is_known, sizes_of
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy

_Sizes = tuple[int, ...]
_Draw = Callable[[Any, _Sizes], Any]

_DEFAULTS = {
    **dict.fromkeys(("bias", "beta", "moving_mean", "alpha"), "zeros"),
    **dict.fromkeys(("gamma", "moving_variance"), "ones"),
    **dict.fromkeys(("kernel", "depthwise_kernel", "pointwise_kernel"), "glorot_uniform"),
    "recurrent_kernel": "orthogonal",
    "embeddings": "random_uniform",
}


def is_allowed(names: Iterable[str], patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern.rstrip("/")) for name in names for pattern in patterns)


def initial_copy(weight: HeldWeight, owner: Outline) -> Copy:
    """Drawn as its initializer would, with a seed from its key."""
    variable = weight.variable
    if not is_known(variable.shape) or variable.dtype == "string":
        raise CannotRemap(f"{variable.key} has no saved value, and the code does not give its size")
    sizes = tuple(size or 0 for size in sizes_of(variable.shape) or ())
    name = _initializer(weight, owner)
    words = f"new, {name}"
    if name not in _INITIALIZERS:
        name = "glorot_uniform" if variable.random else _DEFAULTS.get(weight.name, "zeros")
        words = f"new, {name} in place of its initializer, which is not known"

    def make() -> Any:
        import numpy as np

        random = np.random.default_rng(zlib.crc32(variable.key.encode()))
        values = _INITIALIZERS[name](random, sizes)
        return np.broadcast_to(np.asarray(values, np.float32), sizes)

    return Copy(variable.key, variable.dtype or "float32", (), make, variable.shape, words)


def _initializer(weight: HeldWeight, owner: Outline) -> str:
    is_of_library = bool(owner.kind) and not owner.is_custom
    parameter = weight.name.replace("_kernel", "") + "_initializer"
    given = owner.config.get(parameter, _DEFAULTS.get(weight.name)) if is_of_library else None
    if weight.name == "bias" and "LSTM" in owner.kind and owner.config.get("unit_forget_bias", 1):
        return "unit_forget_bias" if given == "zeros" else ""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", given).lower() if isinstance(given, str) else ""
    return f"random_{name}" if name in ("uniform", "normal") else name


def _scaled(scale: float, mode: str, distribution: str) -> _Draw:
    def draw(random: Any, sizes: _Sizes) -> Any:
        *field, inputs, outputs = sizes if sizes[1:] else (sizes or (1,)) * 2
        fan = math.prod(field) * (inputs if mode == "in" else (inputs + outputs) / 2)
        deviation = math.sqrt(scale / max(fan, 1))
        if distribution == "uniform":
            return random.uniform(-1, 1, sizes) * deviation * math.sqrt(3)
        return random.normal(0, deviation, sizes)

    return draw


def _orthogonal(random: Any, sizes: _Sizes) -> Any:
    import numpy as np

    rows, columns = math.prod(sizes[:-1]), sizes[-1]
    basis = np.linalg.qr(random.normal(size=(max(rows, columns), min(rows, columns))))[0]
    return (basis.T if rows < columns else basis).reshape(sizes)


_INITIALIZERS: dict[str, _Draw] = {
    "zeros": lambda random, sizes: 0,
    "ones": lambda random, sizes: 1,
    "unit_forget_bias": lambda random, sizes: [4 * i // sizes[0] == 1 for i in range(sizes[0])],
    "random_uniform": lambda random, sizes: random.uniform(-0.05, 0.05, sizes),
    "random_normal": lambda random, sizes: random.normal(0, 0.05, sizes),
    "orthogonal": _orthogonal,
    **{
        f"{author}_{distribution}": _scaled(scale, mode, distribution)
        for author, scale, mode in (("glorot", 1, "mean"), ("he", 2, "in"), ("lecun", 1, "in"))
        for distribution in ("uniform", "normal")
    },
}
