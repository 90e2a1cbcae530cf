"""Finding missing variables again under other keys."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import conflict, is_known
from tflint_ckpt.restore.matching.difference import Pair, unnumbered, without_positions

_SYNONYMS = {
    "weights": "kernel",
    "Matrix": "kernel",
    "biases": "bias",
    "Bias": "bias",
    "depthwise_weights": "depthwise_kernel",
    "pointwise_weights": "pointwise_kernel",
    "RNN": "rnn",
    "BiRNN": "bidirectional_rnn",
    "FW": "fw",
    "BW": "bw",
    "MultiRNNCell": "multi_rnn_cell",
    "BasicLSTMCell": "lstm_cell",
    "basic_lstm_cell": "lstm_cell",
    "LSTMCell": "lstm_cell",
    "BasicRNNCell": "basic_rnn_cell",
    "GRUCell": "gru_cell",
    "Gates": "gates",
    "Candidate": "candidate",
    "Linear": "",
    "_kernel": "kernel",
    "_embeddings": "embeddings",
    "Conv": "conv2d",
    "Conv2d_transpose": "conv2d_transpose",
    "SeparableConv2d": "separable_conv2d",
    "BatchNorm": "batch_normalization",
    "fully_connected": "dense",
    **{f"Cell{index}": f"cell_{index}" for index in range(16)},
}
"""Parts of keys that TensorFlow has renamed between its versions and libraries."""


class Move(NamedTuple):
    """One run of scopes that stands in the code where another stands in the checkpoint."""

    wanted: str
    saved: str
    pairs: tuple[Pair, ...]


def _paired(
    missing: Iterable[Variable], spare: Iterable[Variable], label: Callable[[str], Hashable]
) -> list[Pair]:
    """Pair variables of one label and a compatible shape, in order."""
    pool = defaultdict(list)
    for variable in spare:
        pool[label(variable.key)].append(variable)
    pairs = []
    for variable in missing:
        candidates = pool[label(variable.key)]
        if found := next((c for c in candidates if not conflict(c.shape, variable.shape)), None):
            candidates.remove(found)
            pairs.append(Pair(variable, found))
    return pairs


def by_library(missing: Sequence[Variable], spare: Sequence[Variable]) -> list[Pair]:
    return _paired(missing, spare, modern_parts)


def modern_parts(key: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_modern, key.split("/"))))


def _modern(part: str) -> str:
    stem = unnumbered(part)
    return _SYNONYMS.get(stem, stem) + part[len(stem) :]


def by_shape(missing: Sequence[Variable], spare: Sequence[Variable]) -> list[Pair]:
    """Pairs for all of both sides, or none, since shapes alone are weak evidence."""
    if len(missing) != len(spare) or not all(is_known(v.shape) for v in (*missing, *spare)):
        return []
    attempts = (
        _paired(missing, spare, label)
        for label in (lambda key: key.rpartition("/")[2].removesuffix(":0"), lambda key: None)
    )
    return next((pairs for pairs in attempts if len(pairs) == len(missing)), [])


def by_number(failing: Sequence[Variable], spare: Sequence[Variable]) -> list[Pair]:
    return _paired(failing, spare, without_positions)


def by_scope(missing: Sequence[Variable], spare: Sequence[Variable]) -> Move | None:
    """The one change of scope that finds the most missing variables."""
    by_leaf = defaultdict(list)
    for variable in spare:
        by_leaf[variable.key.rpartition("/")[2]].append(variable)
    votes = Counter(
        _change(variable.key, other.key)
        for variable in missing[:: max(len(missing) // 50, 1)]
        for other in by_leaf[variable.key.rpartition("/")[2]]
        if not conflict(variable.shape, other.shape)
    )
    by_key = {variable.key: variable for variable in spare}
    moves = []
    for (wanted, saved), _ in votes.most_common(5):
        found = ((v, by_key.get(saved + v.key[len(wanted) :])) for v in missing)
        pairs = tuple(
            Pair(variable, other)
            for variable, other in found
            if other
            and variable.key.startswith(wanted)
            and not conflict(variable.shape, other.shape)
        )
        moves.append(Move(wanted, saved, pairs))
    return max(moves, key=lambda move: len(move.pairs), default=None)


def _change(wanted: str, saved: str) -> tuple[str, str]:
    """What is left of two keys without their common ending."""
    a, b = wanted.split("/"), saved.split("/")
    while a and b and a[-1] == b[-1]:
        del a[-1], b[-1]
    return "".join(f"{part}/" for part in a), "".join(f"{part}/" for part in b)
